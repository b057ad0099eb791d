"""The goal rates of every match that may yet be played, under each posterior draw.

A fixture whose teams and venue are known has its own rates, with its date and covariates. Any other is looked up by
its two teams and who is at home.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.drift import Drift
from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.competitions.play.score_tables import ScoreTables
from bayes_dc.competitions.play.stage import Fixture, Stage
from bayes_dc.competitions.rules.slots import HOME, NEUTRAL
from bayes_dc.data.pairings import Pairings
from bayes_dc.days import DAY
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.random_scores import Singles
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.runtime import map_threads

RUNS_PER_DRAW = 25  # at least, so that a draw's chance can be told from its luck
MOST_DRAWS = 4000
MOST_FIXTURE_DRAWS = 25_000_000  # fixtures times draws, for which two rates are kept
# A table of scores has about a hundred numbers in place of those two.
MOST_TABLED_DRAWS = 1000
MOST_TABLES = 500_000
LEAST_RATE = 1e-6
RATES_AT_ONCE = 120_000  # for each side, asked of the fit


@dataclass(frozen=True)
class GoalRates:
    """The rates under some evenly spaced draws. A *cell* is one side of a fixture, numbered `2 * fixture + side`.

    Attributes
    ----------
    rates, rho
        (n_draws, n_fixtures, 2), so that all that a run needs lies together; and (n_draws,).
    tables
        Only if the scores are not Dixon-Coles, or rho differs by fixture. The rates are then the mean goals.
    first_cell
        For each stage, the first cell of its coming fixtures.
    pair_cells
        By stage, (3, n_teams, n_teams): the cell of one team against another, on neutral ground, at home and away.
    strength
        (n_teams, n_draws): the sum of the logs of a team's rates over its opponents'. It stands in for a rating.
    share_left_out
        The share of the fit's draws that no run uses.
    """

    rates: Singles
    rho: Singles
    tables: ScoreTables | None
    first_cell: dict[str, int]
    pair_cells: dict[str, Counts]
    strength: Floats
    share_left_out: float
    drift: Drift

    @classmethod
    def of(cls, fit: Fit, competition: Competition, drift: Drift, n_runs: int) -> "GoalRates":
        """Ask the fit for all that the runs may need, and warn of any rate that rests on the prior alone."""
        n_teams = len(competition.teams)
        fixtures: list[Fixture] = []
        days: list[float] = []  # from the fit's date, for those that have no date of their own
        first_cell = {}
        pair_cells = {}
        cells = np.full((3, n_teams, n_teams), -1, np.int32)
        shift_ends = np.isin(competition.teams, [shift.team for shift in fit._shifts.stated if shift.until])
        for stage in competition.stages:
            first_cell[stage.name] = 2 * len(fixtures)
            fixtures += stage.coming
            # A pair keeps its rates from the first stage in which it may meet.
            needed = _pairs_needed(stage, competition.certainty.possible) & (cells[:2] < 0)
            for at_home, first, second in np.argwhere(needed).tolist():
                cells[at_home, first, second] = 2 * len(fixtures)
                cells[2 * at_home, second, first] = 2 * len(fixtures) + 1
                fixtures.append(Fixture(first, second, HOME if at_home else NEUTRAL))
            days.extend(np.resize(drift.days[stage.name], len(fixtures) - len(days)))
            pair_cells[stage.name] = cells.clip(0)
            cells[:, shift_ends] = cells[..., shift_ends] = -1  # but an injury may be over by the next stage

        limits.check_limit("fixtures times draws", len(fixtures) * fit.draws, limits.STORED_VALUES)
        n_draws = max(
            min(fit.draws, MOST_DRAWS, n_runs // RUNS_PER_DRAW, MOST_FIXTURE_DRAWS // (len(fixtures) or 1)), 1
        )
        strength = np.zeros((n_teams, n_draws))
        rates, rho, tables = np.ones((n_draws, 1, 2), np.float32), np.zeros(n_draws, np.float32), None
        if fixtures:
            table = competition.table_of(fixtures)
            table.attrs = {}  # which pandas would copy at every step
            table["date"] = table["date"].fillna(fit.as_of + pd.Series(days).round() * DAY)
            fit._warn_about(Pairings.of(table))
            is_dixon_coles = fit.posterior.likelihood(table[:1]) is None
            if is_dixon_coles:
                rates, rho = _dixon_coles_rates(fit, table, n_draws)
            if not is_dixon_coles or rho.ndim > 1:
                most_draws = min(n_draws, MOST_TABLED_DRAWS, MOST_TABLES / len(table))
                tables = ScoreTables.of(fit._scores(table).thin(math.ceil(fit.draws / most_draws)))
                rates = tables.means
            home, away = np.eye(n_teams, dtype=np.float32)[np.transpose([fixture[:2] for fixture in fixtures])]
            strength = (np.log(rates[..., 0] / rates[..., 1]) @ (home - away)).T
        return cls(rates, rho, tables, first_cell, pair_cells, strength, 1 - len(rates) / fit.draws, drift)


def _pairs_needed(stage: Stage, possible: Bools) -> Bools:
    """(2, n_teams, n_teams): the pairs that may meet on neutral ground, each once, and those at the first team's."""
    teams = np.arange(possible.shape[1])
    needed = np.zeros((2, len(teams), len(teams)), bool)
    for meet, venue in stage.may_meet(possible):
        meet |= meet.T
        hosts = (teams == venue) | (venue == HOME)
        needed |= [np.triu(meet & ~hosts & ~hosts[:, None]), meet & hosts[:, None]]
    return needed & (teams != teams[:, None])


def _dixon_coles_rates(fit: Fit, fixtures: pd.DataFrame, n_draws: int) -> tuple[Singles, Singles]:
    """The rates, (n_draws, n_fixtures, 2), and rho. A few fixtures are asked for at a time, to spare memory."""
    draws = np.arange(n_draws) * fit.draws // n_draws
    kept = np.empty((n_draws, len(fixtures), 2), np.float32)
    step = max(RATES_AT_ONCE // fit.draws, 1)

    def ask_from(first: int) -> Floats:
        rows = slice(first, first + step)
        *sides, rho = fit.rates(fixtures[rows].reset_index(drop=True))
        kept[:, rows] = np.array(sides, np.float32).take(draws, axis=2).clip(LEAST_RATE, limits.GOAL_RATE).T
        return rho

    # A function of the user's may not be safe in threads.
    for_each = map_threads if fit._recipe else map
    rho, *_ = for_each(ask_from, range(0, len(fixtures), step))
    return kept, rho[..., draws].astype(np.float32)
