"""The points that teams have won so far, beside those that their ratings expect from the same matches."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, TEAMS
from bayes_dc.data.pairings import number_names
from bayes_dc.data.seasons import label
from bayes_dc.data.seasons.seasons import text
from bayes_dc.days import DateLike, to_date, to_day
from bayes_dc.errors import BayesDCError, DataError, check_choice, listing
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.maths.bands import band
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.scores import Floats
from bayes_dc.maths.scoring_rules import outcome_1x2

POINTS = np.array([3, 1, 0])  # for a win, a draw and a defeat
LUCK_DRAWS = 200


def expected_points(
    matches: pd.DataFrame,
    scores: Callable[[pd.DataFrame], ScoreDistribution],
    start: DateLike | None,
    division: str | None,
    ci_prob: float,
) -> pd.DataFrame:
    """Each team's points in the league's latest season, or from `start`, and what `scores` expect of those matches."""
    scored = matches.dropna(subset="home_goals").sort_values("date", ignore_index=True)
    results = _season_so_far(scored, start, division)
    teams, (home, away) = number_names(results, TEAMS)
    chances = scores(results).stakes(parse_markets("1x2")).won.swapaxes(0, 1)
    outcome = outcome_1x2(*results[GOALS].to_numpy(int).T)

    rows = []
    for team, name in enumerate(teams):
        own_chances = np.vstack([chances[home == team], chances[away == team, ::-1]])  # (n_matches, 3, n_draws)
        own_outcomes = np.append(outcome[home == team], 2 - outcome[away == team])
        points, expected = POINTS[own_outcomes].sum(), POINTS @ own_chances.sum(axis=0)
        fewer = _chances_of_totals(own_chances)[:points].sum()
        rows.append((name, len(own_outcomes), points, expected.mean(), *map(float, band(expected, ci_prob)), fewer))
    table = pd.DataFrame(rows, columns=["team", "matches", "points", "expected", "lower", "upper", "p_fewer"])
    table.insert(6, "difference", table["points"] - table["expected"])
    return table.sort_values(["points", "expected"], ascending=False, ignore_index=True)


def _season_so_far(results: pd.DataFrame, start: DateLike | None, division: str | None) -> pd.DataFrame:
    labels, stated = label(results), text(results, "competition")
    league = labels["league"]
    wanted = results["date"] >= (results["date"].min() if start is None else to_date(to_day(start, "start")))
    if division is not None:
        check_choice("division", division, stated.unique())
        wanted &= league.isin(league[stated == division])
    elif league.nunique() > 1 and stated.nunique() > 1:
        raise BayesDCError(
            f"The fit holds several competitions: {listing(league.unique())}. Choose one with division=."
        )
    if not wanted.any():
        raise DataError("This fit has no results in that season. Give an earlier start.")
    season = labels["season"].where(wanted).groupby(league).transform("last" if start is None else "first")
    return results[wanted & (labels["season"] == season)]


def _chances_of_totals(chances: Floats) -> Floats:
    """The chance of each points total, from those of a win, a draw and a defeat, shaped `(n_matches, 3, n_draws)`."""
    chances = chances[..., :: max(chances.shape[-1] // LUCK_DRAWS, 1)]
    totals = np.zeros((POINTS.max() * len(chances) + 1, chances.shape[-1]))
    totals[0] = 1
    for match in chances:
        after = [chance * np.roll(totals, points, axis=0) for chance, points in zip(match, POINTS, strict=True)]
        totals = np.sum(after, axis=0)
    return totals.mean(axis=1)
