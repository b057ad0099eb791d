"""The questions that are asked of ratings: how good, how sure, who is better, and what moved."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE
from bayes_dc.data.pairings import positions
from bayes_dc.errors import check_choice
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.maths.bands import band, tails
from bayes_dc.maths.scores import Floats

type Columns = dict[str, Any]

KINDS = ("strength", "attack", "defence")


class RatingDraws(NamedTuple):
    """Attack and defence by team and draw."""

    teams: list[str]
    attack: Floats
    defence: Floats

    @property
    def strength(self) -> Floats:
        """The mean of attack and defence."""
        return (self.attack + self.defence) / 2

    def by(self, kind: str) -> Floats:
        """The draws of "strength", "attack" or "defence"."""
        check_choice("rating", kind, KINDS)
        return getattr(self, kind)


def matches_played(data: FittedData, teams: list[str]) -> Columns:
    """Each team's number of results, their summed weight, and the date of its last."""
    team = positions(data.history.teams, teams)[data.history.sides.ravel()]  # two for each result, in date order
    last_played = np.full(len(teams), "NaT", DATE_TYPE)
    last_played[team] = data.matches["date"].repeat(2)
    return {
        "matches": np.bincount(team, minlength=len(teams)),
        "weight": np.bincount(team, data.weights.repeat(2), len(teams)),
        "last_played": last_played,
    }


def ratings_table(draws: RatingDraws, more_columns: Columns, ci_prob: float) -> pd.DataFrame:
    """The mean and band of each kind of rating, by team: the current teams first, and then by strength."""
    columns: Columns = {"team": draws.teams}
    for kind in KINDS:
        values = draws.by(kind)
        columns[kind] = values.mean(axis=1)
        columns[f"{kind}_lower"], columns[f"{kind}_upper"] = band(values, ci_prob)
    return pd.DataFrame(columns | more_columns).sort_values(["current", "strength"], ascending=False, ignore_index=True)


def ranks_table(draws: RatingDraws, by: str, ci_prob: float) -> pd.DataFrame:
    """The distribution of each team's rank over the draws, where 1 is the best."""
    rank = (-draws.by(by)).argsort(axis=0).argsort(axis=0) + 1
    lower, upper, median = np.quantile(rank, [*tails(ci_prob), 0.5], axis=1, method="inverted_cdf")
    table = pd.DataFrame(
        {
            "team": draws.teams,
            "rank": median,
            "lower": lower,
            "upper": upper,
            "mean_rank": rank.mean(axis=1),
            "p_best": (rank == 1).mean(axis=1),
            "p_worst": (rank == len(rank)).mean(axis=1),
        }
    )
    return table.sort_values("mean_rank", ignore_index=True)


def changes_table(before: RatingDraws, after: RatingDraws) -> pd.DataFrame:
    """Each team's mean strength under two sets of draws of the same teams, and the change. Each set is centred."""
    then, now = (pd.DataFrame(draws.strength - draws.strength.mean(axis=0)) for draws in (before, after))
    table = pd.DataFrame({"team": after.teams, "before": then.mean(axis=1), "after": now.mean(axis=1)})
    table["change"] = table["after"] - table["before"]
    table["change_in_sd"] = table["change"] / then.std(axis=1, ddof=0).replace(0, np.nan)
    return table.sort_values("change", key=abs, ascending=False, ignore_index=True)
