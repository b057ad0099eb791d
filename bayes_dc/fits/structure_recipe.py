"""The recipe of a model with a structure, and how its saved fit is opened. Importing this brings PyMC."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayes_dc.days import to_day
from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import Datasets, Groups, Settings, by_sample, draws_last, to_dataset
from bayes_dc.fits.posterior import Posterior
from bayes_dc.fits.recipe import FIXED, PriorBlock, Recipe
from bayes_dc.fits.structure_posterior import StructurePosterior
from bayes_dc.maths.scores import Floats
from bayes_dc.model.match_tensors import Column
from bayes_dc.model.on_draws import OnDraws

PRIOR_DRAWS = 1000
ONE_SD = 0.1587, 0.5, 0.8413  # the quantiles of a normal's mean, and of a standard deviation each side of it


@dataclass(frozen=True, eq=False, kw_only=True)
class StructureRecipe(Recipe):
    """`free` and `mode` are points, as `OnDraws` has them."""

    graph: OnDraws

    def posterior(self, values: Any, **run: Any) -> StructurePosterior:
        """The posterior of some points."""
        return StructurePosterior.of(self.graph, self.graph.draws_at(values), **run)

    def at(self, points: Floats, like: Posterior) -> Posterior:
        return self._like(like, points)

    def add_to_file(self, settings: Settings, groups: Datasets, like: Any) -> None:
        settings.update(structure_columns=self.graph.m._columns, fingerprint=like.fingerprint())
        if self.mode is not None:
            groups["free_mode"] = to_dataset({"z": by_sample(self.mode, 1, "variable")})

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        return self.graph.prior_points(count, rng)

    def prior_blocks(self) -> Iterator[PriorBlock]:
        """Each free variable, standardised by the median and the middle 68% of draws from its prior."""
        from_prior = self.prior_points(PRIOR_DRAWS, np.random.default_rng(0))
        lower, median, upper = np.quantile(from_prior, ONE_SD, axis=1, keepdims=True)
        standardised = self.graph.split(2 * (self.free - median) / (upper - lower))
        draws = self.graph.draws_at(self.free)
        for (name, density), z in zip(self.graph.log_prior(draws).items(), standardised.values(), strict=True):
            if name.removesuffix("_z") in draws:  # `home_advantage_z` goes by the name of the parameter that it sets
                name = name.removesuffix("_z")
            z, values, density = (each.reshape(len(each), -1).T for each in (z, draws[name], density))
            if (moves := np.ptp(values, axis=1) > FIXED).any():
                yield PriorBlock(name, z, values[moves], density.sum(axis=0))


def restore(
    path: PathLike, plain: Recipe, data: FittedData, settings: Settings, groups: Groups, run: Settings
) -> tuple[Posterior, Recipe]:
    """From a saved file. The structure that was given again must have the same variables and fingerprint."""
    columns = {name: Column(*column) for name, column in settings["structure_columns"].items()}
    graph = OnDraws(plain.design, data.table, to_day(data.as_of), columns)
    mode = draws_last(groups["free_mode"]["z"]) if "free_mode" in groups else None
    recipe = StructureRecipe(graph.design, plain.free, mode, graph=graph)
    draws = {name: np.concatenate(each) for name, each in groups["posterior"].items() if each.ndim > 1}
    saved, built = ({name: values[0].shape for name, values in each.items()} for each in (draws, graph.trial_draw))
    if saved == built:
        posterior = StructurePosterior.of(graph, draws, **run)
        if np.allclose(posterior.fingerprint(), settings["fingerprint"]):
            return posterior, recipe
    raise BayesDCError(
        f"That structure is not the {settings['model']['structure']} with which {path} was saved: it has other "
        "variables or priors, or gives the results other chances. Pass the same function, or fit again."
    )
