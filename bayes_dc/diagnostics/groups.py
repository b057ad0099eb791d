"""The groups that ArviZ's own functions need, beyond the posterior."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from bayes_dc.data.columns import MATCH
from bayes_dc.diagnostics.cross_validation import FEWEST_DRAWS, leave_out
from bayes_dc.diagnostics.pointwise import check_has_draws, log_likelihoods, rates_by_block, replicate, within_memory
from bayes_dc.diagnostics.prior_draws import prior_fit
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.labelled import by_sample, to_dataset
from bayes_dc.maths.scores import Arrays

PRIOR_DRAWS = 500


def _outcomes(goals: ArrayLike) -> Arrays:
    """Each side apart, and two results as 0 or 1, since ArviZ's predictive plots take one value a match."""
    x, y = np.asarray(goals, np.int16)
    return {"home_goals": x, "away_goals": y, "home_win": (x > y).astype(np.int8), "drawn": (x == y).astype(np.int8)}


def _predictive(fit: Fit, rng: np.random.Generator) -> xr.Dataset:
    goals = np.hstack([replicate(fit, rows, rates, rng) for rows, rates in rates_by_block(fit)])
    return to_dataset({name: by_sample(values, fit.chains, "match") for name, values in _outcomes(goals).items()})


def _by_match(arrays: Arrays) -> xr.Dataset:
    return to_dataset({name: ("match", values) for name, values in arrays.items()})


def to_arviz(fit: Fit) -> xr.DataTree:
    """See `Fit.to_arviz`."""
    check_has_draws(fit)
    fit, rng = within_memory(fit, len(fit.matches)), np.random.default_rng(fit.posterior.seed)
    constants = {name: fit.matches[name].to_numpy() for name in MATCH} | {"weight": fit.weights}
    outcomes = _outcomes(fit._history.goals.T)
    groups = fit.posterior.groups() | {
        "posterior_predictive": _predictive(fit, rng),
        "observed_data": _by_match(outcomes),
        "constant_data": _by_match(constants),
    }
    if fit._data.weights_known:
        # With too few draws to leave a match out, ArviZ cannot either, so the constants do not matter.
        terms = leave_out(fit).terms if fit.draws >= FEWEST_DRAWS else log_likelihoods(fit)[0]
        score = by_sample(terms, fit.chains, "match")
        # az.loo wants one variable here, and az.loo_pit one under each observed name. As coordinates, those are
        # found by name and counted by nothing. They are all the match's term, since a match is left out whole.
        groups["log_likelihood"] = to_dataset({"score": score}, **dict.fromkeys(outcomes, score))
    if fit._recipe:
        prior = prior_fit(fit, PRIOR_DRAWS, rng)
        groups["prior_predictive"] = _predictive(prior, rng)
        groups["prior"] = prior.posterior.variables()
        groups["log_prior"] = fit._recipe.log_prior(fit._data, fit.chains)
    return xr.DataTree.from_dict(groups)
