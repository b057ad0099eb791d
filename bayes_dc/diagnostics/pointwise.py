"""A fit match by match. The sampler works from sums, so these terms are rebuilt on demand."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.forecasting.likelihood import Likelihood
from bayes_dc.forecasting.rates import Rates
from bayes_dc.forecasting.tabulated import draw_tabulated
from bayes_dc.maths.random_scores import draw_scores
from bayes_dc.maths.scores import Floats, log_probability

BLOCK_VALUES = 500_000  # matches times draws at a time, so that memory does not grow with history
MOST_VALUES = 20_000_000  # the same, for what is held all at once


def check_has_draws(fit: Fit) -> None:
    """Refuse what is not a fit with draws to check."""
    if not isinstance(fit, Fit):
        raise BayesDCError(f"Expected a fit, from dc.fit or dc.load; got {type(fit).__name__}.")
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


def within_memory(fit: Fit, matches: int) -> Fit:
    """The fit, thinned if a value for each match and draw would be too many."""
    return thin(fit, MOST_VALUES // matches)


def rates_by_block(fit: Fit, first: int = 0) -> Iterator[tuple[slice, Rates | Likelihood]]:
    """Runs of the fit's results from `first` on, each with its rates for 90 minutes, without adjustments.

    Where the scores are not Dixon-Coles, their likelihood takes the place of the rates.
    """
    size = max(BLOCK_VALUES // fit.draws, 1)
    for start in range(first, len(fit.matches), size):
        rows = slice(start, start + size)
        matches = fit.matches[rows]
        yield rows, fit.posterior.likelihood(matches) or fit.posterior.rates(matches)


def log_likelihoods(fit: Fit, first: int = 0) -> tuple[Floats, Floats]:
    """By match and draw: the match's term in the weighted likelihood, and the log probability of its score."""
    weighted, plain = np.empty((2, len(fit.matches) - first, fit.draws))
    evidence, history = fit._data.evidence, fit._history
    for rows, rates in rates_by_block(fit, first):
        score_weight, weight, counts = (values[rows].T[..., None] for values in evidence)
        goals, length = history.goals[rows].T[..., None], history.length[rows, None]
        out = slice(rows.start - first, rows.stop - first)
        if isinstance(rates, Likelihood):  # which takes no other evidence
            plain[out] = rates.log_probability(history.goals[None, rows].astype(np.intp))[0].sum(axis=1)
            weighted[out] = score_weight * plain[out]
            continue
        both_rates = np.stack([rates.home, rates.away])
        home, away = length * both_rates
        plain[out] = log_probability(goals[0], goals[1], home, away, rates.rho)
        # What is left of the evidence after the real score is shots, xG and odds, as Poisson counts.
        other = (counts - score_weight * goals) * np.log(both_rates) - (weight - score_weight) * both_rates
        weighted[out] = score_weight * plain[out] + other.sum(axis=0)
    return weighted, plain


def replicate(fit: Fit, rows: slice, rates: Rates | Likelihood, rng: np.random.Generator) -> NDArray[np.integer]:
    """Simulated goals by side, match and draw. A vague prior can give rates that no generator takes."""
    if isinstance(rates, Likelihood):
        return draw_tabulated(rates, rng)
    home, away = ((fit._history.length[rows, None] * rate).clip(1e-9, 1e3) for rate in (rates.home, rates.away))
    return draw_scores(home, away, rates.rho, rng)


def shares(weights: Floats) -> Floats:
    """Weights as shares of their sum, none of them quite 0."""
    positive = weights.clip(1e-100)
    return positive / positive.sum()
