"""How much an old match counts."""

import math
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import linked
from bayes_dc.data.seasons.leagues import OFF_SEASON
from bayes_dc.days import DAY, DateLike, read_date
from bayes_dc.errors import DataError
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.model.history import History
from bayes_dc.model.validation import checked_number

LONG_MEMORY_FACTOR = 7


def decay_weights(dates: Any, *, half_life_days: float, as_of: DateLike | None = None) -> Floats:
    """Each match's weight under exponential decay: `0.5 ** (days before as_of / half_life_days)`.

    A match on `as_of` or later, or with no date, weighs 0, so that it cannot inform a forecast of
    itself. `as_of` is by default the day after the last date. The weights are not rescaled, because
    their sum sets the width of every band. A half-life of `inf` turns decay off.
    """
    half_life = checked_number("half_life_days", half_life_days, 1, math.inf)
    try:
        given = pd.Index(dates)
        if pd.api.types.is_numeric_dtype(given):
            raise TypeError
        stamps = pd.DatetimeIndex(pd.to_datetime(given, format="ISO8601")).tz_localize(None)
    except (TypeError, ValueError):
        raise DataError(
            "dates must be a column of dates, such as matches.date, or text such as '2025-03-01'."
        ) from None
    days = stamps.normalize()
    end = days.max() + DAY if as_of is None else read_date(as_of)
    age = np.nan_to_num((end - days).days).clip(0)
    return np.where(age > 0, time_decay(age, half_life), 0)


def time_decay(
    age: Floats | Ints, half_life: Floats | float, long_memory: float = 0.0, slower: float = LONG_MEMORY_FACTOR
) -> Floats:
    """The weight at each age: `(1 - long_memory) * 0.5 ** (age / half_life)`, plus the rest on a `slower` half-life."""
    halvings = -age / half_life
    return (1 - long_memory) * np.exp2(halvings) + long_memory * np.exp2(halvings / slower)


def off_seasons_since(history: History, league: Ints, as_of: int) -> Ints:
    """For each match, how many breaks between its league's seasons lie between it and `as_of`.

    `league` is -1 for a cup tie, which goes by the league of one of its clubs. Where a league's results stop, the
    divisions that it exchanges clubs with carry its calendar on.
    """
    day = history.day
    if league.max() < 0 or (league.max() == 0 and np.ptp(history.competition) == 0):  # one calendar
        return _breaks_after(day, day, as_of)
    in_league = league >= 0
    pyramid = linked(history.home[in_league], history.away[in_league], len(history.teams))[history.home]
    calendar = np.where(in_league, league, history.latest(league, in_league)[history.sides].max(axis=1))
    calendar[calendar < 0] = league.max()
    breaks = np.zeros(len(day), np.intp)
    for number in np.unique(league[in_league]):
        first, last = np.flatnonzero(league == number)[[0, -1]]
        carried_on = in_league & (pyramid == pyramid[last]) & (day > day[last])
        rows = calendar == number
        breaks[rows] = _breaks_after(day[rows], day[(day < day[first]) | (league == number) | carried_on], as_of)
    return breaks


def _breaks_after(days: Ints, match_days: Ints, as_of: int) -> Ints:
    """How many long gaps in some sorted match days begin on each of `days`, or later."""
    last_days = match_days[np.diff(match_days, append=as_of) > OFF_SEASON]
    return len(last_days) - np.searchsorted(last_days, days)
