"""Scoring the record's match forecasts against the results."""

import numpy as np
import pandas as pd

from bayes_dc.bookmakers.market_rates import main_probabilities
from bayes_dc.data.columns import GOALS, MATCH, TEAMS, has_90_minute_score, turn
from bayes_dc.maths.scoring_rules import outcome_1x2, rps
from bayes_dc.reports.outlook import RESULTS

BASELINE = ["base_home", "base_draw", "base_away"]


def deadline(matches: pd.DataFrame) -> pd.Series:
    """When it is too late to forecast each match: at its kick-off or, if that is unknown, when its day begins."""
    return matches["kick_off"].fillna(matches["date"])


def turned(matches: pd.DataFrame) -> pd.DataFrame:
    """Some matches with home and away swapped, their chances of winning included."""
    return turn(matches, np.ones(len(matches), bool)).assign(p_home=matches["p_away"], p_away=matches["p_home"])


def standing(results: pd.DataFrame) -> pd.DataFrame:
    """The record's results that still stand. A later row corrects one, adds its odds, or with no score withdraws it."""
    return results.drop_duplicates(["competition", *MATCH], keep="last").dropna(subset=GOALS)


def last_forecasts(forecasts: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The results that were forecast, each with the `RESULTS` of its last forecast, and whether that was `live`.

    A forecast is of its teams' next meeting at that ground, from its `as_of` on, so it follows a postponed match. It is
    live if it was written before the kick-off. A live forecast comes before any other, however late that is.
    """
    # Arrow's text cannot be joined on while both tables are empty.
    forecasts, results = (table.astype(dict.fromkeys(TEAMS, object)) for table in (forecasts, results))
    either_way = pd.concat([turned(forecasts[forecasts["neutral"]]), forecasts])
    forecasts = either_way.sort_index(kind="stable").sort_values("as_of", kind="stable")
    pairs = pd.merge_asof(
        forecasts[["as_of", "written_at", "late", *TEAMS, *RESULTS]],
        results.sort_values("date"),
        left_on="as_of",
        right_on="date",
        by=TEAMS,
        direction="forward",
    )
    pairs = pairs.dropna(subset="date").astype(dict.fromkeys(TEAMS, "str"))
    pairs["live"] = ~pairs["late"] & (pairs["written_at"] < deadline(pairs))
    return (
        pairs.sort_values("live", kind="stable")
        .drop_duplicates(MATCH, keep="last")
        .sort_values("date", ignore_index=True)
    )


def outcomes(matches: pd.DataFrame) -> np.ndarray:
    """0 for a home win, 1 for a draw and 2 for an away win."""
    return outcome_1x2(*matches[GOALS].to_numpy(int).T)


def with_benchmarks(results: pd.DataFrame, matches: pd.DataFrame, odds: pd.DataFrame | None) -> pd.DataFrame:
    """Some results with their `BASELINE` forecast, and the `market_rps` of any odds.

    The baseline is how often each outcome came up among the `matches` of earlier days, with one of each added. On
    neutral ground the two sides share their wins equally.
    """
    scored = matches[has_90_minute_score(matches)].sort_values("date")
    counts = np.cumulative_sum(np.eye(3)[outcomes(scored)], axis=0, include_initial=True) + 1
    counts = counts[scored["date"].searchsorted(results["date"])]
    counts = np.where(results["neutral"].to_numpy(bool)[:, None], (counts + counts[:, ::-1]) / 2, counts)
    results = results.reset_index(drop=True).assign(market_rps=np.nan)
    results[BASELINE] = counts / counts.sum(axis=1, keepdims=True)
    if odds is not None:
        recent = odds[odds["date"] >= results["date"].min() - pd.Timedelta(days=60)]  # enough to tell who is sharpest
        if len(recent):
            results["market_rps"] = rps(outcomes(results), main_probabilities(results, recent)[:, :3])
    return results


def scores(forecasts: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """`last_forecasts` of each competition in a record, with their `rps` and the `baseline_rps`."""
    results = standing(results).drop(columns=["written_at", "format"])
    parts = [
        last_forecasts(forecasts[forecasts["competition"] == name], own) for name, own in results.groupby("competition")
    ]
    table = pd.concat(parts or [last_forecasts(forecasts, results)], ignore_index=True)
    return table.assign(
        rps=rps(outcomes(table), table[RESULTS].to_numpy(float)),
        baseline_rps=rps(outcomes(table), table[BASELINE].to_numpy(float)),
    )
