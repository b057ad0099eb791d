"""Scores that are not Dixon-Coles: a structure's own likelihood, worked out score by score."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayes_dc import limits
from bayes_dc.errors import BayesDCError, needs_poisson_rates
from bayes_dc.forecasting.distribution import BATCH, LEAST_RATE, ScoreDistribution
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.maths.grids import Product, ScoreGrids
from bayes_dc.maths.markets import Bet, needs
from bayes_dc.maths.scores import Floats, Ints, goal_counts_needed, poisson_table

STEP = 4  # goal counts by which a grid grows
TAIL = 1e-9  # the probability that it aims to leave out
VANISHED = 1e-12  # a step that adds less than this share ends it too, as rounding may keep the sum short of 1
TOLERANCE = 1e-6  # how far from 1 the sum may be
MOST_COUNTS = {True: 200, False: 100}  # by whether the sides are independent, and so need only two vectors
SMALL = 6 * BATCH  # fixtures times draws whose grids are kept for the next question, as of a day in a backtest
HALVES_LEFT_OUT = (
    "Odds on first goals and halves are left out for a model whose scores are not Dixon-Coles, as it has no clock."
)


def tabulate(likelihood: Likelihood, wanted: Floats | float) -> tuple[Ints, Floats]:
    """Scores from 0-0 outwards, as (n_scores, 2), and their chances, as (n_scores, n_fixtures, n_terms, n_draws).

    Each fixture and draw goes on until its chances add up to `wanted`, and any later ones may be left at 0.
    Independent sides have a term each, so the scores 0-0, 1-1 and so on give both of their distributions.
    """
    total = np.zeros((len(likelihood.rows), 1 + likelihood.independent, len(likelihood.draws)))
    is_short, scores, chances = total == 0, [], []
    for first in range(0, MOST_COUNTS[likelihood.independent], STEP):
        x, y = np.indices((first + STEP,) * 2)
        further = np.argwhere((np.maximum(x, y) >= first) & ((x == y) | (not likelihood.independent)))
        rows, draws = is_short.any(axis=(1, 2)), is_short.any(axis=(0, 1))
        found = np.zeros((len(further), *total.shape))
        asked = np.ix_(rows, range(total.shape[1]), draws)
        found[:, *asked] = np.exp(likelihood.take(rows, draws).log_probability(further[:, None]))
        scores.append(further)
        chances.append(found)
        added = found.sum(axis=0)
        total += added
        is_short &= (total < wanted) & (added >= VANISHED * total)
        if not is_short.any():
            break
    return np.vstack(scores), np.vstack(chances)


def draw_tabulated(likelihood: Likelihood, rng: np.random.Generator) -> Ints:
    """A random score for each fixture and draw, as (2, n_fixtures, n_draws), by inverting the distribution function.

    It refuses nothing, as a vague prior has wild draws: a score beyond the widest grid is held at its corner.
    """
    goals, step = [], max(BATCH // len(likelihood.draws), 1)
    for first in range(0, len(likelihood.rows), step):
        some = likelihood.take(slice(first, first + step))
        uniform = rng.random((len(some.rows), 1 + some.independent, len(some.draws)))
        scores, chances = tabulate(some, uniform)
        reached = (chances[:-1].cumsum(axis=0) < uniform).sum(axis=0)
        goals.append(scores[reached, [[0], [1]]])
    return np.vstack(goals).swapaxes(0, 1)


def scale_mean(chances: Floats, factor: Floats) -> Floats:
    """The chances of a side's goals, (n_counts, n_other_counts, n), once their mean is multiplied by `factor`, (n,).

    Below 1, each goal stands with probability `factor`, which is binomial thinning. Above it, independent Poisson
    goals make up the difference. Either turns a Poisson distribution into the Poisson with the new mean.
    """
    if (factor == 1).all():
        return chances
    mean = np.arange(len(chances)) @ chances.sum(axis=1)
    kept, added = factor.clip(max=1), (mean * (factor - 1)).clip(0, limits.GOAL_RATE)
    # From each count of goals, the chance of each new count.
    moves = [poisson_table(added, len(chances) + goal_counts_needed(added.max()))]
    for _ in chances[1:]:
        moves.append((1 - kept) * moves[-1] + kept * np.roll(moves[-1], 1, axis=0))
    return np.einsum("xzn,xyn->zyn", moves, chances, optimize=True)


def _check_sum(total: Floats, likelihood: Likelihood) -> None:
    worst = total.flat[np.abs(total - 1).argmax()]  # which is NaN if any is
    if not abs(worst - 1) <= TOLERANCE:
        tail = (
            f" If it does, its tail runs past the limit of {MOST_COUNTS[likelihood.independent] - 1} goals a side: "
            "narrow the priors that allow that."
        )
        raise BayesDCError(
            f"Under one draw, this model's {likelihood.name} chances of a fixture's scores add up to {worst:.7g}, "
            "not 1. Its logp must give each score its log probability, with no constant left out and no NaN."
            + (tail if worst < 1 else "")
        )


class TabulatedGrids(ScoreGrids):
    """The grids of a likelihood, with each side's mean goals multiplied by its `factors`, (2, n_fixtures, n_draws)."""

    def __init__(self, likelihood: Likelihood, factors: Floats) -> None:
        self.name, self.batch = likelihood.name, factors.shape[1:]
        scores, chances = tabulate(likelihood, 1 - TAIL)
        _check_sum(chances.sum(axis=0).prod(axis=1), likelihood)
        terms = np.moveaxis(chances, 2, 0).reshape(-1, len(scores), 1, factors[0].size)
        home_factor, away_factor = by_side = factors.reshape(2, -1)
        if likelihood.independent:
            home, away = (side[:, 0] for side in map(scale_mean, terms, by_side))
            row_of = np.indices((len(home), len(away)))[1]
        else:
            cells = np.empty((*scores[-1] + 1, len(home_factor)))
            cells[*scores.T] = terms.squeeze((0, 2))
            cells = scale_mean(scale_mean(cells.swapaxes(0, 1), away_factor).swapaxes(0, 1), home_factor)
            home, away = np.ones_like(cells[:, 0]), np.concatenate(cells)
            row_of = np.arange(len(away)).reshape(len(home), -1)
        self._product = Product(home, away, row_of, np.ones(row_of.shape))


@dataclass(frozen=True, eq=False, kw_only=True)
class TabulatedScores(ScoreDistribution):
    """The distribution of some fixtures' scores under a `likelihood`. It has no clock, and so no halves and no play.

    Its `parameters` are what adjustments add to the log of each side's mean goals, as (2, n_fixtures, n_draws).
    """

    likelihood: Likelihood
    _kept: dict[tuple[int, ...], ScoreGrids] = field(default_factory=dict, init=False)

    @cached_property
    def rates(self) -> Floats:
        return self._mean_goals().clip(LEAST_RATE)

    def check_poisson(self, what: str) -> None:
        raise needs_poisson_rates(what, self.likelihood.name)

    def can_price(self, bet: Bet) -> bool:
        return not needs(bet)

    def take(self, rows: Sequence[int]) -> Self:
        return replace(super().take(rows), likelihood=self.likelihood.take(rows))

    def thin(self, step: int) -> Self:
        return replace(super().thin(step), likelihood=self.likelihood.take(draws=slice(None, None, step)))

    def _grids(self, rows: list[int]) -> ScoreGrids:
        key = tuple(rows)
        grids = self._kept.get(key) or TabulatedGrids(self.likelihood.take(rows), np.exp(self.parameters[:, rows]))
        if len(self) * self.draws <= SMALL:
            self._kept[key] = grids
        return grids
