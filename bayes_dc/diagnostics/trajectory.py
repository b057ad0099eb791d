"""Ratings over time: by fitting again as of earlier days, or from the draws of a model in which they move."""

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.days import DateLike, to_date, to_day
from bayes_dc.diagnostics.pointwise import check_has_draws, thin
from bayes_dc.errors import BayesDCError, warn
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.walk import walk_forward
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths.bands import CI_PROB, band, tails

WARM_UP = 0.15  # the share of results before the first date
DRAWS = 1000
LONGEST = 8 * 365  # days


def rating_history(fit: Fit, start: DateLike | None = None, points: int = 24, ci_prob: float = CI_PROB) -> pd.DataFrame:
    """Each team's strength with its band, as it stood on `points` days from `start` to the fit's own.

    Each day has a Laplace fit of the results before it, which chooses its settings anew. The average of the
    teams that are rated throughout is held where it ends, so that a newcomer does not move the rest. Zero is the
    average of the league as it is on the last day, as in `Fit.ratings`.
    A structure that reads `days_ago` and has no decay, such as the random walk, gives the path from its own draws
    instead. That path has seen the later results too.
    No day comes before the first result, and shifts from `Fit.adjust` are no part of it.
    """
    limits.check_count("points", points, 1000, least=2)
    tails(ci_prob)
    check_has_draws(fit)
    model = fit._model_to_refit()
    first_result = fit._training_data.history.day[0]
    if start is None:
        fitted = fit._history.day
        first = max(fitted[int(WARM_UP * len(fitted))], fitted[-1] - LONGEST)
    else:
        first = to_day(start, "start")
        if first <= first_result:
            warn(f"The fit's first result is from {to_date(first_result):%Y-%m-%d}, so its ratings start a day later.")
    first, last = max(first, first_result + 1), to_day(fit.as_of)
    if first > last:
        raise BayesDCError(f"start is after the fit's own day, {fit.as_of:%Y-%m-%d}.")
    days = np.unique(np.linspace(first, last, points).astype(int))

    if fit.posterior.as_it_stood(fit.as_of):
        by_day = {to_date(day): _own_path(thin(fit, DRAWS), day) for day in days if day > fit._history.day[0]}
    else:
        sampler = Sampler("laplace", DRAWS, chains=1, seed=fit.posterior.seed)
        fits = walk_forward(model, fit._training_data, days.tolist(), sampler)
        by_day = {
            each.as_of: pd.DataFrame(each.posterior.ratings(each.teams).mean(axis=0), each.teams) for each in fits
        }
    strength = pd.concat(by_day, names=["date", "team"])  # with a column for each draw
    rated_throughout = strength[0].groupby("team").transform("size") == len(by_day)
    anchor = (strength[rated_throughout] if rated_throughout.any() else strength).groupby("date").mean()
    strength = strength.sub(anchor, level="date")
    strength -= strength.loc[max(by_day)].reindex(fit._present.average_of).mean(axis=None)
    lower, upper = band(strength.to_numpy(), ci_prob)
    return pd.DataFrame({"strength": strength.mean(axis=1), "lower": lower, "upper": upper}).reset_index()


def _own_path(fit: Fit, day: int) -> pd.DataFrame:
    """The draws of strength on a day, of the teams that had played by then, from a fit whose ratings move in time."""
    teams, posterior = fit._history.between(-np.inf, day).teams.tolist(), fit.posterior.as_it_stood(to_date(day))
    assert posterior is not None
    return pd.DataFrame(posterior.ratings(teams).mean(axis=0), teams)
