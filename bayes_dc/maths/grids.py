"""Score grids: the probability of every final score under each draw, before kick-off or in play.

The grids of all draws would be large, so they are kept as their factors. Those of Dixon-Coles are:

    P(x, y) = Poisson(x | home rate) * Poisson(y | away rate) * weights[x, y] * correction[kind of x-y]

Plain Dixon-Coles has weights of 1, and its correction is tau. With game state the weights come from `process`, and the
correction restores the Dixon-Coles chances of each result and of over 2.5 goals.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from bayes_dc.errors import BayesDCError, needs_poisson_rates
from bayes_dc.limits import GOAL_RATE
from bayes_dc.maths import process
from bayes_dc.maths.game_state import PLAIN, Setting, read_setting
from bayes_dc.maths.loops import every_draw, loop
from bayes_dc.maths.scores import Floats, Ints, goal_counts_needed, main_chances, main_events, poisson_table, tau
from bayes_dc.maths.states import KICK_OFF, State

# A score of each kind. The first three kinds are a home win, a draw and an away win of over 2.5 goals. The other six
# are the scores under 2.5 goals, two of each result.
KIND_X, KIND_Y = np.array([[3, 2, 0, 1, 2, 0, 1, 0, 0], [0, 2, 3, 0, 0, 0, 1, 1, 2]])
FEWEST_COUNTS = 4  # so that a grid has every kind of score
MOST_COUNTS_IN_PLAY = 128  # red cards can multiply an absurd rate several times over
RARE = 1e-11  # a score's chance, as a share of the likeliest score's
FITTING_STEPS = 16  # each gains about a digit


@cache
def score_kinds(shape: tuple[int, int]) -> Ints:
    """The kind of each score of a grid, from 0 to 8."""
    kinds = main_events(shape)[:3].argmax(axis=0)
    kinds[KIND_X, KIND_Y] = range(len(KIND_X))
    return kinds


@cache
def _kinds_and_counts(shape: tuple[int, int]) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs of a kind of score and the away goals, and which of those pairs each score has."""
    pairs, pair_of = np.unique(score_kinds(shape) * shape[1] + np.arange(shape[1]), return_inverse=True)
    return *np.divmod(pairs, shape[1]), pair_of


@loop
def _add_up(totals: Floats, labels: Ints, home: Floats, away: Floats, row_of: Ints, weights: Floats) -> None:
    for x, y in np.ndindex(weights.shape):
        total, left, right, weight = totals[labels[x, y]], home[x], away[row_of[x, y]], weights[x, y]
        for draw in every_draw(total):
            total[draw] += weight * left[draw] * right[draw]


@loop
def _factor_on_under(wanted: Floats, over: Floats, under: Floats) -> Floats:
    """The factor on the scores under 2.5 goals that, with one on each result, gives the `wanted` `main_events`.

    `over` and `under` are the chances of each result with over and under 2.5 goals, as (3, n). The method is iterative
    proportional fitting.
    """
    factor = np.ones(wanted.shape[1])
    for _ in range(FITTING_STEPS):
        for draw in every_draw(factor):
            overs = unders = 0.0
            for result in range(3):
                on_result = wanted[result, draw] / (under[result, draw] * factor[draw] + over[result, draw])
                overs += on_result * over[result, draw]
                unders += on_result * under[result, draw]
            factor[draw] = wanted[4, draw] * overs / (wanted[3, draw] * unders)
    return factor


class Product(NamedTuple):
    """`n` grids, in which P(x, y) is `home[x] * away[row_of[x, y]] * weights[x, y]`."""

    home: Floats  # (n_home_counts, n)
    away: Floats  # (n_rows, n)
    row_of: Ints  # (n_home_counts, n_away_counts)
    weights: Floats  # the same

    def totals(self, labels: Ints) -> Floats:
        """The sum over the scores with each label, as (n_labels, n). `labels` is at least as large as a grid."""
        totals = np.zeros((labels.max() + 1, self.home.shape[1]))
        _add_up(totals, labels, *map(np.ascontiguousarray, self))
        return totals


class ScoreGrids:
    """Grids of any distribution, which is all that a price needs. A subclass gives their `_product`."""

    name: str  # of a distribution that is not Dixon-Coles
    batch: tuple[int, ...]  # (n_draws,) or (n_fixtures, n_draws)
    state, constants = KICK_OFF, PLAIN
    _product: Product

    @property
    def shape(self) -> tuple[int, int]:
        """How many home and away goal counts the grids have."""
        return self._product.weights.shape

    def chances(self, x: Ints, y: Ints) -> Floats:
        """The probability of the scores x-y in every grid, as (*x.shape, *batch)."""
        home, away, row_of, weights = self._product
        return (home[x] * away[row_of[x, y]] * weights[x, y, None]).reshape(x.shape + self.batch)

    def class_chances(self, classes: Ints) -> Floats:
        """The probability of each class of scores, as (n_classes, n), with the batch flattened.

        `classes` is a table of each score's class. A class holds scores of one kind, and they are numbered by kind.
        """
        return self._product.totals(classes)

    @cached_property
    def mean(self) -> Floats:
        """The posterior predictive grids, which are the means over draws, as (*batch[:-1], *shape)."""
        home, away = (factor.reshape(-1, *self.batch).swapaxes(0, -2) for factor in self._product[:2])
        sums = (home @ away.mT)[..., np.indices(self.shape)[0], self._product.row_of]
        return sums * self._product.weights / self.batch[-1]

    def mean_goals(self) -> Floats:
        """Each side's mean goals, as (n_fixtures, 2, n_draws)."""
        sides = map(self._product.totals, np.indices(self.shape))
        return np.stack([(np.arange(len(chances)) @ chances).reshape(self.batch) for chances in sides], axis=1)

    def most_further_goals(self) -> int:
        """The most further goals that a side may well score, which a bet on halves must split between them."""
        raise needs_poisson_rates("A market on a half or a first goal", self.name)


class Grids(ScoreGrids):
    """The Dixon-Coles grids of matches that stand in one state. They are of the final score, also in play.

    The rates and rho share a shape, which is the `batch`. Without game state, rho must be in its range.
    """

    def __init__(
        self, home_rate: Floats, away_rate: Floats, rho: Floats, game_state: Setting = False, state: State = KICK_OFF
    ) -> None:
        self.batch = home_rate.shape
        self._parameters = home_rate.ravel(), away_rate.ravel(), rho.ravel()
        self._game_state, self.state = read_setting(game_state), state
        self.constants = self._game_state or PLAIN

    def main_chances(self) -> Floats:
        """The chance of each of `main_events` before kick-off, as (5, n). That takes no grid."""
        return main_chances(*self._parameters)

    @property
    def shape(self) -> tuple[int, int]:
        return self._uncorrected.weights.shape

    @cached_property
    def _uncorrected(self) -> Product:
        """The two Poissons and their weights, as the process runs on from the present state."""
        state, constants, rates = self.state, self.constants, np.array(self._parameters[:2])
        if self._game_state:
            rates = process.base_rates(constants, rates)
        highest, most_counts = rates.max(axis=1) * state.card_factors(constants), None
        if state != KICK_OFF:
            highest *= sum(state.shares_left(constants)) * np.max(constants.lead)
            most_counts = MOST_COUNTS_IN_PLAY
        home, away = (
            poisson_table(rate, max(goal_counts_needed(most), FEWEST_COUNTS))[:most_counts]
            for rate, most in zip(rates, highest.clip(max=2 * GOAL_RATE).tolist(), strict=True)
        )
        weights = np.ones((len(home), len(away)))
        if self._game_state or state != KICK_OFF:
            weights = process.score_weights(constants, state, weights.shape)
        if state != KICK_OFF:  # from further goals to final ones
            rows, columns = (state.home_goals, 0), (state.away_goals, 0)
            home, away = np.pad(home, (rows, (0, 0))), np.pad(away, (columns, (0, 0)))
            weights = np.pad(weights, (rows, columns))
        return Product(home, away, np.indices(weights.shape)[1], weights)

    def _correction_from(self, by_kind: Floats) -> Floats:
        """The correction of each kind of score, (9, n), from their uncorrected chances.

        In play each final score keeps its correction from kick-off, and the grid is then normalised.
        """
        if self.state != KICK_OFF:
            correction = Grids(*self._parameters, self._game_state)._correction()
            whole = (correction * by_kind).sum(axis=0)
            if not (whole > 0).all():
                raise BayesDCError(f"These rates and rho give no chance to a match that stands {self.state}.")
            return correction / whole
        if not self._game_state:
            return tau(KIND_X[:, None], KIND_Y[:, None], *self._parameters)
        wanted, over, under = self.main_chances(), by_kind[:3], by_kind[3::2] + by_kind[4::2]
        factor = _factor_on_under(wanted, over, under)
        on_result = wanted[:3] / (under * factor + over)
        return np.vstack([on_result, (on_result * factor).repeat(2, axis=0)])

    def _correction(self) -> Floats:
        return self._correction_from(self._uncorrected.totals(score_kinds(self.shape)))

    def class_chances(self, classes: Ints) -> Floats:
        """One pass over the scores serves both the classes and their correction."""
        chances = self._uncorrected.totals(classes)
        kinds = score_kinds(classes.shape)
        parts = np.split(chances, [classes[kinds == kind].min() for kind in range(1, len(KIND_X))])
        correction = self._correction_from(np.array([part.sum(axis=0) for part in parts]))
        for part, factor in zip(parts, correction, strict=True):
            part *= factor
        return chances

    @cached_property
    def _product(self) -> Product:  # type: ignore[override]
        """Its rows are the away Poisson times the correction, for each pair of a kind and a count that occurs."""
        home, away, _, weights = self._uncorrected
        kind, count, row_of = _kinds_and_counts(self.shape)
        return Product(home, self._correction()[kind] * away[count], row_of, weights)

    def most_further_goals(self) -> int:
        home, away, _, weights = self._uncorrected
        rough = np.outer(home.mean(axis=1), away.mean(axis=1)) * weights
        return np.max(np.argwhere(rough >= RARE * rough.max()) - (self.state.home_goals, self.state.away_goals))
