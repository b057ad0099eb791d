"""Walking forward: a fit for each of some days, from the results before that day alone.

Backtests, tuning, chances over time and ratings over time all come through here.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import batched

import numpy as np
import pandas as pd

from bayes_dc.data.columns import MATCH
from bayes_dc.days import DAY, to_date
from bayes_dc.errors import BayesDCError, DataError, check_type, listing
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.sampling import sample_parts
from bayes_dc.inference.sampler import Sampler
from bayes_dc.model.spec import Model
from bayes_dc.model.training import TrainingData

type Fitter = Callable[[pd.DataFrame, pd.Timestamp], Fit]

DAYS_AT_ONCE = 10  # designs are made quicker one after another, while their code is in the processor's cache


def walk_forward(model: Model | Fitter, data: TrainingData, days: Iterable[int], sampler: Sampler) -> Iterator[Fit]:
    """Fit a model, or call a user's fitting function, as of each day.

    Both see the same results. Each fit then holds the later rows as fixtures, with their dates and covariates and
    without their scores.
    """
    if callable(model):
        yield from (_call(model, data, day) for day in days)
        return
    sample = None
    for some_days in batched(days, DAYS_AT_ONCE):
        refuse_undated(data.covariates, model.team_covariates, to_date(some_days[0]))
        designs = [data.design(model, day) for day in some_days]  # each from the results before its day
        for day, design in zip(some_days, designs, strict=True):
            # A day's seed depends on nothing else. The day before's sample only shortens the search for the mode.
            seed = int(np.random.SeedSequence([sampler.seed, day % 2**32]).generate_state(1)[0])
            parts, sample = sample_parts(design, data, day, replace(sampler, seed=seed), warm_start=sample)
            yield Fit(*parts)


def refuse_undated(covariates: pd.DataFrame | None, names: tuple[str, ...], as_of: pd.Timestamp) -> None:
    """Refuse a team covariate with no date that is a number or a flag, as it may hold what came after `as_of`.

    Today's squad value knows who did well last year. Text, such as a region, is taken to be lasting.
    """
    if covariates is None:
        return
    undated = covariates[covariates["date"].isna()] if "date" in covariates else covariates
    if numbers := list(undated.filter(names).select_dtypes(["number", "bool"]).dropna(axis=1, how="all")):
        before = f"{as_of - DAY:%Y-%m-%d}"
        raise DataError(
            f"The team covariates have no date for {listing(numbers)}, so a fit as of {as_of:%Y-%m-%d} could learn "
            "from them what came later. Give their table or file a date column, with the day on which each row became "
            f'known. If all were known at the start, say so with that day, as in covariates.assign(date="{before}").'
        )


def _call(fitter: Fitter, data: TrainingData, day: int) -> Fit:
    """A user's fit of the earlier results, with the later rows as fixtures. It is refused if it may have seen them."""
    table, as_of, earlier = data.table, to_date(day), data.history.between(-math.inf, day)
    fit = fitter(table.take(np.sort(earlier.row)).reset_index(drop=True).infer_objects(), as_of)
    check_type(fit, Fit, "The fitting function must return a Fit, as dc.fit and dc.Fit.from_idata do")
    last_seen = max(fit._data.last_result, fit.as_of - DAY)
    if last_seen >= as_of:
        raise BayesDCError(
            f"Asked for a fit as of {as_of:%Y-%m-%d}, the fitting function returned one that may have seen "
            f"results up to {last_seen:%Y-%m-%d}. Fit only the matches that it is given, as of the day it is given."
        )
    if fit.model:
        refuse_undated(fit.covariates, fit.model.team_covariates, as_of)
    # A result that the function left out, or that was awarded, still counts in a league table.
    is_fitted = pd.MultiIndex.from_frame(table[MATCH]).isin(pd.MultiIndex.from_frame(fit.matches[MATCH]))
    results = pd.concat([fit.matches, table[(table["date"] < as_of) & ~is_fitted]], ignore_index=True)
    history = replace(fit._history, row=np.arange(len(fit.matches)))
    fitted = replace(fit._data, table=results, history=history, schedule=table, as_of=as_of, follows_today=False)
    return replace(fit, _data=fitted)
