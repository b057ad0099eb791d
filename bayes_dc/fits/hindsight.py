"""Keeping hindsight out of the fixtures of an earlier day.

A file's later rows have a motivation that was made of later results, and line-ups that nobody knew so early.
"""

import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.pairings import both_sides
from bayes_dc.model.informed import informed_prior

MOTIVATION, LINEUPS = ["home_motivation", "away_motivation"], ["home_lineup", "away_lineup"]
WEEK = pd.Timedelta(days=7)


def start_of_round(dates: pd.Series) -> pd.Series:
    """The latest Tuesday or Friday, on which midweek and weekend rounds begin."""
    since_friday = (dates.dt.day_of_week + 3) % 7
    return dates - pd.to_timedelta(since_friday % 4, "D")


def without_later_motivation(fixtures: pd.DataFrame, schedule: pd.DataFrame, as_of: pd.Timestamp) -> pd.DataFrame:
    """Some fixtures of a schedule, without any motivation that rests on a result from `as_of` on.

    In its place a side keeps its latest known value for a week, as little changes so soon. After that it has none.
    """
    if MOTIVATION[0] not in fixtures or not _is_ours(schedule, "motivation"):
        return fixtures
    first_unseen = schedule["date"][schedule["home_goals"].notna() & (schedule["date"] >= as_of)].min()
    is_known = start_of_round(fixtures["date"]) <= first_unseen
    if pd.isna(first_unseen) or is_known.all():
        return fixtures
    recent = schedule[(schedule["date"] >= as_of - WEEK) & (start_of_round(schedule["date"]) <= first_unseen)]
    recent = recent.dropna(subset=MOTIVATION).sort_values("date")
    latest = dict(zip(recent[TEAMS].to_numpy().ravel(), recent[MOTIVATION].to_numpy().ravel(), strict=True))
    kept = fixtures[TEAMS].map(latest.get).astype(float).where(fixtures["date"] < as_of + WEEK)
    return fixtures.assign(**fixtures[MOTIVATION].where(is_known, kept.to_numpy()))


def without_later_lineups(fixtures: pd.DataFrame) -> pd.DataFrame:
    """The fixtures with line-ups on their first day alone, for a simulation that plays them all from that day."""
    if LINEUPS[0] not in fixtures or not _is_ours(fixtures, "lineup"):
        return fixtures
    return fixtures.assign(**fixtures[LINEUPS].where(fixtures["date"] == fixtures["date"].min()))


def _is_ours(table: pd.DataFrame, name: str) -> bool:
    """A user's own covariate of the same name is left as it is."""
    return informed_prior(name, both_sides(table, name)) is not None
