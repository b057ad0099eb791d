"""The questions that are asked of ratings: how good, how sure, who is better, and what moved."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, TEAMS
from bayes_dc.data.pairings import positions
from bayes_dc.data.seasons import label
from bayes_dc.errors import check_choice
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.maths.bands import band, tails
from bayes_dc.maths.scores import Floats
from bayes_dc.model.choices import days_between_matches, is_international

KINDS = ("strength", "attack", "defence")
STILL_PLAYING = 40  # waits between matches, for a team without a league: a year for a club, and four for a nation
STILL_ON = pd.Timedelta(days=150)  # before the last result. A league that stopped sooner is no longer followed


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


class Present(NamedTuple):
    """The teams as they stand on a fit's day.

    Attributes
    ----------
    teams
        Those that still play.
    league_of
        The league of each club that is in one now.
    average_of
        The teams whose average is the zero of every rating: the clubs of the top division, or where there are several
        or none, all that still play outside lower divisions.
    """

    teams: list[str]
    league_of: dict[str, str]
    average_of: list[str]

    @classmethod
    def of(cls, data: FittedData, rated: list[str]) -> "Present":
        """Those among the `rated` teams, from the results and fixtures alone, so that any model has the same."""
        history, days_between = data.history, days_between_matches(data.history)
        playing = set(history.between(history.day[-1] - STILL_PLAYING * days_between, np.inf).teams)
        rows = pd.concat([data.matches, data.fixtures]).sort_values("date", kind="stable", ignore_index=True)
        if is_international(days_between):  # a qualifying group can look like a league
            rows = rows[:0]
        rows = rows[["date", *TEAMS]].join(label(rows)).query("is_league")
        league_of = _clubs_now(rows, data)
        playing = playing - _teams_in(rows) | set(league_of)
        teams = [team for team in rated if team in playing] or rated

        lower = set(rows["league"][rows["below"].isin(league_of.values())])
        has_one_top = len(set(league_of.values()) - lower) == 1
        top = [team for team in teams if league_of.get(team) not in lower and (team in league_of or not has_one_top)]
        return cls(teams, league_of, top or teams)


def _teams_in(rows: pd.DataFrame) -> set[str]:
    return set(rows[TEAMS].to_numpy().ravel())


def _clubs_now(rows: pd.DataFrame, data: FittedData) -> dict[str, str]:
    """Each club's league, in the season of that league's next fixture, or else of its last result."""
    seasons = {}
    for name, league in rows.groupby("league"):
        next_match = min((league["date"] < data.as_of).sum(), len(league) - 1)
        season = league[league["season"] == league["season"].iloc[next_match]]
        before = league[league["date"] < season["date"].min()]
        clubs, earlier = _teams_in(season), _teams_in(before[before["season"].isin(before["season"][-1:])])
        if len(season) < len(clubs) < len(earlier):  # so early that some have yet to be seen
            clubs |= earlier
        seasons[name] = season["date"].fillna(data.as_of), season["below"].iloc[0], clubs

    league_of: dict[str, str] = {}
    for name, (dates, upper, clubs) in sorted(seasons.items(), key=lambda item: item[1][0].min()):
        left_behind = upper in seasons and dates.max() < seasons[upper][0].min()
        if not left_behind and dates.max() > data.last_result - STILL_ON:
            league_of |= dict.fromkeys(clubs, name)
    return league_of


def appearances(data: FittedData, teams: list[str]) -> dict[str, Any]:
    """Each team's number of results, their summed weight, and the date of its last."""
    team = positions(data.history.teams, teams)[data.history.sides.ravel()]  # two for each result, in date order
    last_played = np.full(len(teams), "NaT", DATE_TYPE)
    last_played[team] = data.matches["date"].repeat(2)
    return {
        "matches": np.bincount(team, minlength=len(teams)),
        "weight": np.bincount(team, data.weights.repeat(2), len(teams)),
        "last_played": last_played,
    }


def ratings_table(draws: RatingDraws, more_columns: dict[str, Any], ci_prob: float) -> pd.DataFrame:
    """See `Fit.ratings`."""
    columns: dict[str, Any] = {"team": draws.teams}
    for kind in KINDS:
        values = draws.by(kind)
        columns[kind] = values.mean(axis=1)
        columns[f"{kind}_lower"], columns[f"{kind}_upper"] = band(values, ci_prob)
    return pd.DataFrame(columns | more_columns).sort_values(["current", "strength"], ascending=False, ignore_index=True)


def ranks_table(draws: RatingDraws, by: str, ci_prob: float) -> pd.DataFrame:
    """See `Fit.ranks`."""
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
    """See `Fit.changes_since`. Both sets of draws are of the same teams."""
    then, now = (draws.strength - draws.strength.mean(axis=0) for draws in (before, after))
    table = pd.DataFrame({"team": after.teams, "before": then.mean(axis=1), "after": now.mean(axis=1)})
    table["change"] = table["after"] - table["before"]
    sd = then.std(axis=1)
    table["change_in_sd"] = table["change"] / np.where(sd > 0, sd, np.nan)
    return table.sort_values("change", key=abs, ascending=False, ignore_index=True)
