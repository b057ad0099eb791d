"""A match as a process in which each side scores at a rate that depends on the clock and the score.

This follows Dixon and Robinson (1998), with a pause after each goal. The process is solved once, for two average
sides. What it does to each score is kept as a weight on two Poisson distributions, and those then take each
draw's own rates. So a draw costs no run of the process. And given the final score, the half-time score does not
depend on the rates, which makes every market of a half one more table over the final score.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyvander, polyvander2d

from bayes_dc.maths.game_state import LEADS, GameState
from bayes_dc.maths.implied import matching_rates
from bayes_dc.maths.markets import HALF_TIME_SCORE, ORDER_OF_GOALS, Course, first_scorer
from bayes_dc.maths.scores import Floats, Ints, goal_counts_needed, main_events, poisson_table
from bayes_dc.maths.states import HALF_TIME, KICK_OFF, State

AVERAGE_RATE = 1.4  # of each side in the process that is solved
DEGREE, HIGHEST_RATE, MIDDLE_RATE = 5, 12.0, 2.0  # for the polynomial in `base_rates`
MANY_GOALS = 7.0  # expected in a match; see `base_rates`
MATCH_MINUTES = 96  # with added time
SHORTEST_RESTART = 0.25  # in minutes; a shorter one counts as none
PLAYING, WAITING = 0, 1
SIZE_STEP = 8


def rounded_size(size: int) -> int:
    """A table's size, rounded up so that fixtures share their tables."""
    return SIZE_STEP * math.ceil(size / SIZE_STEP)


def _run_period(weights: Floats, home: Floats, away: Floats, restarts: float, home_first: bool) -> Floats:
    """Play one period. `weights` is (2, n_starts, *shape): in play or waiting to restart, start, and further score.

    `home` and `away` are each side's factors at each score, and `restarts` is the period's length in restarts, or
    0 if they take no time. This sums the series of a matrix exponential, shifted so that no term is negative and
    small weights keep their digits. A weight is a probability times the factorials of its score, which is why a
    goal multiplies it by the new count. With `home_first`, a match is dropped if the away side scores next.
    """
    rows, columns = weights.shape[-2:]
    # Laid flat, a home goal moves a weight one row on, and an away goal one place. Nothing crosses an edge.
    home_count, away_count = (np.append(np.arange(1, size), 0) for size in (rows, columns))
    home_goal, away_goal = (home * home_count[:, None]).ravel()[:-columns], (away * away_count).ravel()[:-1]
    if home_first:
        away_goal[0] = 0
    leaving = np.array([AVERAGE_RATE * (home + away).ravel(), np.full(home.size, restarts)])
    staying, after_goal = leaving.max() - leaving, WAITING if restarts else PLAYING
    term = weights.reshape(2, -1)
    total = term.copy()
    for power in range(1, rows + columns + goal_counts_needed(leaving.max())):
        before = term / power
        term = before * staying
        term[PLAYING] += restarts * before[WAITING]
        term[after_goal, columns:] += before[PLAYING, :-columns] * home_goal
        term[after_goal, 1:] += before[PLAYING, :-1] * away_goal
        total += term
    return total.reshape(weights.shape) * math.exp(-leaving.max())


def _play(
    constants: GameState,
    state: State,
    shares: tuple[float, ...],
    starts: Ints,
    shape: tuple[int, int],
    home_first: bool = False,
) -> Floats:
    """The weights on further scores after these shares of `PERIODS`, as (n_starts, *shape), from each of `starts`."""
    x, y = starts.T[..., None, None] + np.indices(shape)[:, None]
    lead, pace = (x - y).clip(LEADS[0], LEADS[-1]), np.where(x + y == 0, constants.goalless, 1)
    home_cards, away_cards = state.card_factors(constants)
    weights = np.zeros((2, *lead.shape))
    weights[PLAYING, :, 0, 0] = 1
    for period, share in enumerate(shares):
        if share:
            home = share * pace * home_cards * np.take(constants.lead[period], lead - LEADS[0])
            away = share * pace * away_cards * np.take(constants.lead[period], -lead - LEADS[0])
            minutes = constants.restart_minutes
            restarts = share * MATCH_MINUTES / minutes if minutes >= SHORTEST_RESTART else 0
            weights = _run_period(weights, home, away, restarts, home_first)
        if period == 0:  # the second half starts with a kick-off of its own
            weights[PLAYING], weights[WAITING] = weights.sum(axis=0), 0
    return weights.sum(axis=0)


@lru_cache(maxsize=256)
def _from_state(
    constants: GameState, state: State, shares: tuple[float, ...], shape: tuple[int, int], home_first: bool = False
) -> Floats:
    start = np.array([[state.home_goals, state.away_goals]])
    return _play(constants, state, shares, start, shape, home_first).squeeze(0)


def score_weights(constants: GameState, state: State, shape: tuple[int, int]) -> Floats:
    """The weight on each number of further home and away goals. It multiplies two Poissons of whole-match rates."""
    larger = rounded_size(shape[0]), rounded_size(shape[1])
    return _from_state(constants, state, state.shares_left(constants), larger)[: shape[0], : shape[1]]


def _bounded(rate: Floats) -> Floats:
    """A rate mapped into (-1, 1), where a polynomial in it is well behaved."""
    clipped = np.minimum(rate, HIGHEST_RATE)
    return (clipped - MIDDLE_RATE) / (clipped + MIDDLE_RATE)


@lru_cache(maxsize=16)
def _base_rate_polynomial(constants: GameState) -> Floats:
    """The log of a side's base rate over its Dixon-Coles rate, as a polynomial in both Dixon-Coles rates.

    It is a least-squares fit over a lattice of base rates, each pair beside the Dixon-Coles rates that are nearest it.
    """
    size, base = 40, np.geomspace(0.02, 2 * HIGHEST_RATE, 20)
    table, weights = poisson_table(base, size), score_weights(constants, KICK_OFF, (size, size))
    chances = (table.T @ (main_events((size, size)) * weights) @ table).reshape(5, -1)
    whole = chances[:3].sum(axis=0)
    means = (table.T * np.arange(size)) @ weights @ table / whole.reshape(len(base), -1)
    means = np.array([means.ravel(), means.T.ravel()])
    same_prices = np.array(matching_rates((chances / whole).T)[:2])
    trust_in_prices = 1 / (1 + (means.sum(axis=0) / MANY_GOALS) ** 4)
    own, other = means * np.nan_to_num(same_prices / means, nan=1) ** trust_in_prices
    terms = polyvander2d(_bounded(own), _bounded(other), [DEGREE, DEGREE])
    inside = np.maximum(own, other) <= 1.2 * HIGHEST_RATE
    solution = np.linalg.lstsq(terms[inside], np.log(base.repeat(len(base)) / own)[inside], rcond=1e-6)[0]
    return solution.reshape(DEGREE + 1, -1)


def base_rates(constants: GameState, rates: Floats) -> Floats:
    """The rates under which the process comes closest to Dixon-Coles matches with these `rates`, (2, n).

    They give the same chance of over 2.5 goals, and the same gap between a home and an away win. Towards
    `MANY_GOALS` those prices lie far out in a tail, and the rates keep each side's mean goals instead.
    """
    powers = polyvander(_bounded(rates), DEGREE).mT
    return rates * np.exp(np.einsum("spn,spn->sn", powers, _base_rate_polynomial(constants) @ powers[::-1]))


@lru_cache(maxsize=4)
def _second_halves(constants: GameState, state: State, shares: tuple[float, ...], size: int) -> tuple[Floats, Ints]:
    """The weights of the second half from each distinct start, and which start each further first-half score is."""
    home, away = np.indices((size, size)).reshape(2, -1) + np.array([[state.home_goals], [state.away_goals]])
    spare = (np.minimum(home, away) - (home == away)).clip(0)  # only the lead counts, and whether it is 0-0
    starts, start_of = np.unique([home - spare, away - spare], axis=1, return_inverse=True)
    return _play(constants, state, shares, starts.T, (size, size)), start_of


def _half_time_paths(constants: GameState, state: State, size: int) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Every pair of half-time and final scores that a match in its first half can reach, as five flat arrays.

    They are each side's further goals by full time, fewer than `size`; the same by half-time; and the chance of that
    half-time score given the final one, which is `first half's weight * second half's weight`, normalised.
    """
    first, *later = state.shares_left(constants)
    factorial = np.arange(size).clip(1).cumprod(dtype=float)
    scale = np.outer(factorial, factorial)
    first_half = _from_state(constants, state, (first, 0, 0), (size, size)) / scale
    second_half, start_of = _second_halves(constants, state._replace(moment=HALF_TIME), (0, *later), size)

    early, whole = np.triu_indices(size)  # one side's goals by half-time, and by full time
    x, y, x_ht, y_ht = (each.ravel() for each in np.broadcast_arrays(whole[:, None], whole, early[:, None], early))
    weight = (
        first_half[x_ht, y_ht]
        * second_half[start_of[x_ht * size + y_ht], x - x_ht, y - y_ht]
        / scale[x - x_ht, y - y_ht]
    )
    final = x * size + y
    return x, y, x_ht, y_ht, weight / np.bincount(final, weight)[final]


def _home_scores_next(constants: GameState, state: State, shares: tuple[float, ...], size: int) -> Floats:
    """The chance that the next goal is the home side's, given the further score after these shares of `PERIODS`."""
    whole, part = (_from_state(constants, state, shares, (size, size), home_first) for home_first in (False, True))
    return np.divide(part, whole, out=np.zeros_like(whole), where=whole > 0)


@lru_cache(maxsize=16)
def courses(constants: GameState, state: State, size: int, needs: frozenset[str]) -> tuple[Ints, Course, Floats]:
    """The ways in which a match can go on, with fewer than `size` further goals a side, as flat arrays.

    They are told apart by the final score, and by what some bets `needs` beside it. Each has the position of its
    further score in a flattened grid, its `Course`, and its chance given that score.
    """
    home, away, half_time = state.home_goals, state.away_goals, state.half_time_score or (np.nan, np.nan)
    first, *later = shares = state.shares_left(constants)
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
        before_break = _home_scores_next(constants, state, (first, 0, 0), size)[x_ht, y_ht]
        share = np.where(x_ht + y_ht > 0, before_break, _home_scores_next(constants, state, (0, *later), size)[x, y])
    else:
        share = _home_scores_next(constants, state, shares, size)[x, y]
    scorer = np.outer([1, -1], x + y > 0)  # each course is taken twice, once for each side
    opener = first_scorer(home, away, *half_time) if home or away else scorer
    both = np.broadcast_arrays(*course._replace(first_scorer=opener, next_scorer=scorer))
    return np.tile(x * size + y, 2), Course(*map(np.ravel, both)), np.ravel([chance * share, chance * (1 - share)])
