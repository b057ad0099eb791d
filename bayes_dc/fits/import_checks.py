"""Checks of imported draws against what was stored with them, and against the results."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from bayes_dc.data.columns import GOALS
from bayes_dc.errors import BayesDCError, warn
from bayes_dc.fits.adjustments import RATINGS
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.imported_posterior import ImportedPosterior
from bayes_dc.fits.labelled import SAMPLE
from bayes_dc.fits.posterior import Posterior
from bayes_dc.maths.scores import Floats, log_probability

PROBED_MATCHES, PROBED_DRAWS = 2000, slice(20)  # the latest results, and the first draws of each chain
NOT_FOUND, SCATTERED, FOUND = range(3)  # how some observed scores lie among some results
SPARSE = 6  # with more results than this for each observed score, those may lie scattered among them by chance
SAME_TERM = 1e-4  # as a distance between unit vectors, which allows for draws in single precision
MOST_TERMS = 0.97  # a few may differ, as where a result was awarded or rho is at its limit
CLEARLY_BETTER = 5.0  # in log-likelihood
FAR_ERRORS, FAR_SHARE = 4, 0.15  # as for an alarm in the predictive checks
FEWEST_RESULTS = 10  # with fewer, a prior may rightly hold the rates far from the goals
SCALE = re.compile("(?i)sd|std|sig|tau|scale|prec|var|spread|step")
DISPERSION = re.compile("(?i)^alpha|dispers|shared|lambda_?3")
USE_STRUCTURE = "For another likelihood, such as a negative binomial or bivariate Poisson, use dc.Model(structure=)."


def group(idata: Any, name: str) -> xr.Dataset:
    """A group of what `pm.sample` returned, which is empty if there is no such group."""
    return idata[name].to_dataset() if name in getattr(idata, "children", ()) else xr.Dataset()


# Which matches the model saw


def check_observed(idata: Any, data: FittedData, weights: ArrayLike | None = None) -> list[str]:
    """Refuse observations that are not results from before the fit's day, or give a sentence if that cannot be told.

    Some of the observed arrays must be goals. The rest may be shots, for instance.
    """
    observed, day = _observed(idata, data.table, weights), f"{data.as_of:%Y-%m-%d}"
    # Every way to read them as scores: a variable for each side, the sides in turn, or one side after the other.
    readings = [np.column_stack([home, away]) for home, away in combinations(observed, 2) if len(home) == len(away)]
    for values in observed:
        if len(values) % 2 == 0:
            readings += [values.reshape(-1, 2), values.reshape(2, -1).T]
    results = data.table.dropna(subset=GOALS)
    earlier = results[results["date"] < data.as_of]
    before, ever = (np.array([_search(scores, rows) for scores in readings]) for rows in (earlier, results))
    if FOUND in ever[before < FOUND] or (observed and not before.any()):
        raise BayesDCError(
            f"What the model observed is not among the {len(earlier):,} results before {day}, so its "
            "forecasts may have hindsight. Sample it on the goals of earlier matches alone, and give from_idata just "
            "those matches. If later ones had a weight of 0, pass the model's weights as weights=."
        )
    if FOUND in before or any(SPARSE * len(scores) > len(earlier) for scores in compress(readings, before)):
        return []
    note = f"The draws do not show which matches they saw. If any is from {day} on, they have hindsight."
    if observed:
        warn(f"{note} Give from_idata only the matches that the model observed, so that this can be checked.")
    return [note]


def _observed(idata: Any, table: pd.DataFrame, weights: ArrayLike | None) -> list[Floats]:
    """The values of each observed array, flat, without those that had a weight of 0.

    The log-likelihood shows which those are. Failing that, a stored weight does, or one that was given.
    """
    stored = group(idata, "log_likelihood")
    constants = (each for name, each in group(idata, "constant_data").items() if "weight" in str(name))
    has_weight = np.ravel(next(constants, 1 if weights is None else weights)) != 0
    if len(has_weight) == len(table):
        has_weight = has_weight[table["home_goals"].notna()]
    observed = []
    for name, variable in group(idata, "observed_data").items():
        seen, counted = variable.to_numpy(), stored[name].any(SAMPLE).to_numpy() if name in stored else has_weight
        if seen.size > 2:  # and so no mere constraint on the ratings
            if len(seen) == 2:  # by side and then match
                seen, counted = seen.T, counted.T
            observed.append(seen[np.resize(counted, (len(seen), *counted.shape[1:]))].ravel().astype(float))
    return observed


def _search(scores: Floats, results: pd.DataFrame) -> int:
    """Look for some scores, `(scores, 2)` with either side first, among these results as listed and in date order.

    They are FOUND if they are consecutive results, or have the goals of the last so many in any order.
    They are SCATTERED if they come in the results' order, with gaps.
    """
    best, scores = NOT_FOUND, np.sort(scores)
    for table in (results, results.sort_values("date", kind="stable")):
        goals = np.sort(table[GOALS].to_numpy(float))
        if scores.tobytes() in goals.tobytes() or np.array_equal(
            np.sort(scores, None), np.sort(goals[-len(scores) :], None)
        ):
            return FOUND
        rest = iter(goals.tolist())
        if all(score in rest for score in scores.tolist()):  # each search goes on from where the last one stopped
            best = SCATTERED
    return best


# Which likelihood it had


def confirm_likelihood(idata: Any, posterior: Posterior, data: FittedData) -> bool:
    """Whether a log-likelihood was stored. It is refused unless it is the one that we would price.

    From draw to draw, each term must be `weight * log P + constant`, where P is our probability of some result's score,
    or of one side's goals. Centring and scaling the terms removes both unknowns, and their order does not matter.
    P may lack tau, which many models add as a potential, and PyMC does not store.
    """
    probe = posterior.take(PROBED_DRAWS)
    # `to_arviz` stores as `score` a term that takes in any other evidence.
    theirs = [
        _directions(terms.isel(draw=PROBED_DRAWS).transpose(..., *SAMPLE).to_numpy().reshape(-1, len(probe)))
        for name, terms in group(idata, "log_likelihood").items()
        if terms.ndim > 2
        and terms.sizes["chain"] * terms.sizes["draw"] == len(posterior)
        and not (posterior.model and name == "score")
    ]
    if not any(map(len, theirs)):
        return False
    from scipy.spatial import KDTree

    home, away, rho = probe.rates(data.matches)
    goals, ours = data.history.goals.T[..., None], []
    for length in np.unique(data.history.length):  # a model may or may not allow for extra time
        rates = length * np.array([home, away])
        by_side = goals * np.log(rates) - rates
        ours += [*by_side, by_side.sum(axis=0), log_probability(goals[0], goals[1], rates[0], rates[1], rho)]
    tree = KDTree(_directions(np.vstack(ours)))
    for terms in theirs:
        distances, _ = tree.query(terms, distance_upper_bound=SAME_TERM)
        if np.isfinite(distances).sum() > MOST_TERMS * len(terms):
            return True
    if isinstance(posterior, ImportedPosterior):  # the cause may be one that we can name
        refuse_misread_rates(posterior, data)
    raise BayesDCError(
        "The log-likelihood stored with these draws is not Dixon-Coles or Poisson at the rates that we would "
        f"price. {USE_STRUCTURE} For other rates, pass rates= that give each fitted match the model's own."
    )


def _directions(terms: Floats) -> Floats:
    """Each row that varies, less its mean and at unit length."""
    varying = terms[terms.std(axis=1) > 1e-10]
    centred = varying - varying.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def refuse_dispersion(draws: xr.Dataset, unused: Sequence[Hashable], ignore: list[str]) -> None:
    """With no log-likelihood to go by, refuse a positive number that no price uses and that may be a dispersion."""
    for name, values in draws[unused].items():
        is_unexplained = not (draws["rho"].any() or name in ignore or SCALE.search(str(name)))
        if (is_unexplained or DISPERSION.search(str(name))) and values[0, 0].size <= 2 and (values > 0).all():
            raise BayesDCError(
                f"The draws hold {name}, which no price uses and which may be a part of their likelihood. "
                f"{USE_STRUCTURE} If the scores are Dixon-Coles or Poisson, call pm.compute_log_likelihood(idata) in "
                "the model, so that this can be checked."
            )


def refuse_misread_rates(posterior: ImportedPosterior, data: FittedData) -> None:
    """Refuse rates that the latest results belie, as those of a rating with the wrong sign or on the wrong scale."""
    latest = np.flatnonzero(data.weights)[-PROBED_MATCHES:]
    probe, matches, goals = posterior.take(PROBED_DRAWS), data.matches.take(latest), data.history.goals[latest]

    def mean_rates(draws: xr.Dataset) -> Floats:
        return np.mean(replace(probe, dataset=draws).rates(matches)[:2], axis=2).T

    rates = mean_rates(probe.dataset)
    # Many models add a defence where we subtract it. The test is the multinomial log-likelihood of how each side's
    # goals are shared among the matches, which a wrong level does not change.
    for name in RATINGS if posterior.function is None else ():
        ratio = mean_rates(probe.dataset.assign({name: -probe.dataset[name]})) / rates
        if np.sum(goals * np.log(ratio / np.average(ratio, axis=0, weights=rates))) > CLEARLY_BETTER:
            raise BayesDCError(
                f"The results fit much better with the sign of {name} reversed. Here a side's log rate is its attack "
                f'minus the other side\'s defence, so higher is better in both. Set idata.posterior["{name}"] *= -1, '
                "or pass rates=."
            )
    # Any fitted model comes close to the weighted mean of each side's goals.
    share = data.weights[latest] / data.weights[latest].sum()
    expected, scored, error = share @ rates, share @ goals, np.sqrt(share**2 @ rates)
    is_far = abs(scored - expected) > np.maximum(FAR_ERRORS * error, FAR_SHARE * expected)
    if is_far.any() and len(latest) >= FEWEST_RESULTS:
        raise BayesDCError(
            f"As read, these draws expect {expected[0]:.2f} goals at home and {expected[1]:.2f} away, where the means "
            f"were {scored[0]:.2f} and {scored[1]:.2f}. The standard names are terms that add up to a log rate, so "
            "take the logarithm of any that multiplies, as a home advantage may. Or pass rates= that are the model's."
        )
