"""What a fit keeps of its model, so that its priors can be checked and it can be fitted again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import Datasets, Settings, labelled
from bayes_dc.fits.posterior import Posterior, StandardPosterior
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model import formulas
from bayes_dc.model.design import Design
from bayes_dc.model.naming import named_effects
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.spec import Model
from bayes_dc.model.terms import Terms

if TYPE_CHECKING:
    import xarray as xr

    from bayes_dc.inference.density import Density
    from bayes_dc.inference.laplace import Gaussian

NO_MODE = "Draws from from_idata have no mode. Use dc.fit, or pm.find_MAP."
MISSED_MODE = "The search did not reach the posterior mode, so the prices may be off."
FIXED = 1e-12  # a parameter whose draws span less than this is fixed by its prior


class PriorBlock(NamedTuple):
    """One prior, under each posterior draw."""

    name: str
    z: Floats  # its free variables, `(rows, draws)`, on a scale on which the prior has mean 0 and variance 1
    draws: Floats  # the parameters that they set
    log_density: Floats  # `(draws,)`


@dataclass(frozen=True, eq=False)
class Recipe:
    """The model that gave a fit's draws, and those draws as the sampler saw them. Only imported draws may lack it."""

    why_no_mode = NO_MODE

    model: ResolvedModel
    terms: Terms
    newcomer: Bools  # by team
    free: Floats  # the free variables, `(size, draws)`
    mode: Any = None  # as `posterior` takes it

    @property
    def requested(self) -> Model:
        """The model to fit on another day, which makes its choices again from that day's results."""
        return self.model.requested or self.model

    def design(self, data: FittedData) -> Design:
        """The design that was sampled. It comes from what the fit holds, so no later constant can change it."""
        return Design(self.model, data.history, self.terms, data.weights, data.evidence, self.newcomer)

    def posterior(self, values: Any, **run: Any) -> Posterior:
        """The posterior of some `Parameters`. `run` has its other fields."""
        return StandardPosterior(model=self.model, terms=self.terms, values=values, **run)

    def _like(self, other: Posterior, values: Any, method: str) -> Posterior:
        return self.posterior(values, method=method, chains=1, seed=other.seed, game_state=other.game_state)

    def at(self, points: Floats, data: FittedData, method: str, like: Posterior) -> Posterior:
        """Other values of the free variables, `(size, draws)`, as a posterior of one chain."""
        return self._like(like, self.design(data).parameters(points), method)

    def at_mode(self, like: Posterior) -> tuple[Posterior, Self]:
        """The mode as a posterior of one draw, and its recipe."""
        if self.mode is None:
            raise BayesDCError(self.why_no_mode)
        return self._like(like, self.mode, "mode"), replace(self, free=self.free[:, :0])

    def add_to_file(self, settings: Settings, groups: Datasets, like: Posterior) -> None:
        """Add what a saved file holds for this kind of recipe alone."""
        if self.mode:
            groups["posterior_mode"] = self._like(like, self.mode, "mode").variables()

    def approximation(self, data: FittedData) -> tuple["Density", "Gaussian"]:
        """The log posterior as a function of the free variables, and its Laplace approximation."""
        from bayes_dc.inference.approximation import approximate
        from bayes_dc.inference.density import Density  # which brings Numba

        density = Density(self.design(data))
        return density, approximate(density)

    def log_likelihood(self, data: FittedData) -> Floats:
        """The weighted log-likelihood under each draw, up to a constant."""
        from bayes_dc.inference.density import Density

        return Density(self.design(data)).evaluate(self.free.T)[0] - _log_normal(self.free).sum(axis=0)

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        """The free variables, drawn from the prior."""
        return rng.standard_normal((len(self.free), count))

    def prior_blocks(self, data: FittedData) -> Iterator[PriorBlock]:
        """Each prior that is not fixed."""
        values = self.design(data).parameters(self.free)
        # The parameters that each prior sets, in the order of the free variables.
        set_by = {
            "strength": (values.attack + values.defence) / 2,
            "style": (values.attack - values.defence) / 2,
            "team terms": np.vstack([values.attack_effect, values.defence_effect]),
            "intercept": values.match_effect[:1],
            "home_advantage": values.match_effect[1:2],
            "match terms": values.match_effect[2:],
            "rho": values.rho[None],
            "rating scales": values.scales,
        }
        rest = self.free
        for name, draws in set_by.items():
            z, rest = np.split(rest, [len(draws)])
            if (moves := np.ptp(draws, axis=1) > FIXED).any():
                yield PriorBlock(name, z[moves], draws[moves], _log_normal(z[moves]).sum(axis=0))

    def log_prior(self, data: FittedData, chains: int) -> "xr.Dataset":
        """The log prior of each block of free variables, and again under the names of the posterior."""
        prior = self.design(data).prior
        blocks = formulas.blocks(_log_normal(self.free), prior)
        free = {name: (blocks[name], dim) for name, dim in formulas.free_variables(prior).items()}
        match = blocks["match_effect_z"]
        own, labels = named_effects(
            self.terms, np.vstack([match, blocks["attack_effect_z"], blocks["defence_effect_z"]])
        )
        named = {name.removesuffix("_z"): each for name, each in free.items() if "effect" not in name}
        named |= {"intercept": (match[0], None), "home_advantage": (match[1], None), **own}
        # With no prior named, ArviZ adds up the whole group, which must then come to the joint prior.
        twice = np.vstack([density for density, _ in named.values()]).sum(axis=0)
        return labelled(named | free | {"counted_twice": (-twice, None)}, chains, labels)


type Parts = tuple[FittedData, Posterior, Recipe | None]  # the first three fields of a `Fit`


def _log_normal(z: Floats) -> Floats:
    return -(z**2 + np.log(2 * np.pi)) / 2
