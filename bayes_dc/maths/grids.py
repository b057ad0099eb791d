"""Score grids: the probability of every final score under each draw, before kick-off or in play.

The grids of all draws would be large, so they are kept as their factors, and multiplied out a block at a time.
Those of Dixon-Coles are:

    P(x, y) = Poisson(x | home rate) * Poisson(y | away rate) * weights[x, y] * correction(x, y)

Plain Dixon-Coles has weights of 1, and its correction is tau. With game state the weights come from `process`, and the
correction restores the Dixon-Coles chances of each result and of over 2.5 goals.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.limits import GOAL_RATE
from bayes_dc.maths import process
from bayes_dc.maths.game_state import PLAIN, Setting, read_setting
from bayes_dc.maths.roots import find_root
from bayes_dc.maths.scores import (
    Bools,
    Floats,
    Ints,
    Tensor,
    goal_counts_needed,
    main_chances,
    main_events,
    poisson_table,
    tau,
)
from bayes_dc.maths.states import KICK_OFF, State

RARE = 1e-12  # a score less likely than this is left out of the bands
BLOCK = 2**16  # cells times draws at a time, so that they stay in the processor's cache
UNDER_X, UNDER_Y = np.array([[1, 2, 0, 1, 0, 0], [0, 0, 0, 1, 1, 2]])  # the scores under 2.5 goals, two of each result
FEWEST_COUNTS = 4  # so that each result has a score of over 2.5 goals
MOST_COUNTS_IN_PLAY = 128  # red cards can multiply an absurd rate several times over
WIDEST_LOG_FACTOR = 100.0


class Factors(NamedTuple):
    """The factors of `n` grids."""

    home: Floats  # (n_home_counts, n)
    away: Floats  # (n_away_counts, n)
    weights: Floats  # (n_home_counts, n_away_counts)
    over: Floats  # (3, n): the correction of a home win, a draw and an away win of over 2.5 goals
    under: Floats  # (6, n): the correction of each score under 2.5 goals

    def by_result(self) -> tuple[Floats, Floats]:
        """The probability of each result with over 2.5 goals, and with under. Each is (3, n)."""
        events = main_events(self.weights.shape)
        under = self.home[UNDER_X] * self.away[UNDER_Y] * self.weights[UNDER_X, UNDER_Y, None] * self.under
        over = np.einsum("xn,rxn->rn", self.home, (self.weights * events[3] * events[:3]) @ self.away)
        return over * self.over, under[::2] + under[1::2]


def _matching_correction(over: Floats, under: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """The `over` and `under` corrections that give grids the `wanted` chances of `main_events`.

    They are a factor for each result, times one factor on every score under 2.5 goals. Given the last, the first three
    follow, so one equation is left: that of the log odds of under 2.5 goals.
    """

    def result_factors(factor: Floats) -> Floats:
        return wanted[:3] / (under * factor + over)

    def miss(log_factor: Floats) -> Floats:
        factors = result_factors(np.exp(log_factor))
        odds = np.einsum("rn,rn->n", factors, under) / np.einsum("rn,rn->n", factors, over)
        return log_factor + np.log(odds * wanted[3] / wanted[4])

    factor = np.exp(find_root(miss, 0, -WIDEST_LOG_FACTOR, WIDEST_LOG_FACTOR))
    factors = result_factors(factor)
    return factors, (factors * factor).repeat(2, axis=0)


class Product(NamedTuple):
    """`n` grids, in which P(x, y) is `home[x] * away[row_of[x, y]] * weights[x, y]`."""

    home: Floats  # (n_home_counts, n)
    away: Floats  # (n_rows, n)
    row_of: Ints  # (n_home_counts, n_away_counts)
    weights: Floats  # the same


class ScoreGrids:
    """Grids of any distribution, which is all that a price needs. A subclass gives their `_product`."""

    batch: tuple[int, ...]  # (n_draws,) or (n_fixtures, n_draws)
    state, constants = KICK_OFF, PLAIN
    _product: Product

    @property
    def shape(self) -> tuple[int, int]:
        """How many home and away goal counts the grids have."""
        return self._product.weights.shape

    @cached_property
    def main(self) -> Floats:
        """The chance of each of `main_events`, as (5, *batch)."""
        return self.expectation(main_events(self.shape))

    def chances(self, x: Ints, y: Ints) -> Floats:
        """The probability of the scores x-y in every grid, as (*x.shape, *batch)."""
        home, away, row_of, weights = self._product
        return (home[x] * away[row_of[x, y]] * weights[x, y, None]).reshape(x.shape + self.batch)

    @cached_property
    def mean(self) -> Floats:
        """The posterior predictive grids, which are the means over draws, as (*batch[:-1], *shape)."""

        def by_fixture(factor: Floats) -> Floats:
            return factor.reshape(-1, *self.batch).swapaxes(0, -2)

        home, away, row_of, weights = self._product
        sums = by_fixture(home) @ by_fixture(away).mT
        return sums[..., np.arange(len(home))[:, None], row_of] * weights / self.batch[-1]

    @cached_property
    def likely(self) -> Bools:
        """Which scores are not `RARE` in some fixture."""
        return (self.mean > RARE).reshape(-1, *self.shape).any(axis=0)

    def goals_to_split(self) -> int:
        """The most further goals that a side is `likely` to score, which a bet on halves must split between them."""
        return np.max(np.argwhere(self.likely) - (self.state.home_goals, self.state.away_goals))

    def expectation(self, tables: Tensor) -> Floats:
        """The mean of each of some tables of (..., size, size), over the `likely` scores, as (..., *batch)."""
        x, y = np.nonzero(self.likely)
        home, away, row_of, weights = self._product
        weighted = tables[..., x, y].reshape(-1, len(x)) * weights[x, y]
        values, step = np.empty((len(weighted), home.shape[1])), max(BLOCK // len(x), 64)
        for start in range(0, home.shape[1], step):
            block = slice(start, start + step)
            np.matmul(weighted, home[x, block] * away[row_of[x, y], block], out=values[:, block])
        return values.reshape(tables.shape[:-2] + self.batch)


class Grids(ScoreGrids):
    """The Dixon-Coles grids of matches that stand in one state. They are of the final score, also in play.

    The rates and rho share a shape, `(n_draws,)` or `(n_fixtures, n_draws)`, which is the `batch`.
    Without game state, rho must be in its range.
    """

    def __init__(
        self, home_rate: Floats, away_rate: Floats, rho: Floats, game_state: Setting = False, state: State = KICK_OFF
    ) -> None:
        self.batch = home_rate.shape
        self._rates, self._rho = (home_rate.ravel(), away_rate.ravel()), rho.ravel()
        self._game_state, self.state = read_setting(game_state), state
        self.constants = self._game_state or PLAIN

    @cached_property
    def _dixon_coles(self) -> Floats:
        return main_chances(*self._rates, self._rho)

    @cached_property
    def _base_rates(self) -> tuple[Floats, Floats]:
        return process.base_rates(self.constants, *self._rates) if self._game_state else self._rates

    def _poisson_tables(self, home_scale: float = 1, away_scale: float = 1) -> list[Floats]:
        """Each side's Poisson probabilities, for as many goals as it could score at this multiple of its rate."""
        return [
            poisson_table(rate, max(goal_counts_needed(min(scale * rate.max(), 2 * GOAL_RATE)), FEWEST_COUNTS))
            for rate, scale in zip(self._base_rates, (home_scale, away_scale), strict=True)
        ]

    def _at_kick_off(self) -> Factors:
        home, away = self._poisson_tables()
        shape, ones = (len(home), len(away)), np.ones((6, self._rho.size))
        if not self._game_state:
            under = tau(UNDER_X[:, None], UNDER_Y[:, None], *self._rates, self._rho)
            return Factors(home, away, np.ones(shape), ones[:3], under)
        weights = process.score_weights(self.constants, KICK_OFF, shape)
        uncorrected = Factors(home, away, weights, ones[:3], ones).by_result()
        return Factors(home, away, weights, *_matching_correction(*uncorrected, self._dixon_coles))

    def _in_play(self) -> Factors:
        """The process runs on from the present state, and each final score keeps its correction from kick-off."""
        state = self.state
        scale = sum(state.shares_left(self.constants)) * np.max(self.constants.lead)
        tables = self._poisson_tables(*np.multiply(scale, state.card_factors(self.constants)))
        home, away = (table[:MOST_COUNTS_IN_PLAY] for table in tables)
        weights = process.score_weights(self.constants, state, (len(home), len(away)))
        rows, columns = (state.home_goals, 0), (state.away_goals, 0)
        factors = self._at_kick_off()._replace(
            home=np.pad(home, (rows, (0, 0))),
            away=np.pad(away, (columns, (0, 0))),
            weights=np.pad(weights, (rows, columns)),
        )
        whole = np.sum(factors.by_result(), axis=(0, 1))
        if not (whole > 0).all():
            raise BayesDCError(f"These rates and rho give no chance to a match that stands {state}.")
        return factors._replace(home=factors.home / whole)

    @cached_property
    def _factors(self) -> Factors:
        return self._at_kick_off() if self.state == KICK_OFF else self._in_play()

    @cached_property
    def _product(self) -> Product:  # type: ignore[override]
        """The away factor times the correction: for each result and count of away goals, then each score under 2.5."""
        home, away, weights, over, under = self._factors
        corrected = np.vstack([*(over[:, None] * away), under * away[UNDER_Y]])
        row_of = main_events(weights.shape)[:3].argmax(axis=0) * len(away) + np.arange(len(away))
        row_of[UNDER_X, UNDER_Y] = range(-len(under), 0)
        return Product(home, corrected, row_of, weights)

    @cached_property
    def main(self) -> Floats:
        """Before kick-off that takes no grid."""
        if self.state == KICK_OFF:
            return self._dixon_coles.reshape(-1, *self.batch)
        over, under = self._factors.by_result()
        return np.vstack([over + under, over.sum(axis=0), under.sum(axis=0)]).reshape(-1, *self.batch)
