"""Planning a walk-forward run, handing it to an executor, and gathering its tables."""

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from bayes_dc.backtesting.planning import plan_walk
from bayes_dc.backtesting.prices import no_quotes, quotes_on
from bayes_dc.backtesting.results import Backtest
from bayes_dc.backtesting.tasks import MATCH_COLUMNS, DayOfForecasts, Task
from bayes_dc.betting.anchoring import anchor_record
from bayes_dc.betting.record import settle_quotes
from bayes_dc.betting.settings import BettingSettings, Commission, PlainModel
from bayes_dc.betting.staking import KELLY_FRACTION, MAX_STAKE, MAX_TOTAL, Staking
from bayes_dc.betting.support import ADJUSTED, evidence_of, plain
from bayes_dc.bookmakers.books import Names, as_bets, with_kick_offs
from bayes_dc.data.columns import DATE_TYPE, GOALS, HALF_TIME_GOALS, MATCH
from bayes_dc.data.matches import Source, as_matches
from bayes_dc.data.odds import as_odds
from bayes_dc.days import DateLike
from bayes_dc.errors import BayesDCError, DataError, warn
from bayes_dc.fits.walk import Fitter, refuse_undated
from bayes_dc.forecasting.tabulated import HALVES_LEFT_OUT
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.margins import DEFAULT_METHOD
from bayes_dc.maths.pricing import STAKE_COLUMNS
from bayes_dc.model.spec import Model, as_model
from bayes_dc.model.training import TrainingData
from bayes_dc.runtime import choose_seed, progress_bar, single_threaded_blas
from bayes_dc.settings.reading import is_settings, read_settings

LAPLACE_FITS_PER_TASK = 40  # at most. Each starts from the one before; any other fit is slow enough to be a task
# From the matches to the predictions.
CARRIED = (
    *MATCH,
    "kick_off",
    "competition",
    "season",
    "neutral",
    "home_country",
    "away_country",
    *GOALS,
    *HALF_TIME_GOALS,
)


def backtest(
    matches: Source,
    model: Model | Fitter | Mapping[str, Model | Fitter] | None = None,
    *,
    odds: Source | None = None,
    start: DateLike | None = None,
    end: DateLike | None = None,
    every: str | None = None,
    by: str | None = None,
    covariates: Source | None = None,
    reference: Names = None,
    offered: Names = None,
    commission: Commission = None,
    bookmaker: Names = None,
    margin_method: str = DEFAULT_METHOD,
    kelly_fraction: float = KELLY_FRACTION,
    max_stake: float = MAX_STAKE,
    max_total: float = MAX_TOTAL,
    method: str = "laplace",
    ci_prob: float = CI_PROB,
    seed: int | None = 1,
    executor: Executor | None = None,
    progress: bool = True,
) -> Backtest:
    """Forecast every result from `start` to `end`, each from a fit of earlier days alone.

    Parameters
    ----------
    matches
        Results, or a file of settings. That gives the odds and the model too, and each league is fitted on its own.
    model
        A model, or several by name to compare them on the same matches. In place of a model, a function
        `fitter(earlier_matches, as_of)` that returns a `Fit`: it is called at each refit, with the results before
        that day. Matches of a team that its fit cannot rate are left out, and counted.
    odds
        Prices to score against and bet at. They are also evidence, for a model that asks for that.
    start, end
        The first and last day to forecast. By default from a year into the results (or half way, if
        that is sooner) to their end.
    every
        How often to refit, as a pandas frequency such as "7D" or "QS". None refits before each match day.
    by
        A column whose values are each fitted on their own. "competition" keeps a league's labels together.
    covariates
        Team covariates. Any number among them needs a `date`, which is the day on which it became known.
    reference, offered, commission, bookmaker
        As for `compare`: whose prices are the truth, and whose can be bet. The reference is also "the market" in
        every score. By default it is, on each day, the bookmaker with the best record on earlier days.
    kelly_fraction, max_stake, max_total
        As for `compare`. `max_total` caps the stakes on any four days in a row.
    executor
        Any `concurrent.futures.Executor`. The result does not depend on it.
    """
    tails(ci_prob)
    if is_settings(matches):
        stated = read_settings(matches).tables()  # type: ignore[arg-type]
        matches, model, by = stated.matches, model or stated.model, by or stated.by
        odds = stated.odds if odds is None else odds
        covariates = stated.covariates if covariates is None else covariates
    models: dict[str, Model | Fitter | None] = dict(model) if isinstance(model, Mapping) else {"model": model}
    if not models or "market" in models:
        raise BayesDCError("Give at least one model, under any name but 'market'.")
    is_laplace, stakes = method == "laplace", (kelly_fraction, max_stake, max_total)
    sampler = Sampler(method, chains=1 if is_laplace else 4, seed=choose_seed(seed))
    table = as_matches(matches).sort_values(MATCH, kind="stable", ignore_index=True)
    plan, group_of_row = plan_walk(table, start, end, every, by)
    played = table.take(plan["row"]).reset_index(drop=True)
    as_of = pd.to_datetime(plan["as_of"], unit="D").astype(DATE_TYPE)
    if odds is None:
        if reference or offered or commission or bookmaker:
            warn("No odds were given, so the bookmakers that are named play no part.")
        prices, settings, (quotes, bookmakers) = None, BettingSettings(staking=Staking(*stakes)), no_quotes()
    else:
        prices = with_kick_offs(as_odds(odds), table)
        settings = BettingSettings.of(prices, bookmaker, reference, offered, commission, margin_method, *stakes)
        quotes, bookmakers = quotes_on(played, prices, settings)
    bets = as_bets(quotes)
    plan["bets"] = [bets[first:last] for first, last in pairwise(quotes["fixture"].searchsorted(range(len(plan) + 1)))]

    tasks = []
    for name, given in models.items():
        each = given if callable(given) else as_model(given)
        if callable(each):
            data, size = TrainingData.checked(table, Model(), None, None), 1
        else:
            data = TrainingData.checked(table, each, prices, covariates)
            size = LAPLACE_FITS_PER_TASK if is_laplace else 1
            refuse_undated(data.covariates, each.team_covariates, as_of.min())  # before any model is run
            _refuse_late(data.covariates, each.team_covariates, as_of.max())
        for group, own in plan.groupby("group"):
            seen = data.take(group_of_row == group)
            refit, refit_days = own["as_of"].factorize()
            n_tasks = math.ceil(len(refit_days) / size)
            for _, some in own.groupby(refit * n_tasks // len(refit_days)):
                to_price = data.table.take(some["row"]).set_axis(some.index)
                to_price.attrs = {}  # which pandas would copy at every step
                tasks.append(Task(name, each, seen, sampler, to_price, some, ci_prob))
    days = _run(tasks, executor, progress)

    tested, evidence, left_out = _what_was_tested(models, days, len(plan))
    predictions, quotes = _gather(days, played.filter(CARRIED).assign(as_of=as_of), quotes)
    predictions["evidence"] = predictions["model"].map(evidence)
    if not quotes.empty:
        quotes = anchor_record(settle_quotes(quotes), ci_prob)
    return Backtest(predictions, quotes, ci_prob, replace(settings, models=tested), bookmakers, left_out)


def _refuse_late(covariates: pd.DataFrame | None, names: tuple[str, ...], last_day: pd.Timestamp) -> None:
    """Team covariates that no fit may see would pass for ones that gain nothing."""
    if names and covariates is not None and "date" in covariates and (covariates["date"] >= last_day).all():
        raise DataError(
            f"The team covariates are dated from {covariates['date'].min():%Y-%m-%d}, and the last fit is as of "
            f"{last_day:%Y-%m-%d}, so none could use them. Date each row by the day on which it became known."
        )


def _what_was_tested(
    names: Iterable[str], days: list[DayOfForecasts], planned: int
) -> tuple[dict[str, PlainModel], dict[str, str], dict[str, int]]:
    """By model: its settings, the label of its evidence, and how many matches it could not rate, if any."""
    tested, evidence, left_out = {}, {}, {}
    for name in names:
        own = [day for day in days if day.name == name]
        if not own:
            raise BayesDCError(f"The fits of {name!r} could rate no match that was to be forecast.")
        if count := planned - sum(len(day.fixtures) for day in own):
            left_out[name] = count
            warn(f"{count:,} of {planned:,} matches are left out for {name!r}, whose fit could not rate a new team.")
        is_adjusted = any(day.is_adjusted for day in own)
        tested[name] = None if is_adjusted else plain(own[-1].model)
        evidence[name] = ADJUSTED if is_adjusted else evidence_of(tested[name])
    return tested, evidence, left_out


def _gather(
    days: list[DayOfForecasts], fixtures: pd.DataFrame, quotes: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions and the quotes of a backtest, with each model's figures."""
    rated = pd.DataFrame(
        [(day.name, fixture) for day in days for fixture in day.fixtures], columns=["model", "fixture"]
    )
    predictions, quotes = rated.join(fixtures, on="fixture"), rated.merge(quotes)
    predictions[MATCH_COLUMNS] = np.vstack([day.matches for day in days])
    quotes[list(STAKE_COLUMNS)] = np.vstack([day.quotes for day in days])
    if doubtful := sum(len(day.fixtures) for day in days if day.is_doubtful):
        warn(f"{doubtful:,} of {len(rated):,} forecasts come from a NUTS run that did not converge.")
    if quotes["won"].hasnans:
        warn(HALVES_LEFT_OUT)
    return predictions.astype({"new_team": bool}), quotes.dropna(subset="won", ignore_index=True)


def _run(tasks: list[Task], executor: Executor | None, progress: bool) -> list[DayOfForecasts]:
    import scipy.linalg  # noqa: F401  # its BLAS must be loaded before it can be limited

    days, for_each = [], executor.map if executor else map  # which cancels the tasks still to run if one fails
    with single_threaded_blas(), progress_bar("Backtesting", len(tasks), progress) as report:
        for count, done in enumerate(for_each(Task.run, tasks), 1):
            days += done
            report(count)
    return days
