"""From how often a thing happened under each posterior draw, to its chance with the noise taken out.

A draw's frequency is its true chance plus binomial noise, whose variance is known. What is left of
the variance between draws is doubt about the teams. A beta distribution with that variance is the
prior for each draw's chance, and the draw's own count updates it. So the sample is as wide as the
doubt however few the runs, and with many runs it takes the true shape, beta or not.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from bayes_dc.maths.scores import Floats, Ints

SHARE_RANGE = 1e-14, 1 - 1e-9  # of an outcome's variance that may lie between draws


class Chances(NamedTuple):
    """One event, by team. `hits` is by team and draw, and `runs` by draw."""

    hits: Ints
    runs: Ints
    probability: Floats
    variance: Floats  # of the true chance, between draws

    @classmethod
    def of(cls, hits: Ints, runs: Ints, strength: Floats) -> Self:
        """Split the variance. `strength` is each team's own, by draw."""
        total, draws = runs.sum(), len(runs)
        probability = hits.sum(axis=1) / total
        overall = probability * (1 - probability)
        if draws < 2:
            return cls(hits, runs, probability, 0 * overall)
        frequency = hits / runs
        noise = (frequency * (1 - frequency) / (runs - 1)).mean(axis=1)
        # The draws are the whole posterior and not a sample of it, so only the noise loses a degree of freedom.
        variance = frequency.var(axis=1) - noise * (1 - 1 / draws)
        # A long shot seldom comes off twice under one draw, which leaves that estimate too rough. The
        # part that the team's own strength explains needs no repeats, and the whole cannot be less.
        centred = strength - strength.mean(axis=1, keepdims=True)
        explained = (frequency * centred).mean(axis=1) ** 2 / centred.var(axis=1).clip(1e-18) - noise / draws
        return cls(hits, runs, probability, np.maximum(variance, explained).clip(0, overall))

    def mc_error(self, posterior_draws: int) -> Floats:
        """The standard error of `probability`: from the matches, and from any draws that were left out."""
        within = self.probability * (1 - self.probability) - self.variance
        left_out = 1 - len(self.runs) / posterior_draws
        return np.asarray(np.sqrt(within / self.runs.sum() + self.variance * left_out / len(self.runs)))

    def sample(self, rng: Generator) -> Floats:
        """Each team's chance under each draw."""
        sample = self.probability[:, None].repeat(len(self.runs), axis=1)
        varies = self.variance > 0
        mean, hits = self.probability[varies, None], self.hits[varies]
        weight = 1 / (self.variance[varies, None] / (mean * (1 - mean))).clip(*SHARE_RANGE) - 1
        sample[varies] = rng.beta(weight * mean + hits, weight * (1 - mean) + (self.runs - hits))
        return sample
