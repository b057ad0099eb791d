"""The draws of a model that is not ours, under its own names, and the ratings that they imply."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import positions
from bayes_dc.fits.posterior import Posterior
from bayes_dc.maths.scores import Arrays, Floats
from bayes_dc.runtime import single_threaded_blas

if TYPE_CHECKING:
    import xarray as xr

MOST_OPPONENTS = 4  # against which a team's ratings are measured
MOST_EFFECTS = 12  # the largest array that is listed element by element


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelledPosterior(Posterior):
    """Variables by chain and draw, as xarray has them."""

    dataset: "xr.Dataset"
    as_of: pd.Timestamp  # the date of a fixture that has none

    def __len__(self) -> int:
        return self.chains * self.dataset.sizes["draw"]

    def ratings(self, teams: list[str]) -> Floats:
        return self._ratings[:, positions(teams, self.teams)]

    @cached_property
    def _ratings(self) -> Floats:
        """Least squares for `log rate = attack - opponent's defence + a constant for each side`, at a neutral venue.

        Each team meets the next few in the list. Attack and defence each sum to zero.
        """
        size, names = len(self.teams), np.array(self.teams, object)
        home, step = np.indices((size, min(size - 1, MOST_OPPONENTS))).reshape(2, -1)
        away = (home + step + 1) % size
        fixtures = pd.DataFrame(
            {"home_team": names[home], "away_team": names[away], "neutral": True, "date": self.as_of}
        )
        log_rates = np.log(np.concatenate(self.scores(fixtures).rates))

        team, side = np.eye(size), np.eye(2).repeat(len(home), axis=0)
        columns = np.hstack([team[np.append(home, away)], -team[np.append(away, home)], side])
        with single_threaded_blas():
            solved = np.linalg.pinv(columns.T @ columns, 1e-10, hermitian=True) @ (columns.T @ log_rates)
        ratings = solved[:-2].reshape(2, size, -1)
        return ratings - ratings.mean(axis=1, keepdims=True)

    def effects(self) -> Arrays:
        """The draws of each single number and of each small array, other than those by team."""
        effects = {}
        for name, variable in self.dataset.items():
            if "team" not in variable.dims and variable.size <= MOST_EFFECTS * len(self):
                labels = product(*(variable[dim].to_index().astype(str) for dim in variable.dims[2:]))
                for label, draws in zip(labels, variable.to_numpy().reshape(len(self), -1).T, strict=True):
                    effects[f"{name}: {', '.join(label)}" if label else str(name)] = draws
        return effects

    def variables(self) -> "xr.Dataset":
        return self.dataset

    def take(self, draws: slice) -> Self:
        return replace(super().take(draws), dataset=self.dataset.isel(draw=draws))
