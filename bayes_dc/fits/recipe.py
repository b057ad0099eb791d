"""What a fit keeps so that it can be checked and fitted again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from bayes_dc.days import to_date
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import labelled
from bayes_dc.fits.posterior import Posterior, StandardPosterior
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model import formulas
from bayes_dc.model.design import Design
from bayes_dc.model.formulas import Parameters
from bayes_dc.model.naming import named_effects
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.spec import Model
from bayes_dc.model.terms import Terms
from bayes_dc.model.training import TrainingData

if TYPE_CHECKING:
    import xarray as xr

    from bayes_dc.inference.density import Density
    from bayes_dc.inference.laplace import Gaussian

NO_MODE = "Draws from from_idata have no mode. Use dc.fit, or pm.find_MAP."
MISSED_MODE = "The search did not reach the posterior mode, so the prices may be off."


class PriorBlock(NamedTuple):
    """One prior, under each posterior draw."""

    name: str
    z: Floats  # its free variables, by row and draw, on a scale on which the prior has mean 0 and variance 1
    draws: Floats  # the parameters that they set
    log_density: Floats


@dataclass(frozen=True, eq=False)
class Recipe:
    """The model that gave a fit's draws, whole. Only imported draws lack it."""

    model: ResolvedModel
    terms: Terms
    newcomer: Bools  # by team
    free: Floats  # the standard normal variables, shape (n_free_variables, n_draws)
    mode: Parameters | None = None

    @property
    def requested(self) -> Model:
        """The model to fit on another day, which makes its choices again from that day's results."""
        return self.model.requested or self.model

    def design(self, data: FittedData) -> Design:
        """The design that was sampled. It comes from what the fit holds, so no later constant can change it."""
        return Design(self.model, data.history, self.terms, data.weights, data.evidence, self.newcomer)

    def _density(self, data: FittedData) -> "Density":
        from bayes_dc.inference.density import Density  # which brings Numba

        return Density(self.design(data))

    def approximation(self, data: FittedData) -> tuple["Density", "Gaussian"]:
        """The log posterior as a function of the free variables, and the normal that stands for it."""
        from bayes_dc.inference.approximation import approximate

        return (density := self._density(data)), approximate(density)

    def log_likelihood(self, data: FittedData) -> Floats:
        """The weighted log-likelihood under each draw, up to a constant."""
        return self._density(data).evaluate(self.free.T)[0] - _log_normal(self.free).sum(axis=0)

    def at(self, points: Floats, data: FittedData, method: str, like: Posterior) -> Posterior:
        """Other values of the free variables, shape (n_free_variables, n_draws), as a posterior of one chain."""
        return self._posterior(self.design(data).parameters(points), method, like)

    def at_mode(self, data: FittedData, like: Posterior) -> tuple[Posterior, Self]:
        """The mode as a posterior of one draw, and its recipe."""
        if self.mode is None:
            raise BayesDCError(NO_MODE)
        return self._posterior(self.mode, "mode", like), replace(self, free=self.free[:, :0])

    def saved_mode(self, like: Posterior) -> dict[str, "xr.Dataset"]:
        """The group of a saved file that holds the mode, if there is one."""
        return {"posterior_mode": self._posterior(self.mode, "mode", like).variables()} if self.mode else {}

    def _posterior(self, values: Parameters, method: str, like: Posterior) -> StandardPosterior:
        return StandardPosterior(
            model=self.model,
            terms=self.terms,
            values=values,
            method=method,
            chains=1,
            seed=like.seed,
            game_state=like.game_state,
        )

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        """The free variables, drawn from the prior."""
        return rng.standard_normal((len(self.free), count))

    def prior_blocks(self, data: FittedData) -> Iterator[PriorBlock]:
        """Each prior that is not fixed."""
        design = self.design(data)
        free, values = formulas.blocks(self.free, design.prior), design.parameters(self.free)
        blocks = {
            "strength": (free["strength_z"], (values.attack + values.defence) / 2),
            "style": (free["style_z"], (values.attack - values.defence) / 2),
            "intercept": (free["match_effect_z"][:1], values.match_effect[:1]),
            "home_advantage": (free["match_effect_z"][1:2], values.match_effect[1:2]),
            "rho": (free["rho_z"][None], values.rho[None]),
            "match terms": (free["match_effect_z"][2:], values.match_effect[2:]),
            "team terms": (
                np.vstack([free["attack_effect_z"], free["defence_effect_z"]]),
                np.vstack([values.attack_effect, values.defence_effect]),
            ),
        }
        if len(values.scales):
            blocks["rating scales"] = np.vstack([free["attack_sd_z"], free["defence_sd_z"]]), values.scales
        for name, (z, draws) in blocks.items():
            if (moves := np.ptp(draws, axis=1) > 1e-12).any():
                yield PriorBlock(name, z[moves], draws[moves], _log_normal(z[moves]).sum(axis=0))

    def log_prior(self, data: FittedData, chains: int) -> "xr.Dataset":
        """The log prior of each block of free variables, and again under the names of the posterior."""
        prior = self.design(data).prior
        blocks = formulas.blocks(_log_normal(self.free), prior)
        free = {name: (blocks[name], dim) for name, dim in formulas.free_variables(prior).items()}
        match, attack, defence = (blocks[f"{name}_effect_z"] for name in ("match", "attack", "defence"))
        own, labels = named_effects(self.terms, np.vstack([match, attack, defence]))
        named = {name.removesuffix("_z"): each for name, each in free.items() if "effect" not in name}
        named |= {"intercept": (match[0], None), "home_advantage": (match[1], None), **own}
        # With no prior named, ArviZ adds up the whole group, which must then come to the joint prior.
        twice = np.vstack([density for density, _ in named.values()]).sum(axis=0)
        return labelled(named | free | {"counted_twice": (-twice, None)}, chains, labels)


type Parts = tuple[FittedData, Posterior, Recipe]


def _log_normal(z: Floats) -> Floats:
    return -(z**2 + np.log(2 * np.pi)) / 2


def data_of(design: Design, data: TrainingData, as_of: int, columns: Iterable[str] = ()) -> FittedData:
    """What a fit of this design holds of its data. `columns` are those that its structure reads."""
    table = data.table.copy(deep=False)  # the user's later edits do not reach a copy
    covariates = (*design.model.match_covariates, *columns), data.covariates
    return FittedData(table, design.history, table, to_date(as_of), design.weights, design.evidence, *covariates)
