"""Choosing settings by walk-forward score, and then scoring the choice on matches that it never saw."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.backtesting.results import Backtest
from bayes_dc.backtesting.running import backtest
from bayes_dc.backtesting.scorecard import PROBABILITIES
from bayes_dc.bookmakers.books import Choice, Names, choose_books, join, with_kick_offs
from bayes_dc.data.columns import GOALS
from bayes_dc.data.matches import Source
from bayes_dc.data.odds import as_odds
from bayes_dc.days import DateLike, to_date, to_day
from bayes_dc.display import Summarised, View, plain_table
from bayes_dc.errors import BayesDCError, DataError, check_choice
from bayes_dc.maths.scores import Floats
from bayes_dc.maths.scoring_rules import RULES, outcome_1x2
from bayes_dc.model.choices import days_between_matches, resolve
from bayes_dc.model.evidence_kinds import BUILT_IN
from bayes_dc.model.history import History
from bayes_dc.model.spec import SETTINGS, Model, as_model
from bayes_dc.model.training import TrainingData

START = "starting model"
TARGETS = ("results", "closing")
OUTCOMES = ["home", "draw", "away"]


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Summarised):
    """What `tune` returns.

    Attributes
    ----------
    model
        The candidate that scored best before `split`.
    candidates
        Each candidate's score there, and its paired difference from the starting model. Against
        closing prices, the score is what the candidate can expect to lose to them.
    holdout
        A backtest of the chosen and the starting model from `split` on. Quote this one.
    """

    model: Model
    candidates: pd.DataFrame
    holdout: Backtest
    split: pd.Timestamp
    target: str = "results"

    def describe(self) -> list[str]:
        """The choice, and how it did later."""
        aim = "the closing prices of matches" if self.target == "closing" else "matches"
        chosen = f"Chosen on {aim} before {self.split:%Y-%m-%d}: {self.candidates['model'].iloc[0]}."
        scores = self.holdout.scores().query("market == '1x2'")
        later = ", ".join(f"{row.rps:.4f} for {row.forecaster}" for row in scores.itertuples())
        return [chosen, f"RPS on the later matches: {later}.", *self.holdout.describe()]

    def _view(self) -> View:
        return View("Tuning", self.describe(), [plain_table(self.candidates, "Candidates", style=".5f")])


def tune(
    matches: Source,
    model: Model | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    odds: Source | None = None,
    start: DateLike | None = None,
    split: DateLike | None = None,
    end: DateLike | None = None,
    every: str | None = "7D",
    by: str | None = None,
    covariates: Source | None = None,
    score: str = "rps",
    target: str = "results",
    reference: Names = None,
    seed: int | None = 1,
    executor: Executor | None = None,
    progress: bool = True,
) -> Tuning:
    """Choose settings by 1X2 score from `start` to `split`, and report on the matches from `split` to `end`.

    `grid` maps settings of `Model` to the values to try, in every combination. By default the half-life
    and the weight of each kind of evidence are tried at either side of their present values. `start`
    defaults to a third of the way through the results, and `split` to two thirds of the way from there
    to the end.

    `target` is what the candidates are scored against: "results", or "closing" for the fair closing prices
    in `odds`, those of `reference` if it is named. Prices are far less noisy than results, so they
    tell candidates apart on far fewer matches. The later matches are always scored on results.

    The rest is as for `backtest`.
    """
    check_choice("score", score, RULES)
    check_choice("target", target, TARGETS)
    if target != "closing" and reference is not None:
        raise BayesDCError('reference says whose closing prices to aim at, so it needs target="closing".')
    prices = None if odds is None else as_odds(odds)
    model = as_model(model)
    data = TrainingData.read(matches, model, prices, covariates)
    first, middle, last = _periods(data.history, start, split, end)
    closing = _closing_books(prices, data.table, reference) if target == "closing" else None

    base = _pinned(model, data.history.between(-np.inf, first))
    if grid and "off_season_days" in grid:  # which then serves a lower division too, as when it is set by hand
        base = replace(base, lower_off_season_days=model.lower_off_season_days)
    candidates = {START: model} | _candidates(base, _usual_grid(base) if grid is None else grid)
    run = partial(
        backtest,
        data.table,
        every=every,
        by=by,
        covariates=data.covariates,
        seed=seed,
        executor=executor,
        progress=progress,
    )
    choice = run(candidates, start=to_date(first), end=to_date(middle - 1))
    table = _rank(choice.predictions, closing, score)

    best = table["model"].iloc[0]
    finalists = {START: model, best: candidates[best]}
    market = prices if target == "closing" else None
    holdout = run(finalists, odds=market, reference=reference, start=to_date(middle), end=to_date(last))
    return Tuning(candidates[best], table, holdout, to_date(middle), target)


def _periods(
    history: History, start: DateLike | None, split: DateLike | None, end: DateLike | None
) -> tuple[int, int, int]:
    """The first day to choose on, the first day to report on, and the last."""

    def share_through(first: int, last: int, share: float) -> int:
        days = history.between(first, last + 1).day
        return days[int(len(days) * share)] if days.size else first

    earliest, latest = history.day[[0, -1]]
    last = latest if end is None else to_day(end, "end")
    first = share_through(earliest, last, 1 / 3) if start is None else to_day(start, "start")
    middle = share_through(first, last, 2 / 3) if split is None else to_day(split, "split")
    if not earliest < first < middle <= last:
        raise BayesDCError(
            "Tuning needs results before start ({:%Y-%m-%d}), up to split ({:%Y-%m-%d}) and on to end "
            "({:%Y-%m-%d}).".format(*map(to_date, (first, middle, last)))
        )
    return first, middle, last


def _closing_books(odds: pd.DataFrame | None, matches: pd.DataFrame, reference: Names) -> pd.DataFrame:
    if odds is not None:
        closing = with_kick_offs(odds, matches).query("market == '1x2' and timing == 'closing'")
        if len(closing):
            return choose_books(closing, Choice(reference))
    raise DataError('target="closing" needs closing 1X2 prices in odds=. Without any, use target="results".')


def _rank(predictions: pd.DataFrame, closing: pd.DataFrame | None, score: str) -> pd.DataFrame:
    """Each candidate's mean score and its paired difference from the starting model, best first."""
    by_model = predictions.groupby("model", sort=False)
    fixtures = by_model.get_group(START)
    if closing is None:
        truth = np.eye(3)[outcome_1x2(*fixtures[GOALS].to_numpy(int).T)]
    else:
        prices = join(fixtures, closing).odds.pivot(index="fixture", columns="selection", values="market_probability")
        truth = prices.reindex(index=fixtures.index, columns=OUTCOMES).to_numpy(float)
        if np.isnan(truth).all():
            raise DataError("No match from start to split has a closing 1X2 price. Check the dates and team names.")

    @np.errstate(divide="ignore")
    def expected_score(forecast: Floats) -> Floats:
        by_outcome = np.transpose([RULES[score](np.full(len(truth), outcome), forecast) for outcome in range(3)])
        return np.vecdot(truth, np.where(truth == 0, 0, by_outcome))

    scores = pd.DataFrame({name: expected_score(rows[PROBABILITIES["1x2"]].to_numpy()) for name, rows in by_model})
    scores = scores.sub(expected_score(truth), axis=0)  # what even the truth would score, which is 0 for a result
    gaps = scores.drop(columns=START).sub(scores[START], axis=0)
    table = pd.DataFrame({score: scores.mean(), "difference": gaps.mean(), "error": gaps.sem()}, scores.columns)
    return table.sort_values(score, kind="stable").reset_index(names="model")


def _pinned(model: Model, earlier: History) -> Model:
    """The model with the decay that it would choose written out, as setting a half-life alone turns the rest off."""
    chosen = resolve(earlier, model, days_between_matches(earlier), earlier.day[-1] + 1).settings()
    # These stay as they were asked for, so that shots and xG keep their share of each half-life that is tried.
    kept = {name: getattr(model, name) for name in ("shots_half_life_days", "xg_half_life_days", "game_state")}
    return Model(**chosen | kept)


def _usual_grid(model: Model) -> dict[str, list[float]]:
    half_life = min(model.half_life_days or 365, 3650)
    grid: dict[str, list[float]] = {"half_life_days": [round(half_life * times) for times in (0.5, 0.7, 1, 1.4, 2)]}
    for kind in model._kinds:
        grid[f"{kind.name}_weight"] = [kind.weight * times for times in (0.5, 1, 2)]
    return grid


def _candidates(base: Model, grid: Mapping[str, Sequence[Any]]) -> dict[str, Model]:
    weights = [f"{kind.name}_weight" for kind in base._kinds]
    for name, values in grid.items():
        check_choice("model setting", name, dict.fromkeys([*SETTINGS, *weights]))
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise BayesDCError(f"The grid needs a list of values for {name}; got {values!r}.")
        kind = name.split("_")[0]
        is_used = kind in base.evidence or (kind == "corners" and "shots" in base.evidence)
        if name in SETTINGS and kind in BUILT_IN and not is_used:
            raise BayesDCError(f"{name} changes nothing, because {kind} is not among the model's evidence.")
    limits.check_limit("candidates", math.prod(map(len, grid.values())), limits.CANDIDATES)
    settings = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    return {", ".join(f"{k}={v}" for k, v in each.items()): _with(base, each) for each in settings if each}


def _with(base: Model, changes: dict[str, Any]) -> Model:
    """The model with these settings. The weight of a user's own kind of evidence goes into its definition."""
    own = [replace(kind, weight=changes.get(f"{kind.name}_weight", kind.weight)) for kind in base.own_evidence]
    settings = {name: value for name, value in changes.items() if name in SETTINGS}
    return replace(base, **{"own_evidence": own, **settings})
