"""Which matches a backtest forecasts, and on which day the fit for each is made."""

import numpy as np
import pandas as pd

from bayes_dc.data.columns import has_90_minute_score, marked
from bayes_dc.data.seasons import label
from bayes_dc.days import DateLike, days_of, to_date, to_day
from bayes_dc.errors import BayesDCError, DataError, check_choice, warn
from bayes_dc.maths.scores import Ints

WARM_UP_DAYS = 365


def plan_walk(
    table: pd.DataFrame, start: DateLike | None, end: DateLike | None, every: str | None, by: str | None
) -> tuple[pd.DataFrame, Ints]:
    """The plan of a backtest on a table in date order, and the group that each row of the table is fitted in.

    The plan has each match to forecast, group after group: its `row` in the table, its `group`, and its `as_of` day.
    """
    day, played = days_of(table), has_90_minute_score(table)
    if not played.any():
        raise DataError("There are no results to forecast: no match has a score.")
    earliest, latest = day[played][[0, -1]]
    first = earliest + min(WARM_UP_DAYS, (latest - earliest + 1) // 2) if start is None else to_day(start, "start")
    last = latest if end is None else to_day(end, "end")
    as_of = day if every is None else _refit_days(day, first, max(first, latest), every)
    group = np.zeros(len(table), int)
    if by is not None:
        check_choice("column", by, dict.fromkeys([*table.columns, "league"]))
        # A league is one group under all of its labels, as it is on a card.
        groups = label(table)["league"] if by in ("competition", "league") else table[by]
        group = pd.factorize(groups, sort=True)[0]
    first_of_group = pd.Series(day).where(played).groupby(group).transform("min")

    in_period = (day >= first) & (day <= last)
    rows = np.flatnonzero(played & in_period & (as_of > first_of_group))
    if not rows.size:
        raise DataError(
            "No result from start to end has earlier ones to be forecast from. "
            f"The results run from {to_date(earliest):%Y-%m-%d} to {to_date(latest):%Y-%m-%d}."
        )
    if skipped := (played & in_period).sum() - rows.size:
        warn(f"{skipped:,} matches are left out, because no result comes before their fit.")
    if extra_time := (marked(table, "after_extra_time") & in_period).sum():
        warn(
            f"{extra_time:,} matches are left out, because only their score after extra time is known. Most were level "
            "after 90 minutes, so that flatters any bet against the draw. Add home_goals_90 and away_goals_90."
        )
    plan = pd.DataFrame({"group": group, "as_of": as_of}).take(rows).reset_index(names="row")
    return plan.sort_values(["group", "row"], ignore_index=True), group


def _refit_days(day: Ints, first: int, last: int, every: str) -> Ints:
    """For each day from `first` on, the last refit on or before it."""
    try:
        dates = pd.date_range(to_date(first), to_date(last), freq=every, normalize=True)
    except (ValueError, TypeError, ZeroDivisionError):
        dates = None
    if dates is None or dates.freq.n < 1:
        raise BayesDCError(f"every must be a step forwards, as a pandas frequency such as '7D' or 'MS'; got {every!r}.")
    refits = np.union1d([first], dates.to_numpy("datetime64[D]").astype(int))
    return refits[np.searchsorted(refits, day, side="right") - 1]
