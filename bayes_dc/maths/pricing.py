"""From draws of the two goal rates to the chance of each bet."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayes_dc.maths.bands import band
from bayes_dc.maths.markets import RESULTS, Bet, payoff_table
from bayes_dc.maths.scores import Floats, Ints, goal_counts_needed, poisson_table, tau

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

    def cells(self, draws: slice = slice(None)) -> Floats:
        """The probability of each score, by home goals, away goals and draw."""
        grid = self.home[:, None, draws] * self.away[:, draws]
        grid[:2, :2] = self.low_scores[..., draws]
        return grid

    def mean(self) -> Floats:
        """The posterior predictive grid."""
        grid = self.home @ self.away.T / self.draws
        grid[:2, :2] = self.low_scores.mean(axis=-1)
        return grid

    def expectation(self, tables: Floats) -> Floats:
        """The expected value of each flattened table, under each draw."""
        values = np.empty((len(tables), self.draws))
        for start in range(0, self.draws, BLOCK):
            block = slice(start, start + BLOCK)
            np.matmul(tables, self.cells(block).reshape(tables.shape[1], -1), out=values[:, block])
        return values


class Stakes(NamedTuple):
    """The expected shares of a stake that are won and lost. What is left is returned."""

    won: Floats
    lost: Floats

    def probability(self) -> Floats:
        """The break-even probability, 1 / fair odds. Without a push it is the chance of winning."""
        return self.won / np.maximum(self.won + self.lost, np.finfo(float).tiny)

    def expected_return(self, odds: Floats) -> Floats:
        """The expected profit on a stake of 1 at decimal odds."""
        return self.won * (odds - 1) - self.lost


@lru_cache(maxsize=256)
def _stake_tables(bets: tuple[Bet, ...], shape: tuple[int, int]) -> tuple[Floats, Floats, Ints]:
    """Each bet's results; the distinct tables of stake won or lost; and which two each bet uses."""
    results = np.array([payoff_table(bet, shape) for bet in bets])
    shares = np.concatenate([results.clip(0), (-results).clip(0)]) + 0.0
    distinct: dict[bytes, int] = {}
    which = np.array([distinct.setdefault(share.tobytes(), len(distinct)) for share in shares])
    return results, shares[np.unique(which, return_index=True)[1]], which.reshape(2, -1)


def stakes(grids: Grids, bets: tuple[Bet, ...]) -> Stakes:
    """What each bet wins and loses, by bet and draw."""
    _, tables, which = _stake_tables(bets, grids.shape)
    return Stakes(*grids.expectation(tables)[which])


PRICE_COLUMNS = ("probability", "lower", "upper", *RESULTS)


def price(grids: Grids, bets: tuple[Bet, ...], ci_prob: float) -> Floats:
    """`PRICE_COLUMNS` for each bet. The grids are averaged first, and then priced."""
    results = _stake_tables(bets, grids.shape)[0]
    mean_grid = grids.mean().ravel()
    mean = Stakes(results.clip(0) @ mean_grid, (-results).clip(0) @ mean_grid)
    lower, upper = band(stakes(grids, bets).probability(), ci_prob)
    chances = [(results == result) @ mean_grid for result in RESULTS.values()]
    return np.column_stack([mean.probability(), lower, upper, *chances])
