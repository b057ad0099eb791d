"""Sampling a model with a structure, and what its fit keeps so that it can be checked. Importing this brings PyMC."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayes_dc.days import to_day
from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import by_sample, draws_last, to_dataset
from bayes_dc.fits.posterior import Posterior
from bayes_dc.fits.recipe import Parts, PriorBlock, Recipe, data_of
from bayes_dc.fits.storage import Groups
from bayes_dc.fits.structure_posterior import StructurePosterior
from bayes_dc.inference.convergence import sample_and_check
from bayes_dc.inference.density import Density
from bayes_dc.inference.laplace import Gaussian
from bayes_dc.inference.sampler import Sample, Sampler
from bayes_dc.inference.structure import StructureDensity, approximate, run
from bayes_dc.maths.scores import Arrays, Floats
from bayes_dc.model.building import BuiltModel
from bayes_dc.model.data_checks import warn_of_hindsight
from bayes_dc.model.design import Design
from bayes_dc.model.match_tensors import Column
from bayes_dc.model.on_draws import OnDraws
from bayes_dc.model.training import TrainingData

if TYPE_CHECKING:
    import xarray as xr

PRIOR_DRAWS = 1000
ONE_SD = 0.1587, 0.5, 0.8413  # the quantiles of a normal's mean, and of a standard deviation each side of it


@dataclass(frozen=True, eq=False, kw_only=True)
class StructureRecipe(Recipe):
    """`free` and `mode` are points, as `OnDraws` has them. There is no mode if the posterior is far from normal."""

    graph: OnDraws
    mode: Any = None

    def approximation(self, data: FittedData) -> tuple[Density, Gaussian]:
        normal, _ = approximate(density := StructureDensity(self.graph))
        assert normal is not None  # as it gave the draws
        return density, normal

    def log_likelihood(self, data: FittedData) -> Floats:
        return self.graph.log_likelihood(self.free)

    def at(self, points: Floats, data: FittedData, method: str, like: Posterior) -> Posterior:
        return StructurePosterior.of(self.graph, self.graph.draws_at(points), 1, method=method, seed=like.seed)

    def at_mode(self, data: FittedData, like: Posterior) -> tuple[Posterior, Self]:
        if self.mode is None:
            raise BayesDCError(
                "This posterior is far from normal, as where a scale is learnt, so its mode says little."
            )
        return self.at(self.mode, data, "mode", like), replace(self, free=self.mode)

    def saved_mode(self, like: Posterior) -> dict[str, "xr.Dataset"]:
        return {} if self.mode is None else {"free_mode": to_dataset({"z": by_sample(self.mode, 1, "variable")})}

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        return self.graph.prior_points(count, rng)

    def prior_blocks(self, data: FittedData) -> Iterator[PriorBlock]:
        """Each free variable, standardised by the median and the middle 68% of draws from its prior."""
        lower, median, upper = np.quantile(self.prior_points(PRIOR_DRAWS, np.random.default_rng(0)), ONE_SD, axis=1)
        standardised = self.graph.split((self.free - median[:, None]) / (upper - lower)[:, None] * 2)
        draws, count = self.graph.draws_at(self.free), self.free.shape[1]
        for (name, density), z in zip(self._log_prior().items(), standardised.values(), strict=True):
            z, values, density = (each.reshape(count, -1).T for each in (z, draws[name], density))
            if (moves := np.ptp(values, axis=1) > 1e-12).any():
                yield PriorBlock(name, z, values[moves], density.sum(axis=0))

    def log_prior(self, data: FittedData, chains: int) -> "xr.Dataset":
        return self.graph.dataset(self._log_prior(), chains)

    def _log_prior(self) -> Arrays:
        """By free variable. One of ours, such as `home_advantage_z`, goes by the name of the parameter that it sets."""
        names = [variable.name for variable in self.graph.built.variables]
        densities = self.graph.log_prior(self.graph.draws_at(self.free))
        return {
            plain if (plain := name.removesuffix("_z")) in names else name: each for name, each in densities.items()
        }


def sample_structure(
    design: Design, data: TrainingData, as_of: int, sampler: Sampler, progress: bool, warm_start: Sample | None
) -> tuple[Parts, Sample]:
    """See `sample_parts`."""
    graph = OnDraws(BuiltModel.of(design, data.table, as_of))
    graph.check()
    design, m = graph.built.design, graph.built.m
    if warm_start is None:  # once for a whole series of fits
        numbers = {
            name: column.read(name, m._results)[:, None] for name, column in m._columns.items() if not column.labels
        }
        warn_of_hindsight(replace(design.history, covariates=numbers))
    sample, convergence = sample_and_check(sampler, design, progress, warm_start, partial(run, graph))
    posterior = StructurePosterior.of(
        graph,
        graph.draws_at(sample.free),
        sampler.chains,
        method="nuts" if sample.stats else "laplace",
        seed=sampler.seed,
        sample_stats=sample.stats,
        convergence=convergence,
    )
    mode = sample.approximation.mode[:, None] if sample.approximation and sample.approximation.found_mode else None
    recipe = StructureRecipe(design.model, design.terms, design.newcomer, sample.free, graph=graph, mode=mode)
    return (data_of(design, data, as_of, m._columns), posterior, recipe), sample


def restore(
    path: PathLike, recipe: Recipe, data: FittedData, settings: dict[str, Any], groups: Groups, run: dict[str, Any]
) -> tuple[Posterior, Recipe]:
    """From a saved file, which holds no code. The structure must give the results the same chances again."""
    columns = {name: Column(*column) for name, column in settings["structure_columns"].items()}
    graph = OnDraws(BuiltModel.of(recipe.design(data), data.table, to_day(data.as_of), columns))
    saved = {name: np.concatenate(each) for name, each in groups["posterior"].items() if each.ndim > 1}
    is_same = {name: each.shape[1:] for name, each in saved.items()} == graph.shapes
    if not is_same or not np.allclose(
        (posterior := StructurePosterior.of(graph, saved, **run)).fingerprint(), settings["fingerprint"]
    ):
        raise BayesDCError(
            f"That structure is not the {settings['model']['structure']} with which {path} was saved: it has other "
            "variables or priors, or gives the results other chances. Pass the same function, or fit again."
        )
    mode = draws_last(groups["free_mode"]["z"]) if "free_mode" in groups else None
    return posterior, StructureRecipe(recipe.model, recipe.terms, recipe.newcomer, recipe.free, graph=graph, mode=mode)
