"""A fit match by match. The sampler works from sums, so these terms are rebuilt on demand."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bayes_dc.errors import BayesDCError, check_type
from bayes_dc.fits.fit import Fit
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.forecasting.rates import Rates
from bayes_dc.forecasting.tabulated import draw_tabulated
from bayes_dc.maths.random_scores import draw_scores
from bayes_dc.maths.scores import Floats, log_probability

BLOCK_VALUES = 500_000  # matches times draws at a time, so that memory does not grow with history


def check_has_draws(fit: Fit) -> None:
    """Refuse what is not a fit with draws to check."""
    check_type(fit, Fit, "Expected a fit, from dc.fit or dc.load")
    if fit.method == "mode":
        raise BayesDCError("The mode is one point, and has no draws to check. Use the fit that it came from.")


def effective_draws(fit: Fit) -> float:
    """How many independent draws the fit is worth, or NaN if that cannot be told."""
    return np.minimum(fit.draws, fit.convergence.ess_bulk) if fit.convergence else fit.draws


def thin(fit: Fit, most: int) -> Fit:
    """The fit with at most about `most` draws, evenly spaced along each chain."""
    kept = slice(None, None, math.ceil(fit.draws / most))
    recipe = fit._recipe and replace(fit._recipe, free=fit._recipe.free[:, fit.posterior.positions_of(kept)])
    return replace(fit, posterior=fit.posterior.take(kept), _recipe=recipe)


def rates_by_block(fit: Fit, first: int = 0) -> Iterator[tuple[slice, Rates | Likelihood]]:
    """Slices of the fit's results from `first` on, each with its rates for 90 minutes, without adjustments.

    Where the scores are not Dixon-Coles, their likelihood takes the place of the rates.
    """
    size = max(BLOCK_VALUES // fit.draws, 1)
    for start in range(first, len(fit.matches), size):
        rows = slice(start, start + size)
        matches = fit.matches[rows]
        yield rows, fit.posterior.likelihood(matches) or fit.posterior.rates(matches)


def log_likelihoods(fit: Fit, first: int = 0) -> Floats:
    """Each match's term in the weighted likelihood, and the log probability of its score: (2, n_matches, n_draws)."""
    history, evidence, blocks = fit._history, fit._data.evidence, []
    counts, exposure = evidence.beyond_scores(history)
    for rows, rates in rates_by_block(fit, first):
        if isinstance(rates, Likelihood):  # which takes no other evidence
            plain, other = rates.log_probability(history.goals[None, rows].astype(np.intp))[0].sum(axis=1), np.zeros(1)
        else:
            home, away = both = history.length[rows, None] * rates[:2]
            plain = log_probability(history.goals[rows, :1], history.goals[rows, 1:], home, away, rates.rho)
            other = (counts.T[:, rows, None] * np.log(both) - exposure[rows, None] * both).sum(axis=0)
        blocks.append([evidence.score_weight[rows, None] * plain + other, plain])
    return np.concatenate(blocks, axis=1)


def replicate(fit: Fit, rows: slice, rates: Rates | Likelihood, rng: np.random.Generator) -> NDArray[np.integer]:
    """Simulated goals, (2, n_matches, n_draws). The rates are clipped, as a vague prior can give any."""
    if isinstance(rates, Likelihood):
        return draw_tabulated(rates, rng)
    home, away = np.clip(fit._history.length[rows, None] * rates[:2], 1e-9, 1e3)
    return draw_scores(home, away, rates.rho, rng)


def shares(weights: Floats) -> Floats:
    """Weights as shares of their sum, none of them quite 0."""
    positive = weights.clip(1e-100)
    return positive / positive.sum()
