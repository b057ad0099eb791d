"""What ArviZ's own functions need, beyond the posterior. xarray and ArviZ are slow, so are imported on use."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from bayes_dc import limits
from bayes_dc.data.columns import MATCH
from bayes_dc.diagnostics.cross_validation import FEWEST_DRAWS, NO_WEIGHTS, leave_out
from bayes_dc.diagnostics.pointwise import (
    check_has_draws,
    effective_draws,
    log_likelihoods,
    rates_by_block,
    replicate,
    thin,
)
from bayes_dc.diagnostics.prior_draws import prior_fit
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.labelled import by_sample, to_dataset
from bayes_dc.maths.scores import Arrays, Floats

if TYPE_CHECKING:
    import xarray as xr

PRIOR_DRAWS = 500
MOST_VALUES = 20_000_000  # matches times draws, beyond which the draws are thinned
NEGLIGIBLE = 1e-6  # a weight so small that leaving the match out changes nothing


def _outcomes(goals: ArrayLike) -> Arrays:
    """Each side apart, and two results as 0 or 1, since ArviZ's predictive plots take one value a match."""
    x, y = np.asarray(goals, np.int16)
    return {"home_goals": x, "away_goals": y, "home_win": (x > y).astype(np.int8), "drawn": (x == y).astype(np.int8)}


def _predictive(fit: Fit, rng: np.random.Generator) -> "xr.Dataset":
    """The `_outcomes` of one replay of the fit's matches under each draw."""
    goals = np.hstack([replicate(fit, rows, rates, rng) for rows, rates in rates_by_block(fit)])
    return to_dataset({name: by_sample(values, fit.chains, "match") for name, values in _outcomes(goals).items()})


def _by_match(arrays: Arrays) -> "xr.Dataset":
    return to_dataset({name: ("match", values) for name, values in arrays.items()})


def _log_likelihood(fit: Fit, first: int = 0) -> tuple[Floats, Floats, Floats]:
    """Each match's weighted log-likelihood plus a constant, (n_matches, n_draws), and what `leave_out` makes of it.

    The weighted term gives the right importance ratios. But a match must be scored by its plain log probability, or
    a shorter half-life would win just by shrinking the weights. The constant makes LOO give that score.
    """
    weighted, plain = log_likelihoods(fit, first)
    negligible = fit._data.evidence.weight[first:] < NEGLIGIBLE
    weighted[negligible] = NEGLIGIBLE * plain[negligible]  # a Pareto tail cannot be fitted to a constant
    log_weights, pareto_k = leave_out(weighted)
    score, unshifted = (logsumexp(log_weights + values, axis=1, keepdims=True) for values in (plain, weighted))
    return weighted + score - unshifted, log_weights, pareto_k


def loo(fit: Fit, latest: int | None = None) -> Any:
    """PSIS-LOO of the scores, or of the `latest` few, as the `ELPDData` that `az.compare` takes.

    Each match is scored in full, whatever its weight. `az.loo(fit.to_arviz())` gives the same, for every match.
    Later matches inform earlier ones here, so only a backtest can choose a half-life.
    """
    import arviz_stats
    import xarray as xr

    check_has_draws(fit)
    if not fit._data.weights_known:
        raise BayesDCError(NO_WEIGHTS)
    rows = range(len(fit.matches))
    if latest is not None:
        limits.check_count("latest", latest)
        rows = rows[-latest:]
    fit = thin(fit, MOST_VALUES // len(rows))
    if not effective_draws(fit) >= FEWEST_DRAWS:
        raise BayesDCError(f"Cross-validation needs at least {FEWEST_DRAWS} effective draws. Fit again with more.")
    terms, log_weights, pareto_k = _log_likelihood(fit, rows[0])
    score, ratio = (by_sample(values, fit.chains, "match") for values in (terms, log_weights))
    found = to_dataset({"score": score, "ratio": ratio, "k": ("match", pareto_k)}, match=list(rows))
    tree = xr.DataTree.from_dict({"log_likelihood": found[["score"]]})
    return arviz_stats.loo(tree, pointwise=True, reff=1.0, log_weights=found["ratio"], pareto_k=found["k"])


def to_arviz(fit: Fit) -> "xr.DataTree":
    """The fit as a tree with its log-likelihood, log prior, predictives and data. `Fit.to_arviz` has the details."""
    import xarray as xr

    check_has_draws(fit)
    fit, rng = thin(fit, MOST_VALUES // len(fit.matches)), np.random.default_rng(fit.posterior.seed)
    outcomes = _outcomes(fit._history.goals.T)
    groups = fit.posterior.groups() | {
        "posterior_predictive": _predictive(fit, rng),
        "observed_data": _by_match(outcomes),
        "constant_data": _by_match({name: fit.matches[name].to_numpy() for name in MATCH} | {"weight": fit.weights}),
    }
    if fit._data.weights_known:
        # az.loo wants one variable here, and az.loo_pit one under each observed name. As coordinates, those are
        # found by name and counted by nothing. They are all the match's term, since a match is left out whole.
        score = by_sample(_log_likelihood(fit)[0], fit.chains, "match")
        groups["log_likelihood"] = to_dataset({"score": score}, **dict.fromkeys(outcomes, score))
    if fit._recipe:
        prior = prior_fit(fit, PRIOR_DRAWS, rng)
        groups["prior_predictive"] = _predictive(prior, rng)
        groups["prior"] = prior.posterior.variables()
        groups["log_prior"] = fit._recipe.log_prior(fit._data, fit.chains)
    return xr.DataTree.from_dict(groups)
