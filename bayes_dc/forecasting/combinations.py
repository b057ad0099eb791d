"""Bets that reach beyond one score: accumulators across matches, and knockout ties."""

from collections import defaultdict
from collections.abc import Mapping
from numbers import Integral

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.data.columns import TEAMS
from bayes_dc.errors import BayesDCError
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.maths import ties
from bayes_dc.maths.markets import check_cannot_push, parse_markets
from bayes_dc.maths.scores import Floats

type FixtureKey = int | tuple[str, str]


def _rows_of(fixtures: pd.DataFrame, home: str, away: str) -> list[int]:
    return np.flatnonzero((fixtures["home_team"] == home) & (fixtures["away_team"] == away)).tolist()


def position(fixtures: pd.DataFrame, key: object) -> int:
    """The row of a fixture that is given by its position, or by its home and away teams."""
    if isinstance(key, Integral) and 0 <= int(key) < len(fixtures):
        return int(key)
    rows = _rows_of(fixtures, *key) if isinstance(key, tuple) and len(key) == 2 else []
    if len(rows) != 1:
        raise BayesDCError(
            f"This forecast has {len(rows)} fixtures that fit {key!r}. "
            f"Give one, by its position from 0 to {len(fixtures) - 1} or as (home, away)."
        )
    return rows[0]


def accumulate(fixtures: pd.DataFrame, scores: ScoreDistribution, legs: Mapping[FixtureKey, str]) -> Floats:
    """The chance that all the legs of an accumulator win, as (1, n_draws)."""
    if not isinstance(legs, Mapping) or not legs:
        raise BayesDCError("Give each fixture's selection, as in {0: '1x2:home', ('A', 'B'): 'total:2.5:over'}.")
    by_row = defaultdict(list)
    for key, selection in legs.items():
        by_row[position(fixtures, key)].append(str(selection))
    chances = []
    for row, selections in by_row.items():
        text = "&".join(selections)  # legs in one match are not independent
        bet, *others = parse_markets(text)
        if others:
            raise BayesDCError(f"{text!r} is a whole market. Name one selection, as in '1x2:home' or 'total:2.5:over'.")
        check_cannot_push(bet)
        chances.append(scores.take([row]).stakes((bet,)).won[0])
    return np.prod(chances, axis=0)


def _first_leg_grid(host: str, guest: str, goals: Mapping[str, int]) -> Floats:
    """The grid of a first leg that has been played, at the home of the second leg's guest."""
    for team in (host, guest):
        limits.check_count(f"{team}'s goals in first_leg", goals.get(team), limits.GOALS, least=0)
    return np.pad([[[1.0]]], ((goals[guest], 0), (goals[host], 0), (0, 0)))


def _when_level(scores: ScoreDistribution, extra_time: bool, away_goals: bool) -> Floats:
    """The chance that each host goes through if normal time settles nothing, as (n_fixtures, n_draws)."""
    if not extra_time:
        return np.full((len(scores), 1), 0.5)
    # Under the away goals rule, the visitors win a score draw in extra time.
    win, shoot_out = scores.extra_time().stakes(parse_markets(["1x2:home", "cs:0-0" if away_goals else "1x2:draw"])).won
    return win + shoot_out / 2


def qualify(
    fixtures: pd.DataFrame,
    scores: ScoreDistribution,
    legs: int | None,
    first_leg: Mapping[str, int] | None,
    extra_time: bool,
    away_goals: bool,
) -> dict[int, Floats]:
    """By the row of each tie's last leg, the chance under each draw that its host goes through."""
    if legs not in (None, 1, 2) or (legs == 1 and first_leg is not None):
        raise BayesDCError(f"A tie has 1 or 2 legs, and only one of 2 has a first_leg; got legs={legs!r}.")
    level = _when_level(scores, extra_time, away_goals)
    if first_leg is None and legs != 2:
        if away_goals:
            raise BayesDCError("Away goals count only in a tie of two legs. Give legs=2, or first_leg.")
        win, draw = scores.stakes(parse_markets(["1x2:home", "1x2:draw"])).won
        return dict(enumerate(win + draw * level))

    if first_leg is not None and (not isinstance(first_leg, Mapping) or fixtures[TEAMS].stack().duplicated().any()):
        raise BayesDCError(
            "Give first_leg as each team's goals, such as {'Corvane': 2, 'Eskholt': 1}, "
            "and forecast the second legs alone, so that each team plays once."
        )

    def grid(row: int) -> Floats:
        return scores.take([row]).grids(by_draw=True)[0]

    hosts = {}
    for row, host, guest in fixtures[TEAMS].itertuples():
        if first_leg is not None:
            first = _first_leg_grid(host, guest, first_leg)
        else:
            others = _rows_of(fixtures, guest, host)
            if len(others) != 1:
                raise BayesDCError(
                    f"A tie of two legs needs {guest} v {host} once in the forecast, or its score as first_leg."
                )
            date, other_date = fixtures["date"].iloc[[row, *others]]
            if date < other_date or (not date > other_date and row < others[0]):  # without dates, the first listed
                continue  # this is the first leg
            first = grid(*others)
        hosts[row] = ties.host_qualifies(first, grid(row), level[row], away_goals)
    return hosts
