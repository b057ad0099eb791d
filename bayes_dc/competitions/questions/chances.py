"""From how often a thing happened under each posterior draw, to its chance and its band.

A draw's frequency is its true chance plus binomial noise, whose variance is known. What is left of
the variance between draws is posterior uncertainty about the teams. A beta distribution with that variance is the
prior for each draw's chance, and the draw's own count updates it. So the sample is as wide as that
uncertainty however few the runs, and with many runs it takes the true shape, beta or not.
"""

from functools import cached_property

import numpy as np

from bayes_dc.maths.bands import band
from bayes_dc.maths.scores import Floats, Ints

SHARE_RANGE = 1e-14, 1 - 1e-9  # of an outcome's variance that may lie between draws


class Chances:
    """The chances of some things, which happened `hits` times, (..., n_draws), in `runs`, (n_draws,).

    `strength` is that of the team that each is about, and `left_out` the share of the posterior's draws that no run
    used. A draw weighs as much as its runs, which differ where only some runs were kept.

    Attributes
    ----------
    probability, variance
        The mean of the true chance over the draws, and its variance.
    mc_error
        The standard error of `probability`, from the simulated matches and from the draws that were left out.
    """

    def __init__(self, hits: Ints, runs: Ints, strength: Floats, left_out: float, seed: int) -> None:
        used = runs > 0
        self._hits = hits = hits[..., used]
        self._runs = runs = runs[used]
        self._seed = seed
        total = runs.sum()
        self.probability = mean = hits.sum(axis=-1) / total
        overall = mean * (1 - mean)
        self.variance = np.zeros_like(mean)
        if total > len(runs):
            frequency = hits / runs
            weight = runs / total
            within = (hits * (1 - frequency)).sum(-1) / (total - len(runs))  # the variance of one run, under its draw
            # The draws are the whole posterior and not a sample of it, so only the noise loses a degree of freedom.
            between = (frequency - mean[..., None]) ** 2 @ weight - within * (len(runs) - 1) / total
            # A long shot seldom comes off twice under one draw, which leaves that estimate too rough. The
            # part that the team's own strength explains needs no repeats, and the whole cannot be less.
            strength = strength[:, used]
            centred = strength - strength @ weight[:, None]
            explained = ((frequency * centred) @ weight) ** 2 / (centred**2 @ weight).clip(1e-18) - within / total
            self.variance = np.maximum(between, explained).clip(0, overall)
        self.mc_error = np.sqrt((overall - self.variance) / total + self.variance * left_out / len(runs))

    @cached_property
    def sample(self) -> Floats:
        """Each chance under each draw, with the draws repeated in proportion to their runs."""
        runs = self._runs
        draws = np.searchsorted(runs.cumsum(), (np.arange(len(runs)) + 0.5) * runs.mean())
        sample = self.probability[..., None].repeat(len(runs), axis=-1)
        varies = self.variance > 0
        mean = self.probability[varies, None]
        hits = self._hits[varies][:, draws]
        weight = 1 / (self.variance[varies, None] / (mean * (1 - mean))).clip(*SHARE_RANGE) - 1
        rng = np.random.default_rng(self._seed)
        sample[varies] = rng.beta(weight * mean + hits, weight * (1 - mean) + (runs[draws] - hits))
        return sample

    def columns(self, ci_prob: float) -> dict[str, Floats]:
        """The four columns that report a chance."""
        lower, upper = band(self.sample, ci_prob)
        return {
            "probability": self.probability,
            # The mean of a very long shot can lie outside its own quantiles.
            "lower": np.minimum(lower, self.probability),
            "upper": np.maximum(upper, self.probability),
            "mc_error": self.mc_error,
        }
