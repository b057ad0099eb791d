"""Holding imported draws against what was stored with them, and against the results."""

import re
from dataclasses import replace
from itertools import combinations, compress

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial import KDTree

from bayes_dc.data.columns import GOALS
from bayes_dc.errors import BayesDCError, warn
from bayes_dc.fits.adjustments import RATINGS
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.imported_posterior import ImportedPosterior
from bayes_dc.fits.labelled import SAMPLE
from bayes_dc.fits.posterior import Posterior
from bayes_dc.maths.scores import Floats, log_probability

PROBED_MATCHES, PROBED_DRAWS = 2000, 20
NOT_FOUND, SCATTERED, FOUND = range(3)  # how some observed scores lie among some results
SPARSE = 6  # with more results than this for each observed score, those may lie scattered among them by chance
SAME_TERM = 1e-4  # as a distance between unit vectors, which allows for draws in single precision
MOST_TERMS = 0.97  # a few may differ, as where a result was awarded or rho is at its limit
CLEARLY_BETTER = 5.0  # in log-likelihood
FAR_ERRORS, FAR_SHARE = 4, 0.15  # as for an alarm in the predictive checks
FEWEST_RESULTS = 10  # with fewer, a prior may rightly hold the rates far from the goals
SCALE = re.compile("sd|std|sig|tau|scale|prec|var|spread|step", re.I)
DISPERSION = re.compile("^alpha|dispers|shared|lambda_?3", re.I)
USE_STRUCTURE = "For another likelihood, such as a negative binomial or bivariate Poisson, use dc.Model(structure=)."


def check_observed(observed: list[Floats], table: pd.DataFrame, as_of: pd.Timestamp) -> list[str]:
    """Refuse observations that are not results from before `as_of`, or give a sentence if that cannot be told.

    Each is a flat array of the values that had weight. Some must be goals; the rest may be shots, for instance.
    """
    # Every way to read them as scores: a variable for each side, the sides in turn, or one side after the other.
    readings = [np.column_stack(sides) for sides in combinations(observed, 2) if len(sides[0]) == len(sides[1])]
    for values in observed:
        if len(values) % 2 == 0:
            readings += [values.reshape(-1, 2), values.reshape(2, -1).T]
    results = table.dropna(subset=GOALS)
    earlier = results[results["date"] < as_of]
    before, ever = (np.array([_search(scores, rows) for scores in readings]) for rows in (earlier, results))
    if FOUND in ever[before < FOUND] or (observed and not before.any()):
        raise BayesDCError(
            f"What the model observed is not among the {len(earlier):,} results before {as_of:%Y-%m-%d}, so its "
            "forecasts may have hindsight. Sample it on the goals of earlier matches alone, and give from_idata just "
            "those matches. If later ones had a weight of 0, pass the model's weights as weights=."
        )
    if FOUND in before or any(SPARSE * len(scores) > len(earlier) for scores in compress(readings, before)):
        return []
    doubt = f"The draws do not show which matches they saw. If any is from {as_of:%Y-%m-%d} on, they have hindsight."
    if observed:
        warn(f"{doubt} Give from_idata only the matches that the model observed, so that this can be checked.")
    return [doubt]


def _search(scores: Floats, results: pd.DataFrame) -> int:
    """Look for some scores, shape (n_scores, 2) and with either side first, among these results.

    They are found if they are a run of the results, or have the goals of the last so many in any order.
    They are scattered if they come in the results' order, with gaps.
    """
    best, scores = NOT_FOUND, np.sort(scores)
    for table in (results, results.sort_values("date", kind="stable")):
        goals = np.sort(table[GOALS].to_numpy(float))
        is_latest = np.array_equal(np.sort(scores, axis=None), np.sort(goals[-len(scores) :], axis=None))
        if is_latest or scores.tobytes() in goals.tobytes():
            return FOUND
        rest = iter(goals.tolist())
        if all(score in rest for score in scores.tolist()):  # each search goes on from where the last one stopped
            best = SCATTERED
    return best


def has_our_likelihood(stored: xr.Dataset, posterior: Posterior, data: FittedData) -> bool | None:
    """Whether some stored log-likelihood is the one that we would price. None if there is none to compare.

    From draw to draw, each term must be `weight * log P + constant`, where P is our probability of some result's score,
    or of one side's goals. Centring and scaling the terms removes both unknowns, and their order does not matter.
    P may lack tau, which many models add as a potential, and PyMC does not store.
    """
    probe = posterior.take(slice(PROBED_DRAWS))
    theirs = [
        _directions(terms.transpose(..., *SAMPLE)[..., :PROBED_DRAWS].to_numpy().reshape(-1, len(probe)))
        for terms in stored.values()
        if terms.ndim > 2 and terms.sizes["chain"] * terms.sizes["draw"] == len(posterior)
    ]
    if not any(map(len, theirs)):
        return None
    home, away, rho = probe.rates(data.matches)
    goals, ours = data.history.goals.T[..., None], []
    for length in np.unique(data.history.length):  # a model may or may not allow for extra time
        rates = length * np.array([home, away])
        by_side = goals * np.log(rates) - rates
        ours += [*by_side, by_side.sum(axis=0), log_probability(goals[0], goals[1], rates[0], rates[1], rho)]
    tree = KDTree(_directions(np.vstack(ours)))
    distances = (tree.query(terms, distance_upper_bound=SAME_TERM)[0] for terms in theirs)
    return any(np.isfinite(each).sum() > MOST_TERMS * len(each) for each in distances)


def _directions(terms: Floats) -> Floats:
    """Each row that varies, less its mean and at unit length."""
    centred = terms - terms.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1)
    return centred[length > 1e-9] / length[length > 1e-9, None]


def refuse_other_likelihood(agrees: bool | None, unused: xr.Dataset, is_poisson: bool, ignore: list[str]) -> None:
    """Go by `has_our_likelihood`. Failing that, refuse a positive number that no price uses and may be a dispersion."""
    if agrees:
        return
    if agrees is not None:
        raise BayesDCError(
            "The log-likelihood stored with these draws is not Dixon-Coles or Poisson at the rates that we would "
            f"price. {USE_STRUCTURE} For other rates, pass rates= that give each fitted match the model's own."
        )
    for name, draws in unused.items():
        is_unexplained = is_poisson and name not in ignore and not SCALE.search(str(name))
        if (is_unexplained or DISPERSION.search(str(name))) and draws[0, 0].size <= 2 and (draws > 0).all():
            raise BayesDCError(
                f"The draws hold {name}, which no price uses and which may be a part of their likelihood. "
                f"{USE_STRUCTURE} If the scores are Dixon-Coles or Poisson, call pm.compute_log_likelihood(idata) in "
                "the model, so that this can be checked."
            )


def _mean_rates(posterior: Posterior, matches: pd.DataFrame) -> Floats:
    """By match and side."""
    return np.mean(posterior.take(slice(PROBED_DRAWS)).rates(matches)[:2], axis=2).T


def refuse_reversed_signs(posterior: ImportedPosterior, matches: pd.DataFrame) -> None:
    """Many models add a defence where we subtract it. Read our way, their best teams would concede the most."""

    def log_likelihood(draws: xr.Dataset) -> float:
        """Of how each side's goals are shared among the matches, which a wrong level does not change."""
        rates = _mean_rates(replace(posterior, dataset=draws), matches)
        return np.sum(matches[GOALS].to_numpy(float) * np.log(rates / rates.sum(axis=0)))

    draws = posterior.dataset
    for name in RATINGS:
        if log_likelihood(draws.assign({name: -draws[name]})) > log_likelihood(draws) + CLEARLY_BETTER:
            raise BayesDCError(
                f"The results fit much better with the sign of {name} reversed. Here a side's log rate is its attack "
                f'minus the other side\'s defence, so higher is better in both. Set idata.posterior["{name}"] *= -1, '
                "or pass rates=."
            )


def refuse_wrong_level(posterior: Posterior, data: FittedData) -> None:
    """Compare the weighted mean of each side's rates with that of its goals, which any fitted model comes close to."""
    latest = np.flatnonzero(data.weights)[-PROBED_MATCHES:]
    share = data.weights[latest] / data.weights[latest].sum()
    rates = _mean_rates(posterior, data.matches.take(latest))
    expected, scored, error = share @ rates, share @ data.history.goals[latest], np.sqrt(share**2 @ rates)
    is_far = abs(scored - expected) > np.maximum(FAR_ERRORS * error, FAR_SHARE * expected)
    if is_far.any() and len(latest) >= FEWEST_RESULTS:
        raise BayesDCError(
            f"As read, these draws expect {expected[0]:.2f} goals at home and {expected[1]:.2f} away, where the means "
            f"were {scored[0]:.2f} and {scored[1]:.2f}. The standard names are terms that add up to a log rate, so "
            "take the logarithm of any that multiplies, as a home advantage may. Or pass rates= that are the model's."
        )
