"""Random scores from the Dixon-Coles distribution: two Poisson counts, and then tau.

The usual case has no branch and is in single precision, so the processor draws several scores at
once. That leaves each probability right to within about 1 in 100,000.
"""

import math

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike, NDArray

from bayes_dc.limits import GOAL_RATE
from bayes_dc.maths.compiled import compiled
from bayes_dc.maths.scores import Tensor, limit_rho, rho_range, tau

type Goals = NDArray[np.int16]
type Singles = NDArray[np.float32]
type Bits = NDArray[np.uint64]

USUAL_GOALS = 8  # a count or a rate from here up takes the slow way
# One random 64-bit number serves a score. These are the first bit and the number of bits of each of its parts.
HOME_BITS, AWAY_BITS, TAU_BITS = (0, 24), (24, 24), (48, 16)

inlined = register_jitable(forceinline=True)
for _function in (rho_range, limit_rho, tau):
    inlined(_function)


def draw_scores(home_rate: ArrayLike, away_rate: ArrayLike, rho: ArrayLike, rng: np.random.Generator) -> Goals:
    """One random score for each pair of rates, with home and away goals along a new first axis.

    The arguments broadcast. Rho is limited to its range, and a rate to `limits.GOAL_RATE`.
    """
    parameters = np.array(np.broadcast_arrays(home_rate, away_rate, rho), np.float32)
    goals = np.empty(parameters[:2].shape, np.int16)
    bits = rng.integers(2**64, size=goals[0].size, dtype=np.uint64)
    _fill_scores(*goals.reshape(2, -1), bits, *parameters.reshape(3, -1))
    return goals


@inlined
def with_tau(
    home_goals: Tensor, away_goals: Tensor, uniform: Tensor, home_rate: Tensor, away_rate: Tensor, rho: Tensor
) -> Tensor:
    """The away goals that turn two independent Poisson counts into a Dixon-Coles score, given a uniform number.

    Tau moves equal mass between 0-0 and 0-1, and between 1-0 and 1-1. So it is exact to thin the
    scores that it lowers, and hand each to its neighbour.
    """
    moved = uniform > tau(home_goals, away_goals, home_rate, away_rate, limit_rho(home_rate, away_rate, rho))
    return away_goals + moved * (1 - 2 * away_goals)


@compiled
def _fill_scores(home: Goals, away: Goals, bits: Bits, home_rate: Singles, away_rate: Singles, rho: Singles) -> None:
    _fill_poisson(home, bits, HOME_BITS, home_rate)
    _fill_poisson(away, bits, AWAY_BITS, away_rate)
    # Few scores need more work: the high ones, and the low ones that a quick bound on tau may move.
    one, is_special = np.float32(1), np.empty(len(bits), np.bool_)
    for each in range(len(bits)):
        least_tau = one - abs(rho[each]) * max(home_rate[each], one) * max(away_rate[each], one)
        most = max(home[each], away[each])
        is_special[each] = (most == USUAL_GOALS) | ((most < 2) & (_uniform(bits[each], TAU_BITS) > least_tau))
    for each in range(len(bits)):
        if is_special[each]:
            x = _any_poisson(home[each], _uniform(bits[each], HOME_BITS), home_rate[each])
            y = _any_poisson(away[each], _uniform(bits[each], AWAY_BITS), away_rate[each])
            home[each] = x
            away[each] = with_tau(x, y, _uniform(bits[each], TAU_BITS), home_rate[each], away_rate[each], rho[each])


@inlined
def _uniform(bits: np.uint64, part: tuple[int, int]) -> np.float32:
    """A number from 0 up to 1, from a part of some random bits."""
    first, count = part
    mask = np.uint64((1 << count) - 1)
    return np.float32(np.int32((bits >> np.uint64(first)) & mask)) * np.float32(1 / (1 << count))


@inlined
def _fill_poisson(goals: Goals, bits: Bits, part: tuple[int, int], rate: Singles) -> None:
    """Invert the Poisson distribution, up to `USUAL_GOALS`: count the cumulative chances that a uniform reaches."""
    one, none, chance_of_none = np.float32(1), np.float32(0), np.empty_like(rate)
    for each in range(len(goals)):
        # exp(-rate), as the 16th power of a short series. A call to `exp` would take one number at a time.
        term = one
        for power in range(7):
            term = one - term * (rate[each] * np.float32(1 / 16 / (7 - power)))
        chance_of_none[each] = term**16 if rate[each] < np.float32(USUAL_GOALS) else none
    for each in range(len(goals)):
        left, term, count = _uniform(bits[each], part), chance_of_none[each], none
        for more in range(USUAL_GOALS):
            left -= term
            count += one if left >= none else none
            term *= rate[each] * np.float32(1 / (more + 1))
        goals[each] = np.int32(count)


@register_jitable
def _any_poisson(usual_count: int, left: float, rate: float) -> int:
    """The same with no limit, for a count that reached it. `left` is the uniform number."""
    if usual_count < USUAL_GOALS:
        return usual_count
    mean = min(np.float64(rate), GOAL_RATE)
    count, term = 0, math.exp(-mean)
    while left > term > 0:
        left -= term
        count += 1
        term *= mean / count
    return count
