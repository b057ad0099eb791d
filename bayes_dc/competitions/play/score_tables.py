"""Random scores from the grids that give the prices, where two rates and one rho do not say it all."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from bayes_dc.competitions.play.kernels import scores_from_tables
from bayes_dc.forecasting.distribution import LEAST_RATE, ScoreDistribution
from bayes_dc.maths.grids import ScoreGrids
from bayes_dc.maths.random_scores import Goals, Singles
from bayes_dc.maths.scores import Ints

LEAST_CHANCE = 1e-7  # of a score that is kept; the rest come to about one in a million
USUAL_SCORES = 100  # that are kept for a fixture


class ScoreTables(NamedTuple):
    """Each fixture's scores, likeliest first, and one fixture after another.

    Attributes
    ----------
    scores, cumulative
        (n_scores, 2), and their distribution function within the fixture, (n_draws, n_scores).
    first
        Where each fixture's scores start.
    means
        The mean goals, as `GoalRates.rates`.
    """

    scores: Goals
    cumulative: Singles
    first: Ints
    means: Singles

    @classmethod
    def of(cls, distribution: ScoreDistribution) -> Self:
        scores, cumulative, means = zip(*distribution.map_grids(lambda grids: list(_tables(grids))), strict=True)
        first = np.cumsum([0, *map(len, scores)])
        return cls(np.vstack(scores, dtype=np.int16), np.hstack(cumulative), first, np.hstack(means, dtype=np.float32))

    def draw(self, rates: Singles, rng: Generator) -> Goals:
        """A score for each match and run of what `GoalRates.of_batch` gives, with the sides along the first axis."""
        return scores_from_tables(*self, rates.reshape(3, -1), rng).reshape(2, *rates.shape[1:])


def _tables(grids: ScoreGrids) -> Iterator[tuple[np.ndarray, ...]]:
    """The scores, `cumulative` and `means` of each fixture."""
    scores = np.argwhere(grids.mean.max(axis=0) > LEAST_CHANCE)
    for chances in np.moveaxis(grids.chances(*scores.T), 0, -1):
        mean = chances.mean(axis=0)
        kept = np.argsort(-mean)[: np.count_nonzero(mean > LEAST_CHANCE)]
        cumulative = chances[:, kept].cumsum(axis=1, dtype=np.float32)
        yield scores[kept], cumulative / cumulative[:, -1:], (chances @ scores).clip(LEAST_RATE)
