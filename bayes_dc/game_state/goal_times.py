"""From the minutes of goals and red cards to the goals scored, and those expected, in each state of a match."""

import math
from functools import cache

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOAL_MINUTES, GOALS, SIDES
from bayes_dc.display import match_headings
from bayes_dc.errors import BayesDCError, DataError
from bayes_dc.maths.game_state import BIN_MINUTES, LEADS, TIME_BINS
from bayes_dc.maths.scores import Arrays, Bools, Floats, Ints
from bayes_dc.maths.states import read_moment, split_minutes

RED_CARD_MINUTES = [f"{side}_red_card_minutes" for side in SIDES]
ADDED_MINUTES = 8  # later ones count as the last of these
BIN_OF_MINUTE = np.arange(len(TIME_BINS)).repeat([ADDED_MINUTES if "+" in name else BIN_MINUTES for name in TIME_BINS])
MOST_SPARE_MEN = 2
RESTART_LAGS = 3  # the minutes after a goal in which scoring is still slow
HALF = len(BIN_OF_MINUTE) // 2


@cache
def _position(minute: str) -> int:
    """Where a minute such as "17" or "45+2" lies in `BIN_OF_MINUTE`."""
    moment = read_moment(minute)
    start, end = np.searchsorted(BIN_OF_MINUTE, [moment.time_bin, moment.time_bin + 1])
    return np.clip(start + math.ceil(moment.played), 1, end) - 1


def _events(matches: pd.DataFrame, columns: list[str]) -> Ints:
    """The number of events, as (2, n_matches, n_minutes). An absent column means none."""
    counts = np.zeros((len(SIDES), len(matches), len(BIN_OF_MINUTE)), np.intp)
    for side, column in enumerate(columns):
        for row, cell in enumerate(matches.get(column, ())):
            for text in split_minutes(cell):
                try:
                    counts[side, row, _position(text)] += 1
                except BayesDCError:
                    raise DataError(
                        f"{match_headings(matches).iloc[row]} has {text!r} in {column}. "
                        "List the minutes of normal time, as in 17;45+2;90+4."
                    ) from None
    return counts


def has_every_minute(matches: pd.DataFrame) -> Bools:
    """Which matches list a minute for each of their goals."""
    if missing := [name for name in GOAL_MINUTES if name not in matches]:
        raise DataError(f"The matches need {' and '.join(missing)}, with lists such as 17;45+2;90+4.")
    return (_events(matches, GOAL_MINUTES).sum(axis=2).T == matches[GOALS].to_numpy(float)).all(axis=1)


def _since_goal(goals: Ints) -> Ints:
    """The minutes since the half's last goal, or 0 if over `RESTART_LAGS`, as (n_matches, n_minutes)."""
    halves = goals.any(axis=0).reshape(-1, HALF)
    lags = np.zeros(halves.shape, np.intp)
    for lag in range(RESTART_LAGS, 0, -1):
        lags[:, lag:][halves[:, :-lag]] = lag
    return lags.reshape(goals.shape[1:])


def goals_by_state(matches: pd.DataFrame, rates: Floats) -> pd.DataFrame:
    """A row for each state that a side was in, with the `goals` that it scored there and its `exposure`.

    `rates` are the goals expected before kick-off, as (2, n_matches). Exposure is their sum over the time spent
    in the state, in whole time bins. An event changes the state from the next minute on.
    """
    goals, cards = _events(matches, GOAL_MINUTES), _events(matches, RED_CARD_MINUTES)
    score, sent_off = (events.cumsum(axis=2) - events for events in (goals, cards))
    states: Arrays = {
        "spell": BIN_OF_MINUTE,
        "lead": (score - score[::-1]).clip(LEADS[0], LEADS[-1]),
        "goalless": score + score[::-1] == 0,
        "since_goal": _since_goal(goals),
        "spare_men": (sent_off[::-1] - sent_off).clip(-MOST_SPARE_MEN, MOST_SPARE_MEN),
    }
    # Few matches reach the later minutes of added time, so a minute's length is its share of its time bin's goals.
    by_minute = goals.sum(axis=(0, 1)) + 0.5
    length = by_minute / np.bincount(BIN_OF_MINUTE, by_minute)[BIN_OF_MINUTE]
    # After a goal, the rest of its own minute is lost: half of it, on average.
    exposure = rates[..., None] * length * np.where(goals.any(axis=0), 0.5, 1)
    columns = states | {"goals": goals, "exposure": exposure}
    minutes = pd.DataFrame({name: np.broadcast_to(values, goals.shape).ravel() for name, values in columns.items()})
    return minutes.groupby(list(states), as_index=False).sum()
