"""The Dixon-Coles distribution of a score, given two goal rates and rho.

`rho_range`, `limit_rho` and `tau` use arithmetic operators only, so that NumPy, PyTensor and Numba
all run the same lines.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayes_dc.maths.loops import every_draw, loop

type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]
type Bools = NDArray[np.bool_]
type Arrays = dict[str, NDArray[Any]]
type Tensor = Any  # a number, a NumPy array or a PyTensor variable

TAIL = 1e-18  # the most probability that a grid leaves out, for each side; even long odds keep their digits
INSIDE = 0.99  # at the very edge of rho's range a score has probability 0, a cliff that NUTS would fall off


def rho_range(home_rate: Tensor, away_rate: Tensor) -> tuple[Tensor, Tensor]:
    """The least and greatest rho that leave all four low scores a non-negative probability."""
    larger = home_rate + (away_rate - home_rate) * (away_rate > home_rate)
    product = home_rate * away_rate
    return -1 / larger, 1 / (1 + (product - 1) * (product > 1))


def limit_rho(home_rate: Tensor, away_rate: Tensor, rho: Tensor) -> Tensor:
    """Rho, held just inside the valid range of this fixture and otherwise untouched."""
    least, greatest = rho_range(home_rate, away_rate)
    least, greatest = INSIDE * least, INSIDE * greatest
    return rho + (least - rho) * (rho < least) + (greatest - rho) * (rho > greatest)


def tau(home_goals: Tensor, away_goals: Tensor, home_rate: Tensor, away_rate: Tensor, rho: Tensor) -> Tensor:
    """The factor on the Poisson probability of a score.

    It is `1 - home_rate * away_rate * rho` at 0-0, `1 + home_rate * rho` at 0-1,
    `1 + away_rate * rho` at 1-0, `1 - rho` at 1-1, and 1 elsewhere.
    """
    home_part = (home_goals - home_rate * (1 - home_goals)) * (home_goals < 2)
    away_part = (away_goals - away_rate * (1 - away_goals)) * (away_goals < 2)
    return 1 - rho * home_part * away_part


def log_probability(
    home_goals: ArrayLike, away_goals: ArrayLike, home_rate: Tensor, away_rate: Tensor, rho: Tensor
) -> Floats:
    """The log probability of each score. Arguments broadcast, and rho is limited to its range."""
    x, y = np.asarray(home_goals, dtype=int), np.asarray(away_goals, dtype=int)
    log_factorial = np.log(np.arange(max(x.max(initial=1), y.max(initial=1)) + 1).clip(1)).cumsum()
    factor = tau(x, y, home_rate, away_rate, limit_rho(home_rate, away_rate, rho))
    poisson = x * np.log(home_rate) - home_rate + y * np.log(away_rate) - away_rate
    return np.asarray(poisson + np.log(factor) - log_factorial[x] - log_factorial[y])


def goal_counts_needed(rate: float) -> int:
    """How many goal counts, from 0 up, hold all but `TAIL` of a Poisson distribution."""
    count, probability = 2, math.exp(-rate) * rate**2 / 2
    # Past the mean, the terms fall faster than a geometric series, which bounds their sum.
    while probability > TAIL * (1 - rate / (count + 1)):
        count += 1
        probability *= rate / count
    return count


@loop
def _fill_poisson(table: Floats, rate: Floats) -> None:
    for goals in range(1, len(table)):
        for draw in every_draw(rate):
            table[goals, draw] = table[goals - 1, draw] * (rate[draw] * (1 / goals))


def poisson_table(rate: Floats, size: int) -> Floats:
    """The Poisson probabilities of 0 to `size - 1` goals at `n` rates, as (size, n)."""
    table = np.empty((size, len(rate)))
    table[0] = np.exp(-rate)
    _fill_poisson(table, rate)
    return table


def main_events(shape: tuple[int, int]) -> Bools:
    """Which cells of a grid are a home win, a draw, an away win, over 2.5 goals and under."""
    x, y = np.indices(shape)
    return np.array([x > y, x == y, x < y, x + y > 2.5, x + y < 2.5])


@loop
def _upset_and_level(lower: Floats, higher: Floats, goalless: Floats, size: int) -> tuple[Floats, Floats]:
    """The chances that the Poisson count with the `lower` rate is the larger of the two, and that they are equal."""
    # The chance of a score is its outsider's term times its favourite's. `fewer` adds up the latter.
    outsider, favourite = np.ones_like(lower), goalless.copy()
    upset, level, fewer = np.zeros((3, len(lower)))
    for goals in range(1, size):
        for draw in every_draw(lower):
            level[draw] += outsider[draw] * favourite[draw]
            fewer[draw] += favourite[draw]
            outsider[draw] *= lower[draw] * (1 / goals)
            favourite[draw] *= higher[draw] * (1 / goals)
            upset[draw] += outsider[draw] * fewer[draw]
    return upset, level


def main_chances(home_rate: Floats, away_rate: Floats, rho: Tensor) -> Floats:
    """The chance of each of `main_events` in `n` matches, as (5, n). A rate of NaN spoils only its own match.

    Tau takes equal mass from 1-0 and 0-1 and gives it to the draws. All four are under 2.5 goals.
    """
    lower, higher, total = np.minimum(home_rate, away_rate), np.maximum(home_rate, away_rate), home_rate + away_rate
    goalless = np.exp(-total)
    # The sums run over the outsider's goals, which are fewer. The favourite takes what is left.
    size = goal_counts_needed(float(np.fmax.reduce(lower, initial=0))) + 1
    upset, level = _upset_and_level(lower, higher, goalless, size)
    moved = rho * lower * higher * goalless
    upset, draw = upset + moved, level - 2 * moved
    expected = 1 - draw - upset
    home_win, away_win = np.where(home_rate < away_rate, (upset, expected), (expected, upset))
    under = goalless * (1 + total + total**2 / 2)
    return np.array([home_win, draw, away_win, np.maximum(1 - under, TAIL), under])
