"""The loops that NumPy cannot make fast, compiled by Numba.

A run is one simulated competition. Runs lie along the last axis of every array, and those that share
a posterior draw are adjacent. No index is checked here.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.random import Generator
from numpy.typing import NDArray

from bayes_dc.limits import GOAL_RATE
from bayes_dc.maths.scores import Floats, Ints, limit_rho, rho_range, tau

type Counts = NDArray[np.int32]

NEUTRAL, HOME = -1, -2  # any other venue is the team in whose country the match is played
EXTRA_TIME = 1 / 3  # of the goal rates of normal time
USUAL_GOALS = 6  # counts below this are found without a branch

for _function in (rho_range, limit_rho, tau):
    register_jitable(_function)


def _compiled(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # Numba has no folder that it may write to
        return numba.njit(function, nogil=True, error_model="numpy")


class Strengths(NamedTuple):
    """The factors of any goal rate, each with a row for every posterior draw."""

    scoring: Floats  # by team
    conceding: Floats
    level: Floats  # by host, with NEUTRAL last, and then for the host and its guest
    rho: Floats


@register_jitable(forceinline=True)
def _goals(uniform: float, rate: float, blank: float, tau_at_blank: float) -> int:
    """Invert a Poisson distribution, whose chance of no goal, `blank`, has traded some mass with one goal."""
    goals, term, total = int(uniform > blank * tau_at_blank), blank, blank
    for count in range(1, USUAL_GOALS):
        term *= rate * (1 / count)
        total += term
        goals += uniform > total
    if goals == USUAL_GOALS:
        while term > 0:
            term *= rate / goals
            total += term
            if uniform <= total:
                break
            goals += 1
    return goals


@register_jitable(forceinline=True)
def _match(home_rate: float, away_rate: float, rho: float) -> tuple[float, ...]:
    """Both rates, each side's chance of no goal, and the rho in force."""
    home_rate, away_rate = min(home_rate, GOAL_RATE), min(away_rate, GOAL_RATE)
    return home_rate, away_rate, math.exp(-home_rate), math.exp(-away_rate), limit_rho(home_rate, away_rate, rho)


@register_jitable(forceinline=True)
def _score(match: tuple[float, ...], rng: Generator) -> tuple[int, int]:
    """A Dixon-Coles score. Tau leaves the home goals Poisson, and given those moves only the away 0 and 1."""
    home_rate, away_rate, home_blank, away_blank, rho = match
    home = _goals(rng.random(), home_rate, home_blank, 1.0)
    return home, _goals(rng.random(), away_rate, away_blank, tau(home, 0, home_rate, away_rate, rho))


@_compiled
def play_fixtures(goals: Counts, unplayed: Ints, rates: Floats, rho: Floats, edges: Ints, rng: Generator) -> None:
    """Fill in `goals`, by side, fixture and run. Each draw has the runs between two `edges`."""
    for row, fixture in enumerate(unplayed):
        home, away = goals[0, fixture], goals[1, fixture]
        for draw in range(len(rho)):
            match = _match(rates[draw, row, 0], rates[draw, row, 1], rho[draw])
            for run in range(np.uintp(edges[draw]), np.uintp(edges[draw + 1])):
                home[run], away[run] = _score(match, rng)


@_compiled
def play_ties(
    sides: Counts,
    venues: Ints,
    legs_left: Counts,
    lead: Floats,
    away_goal: float,
    extra_time: bool,
    strengths: Strengths,
    draws: Ints,
    rng: Generator,
) -> None:
    """Put the winner of each tie first in `sides`, which is by side, tie and run.

    `legs_left` and `lead` are by pair of teams. At a venue of HOME, the side listed first hosts the next leg.
    """
    scoring, conceding, level, rho = strengths
    for tie, venue in enumerate(venues):
        for run, draw in enumerate(draws):
            home, away = sides[0, tie, run], sides[1, tie, run]
            legs, margin = legs_left[home, away], lead[home, away]
            if away == venue:
                home, away, margin = away, home, -margin
            for period in range(legs + (legs > 0 and extra_time)):
                if period == legs and margin != 0:
                    break
                if period == 1 < legs:
                    home, away, margin = away, home, -margin
                host = home if venue == HOME or venue == home else NEUTRAL  # noqa: SIM109
                length, tilt = (1.0, rho[draw]) if period < legs else (EXTRA_TIME, 0.0)
                home_rate = length * level[draw, host, 0] * scoring[draw, home] * conceding[draw, away]
                away_rate = length * level[draw, host, 1] * scoring[draw, away] * conceding[draw, home]
                home_goals, away_goals = _score(_match(home_rate, away_rate, tilt), rng)
                margin += home_goals - away_goal * away_goals
            if margin == 0:
                margin = rng.random() - 0.5
            sides[0, tie, run], sides[1, tie, run] = (home, away) if margin > 0 else (away, home)


@_compiled
def add_up(totals: Counts, values: Counts, sides: Ints, rank: Counts) -> None:
    """Add `values`, by side, fixture and run, to each team's total, where the two teams share a rank."""
    for fixture in range(sides.shape[1]):
        home_rank, away_rank = rank[sides[0, fixture]], rank[sides[1, fixture]]
        for side in range(2):
            total, value = totals[sides[side, fixture]], values[side, fixture]
            for run in range(len(total)):
                total[run] += value[run] * (home_rank[run] == away_rank[run])


@_compiled
def separate(refined: Counts, rank: Counts, values: Counts, edges: Ints) -> None:
    """Add to `refined` the teams of the same group and rank that have a higher value."""
    for group in range(len(edges) - 1):
        for team in range(edges[group], edges[group + 1]):
            result, own_rank, own_value = refined[team], rank[team], values[team]
            for rival in range(edges[group], edges[group + 1]):
                rival_rank, rival_value = rank[rival], values[rival]
                for run in range(len(result)):
                    result[run] += (rival_rank[run] == own_rank[run]) & (rival_value[run] > own_value[run])


@_compiled
def line_up(places: Counts, rank: Counts, first_place: Ints) -> None:
    """Write each team into its place."""
    for team, first in enumerate(first_place):
        for run in range(rank.shape[1]):
            places[first + rank[team, run], run] = team


@_compiled
def count(counts: Ints, rows: Counts, columns: Counts) -> None:
    """Add one to `counts` at each row and column. Either index may have a single line, which then repeats."""
    for line in range(max(len(rows), len(columns))):
        row, column = rows[line % len(rows)], columns[line % len(columns)]
        for run in range(len(row)):
            counts[np.uintp(row[run]), np.uintp(column[run])] += 1


@_compiled
def count_by_row(counts: Ints, columns: Counts) -> None:
    """Add each row of `columns` to the histogram in the same row of `counts`."""
    for row in range(len(columns)):
        for column in columns[row]:
            counts[row, np.uintp(column)] += 1
