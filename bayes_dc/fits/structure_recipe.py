"""The recipe of a model with a structure, and opening a saved one. Importing this brings PyMC."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayes_dc.days import to_day
from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.labelled import SAMPLE, Datasets, Groups, Settings, by_sample, draws_last, to_dataset
from bayes_dc.fits.posterior import Posterior
from bayes_dc.fits.recipe import FIXED, PriorBlock, Recipe
from bayes_dc.fits.structure_posterior import StructurePosterior
from bayes_dc.inference.density import Density
from bayes_dc.inference.laplace import Gaussian
from bayes_dc.inference.structure import StructureDensity, approximate
from bayes_dc.maths.scores import Arrays, Floats
from bayes_dc.model.match_tensors import Column
from bayes_dc.model.on_draws import OnDraws

PRIOR_DRAWS = 1000
FINGERPRINTED = 100  # results
ONE_SD = 0.1587, 0.5, 0.8413  # the quantiles of a normal's mean, and of a standard deviation each side of it


@dataclass(frozen=True, eq=False, kw_only=True)
class StructureRecipe(Recipe):
    """`free` and `mode` are points, as `OnDraws` has them."""

    why_no_mode = "This posterior is far from normal, as where a scale is learnt, so its mode says little."

    graph: OnDraws

    def posterior(self, values: Any, **run: Any) -> Posterior:
        """The posterior of some points."""
        return self.of_draws(self.graph.draws_at(values), **run)

    def of_draws(self, draws: Arrays, **run: Any) -> Posterior:
        """The posterior of some draws, as `OnDraws` has them."""
        dataset, as_of = self._dataset(draws, run["chains"]), self.graph.m._as_of
        return StructurePosterior(
            model=self.model, terms=self.terms, graph=self.graph, dataset=dataset, as_of=as_of, **run
        )

    def _dataset(self, draws: Arrays, chains: int) -> xr.Dataset:
        """Draws, chain after chain, with the model's dimensions and labels."""
        model, variables = self.graph.pymc, {}
        for name, values in draws.items():
            named = dict(enumerate(model.named_vars_to_dims.get(name, ())))
            dims = (named.get(axis) or f"{name}_dim_{axis}" for axis in range(values.ndim - 1))
            variables[name] = (*SAMPLE, *dims), np.array(np.split(values, chains))
        dataset = xr.Dataset(variables)
        return dataset.assign_coords(
            {dim: pd.Index(model.coords.get(dim) or range(size)).to_numpy() for dim, size in dataset.sizes.items()}
        )

    def at(self, points: Floats, data: FittedData, method: str, like: Posterior) -> Posterior:
        return self._like(like, points, method)

    def add_to_file(self, settings: Settings, groups: Datasets, like: Posterior) -> None:
        settings.update(structure_columns=self.graph.m._columns, fingerprint=self.fingerprint(like))
        if self.mode is not None:
            groups["free_mode"] = to_dataset({"z": by_sample(self.mode, 1, "variable")})

    def fingerprint(self, posterior: Posterior) -> list[float]:
        """The first draw's log prior, and what it gives the latest results, which tell one structure from another."""
        first = {str(name): each.values[0, :1] for name, each in posterior.variables().items()}
        log_prior = sum(map(np.sum, self.graph.log_prior(first).values()))
        return np.append(log_prior, self.graph.of_latest_results(first, FINGERPRINTED)).tolist()

    def approximation(self, data: FittedData) -> tuple[Density, Gaussian]:
        density = StructureDensity(self.graph)
        normal, _ = approximate(density)
        assert normal  # as it gave the draws
        return density, normal

    def log_likelihood(self, data: FittedData) -> Floats:
        return self.graph.log_likelihood(self.free)

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        return self.graph.prior_points(count, rng)

    def prior_blocks(self, data: FittedData) -> Iterator[PriorBlock]:
        """Each free variable, standardised by the median and the middle 68% of draws from its prior."""
        from_prior = self.prior_points(PRIOR_DRAWS, np.random.default_rng(0))
        lower, median, upper = np.quantile(from_prior, ONE_SD, axis=1, keepdims=True)
        standardised = self.graph.split(2 * (self.free - median) / (upper - lower))
        draws = self.graph.draws_at(self.free)
        for (name, density), z in zip(self._log_prior().items(), standardised.values(), strict=True):
            z, values, density = (each.reshape(len(each), -1).T for each in (z, draws[name], density))
            if (moves := np.ptp(values, axis=1) > FIXED).any():
                yield PriorBlock(name, z, values[moves], density.sum(axis=0))

    def log_prior(self, data: FittedData, chains: int) -> xr.Dataset:
        return self._dataset(self._log_prior(), chains)

    def _log_prior(self) -> Arrays:
        """By free variable. One such as `home_advantage_z` goes by the name of the parameter that it sets."""
        return {
            plain if (plain := name.removesuffix("_z")) in self.graph.trial_draw else name: density
            for name, density in self.graph.log_prior(self.graph.draws_at(self.free)).items()
        }


def restore(
    path: PathLike, plain: Recipe, data: FittedData, settings: Settings, groups: Groups, run: Settings
) -> tuple[Posterior, Recipe]:
    """From a saved file. The structure that was given again must have the same variables and fingerprint."""
    columns = {name: Column(*column) for name, column in settings["structure_columns"].items()}
    graph = OnDraws(plain.design(data), data.table, to_day(data.as_of), columns)
    mode = draws_last(groups["free_mode"]["z"]) if "free_mode" in groups else None
    recipe = StructureRecipe(plain.model, plain.terms, plain.newcomer, plain.free, mode, graph=graph)
    draws = {name: np.concatenate(each) for name, each in groups["posterior"].items() if each.ndim > 1}
    saved, built = ({name: values[0].shape for name, values in each.items()} for each in (draws, graph.trial_draw))
    if saved == built:
        posterior = recipe.of_draws(draws, **run)
        if np.allclose(recipe.fingerprint(posterior), settings["fingerprint"]):
            return posterior, recipe
    raise BayesDCError(
        f"That structure is not the {settings['model']['structure']} with which {path} was saved: it has other "
        "variables or priors, or gives the results other chances. Pass the same function, or fit again."
    )
