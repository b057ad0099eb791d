"""Keeping hindsight out of the fixtures of an earlier day.

A file's later rows have a motivation that was made of later results, and line-ups that nobody knew so early.
"""

import pandas as pd

from bayes_dc.data.columns import SIDES, TEAMS
from bayes_dc.data.pairings import both_sides
from bayes_dc.days import WEEK
from bayes_dc.model.informed import informed_prior


def start_of_round(dates: pd.Series) -> pd.Series:
    """The latest Tuesday or Friday, on which midweek and weekend rounds begin."""
    since_friday = (dates.dt.day_of_week + 3) % 7
    return dates - pd.to_timedelta(since_friday % 4, "D")


def without_later_motivation(fixtures: pd.DataFrame, schedule: pd.DataFrame, as_of: pd.Timestamp) -> pd.DataFrame:
    """Some fixtures of a schedule, without any motivation that rests on a result from `as_of` on.

    In its place a side keeps its latest known value for a week, as little changes so soon. After that it has none.
    """
    if not (columns := our_columns(fixtures, "motivation", schedule)) or "home_goals" not in schedule:
        return fixtures
    dates = schedule["date"]
    if pd.isna(first_unseen := dates[schedule["home_goals"].notna() & (dates >= as_of)].min()):
        return fixtures
    recent = schedule[(dates >= as_of - WEEK) & (start_of_round(dates) <= first_unseen)].sort_values("date")
    latest = pd.Series(both_sides(recent, "motivation").ravel()).groupby(recent[TEAMS].to_numpy().ravel()).last()
    is_known, is_soon = start_of_round(fixtures["date"]) <= first_unseen, fixtures["date"] < as_of + WEEK
    for column in columns:
        kept = fixtures[column.replace("motivation", "team")].map(latest).where(is_soon)
        fixtures = fixtures.assign(**{column: fixtures[column].where(is_known, kept)})
    return fixtures


def without_later_news(matches: pd.DataFrame, as_of: pd.Timestamp) -> pd.DataFrame:
    """For a simulation from `as_of`: line-ups up to the next match day, and motivation up to that day's round."""
    dates = matches["date"]
    next_day = dates[dates >= as_of].min()
    for name, known_on in {"lineup": dates, "motivation": start_of_round(dates)}.items():
        matches = matches.assign(**matches[our_columns(matches, name, matches)].where(known_on <= next_day))
    return matches


def our_columns(table: pd.DataFrame, name: str, whole: pd.DataFrame) -> list[str]:
    """The table's columns of line-ups or motivation. None, if the values in `whole` show that they are a user's own."""
    columns = [f"{side}_{name}" for side in SIDES if f"{side}_{name}" in table]
    return columns if columns and informed_prior(name, both_sides(whole, name)) else []
