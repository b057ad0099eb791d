"""From draws of the two goal rates to the chance of each bet."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bayes_dc.maths.bands import band
from bayes_dc.maths.markets import RESULTS, Bet, payoff_table
from bayes_dc.maths.scores import Floats, Ints, goal_counts_needed, poisson_table, tau

BAND_TAIL = 1e-10
BLOCK = 256  # draws at a time, so that their grids stay in the processor's cache
LOW_SCORES = np.arange(2.0)[:, None, None], np.arange(2.0)[:, None]


class Grids:
    """The score grids of one fixture, one for each draw, held as two Poisson margins and tau.

    Rho must be in range. By default each side has as many goal counts as its highest rate needs.
    """

    def __init__(self, home_rate: Floats, away_rate: Floats, rho: Floats, size: int | None = None) -> None:
        self.home = poisson_table(home_rate, size or goal_counts_needed(home_rate.max()))
        self.away = poisson_table(away_rate, size or goal_counts_needed(away_rate.max()))
        self.low_scores = self.home[:2, None] * self.away[:2] * tau(*LOW_SCORES, home_rate, away_rate, rho)
        self.shape = len(self.home), len(self.away)
        self.draws = len(home_rate)

    def cells(self, draws: slice = slice(None), shape: tuple[int, int] | None = None) -> Floats:
        """The probability of each score, by home goals, away goals and draw."""
        rows, columns = shape or self.shape
        grid = self.home[:rows, None, draws] * self.away[:columns, draws]
        grid[:2, :2] = self.low_scores[..., draws]
        return grid

    @cached_property
    def mean(self) -> Floats:
        """The posterior predictive grid."""
        grid = self.home @ self.away.T / self.draws
        grid[:2, :2] = self.low_scores.mean(axis=-1)
        return grid

    @cached_property
    def bulk(self) -> tuple[int, int]:
        """The corner of the grid that holds all but `BAND_TAIL` of each side's goals."""
        rows, columns = (np.count_nonzero(self.mean.sum(axis)[::-1].cumsum() > BAND_TAIL) for axis in (1, 0))
        return max(int(rows), 2), max(int(columns), 2)

    def expectation(self, tables: Floats) -> Floats:
        """The expected value under each draw of each table, given flat over `bulk`."""
        values = np.empty((len(tables), self.draws))
        for start in range(0, self.draws, BLOCK):
            block = slice(start, start + BLOCK)
            np.matmul(tables, self.cells(block, self.bulk).reshape(tables.shape[1], -1), out=values[:, block])
        return values


class Stakes(NamedTuple):
    """The expected shares of a stake that are won and lost. What is left is returned."""

    won: Floats
    lost: Floats

    def probability(self) -> Floats:
        """The break-even probability, 1 / fair odds. Without a push it is the chance of winning."""
        return self.won / (self.won + self.lost + np.finfo(float).tiny)

    def expected_return(self, odds: Floats) -> Floats:
        """The expected profit on a stake of 1 at decimal odds."""
        return self.won * (odds - 1) - self.lost


@lru_cache(maxsize=512)
def _stake_tables(bets: tuple[Bet, ...], shape: tuple[int, int]) -> tuple[Floats, Ints]:
    """The distinct tables of stake won or lost, and which two of them each bet uses."""
    results = np.array([payoff_table(bet, shape) for bet in bets])
    shares = np.concatenate([results.clip(0), (-results).clip(0)]) + 0.0
    distinct: dict[bytes, int] = {}
    which = np.array([distinct.setdefault(share.tobytes(), len(distinct)) for share in shares])
    return shares[np.unique(which, return_index=True)[1]], which.reshape(2, -1)


def stakes(grids: Grids, bets: tuple[Bet, ...]) -> Stakes:
    """What each bet wins and loses, by bet and draw."""
    tables, which = _stake_tables(bets, grids.bulk)
    return Stakes(*grids.expectation(tables)[which])


@lru_cache(maxsize=64)
def _result_tables(bets: tuple[Bet, ...], shape: tuple[int, int]) -> Floats:
    return np.array([payoff_table(bet, shape) for bet in bets])


STAKE_COLUMNS = ("probability", "lower", "upper", "won", "lost")
PRICE_COLUMNS = (*STAKE_COLUMNS, *RESULTS)


def price(grids: Grids, bets: tuple[Bet, ...], ci_prob: float, draws: Stakes | None = None) -> Floats:
    """`PRICE_COLUMNS` for each bet. The grids are averaged first, and then priced.

    `draws` are the bets' `stakes`, for a caller that already has them.
    """
    # Rounding the shape up lets fixtures share their tables.
    size = -(-max(grids.shape) // 8) * 8
    results = _result_tables(bets, (size, size)).reshape(-1, size, size)[:, : grids.shape[0], : grids.shape[1]]
    values = np.array(list(RESULTS.values()))
    chances = np.tensordot(results == values[:, None, None, None], grids.mean)
    mean = Stakes(values.clip(0) @ chances, (-values).clip(0) @ chances)
    probability = mean.probability()
    ends = np.array(band((draws or stakes(grids, bets)).probability(), ci_prob))
    ends = np.where(np.abs(ends - probability) < 10 * BAND_TAIL, probability, ends)  # no width from rounding alone
    return np.vstack([probability, ends, *mean, chances]).T
