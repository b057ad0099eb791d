"""A backtest cut into tasks, each of some consecutive refits, which any executor can take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.backtesting.planning import RefitPlan
from bayes_dc.data.columns import GOALS, TEAMS
from bayes_dc.data.pairings import positions
from bayes_dc.days import to_date
from bayes_dc.fits.fitted_data import without_scores
from bayes_dc.fits.hindsight import without_later_motivation
from bayes_dc.fits.walk import Fitter, walk_forward
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths import scoring_rules
from bayes_dc.maths.markets import Bet, parse_markets
from bayes_dc.maths.pricing import STAKE_COLUMNS
from bayes_dc.maths.scores import Bools, Floats, Ints
from bayes_dc.model.spec import Model
from bayes_dc.model.training import TrainingData
from bayes_dc.runtime import single_threaded_blas

LAPLACE_FITS_PER_TASK = 40  # each starts from the one before; any other fit is slow enough to be a task
CORE_BETS = parse_markets(["1x2", "total:2.5"])[:4]
GRID_STEP, MANY_DRAWS = 10, 1000
CORE_NAMES = ("home", "draw", "away", "over")
MATCH_COLUMNS = (
    *(f"p_{name}{end}" for name in CORE_NAMES for end in ("", "_lower", "_upper")),
    *("home_rate", "away_rate", "new_team"),
    *(f"exact_score_{rule}" for rule in scoring_rules.RULES),
)


class DayOfForecasts(NamedTuple):
    """The figures from one refit, and what kind of fit it was."""

    fixtures: Ints  # the matches that it could rate, as positions in the plan
    matches: Floats  # `MATCH_COLUMNS` of each
    quotes: Floats  # `STAKE_COLUMNS` of each of their quoted bets in turn
    model: Model | None  # as it was asked for; None for imported draws
    is_adjusted: bool
    is_trusted: bool


def _price_matches(
    scores: ScoreDistribution,
    goals: Floats,
    new_team: Bools,
    quoted: list[tuple[Bet, ...]],
    ci_prob: float,
) -> tuple[Floats, Floats]:
    """`MATCH_COLUMNS` for each match, and `STAKE_COLUMNS` for each quoted bet, or NaN if it cannot be priced."""
    core = scores.prices(CORE_BETS, ci_prob)[..., :3].reshape(len(goals), -1)
    # A mean needs far fewer draws than the ends of a band do. Every tenth of 1,000 keeps Laplace's mirrored pairs.
    grids = scores.thin(GRID_STEP if scores.draws >= MANY_DRAWS else 1).grids()
    exact = [scoring_rules.exact_score_rules(x, y, grid) for (x, y), grid in zip(goals.astype(int), grids, strict=True)]
    mean_rates = scores.expected_goals().mean(axis=2)
    matches = np.column_stack([core, *mean_rates, new_team, exact])
    can_price = np.array([scores.can_price(bet) for bets in quoted for bet in bets], bool)
    priced = {row: tuple(bet for bet in bets if scores.can_price(bet)) for row, bets in enumerate(quoted)}
    quotes = np.full((len(can_price), len(STAKE_COLUMNS)), np.nan)
    quotes[can_price] = scores.own_prices(priced, ci_prob)
    return matches, quotes


@dataclass(frozen=True)
class Task:
    """Some matches in date order, indexed by position in the plan, each with its day of refit and its quoted bets."""

    model: Model | Fitter
    data: TrainingData
    sampler: Sampler
    matches: pd.DataFrame
    as_of: Ints
    quoted: list[tuple[Bet, ...]]
    ci_prob: float

    def run(self) -> list[DayOfForecasts]:
        """Refit on each day, and price that day's matches, unless the fit cannot rate one of their teams."""
        days, done = np.unique(self.as_of).tolist(), []
        teams, goals = self.matches[TEAMS].to_numpy(), self.matches[GOALS].to_numpy(float)
        as_fixtures = cache(partial(without_scores, self.matches))  # cut once, and not on each day
        with single_threaded_blas():
            for day, fit in zip(days, walk_forward(self.model, self.data, days, self.sampler), strict=True):
                rows = np.flatnonzero(self.as_of == day)
                is_new = (positions(teams[rows].ravel(), fit.teams) < 0).reshape(-1, 2).any(axis=1)
                if not fit.posterior.has_newcomer_prior:
                    rows, is_new = rows[~is_new], is_new[~is_new]
                if not rows.size:
                    continue
                fixtures = as_fixtures(fit._data.match_covariates).take(rows)
                fixtures = without_later_motivation(fixtures, self.data.table, to_date(day))
                bets = [self.quoted[row] for row in rows]
                trusted = fit.convergence is None or not fit.convergence.problems()
                scores = replace(fit._scores(fixtures), threaded=False)
                prices = _price_matches(scores, goals[rows], is_new, bets, self.ci_prob)
                model = fit._recipe.requested if fit._recipe else None
                done.append(DayOfForecasts(fixtures.index, *prices, model, bool(fit.adjustments), trusted))
        return done


def cut_into_tasks(
    model: Model | Fitter,
    data: TrainingData,
    sampler: Sampler,
    plan: RefitPlan,
    quoted: list[tuple[Bet, ...]],
    ci_prob: float,
) -> Iterator[Task]:
    """The tasks of one model, in the plan's order. Each sees the results of its own group alone."""
    size = LAPLACE_FITS_PER_TASK if sampler.method == "laplace" and not callable(model) else 1
    group = plan.group_of_row[plan.rows]
    for label in np.unique(group):
        own = data.take(plan.group_of_row == label)
        for days in batched(np.unique(plan.as_of[group == label]), size):
            members = np.flatnonzero((group == label) & np.isin(plan.as_of, days))
            matches = data.table.take(plan.rows[members]).set_axis(members)
            bets = [quoted[member] for member in members]
            yield Task(model, own, sampler, matches, plan.as_of[members], bets, ci_prob)
