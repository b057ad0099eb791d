"""A match as a process in which each side scores at a rate that depends on the clock and the score.

This follows Dixon and Robinson (1998), with a pause after each goal. The process is solved once, for two average
sides. What it does to each score is kept as a weight on two Poisson distributions, and those then take each
draw's own rates. So a draw costs no run of the process. And given the final score, the half-time score does not
depend on the rates, which makes every market of a half one more table over the final score.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyvander2d

from bayes_dc.maths.game_state import LEADS, GameState
from bayes_dc.maths.implied import matching_rates
from bayes_dc.maths.loops import every_draw, loop
from bayes_dc.maths.markets import HALF_TIME_SCORE, ORDER_OF_GOALS, Course, first_scorer
from bayes_dc.maths.scores import Floats, Ints, goal_counts_needed, main_events, poisson_table
from bayes_dc.maths.states import HALF_TIME, KICK_OFF, State

AVERAGE_RATE = 1.4  # of each side in the process that is solved
DEGREE, HIGHEST_RATE, MIDDLE_RATE = 5, 12.0, 2.0  # for the polynomial in `base_rates`
MANY_GOALS = 7.0  # expected in a match; see `base_rates`
MATCH_MINUTES = 96  # with added time
SHORTEST_RESTART = 0.25  # in minutes; a shorter one counts as none
PLAYING, WAITING = 0, 1
SIZE_STEP = 4


def rounded_size(size: int) -> int:
    """A table's size, rounded up so that fixtures share their tables."""
    return SIZE_STEP * math.ceil(size / SIZE_STEP)


def _run_period(weights: Floats, home: Floats, away: Floats, restarts: float, home_first: bool) -> Floats:
    """Play one period. `weights` is (2, *shape, n_starts): in play or waiting to restart, further score, and start.

    `home` and `away` are each side's factors at each score, and `restarts` is the period's length in restarts, or
    0 if they take no time. This sums the series of a matrix exponential, shifted so that no term is negative and
    small weights keep their digits. A weight is a probability times the factorials of its score, which is why a
    goal multiplies it by the new count. With `home_first`, a match is dropped if the away side scores next.
    """
    rows, columns, _ = home.shape
    home_goal, away_goal = home[:-1] * np.arange(1, rows)[:, None, None], away[:, :-1] * np.arange(1, columns)[:, None]
    if home_first:
        away_goal[0, 0] = 0
    leaving = np.array([AVERAGE_RATE * (home + away), np.full_like(home, restarts)])
    fastest, after_goal = leaving.max(), WAITING if restarts else PLAYING
    staying, term, total = fastest - leaving, weights, weights.copy()
    for power in range(1, rows + columns + goal_counts_needed(fastest)):
        playing, waiting = before = term / power
        term = before * staying
        term[PLAYING] += restarts * waiting
        term[after_goal, 1:] += playing[:-1] * home_goal
        term[after_goal, :, 1:] += playing[:, :-1] * away_goal
        total += term
    return total * math.exp(-fastest)


@lru_cache(maxsize=256)
def _play(
    constants: GameState,
    state: State,
    shares: tuple[float, ...],
    shape: tuple[int, int],
    home_first: bool = False,
    head_starts: range | int = 0,
) -> Floats:
    """The weight on each further score after these shares of `PERIODS`, as `shape`.

    `head_starts` are added to the home side's lead. A range of them gives the result a last axis.
    """
    x, y = np.indices(shape)[..., None]
    x, y = x + state.home_goals, y + state.away_goals
    lead = (x - y + head_starts).clip(LEADS[0], LEADS[-1])
    pace = np.where(x + y == 0, constants.goalless, 1)
    home_cards, away_cards = state.card_factors(constants)
    minutes = constants.restart_minutes
    restarts = MATCH_MINUTES / minutes if minutes >= SHORTEST_RESTART else 0
    weights = np.zeros((2, *lead.shape))
    weights[PLAYING, 0, 0] = 1
    for period, share in enumerate(shares):
        if share:
            home, away = share * pace * np.take(constants.lead[period], np.array([lead, -lead]) - LEADS[0])
            weights = _run_period(weights, home * home_cards, away * away_cards, share * restarts, home_first)
        if period == 0:  # the second half starts with a kick-off of its own
            weights[PLAYING], weights[WAITING] = weights.sum(axis=0), 0
    return weights.sum(axis=0).squeeze()


def score_weights(constants: GameState, state: State, shape: tuple[int, int]) -> Floats:
    """The weight on each number of further home and away goals. It multiplies two Poissons of whole-match rates."""
    rows, columns = shape
    larger = rounded_size(rows), rounded_size(columns)
    return _play(constants, state, state.shares_left(constants), larger)[:rows, :columns]


def _bounded(rate: Floats) -> Floats:
    """A rate mapped into (-1, 1), where a polynomial in it is well behaved."""
    clipped = np.minimum(rate, HIGHEST_RATE)
    return (clipped - MIDDLE_RATE) / (clipped + MIDDLE_RATE)


@lru_cache(maxsize=16)
def _base_rate_polynomial(constants: GameState) -> Floats:
    """The log of a side's base rate over its Dixon-Coles rate, as a polynomial in both Dixon-Coles rates.

    It is a least-squares fit over a lattice of base rates, each pair beside the Dixon-Coles rates that are nearest it.
    """
    shape, base = (40, 40), np.geomspace(0.02, 2 * HIGHEST_RATE, 20)
    table, weights = poisson_table(base, shape[0]), score_weights(constants, KICK_OFF, shape)
    sums = (table.T @ (np.vstack([main_events(shape), np.indices(shape)]) * weights) @ table).reshape(7, -1)
    chances, means = np.split(sums / sums[:3].sum(axis=0), [5])
    same_prices = np.array(matching_rates(chances.T)[:2])
    trust_in_prices = 1 / (1 + (means.sum(axis=0) / MANY_GOALS) ** 4)
    own, other = means * np.nan_to_num(same_prices / means, nan=1) ** trust_in_prices
    terms = polyvander2d(_bounded(own), _bounded(other), [DEGREE, DEGREE])
    inside = np.maximum(own, other) <= 1.2 * HIGHEST_RATE
    solution = np.linalg.lstsq(terms[inside], np.log(base.repeat(len(base)) / own)[inside], rcond=1e-6)[0]
    return solution.reshape(DEGREE + 1, -1)


@loop
def _polynomial(coefficients: Floats, own: Floats, other: Floats) -> Floats:
    """`polyval2d`, by Horner's rule."""
    value = np.zeros_like(own)
    for row in coefficients[::-1]:
        for draw in every_draw(own):
            inner = 0.0
            for power in range(DEGREE, -1, -1):
                inner = inner * other[draw] + row[power]
            value[draw] = value[draw] * own[draw] + inner
    return value


def base_rates(constants: GameState, rates: Floats) -> Floats:
    """The rates under which the process comes closest to Dixon-Coles matches with these `rates`, (2, n).

    They give the same chance of over 2.5 goals, and the same gap between a home and an away win. Towards
    `MANY_GOALS` those prices lie far out in a tail, and the rates keep each side's mean goals instead.
    """
    polynomial, (home, away) = _base_rate_polynomial(constants), _bounded(rates)
    return rates * np.exp([_polynomial(polynomial, home, away), _polynomial(polynomial, away, home)])


def _half_time_paths(constants: GameState, state: State, size: int) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Every pair of half-time and final scores that a match in its first half can reach, as five flat arrays.

    They are each side's further goals by full time, fewer than `size`; the same by half-time; and the chance of that
    half-time score given the final one, which is `first half's weight * second half's weight`, normalised.
    """
    early, whole = np.triu_indices(size)  # one side's goals by half-time, and by full time
    x, y, x_ht, y_ht = map(np.ravel, np.broadcast_arrays(whole[:, None], whole, early[:, None], early))
    factorial = np.arange(size).clip(1).cumprod(dtype=float)
    scale = factorial[early] * factorial[whole - early]

    # The second half depends only on the lead at half-time, and on whether it is still 0-0.
    (first, *later), shape = state.shares_left(constants), (size, size)
    not_goalless = state._replace(home_goals=state.home_goals + 1, away_goals=state.away_goals + 1)
    by_lead = _play(constants, not_goalless, (0, *later), shape, head_starts=range(-size, size))
    unchanged = _play(constants, state, (0, *later), shape)[x, y]
    second_half = np.where(x_ht + y_ht, by_lead[x - x_ht, y - y_ht, size + x_ht - y_ht], unchanged)

    weight = _play(constants, state, (first,), shape)[x_ht, y_ht] * second_half / np.outer(scale, scale).ravel()
    final = x * size + y
    return x, y, x_ht, y_ht, weight / np.bincount(final, weight)[final]


@lru_cache(maxsize=16)
def courses(constants: GameState, state: State, size: int, needs: frozenset[str]) -> tuple[Ints, Course, Floats]:
    """The ways in which a match can go on, with fewer than `size` further goals a side, as flat arrays.

    They are told apart by the final score, and by what some bets `needs` beside it. Each has the position of its
    further score in a flattened grid, its `Course`, and its chance given that score.
    """

    def home_scores_next(*shares: float) -> Floats:
        """The chance that the next goal is the home side's, given the further score after these shares of `PERIODS`."""
        whole, part = (_play(constants, state, shares, (size, size), home_first) for home_first in (False, True))
        return part / np.where(whole, whole, 1)

    home, away, half_time = state.home_goals, state.away_goals, state.half_time_score or (np.nan, np.nan)
    first, *later = state.shares_left(constants)
    by_half = HALF_TIME_SCORE in needs and state.moment < HALF_TIME
    if by_half:
        x, y, x_ht, y_ht, chance = _half_time_paths(constants, state, size)
        course = Course(home + x, away + y, home + x_ht, away + y_ht)
    else:
        x, y = np.indices((size, size)).reshape(2, -1)
        course, chance = Course(home + x, away + y, *half_time), np.ones(len(x))
    if ORDER_OF_GOALS not in needs:
        return x * size + y, course, chance

    if by_half:
        share = np.where(x_ht + y_ht, home_scores_next(first)[x_ht, y_ht], home_scores_next(0, *later)[x, y])
    else:
        share = home_scores_next(first, *later)[x, y]
    scorer = np.outer([1, -1], x + y > 0)  # each course is taken twice, once for each side
    opener = first_scorer(home, away, *half_time) if home or away else scorer
    both = np.broadcast_arrays(*course._replace(first_scorer=opener, next_scorer=scorer))
    return np.tile(x * size + y, 2), Course(*map(np.ravel, both)), np.ravel([chance * share, chance * (1 - share)])
