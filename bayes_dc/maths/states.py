"""Where a match stands: the clock, the score and the red cards."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.errors import BayesDCError
from bayes_dc.maths.game_state import BIN_MINUTES, PERIOD_OF_BIN, GameState

BIN_STARTS = (0, 15, 30, 45, 45, 60, 75, 90, 90)  # the minute at which each of `TIME_BINS` starts, and full time
ADDED_TO = {45: 3, 90: 7}  # the time bin of each half's added time
SECOND_HALF, FULL_TIME = 4, 8
MOST_ADDED_MINUTES = 30
LATEST_PLAIN_MINUTE = 100  # a later one may well mean extra time
LAST_ATTACK = 0.5  # minutes that a referee plays beyond those announced
MOST_RED_CARDS = 4  # a match is abandoned if a side has fewer than seven players
MOST_GOALS = 40


class Moment(NamedTuple):
    """A time in a match: a position in `TIME_BINS`, and the minutes of that bin that have been played."""

    time_bin: int = 0
    played: float = 0.0

    def __str__(self) -> str:
        start = BIN_STARTS[self.time_bin]
        if self.time_bin in ADDED_TO.values() and self.played:
            return f"{start}+{self.played:g}"
        return WHISTLES.get(self, f"{start + self.played:g}")


HALF_TIME = Moment(SECOND_HALF)
WHISTLES = {HALF_TIME: "HT", Moment(FULL_TIME): "FT"}


def read_moment(minute: object) -> Moment:
    """The moment that is written as 60, "45+2", "HT" or "FT". At 45 and 90, added time is still to come."""
    text = str(minute).strip().lower().replace("'", "")
    if text == "ht":
        return HALF_TIME
    if text == "ft":
        return Moment(FULL_TIME)
    if (added := re.fullmatch(r"(45|90) ?\+ ?(\d+(?:\.\d+)?)", text)) and float(added[2]) <= MOST_ADDED_MINUTES:
        return Moment(ADDED_TO[int(added[1])], float(added[2]))
    if not re.fullmatch(r"\d+(\.\d+)?", text) or (number := float(text)) > LATEST_PLAIN_MINUTE:
        raise BayesDCError(
            f"A minute is a number from 0 to 90, added time such as '45+2' or '90+4', 'HT' or 'FT'; got {text!r}. "
            "Extra time is not priced in play."
        )
    time_bin = int(number // BIN_MINUTES) + (number > 45)  # which steps over the first half's added time
    return Moment(time_bin, number - BIN_STARTS[time_bin])


def split_minutes(cell: object) -> list[str]:
    """The minutes in a list such as "17;45+2" or "17, 90 + 4". An empty cell has none."""
    return [] if pd.isna(cell) else re.findall(r"[^;,\s]+", re.sub(r"\s*\+\s*", "+", str(cell)))


class State(NamedTuple):
    """Where a match stands. `added_minutes` are those announced for the half being played, if known."""

    moment: Moment = Moment()
    home_goals: int = 0
    away_goals: int = 0
    home_red_cards: int = 0
    away_red_cards: int = 0
    half_time_score: tuple[int, int] | None = None
    added_minutes: float | None = None

    def __str__(self) -> str:
        when = WHISTLES.get(self.moment, f"minute {self.moment}")
        text = f"{self.home_goals}-{self.away_goals} at {when}"
        if self.home_red_cards or self.away_red_cards:
            text += f", with {11 - self.home_red_cards} players against {11 - self.away_red_cards}"
        return text

    def shares_left(self, constants: GameState) -> tuple[float, ...]:
        """The share of a whole match's goals that is still to come, in each of `PERIODS`."""
        time_bin, played = self.moment
        left = np.divide(constants.clock, sum(constants.clock))
        added = ADDED_TO[45 if time_bin < SECOND_HALF else 90]
        per_minute = left[added - 1] / BIN_MINUTES
        left[:time_bin] = 0
        if time_bin < added:
            left[time_bin] *= 1 - played / BIN_MINUTES
        if self.added_minutes is not None and time_bin <= added:
            gone = played if time_bin == added else 0
            left[added] = per_minute * (max(self.added_minutes - gone, 0) + LAST_ATTACK)
        elif time_bin == added:
            # While play goes on there is always some time left, so the share fades and never runs out.
            left[added] *= math.exp(-played * per_minute / left[added])
        return tuple(np.bincount(PERIOD_OF_BIN, left).tolist())

    def card_factors(self, constants: GameState) -> tuple[float, float]:
        """What the red cards do to the home and away scoring rates."""
        spare = self.away_red_cards - self.home_red_cards
        up, down = constants.man_up ** abs(spare), constants.man_down ** abs(spare)
        return (up, down) if spare > 0 else (down, up)


KICK_OFF = State()


def _count(name: str, value: Any, most: int = MOST_GOALS) -> int:
    if value not in range(most + 1):
        raise BayesDCError(f"{name} must be a whole number from 0 to {most}; got {value!r}.")
    return int(value)


def read_state(
    minute: object,
    home_goals: object = 0,
    away_goals: object = 0,
    home_red_cards: object = 0,
    away_red_cards: object = 0,
    home_goals_ht: object = None,
    away_goals_ht: object = None,
    added_minutes: object = None,
) -> State:
    """A state from a user's values. One that no match can be in is refused."""
    moment = read_moment(minute)
    score = _count("home_goals", home_goals), _count("away_goals", away_goals)
    if moment == Moment() and any(score):
        raise BayesDCError("No goal has been scored at minute 0. Give the minutes that have been played.")
    half_time = score if moment == HALF_TIME or (moment > HALF_TIME and not any(score)) else None
    if (home_goals_ht, away_goals_ht) != (None, None):
        given = _count("home_goals_ht", home_goals_ht), _count("away_goals_ht", away_goals_ht)
        if moment < HALF_TIME or np.greater(given, score).any() or half_time not in (None, given):
            raise BayesDCError(
                f"A match that stands {score} at minute {moment} cannot have a half-time score of {given}. "
                "For the interval, write 'HT'."
            )
        half_time = given
    return State(
        moment,
        *score,
        _count("home_red_cards", home_red_cards, MOST_RED_CARDS),
        _count("away_red_cards", away_red_cards, MOST_RED_CARDS),
        half_time,
        None if added_minutes is None else _count("added_minutes", added_minutes, MOST_ADDED_MINUTES),
    )
