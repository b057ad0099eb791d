"""The draws of a model that is not ours, under its own names, and the ratings that they imply."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import positions
from bayes_dc.fits.posterior import Posterior
from bayes_dc.maths.scores import Floats

if TYPE_CHECKING:
    import xarray as xr

MOST_OPPONENTS = 4  # against which a team's ratings are measured
MOST_EFFECTS = 12  # the largest array that is listed element by element


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelledPosterior(Posterior):
    """Variables by chain and draw. A subclass says how they give the scores of a fixture."""

    dataset: "xr.Dataset"
    listed_teams: list[str]
    as_of: pd.Timestamp  # the date of a fixture that has none

    def __len__(self) -> int:
        return self.dataset.sizes["chain"] * self.dataset.sizes["draw"]

    @property
    def teams(self) -> list[str]:
        return self.listed_teams

    def ratings(self, teams: list[str]) -> Floats:
        return self._ratings[:, positions(teams, self.teams)]

    @cached_property
    def _ratings(self) -> Floats:
        """Least squares on the log rates of each team against a few opponents, at a neutral venue.

        It is exact if those add up as ours do. Attack and defence each sum to zero.
        """
        size = len(self.teams)
        home = np.arange(size).repeat(min(size - 1, MOST_OPPONENTS))
        steps = np.arange(len(home) // size) + 1  # with steps of 1 and 2, triangles tell attack from defence
        away = (home + np.tile(steps, size)) % size
        names = np.array(self.teams, dtype=object)
        scores = self.scores(
            pd.DataFrame({"home_team": names[home], "away_team": names[away], "neutral": True, "date": self.as_of})
        )

        team, listed_first = np.eye(size), np.repeat(np.eye(2), len(home), axis=0)
        columns = np.hstack([team[np.append(home, away)], -team[np.append(away, home)], listed_first])
        solved = np.linalg.pinv(columns, 1e-8) @ np.log(np.concatenate(scores.rates))
        ratings = solved[: 2 * size].reshape(2, size, -1)
        return ratings - ratings.mean(axis=1, keepdims=True)

    def effects(self) -> dict[str, Floats]:
        """The draws of each single number and of each small array, other than those by team."""
        effects: dict[str, Floats] = {}
        for name, variable in self.dataset.data_vars.items():
            dims = variable.dims[2:]
            if "team" not in dims and variable.size <= MOST_EFFECTS * len(self):
                labels = product(*(variable[dim].to_index().astype(str) for dim in dims))
                terms = [f"{name}: {', '.join(each)}" if each else str(name) for each in labels]
                effects |= dict(zip(terms, variable.to_numpy().reshape(len(self), -1).T, strict=True))
        return effects

    def variables(self) -> "xr.Dataset":
        return self.dataset

    def take(self, draws: slice) -> Self:
        return replace(super().take(draws), dataset=self.dataset.isel(draw=draws))
