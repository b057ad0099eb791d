"""A backtest cut into tasks, each of some consecutive refits, which any executor can take."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, TEAMS
from bayes_dc.days import to_date
from bayes_dc.fits.fitted_data import without_scores
from bayes_dc.fits.hindsight import without_later_motivation
from bayes_dc.fits.walk import Fitter, walk_forward
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths.markets import Bet, parse_markets
from bayes_dc.maths.pricing import STAKE_COLUMNS
from bayes_dc.maths.scores import Bools, Floats, Ints
from bayes_dc.maths.scoring_rules import RULES, exact_score_rules
from bayes_dc.model.spec import Model
from bayes_dc.model.training import TrainingData
from bayes_dc.runtime import single_threaded_blas

CORE_BETS = parse_markets(["1x2", "total:2.5:over"])
GRID_STEP, MANY_DRAWS = 10, 1000
FIXTURES_AT_ONCE = 100  # about; the draws of their rates are held until they are priced
MATCH_COLUMNS = [
    *(f"p_{bet.selection}{end}" for bet in CORE_BETS for end in ("", "_lower", "_upper")),
    "home_rate",
    "away_rate",
    "new_team",
    *(f"exact_score_{rule}" for rule in RULES),
]


class DayOfForecasts(NamedTuple):
    """The figures from one refit, and what kind of fit it was."""

    name: str  # of the model
    fixtures: Ints  # the matches that it could rate, as positions in the plan
    matches: Floats  # `MATCH_COLUMNS` of each
    quotes: Floats  # `STAKE_COLUMNS` of each of their quoted bets in turn
    model: Model | None  # as it was asked for; None for imported draws
    is_adjusted: bool
    is_doubtful: bool


@dataclass(frozen=True)
class Task:
    """Some matches in date order, indexed by position in the plan, and their rows of the `plan`."""

    name: str
    model: Model | Fitter
    data: TrainingData
    sampler: Sampler
    matches: pd.DataFrame
    plan: pd.DataFrame
    ci_prob: float

    def run(self) -> list[DayOfForecasts]:
        """Refit on each day, and price that day's matches."""
        goals, quoted = self.matches[GOALS].to_numpy(int), self.plan["bets"].to_numpy()
        # Prices are worked out quicker one after another, while their code is in the processor's cache.
        days_at_once = math.ceil(FIXTURES_AT_ONCE * self.plan["as_of"].nunique() / len(self.plan))
        done, for_grids, happened = [], [], []
        with single_threaded_blas():
            for rows, scores, is_new, record in chain.from_iterable(batched(self._refits(), days_at_once)):
                # A mean needs far fewer draws than the ends of a band do. Every tenth keeps Laplace's mirrored pairs.
                thinned = scores.thin(GRID_STEP if scores.draws >= MANY_DRAWS else 1)
                for_grids.append(replace(thinned, parameters=thinned.parameters.copy()))  # which frees the other draws
                happened.append(goals[rows])
                bands = scores.prices(CORE_BETS, self.ci_prob)[..., :3].reshape(len(rows), -1)
                figures = np.column_stack([bands, *scores.expected_goals().mean(axis=2), is_new])
                done.append(record(matches=figures, quotes=_price_quotes(scores, quoted[rows], self.ci_prob)))
        grids = _mean_grids(for_grids)
        rules = ([exact_score_rules(home, away, next(grids)) for home, away in scores] for scores in happened)
        return [day._replace(matches=np.hstack([day.matches, own])) for day, own in zip(done, rules, strict=True)]

    def _refits(self) -> Iterator[tuple[Ints, ScoreDistribution, Bools, Callable[..., DayOfForecasts]]]:
        """By refit: the rows that it can rate, their scores, which have a new team, and its record, less the prices."""
        teams, rows_by_day = self.matches[TEAMS].to_numpy(), self.plan.groupby("as_of").indices
        as_fixtures = cache(partial(without_scores, self.matches))  # cut once, and not on each day
        fits = walk_forward(self.model, self.data, map(int, rows_by_day), self.sampler)
        for (day, rows), fit in zip(rows_by_day.items(), fits, strict=True):
            # A day's matches stand together, and a slice is much quicker than `take`.
            fixtures = as_fixtures(fit._data.match_covariates).iloc[rows[0] : rows[-1] + 1]
            known = set(fit.teams)
            is_new = np.array([not known.issuperset(pair) for pair in teams[rows]])
            if not fit.posterior.has_newcomer_prior:
                fixtures, rows, is_new = fixtures[~is_new], rows[~is_new], is_new[~is_new]
            if not rows.size:
                continue
            scores = fit._scores(without_later_motivation(fixtures, self.data.table, to_date(day)))
            record = partial(
                DayOfForecasts,
                self.name,
                fixtures.index,
                model=fit._recipe.requested if fit._recipe else None,
                is_adjusted=bool(fit.adjustments),
                is_doubtful=bool(fit.convergence and fit.convergence.problems()),
            )
            yield rows, replace(scores, threaded=False), is_new, record


def _mean_grids(days: list[ScoreDistribution]) -> Iterator[Floats]:
    """Each fixture's mean grid, day after day. Days of Dixon-Coles scores are joined, as each has few fixtures."""
    if len(days) > 1 and all(type(day) is ScoreDistribution for day in days):
        game_states = [day.game_state for day in days for _ in range(len(day))]
        days = [replace(days[0], parameters=np.hstack([day.parameters for day in days]), game_states=game_states)]
    return chain(*(day.map_grids(lambda grids: grids.mean) for day in days))


def _price_quotes(scores: ScoreDistribution, quoted: list[list[Bet]], ci_prob: float) -> Floats:
    """`STAKE_COLUMNS` for each quoted bet of each match, or NaN where these scores cannot price it."""
    can_price = list(map(scores.can_price, chain(*quoted)))
    figures = np.full((len(can_price), len(STAKE_COLUMNS)), np.nan)
    figures[can_price] = scores.own_prices(
        {row: tuple(filter(scores.can_price, bets)) for row, bets in enumerate(quoted)}, ci_prob
    )
    return figures
