"""The points that teams have won so far, beside those that their ratings expect from the same matches."""

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, TEAMS
from bayes_dc.data.seasons import label
from bayes_dc.data.seasons.seasons import text
from bayes_dc.days import DateLike, read_date
from bayes_dc.errors import BayesDCError, DataError, check_choice, listing
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.maths.bands import band
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.scores import Floats
from bayes_dc.maths.scoring_rules import outcome_1x2

POINTS = np.array([3, 1, 0])  # for a win, a draw and a defeat
LUCK_DRAWS = 200  # enough for `p_fewer`
COLUMNS = ["team", "matches", "points", "expected", "lower", "upper", "difference", "p_fewer"]


def expected_points(results: pd.DataFrame, scores: ScoreDistribution, ci_prob: float) -> pd.DataFrame:
    """Each team's points from some results, beside those that the distribution of their scores expects."""
    chances = scores.stakes(parse_markets("1x2")).won
    outcome = outcome_1x2(*results[GOALS].to_numpy(int).T)
    # Each match from the home side's point of view, and then from the away side's.
    chances, won = np.hstack([chances, chances[::-1]]), POINTS[np.append(outcome, 2 - outcome)]
    rows = []
    for team, own in results[TEAMS].melt().groupby("value").indices.items():
        points, expected = won[own].sum(), POINTS @ chances[:, own].sum(axis=1)
        mean, fewer = expected.mean(), _chances_of_totals(chances[:, own])[:points].sum()
        rows.append((team, len(own), points, mean, *map(float, band(expected, ci_prob)), points - mean, fewer))
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(["points", "expected"], ascending=False, ignore_index=True)


def season_so_far(matches: pd.DataFrame, start: DateLike | None, division: str | None) -> pd.DataFrame:
    """The results of a league's latest season, or those from `start` to the end of that day's season."""
    results = matches.dropna(subset="home_goals").sort_values("date", ignore_index=True)
    labels, stated = label(results), text(results, "competition")
    if division is not None:
        check_choice("division", division, stated.unique())
        labels = labels[labels["league"].isin(labels["league"][stated == division])]
    elif len(leagues := labels["league"].unique()) > 1 and stated.nunique() > 1:
        raise BayesDCError(f"The fit holds several competitions: {listing(leagues)}. Choose one with division=.")
    if start is not None:
        labels = labels.loc[results["date"] >= read_date(start, "start")]
    if labels.empty:
        raise DataError("This fit has no results in that season. Give an earlier start.")
    season = labels.groupby("league")["season"].transform("last" if start is None else "first")
    return results.loc[labels.index[labels["season"] == season]]


def _chances_of_totals(chances: Floats) -> Floats:
    """The chance of each points total, from those of a win, a draw and a defeat, which are `(3, matches, draws)`."""
    totals = np.eye(3 * chances.shape[1] + 1, 1)  # no points, for certain
    for win, draw, loss in chances[..., :: max(chances.shape[-1] // LUCK_DRAWS, 1)].swapaxes(0, 1):
        totals = win * np.roll(totals, 3, axis=0) + draw * np.roll(totals, 1, axis=0) + loss * totals
    return totals.mean(axis=1)
