"""Leave-one-out cross-validation under weights."""

import numpy as np
from scipy.special import log_softmax, logsumexp

from bayes_dc.diagnostics.checks import Check, grade
from bayes_dc.diagnostics.pointwise import log_likelihoods, shares, thin
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.scores import Floats, log_probability

FEWEST_DRAWS = 100  # to fit a Pareto tail to
DRAWS, MATCHES = 2000, 500
EVEN = 0.1  # importance weights whose ESS is this share of the draws have no heavy tail to smooth
HOPELESS = -100.0  # the log probability at which a score is held, so that a wild fit still has a mean
UNRELIABLE_SHARE = 0.05
NO_WEIGHTS = "To leave a match out, its weight must be known. Give from_idata weights=, or weights=1 for none."


def leave_out(weighted: Floats, even: float = np.inf) -> tuple[Floats, Floats]:
    """The log importance weights that leave each match out, (n_matches, n_draws), and each match's Pareto k.

    Leaving a match out removes its `weighted` log-likelihood term. The weights are Pareto-smoothed by ArviZ, which
    takes a second to import. Those whose ESS is at least the share `even` of the draws are left alone, with a k of 0.
    """
    log_weights, pareto_k, draws = log_softmax(-weighted, axis=1), np.zeros(len(weighted)), weighted.shape[1]
    uneven = 1 / np.exp(2 * log_weights).sum(axis=1) < even * draws
    if uneven.any() and draws >= FEWEST_DRAWS:
        from arviz_stats.base import array_stats

        log_weights[uneven], pareto_k[uneven] = array_stats.psislw(weighted[uneven])
    return log_weights, pareto_k


def check_loo(fit: Fit) -> Check:
    """Whether the ratings predict the latest scores, each left out, better than no ratings at all."""
    fit, first = thin(fit, DRAWS), max(len(fit.matches) - MATCHES, 0)
    with np.errstate(all="ignore"):
        weighted, plain = log_likelihoods(fit, first)
        log_weights, pareto_k = leave_out(weighted, EVEN)
        elpd = np.fmax(logsumexp(log_weights + plain, axis=1), HOPELESS)
    home, away = (shares(fit.weights) @ fit._history.goals).clip(0.01)
    gain = elpd - log_probability(fit._history.goals[first:, 0], fit._history.goals[first:, 1], home, away, 0)
    share, good_k = shares(fit.weights[first:]), min(1 - 1 / np.log10(fit.draws), 0.7)  # ArviZ's threshold
    mean = share @ gain
    error = np.linalg.norm(share * (gain - mean))

    unreliable = ~(pareto_k <= good_k)
    return Check(
        "loo",
        "Scores left out",
        grade(alarm=mean < -3 * error and len(gain) >= 30, note=mean < 0 or unreliable.mean() > UNRELIABLE_SHARE),
        mean,
        f"Left out in turn, the last {len(gain):,} scores have a log probability {abs(mean):.3f} ± {error:.3f} a match "
        f"{'higher' if mean >= 0 else 'lower'} than with no ratings. {unreliable.sum():,} have a Pareto k above "
        f"{good_k:.2f}.",
        "The ratings are fitting noise. Use more results, a longer half-life or narrower priors."
        if mean < 0
        else "Some matches each move the fit too much for this estimate. Judge the model by dc.backtest instead.",
    )
