"""What a fit keeps of its model, so that its priors can be checked and it can be fitted again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import Datasets, Settings
from bayes_dc.fits.posterior import Posterior, StandardPosterior
from bayes_dc.maths.scores import Floats
from bayes_dc.model.design import Design
from bayes_dc.model.spec import Model

NO_MODE = "No mode is kept for imported draws, or for a posterior that is far from normal, as where a scale is learnt."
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
    """The model that gave a fit's draws, and those draws as the sampler saw them. Imported draws lack it."""

    design: Design
    free: Floats  # the free variables, `(size, draws)`
    mode: Any = None  # as `posterior` takes it

    @property
    def requested(self) -> Model:
        """The model to fit on another day, which makes its choices again from that day's results."""
        return self.design.model.requested or self.design.model

    def posterior(self, values: Any, **run: Any) -> Posterior:
        """The posterior of some `Parameters`. `run` has its other fields."""
        return StandardPosterior(model=self.design.model, terms=self.design.terms, values=values, **run)

    def _like(self, other: Posterior, values: Any) -> Posterior:
        return self.posterior(values, method=other.method, chains=1, seed=other.seed, game_state=other.game_state)

    def at(self, points: Floats, like: Posterior) -> Posterior:
        """Other values of the free variables, `(size, draws)`, as a posterior of one chain."""
        return self._like(like, self.design.parameters(points))

    def at_mode(self, like: Posterior) -> tuple[Posterior, Self]:
        """The mode as a posterior of one draw, and its recipe."""
        if self.mode is None:
            raise BayesDCError(NO_MODE)
        return replace(self._like(like, self.mode), method="mode"), replace(self, free=self.free[:, :0])

    def add_to_file(self, settings: Settings, groups: Datasets, like: Posterior) -> None:
        """Add what a saved file holds for this kind of recipe alone."""
        if self.mode:
            groups["posterior_mode"] = self._like(like, self.mode).variables()

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        """The free variables, drawn from the prior."""
        return rng.standard_normal((len(self.free), count))

    def prior_blocks(self) -> Iterator[PriorBlock]:
        """Each prior that is not fixed."""
        values = self.design.parameters(self.free)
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
                yield PriorBlock(name, z[moves], draws[moves], -(z[moves] ** 2 + np.log(2 * np.pi)).sum(axis=0) / 2)


type Parts = tuple[FittedData, Posterior, Recipe | None]  # the first three fields of a `Fit`
