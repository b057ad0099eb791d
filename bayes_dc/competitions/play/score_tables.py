"""Random scores for a likelihood that is not Dixon-Coles with one rho, from the same grids that give its prices."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.forecasting.distribution import LEAST_RATE, ScoreDistribution
from bayes_dc.maths.compiled import compiled
from bayes_dc.maths.grids import ScoreGrids
from bayes_dc.maths.random_scores import Goals, Singles
from bayes_dc.maths.scores import Ints

LEAST_CHANCE = 1e-7  # of a score that is kept; the rest come to about one in a million


class ScoreTables(NamedTuple):
    """Each fixture's scores, likeliest first, and one fixture after another.

    Attributes
    ----------
    scores, cumulative
        (n_scores, 2), and their distribution function within the fixture, (n_draws, n_scores).
    first
        Where each fixture's scores start.
    means
        The mean goals, (n_draws, n_fixtures, 2).
    """

    scores: Goals
    cumulative: Singles
    first: Ints
    means: Singles

    @classmethod
    def of(cls, distribution: ScoreDistribution) -> Self:
        scores, cumulative, means = zip(*distribution.map_grids(lambda grids: list(_tables(grids))), strict=True)
        first = np.cumsum([0, *map(len, scores)])
        return cls(np.vstack(scores), np.hstack(cumulative), first, np.stack(means, axis=1, dtype=np.float32))


def _tables(grids: ScoreGrids) -> Iterator[tuple]:
    """The `scores`, `cumulative` and `means` of each fixture."""
    scores = np.argwhere(grids.mean.max(axis=0) > LEAST_CHANCE)
    for chances in np.moveaxis(grids.chances(*scores.T), 0, -1):
        mean = chances.mean(axis=0)
        kept = np.argsort(-mean)[: np.count_nonzero(mean > LEAST_CHANCE)]
        cumulative = chances[:, kept].cumsum(axis=1, dtype=np.float32)
        yield scores[kept], cumulative / cumulative[:, -1:], (chances @ scores).clip(LEAST_RATE)


@compiled
def scores_from_tables(tables: ScoreTables, rates: Singles, draws: Counts, rng: Generator) -> Goals:
    """Random scores, (2, n_matches, n_runs), by inverting the distribution functions. `rates` are from `match_rates`.

    Drift moves a side's mean goals to its rate as `tabulated.scale_mean` does: down by binomial thinning, or up by
    adding Poisson goals.
    """
    goals = np.empty_like(rates[:2], np.int16)
    for match, run in np.ndindex(rates.shape[1:]):
        fixture, first_side = divmod(int(rates[2, match, run]), 2)
        at = tables.first[fixture]
        uniform = rng.random()
        while tables.cumulative[draws[run], at] <= uniform:
            at += 1
        for side, listed in enumerate((first_side, 1 - first_side)):  # the table may have the pair the other way round
            scored = tables.scores[at, listed]
            mean = tables.means[draws[run], fixture, listed]
            rate = rates[side, match, run]
            if rate > mean:
                scored += rng.poisson(rate - mean)
            elif rate < mean:
                for _ in range(scored):
                    scored -= rng.random() * mean > rate
            goals[side, match, run] = scored
    return goals
