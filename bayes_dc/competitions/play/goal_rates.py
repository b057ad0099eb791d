"""The goal rates of every match that may yet be played, under each posterior draw.

A fixture whose teams and venue are known has its own rates, with its date and covariates. Any other is looked up by
its two teams and who is at home.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayes_dc import limits
from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.drift import DAY, Drift
from bayes_dc.competitions.play.kernels import Counts, match_rates
from bayes_dc.competitions.play.runs import RatesOf
from bayes_dc.competitions.play.score_tables import USUAL_SCORES, ScoreTables
from bayes_dc.competitions.play.stage import Fixture, Meetings
from bayes_dc.competitions.rules.slots import HOME, NEUTRAL
from bayes_dc.data.pairings import Pairings
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.random_scores import Singles
from bayes_dc.maths.scores import Bools, Floats, Ints
from bayes_dc.runtime import map_threads

RUNS_PER_DRAW = 25  # at least, so that a draw's chance can be told from its luck
MOST_DRAWS, MOST_TABLED_DRAWS = 4000, 1000  # a table costs far more than two rates
MOST_RATES = 50_000_000  # that are kept
LEAST_RATE = 1e-6
RATES_AT_ONCE = 120_000  # for each side, asked of the fit


@dataclass(frozen=True)
class GoalRates:
    """The rates under some evenly spaced draws. Fixture `i` has the cells `2 * i` and `2 * i + 1`, home and away.

    Attributes
    ----------
    rates, rho
        (n_draws, n_cells), so that all that a run needs lies together; and (n_draws,).
    first_cell
        For each stage, the first cell of its coming fixtures.
    pair_cells
        By stage, (3, n_teams, n_teams): the cell of one team against another, on neutral ground, at home and away.
    strength
        (n_teams, n_draws): the sum of the logs of a team's rates over its opponents'. It stands in for a rating.
    share_left_out
        Of the fit's draws, by every run.
    tables
        Where the scores are not Dixon-Coles, or rho differs by fixture. The rates are then the mean goals.
    """

    rates: Singles
    rho: Singles
    first_cell: dict[str, int]
    pair_cells: dict[str, Counts]
    strength: Floats
    share_left_out: float
    drift: Drift
    tables: ScoreTables | None

    @classmethod
    def of(cls, fit: Fit, competition: Competition, drift: Drift, n_runs: int) -> "GoalRates":
        """Ask the fit for all that the runs may need, and warn of any rate that rests on the prior alone."""
        n_teams = len(competition.teams)
        fixtures: list[Fixture] = []
        estimated_days: list[float] = []
        first_cell, pair_cells, cells = {}, {}, np.zeros((3, n_teams, n_teams), np.int32)
        shift_ends = np.isin(competition.teams, [shift.team for shift in fit._shifts.stated if shift.until])
        is_asked = np.zeros((2, n_teams, n_teams), bool)
        for stage in competition.stages:
            first_cell[stage.name] = 2 * len(fixtures)
            fixtures += stage.coming
            needed = _pairs_needed(stage.may_meet(competition.possible), n_teams) & ~is_asked
            is_asked |= needed & ~shift_ends & ~shift_ends[:, None]  # an injury may be over by the next stage
            cells = pair_cells[stage.name] = cells.copy()
            for at_home, first, second in np.argwhere(needed).tolist():
                cells[[at_home, 2 * at_home], [first, second], [second, first]] = 2 * len(fixtures) + np.arange(2)
                fixtures.append(Fixture(first, second, HOME if at_home else NEUTRAL))
            # A pair takes a date from the first stage in which it may meet at that venue.
            estimated_days += list(np.resize(drift.days[stage.name], len(fixtures) - len(estimated_days)))

        limits.check_limit("fixtures times draws", len(fixtures) * fit.draws, limits.STORED_VALUES)
        n_draws = max(min(fit.draws, MOST_DRAWS, n_runs // RUNS_PER_DRAW, MOST_RATES // max(2 * len(fixtures), 1)), 1)
        rates, rho = np.ones((n_draws, 1, 2), np.float32), np.zeros(n_draws, np.float32)
        strength, tables = np.zeros((n_teams, n_draws)), None
        if fixtures:
            table = competition.table_of(fixtures)
            table["date"] = table["date"].fillna(fit.as_of + pd.Series(estimated_days).round() * DAY)
            fit._warn_about(Pairings.of(table))
            is_dixon_coles = fit.posterior.likelihood(table[:1]) is None
            if is_dixon_coles:
                rates, rho = _ask(fit, table, np.arange(n_draws) * fit.draws // n_draws)
            if not is_dixon_coles or rho.ndim > 1:
                most_draws = min(n_draws, MOST_TABLED_DRAWS, MOST_RATES / USUAL_SCORES / len(fixtures))
                tables = ScoreTables.of(fit._scores(table).thin(math.ceil(fit.draws / most_draws)))
                n_draws = len(tables.means)
                rates, rho = tables.means.reshape(n_draws, -1, 2), np.zeros(n_draws, np.float32)
            home, away = np.eye(n_teams, dtype=np.float32)[np.transpose([fixture[:2] for fixture in fixtures])]
            strength = (np.log(rates[..., 0] / rates[..., 1]) @ (home - away)).T
        left_out = 1 - n_draws / fit.draws
        return cls(rates.reshape(n_draws, -1), rho, first_cell, pair_cells, strength, left_out, drift, tables)

    @cached_property
    def _places(self) -> Singles:
        """Where each rate stands in the flat `rates`. With `tables` they are few enough to be exact."""
        return np.arange(self.rates.size, dtype=np.float32).reshape(self.rates.shape)

    def of_batch(self, draws: Counts, rng: Generator) -> RatesOf:
        """The rates of a batch of runs, each under one of `draws` and with its own drift.

        The function takes a stage's name and some of its matches. `teams` is (2, n_matches, n_runs), or has one
        column for all runs, and `venues` is (n_matches,). `own` is (n_matches, n_teams), or has one row for all
        matches. It holds each team's cell among the stage's coming fixtures, or -1 if the match is not one of them.
        It gives (2, n_matches, n_runs), and with `tables` a third row: the first side's place in the flat `rates`.
        """
        factors, means = self.drift.sample(len(self.strength), len(draws), rng)

        def rates_of(stage: str, teams: Counts, venues: Ints, own: Counts) -> Singles:
            steps = np.resize(self.drift.step(self.drift.days[stage]), len(venues))
            own = np.where(own < 0, own, own + self.first_cell[stage])
            matches = draws, self.pair_cells[stage], own, teams, venues
            rates = match_rates(self.rates, *matches, factors, means, steps)
            if not self.tables:
                return rates
            # A place is looked up as a rate is, with no drift.
            places = match_rates(self._places, *matches, np.ones_like(factors), np.ones_like(means), steps)
            return np.vstack([rates, places[:1]])

        return rates_of


def _pairs_needed(may_meet: Meetings, n_teams: int) -> Bools:
    """(2, n_teams, n_teams): the pairs that may meet on neutral ground, each once, and at the first team's."""
    needed = np.zeros((2, n_teams, n_teams), bool)
    for meet, venue in may_meet:
        meet = (meet | meet.T) & ~np.eye(n_teams, dtype=bool)
        hosts = (np.arange(n_teams) == venue) | (venue == HOME)
        needed |= [np.triu(meet & ~hosts & ~hosts[:, None]), meet & hosts[:, None]]
    return needed


def _ask(fit: Fit, fixtures: pd.DataFrame, draws: Ints) -> tuple[Singles, Singles]:
    """The rates, (n_draws, n_fixtures, 2), and rho. A few fixtures are asked for at a time, to spare memory."""
    kept, step = np.empty((len(draws), len(fixtures), 2), np.float32), max(RATES_AT_ONCE // fit.draws, 1)

    def ask_from(first: int) -> Floats:
        *sides, rho = fit.rates(fixtures[first : first + step].reset_index(drop=True))
        rates = np.array(sides, np.float32)
        kept[:, first : first + step] = rates.take(draws, axis=2).clip(LEAST_RATE, limits.GOAL_RATE).T
        return rho

    # A function of the user's may not be safe in threads.
    for_each = map if fit._recipe is None else map_threads
    rho, *_ = for_each(ask_from, range(0, len(fixtures), step))
    return kept, rho[..., draws].astype(np.float32)
