"""Many runs of a competition, side by side: who is in each slot, and what later stages need of earlier ones."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.competitions.play.score_tables import ScoreTables
from bayes_dc.competitions.play.standings import Standings
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.maths.random_scores import Goals, Singles, draw_scores
from bayes_dc.maths.scores import Ints

# Takes a stage's name, `teams`, `venues` and `own`, and gives their goal rates. See `GoalRates.of_batch`.
type RatesOf = Callable[[str, Counts, Ints, Counts], Singles]


class Runs:
    """A batch of runs, which the stages fill in turn.

    Attributes
    ----------
    slots
        (n_slots, n_runs): the team in each slot.
    settled
        The same, with -1 for any slot that is left to be played for; or None if all are. The known matches may show
        how earlier lots, draws and shoot-outs fell, and each run follows one of the ways that they allow.
    batch
        The batch's number, by which it picks one completion of an unfinished fixture list.
    points
        For each table stage, every team's latest points once it is over, as (n_teams, n_runs).
    place, row, standings
        Each team's place (across conferences, if any) and row in its latest table, and that table's records.
    margins
        For the matches that were drawn, the teams, (2, n_matches, n_runs), and the first's winning margin. They go by
        the stage's name and a number: 0 for a table, and for a round the match of each tie, or -1 for the whole tie.
    """

    def __init__(
        self,
        slots: Slots,
        rates: RatesOf,
        rho: Singles,
        rng: Generator,
        settled: Counts | None = None,
        batch: int = 0,
        tables: ScoreTables | None = None,
    ) -> None:
        self.rates, self.rho, self.rng, self.settled, self.batch = rates, rho, rng, settled, batch
        self.tables, self.size, n_teams = tables, len(rho), len(slots.teams)
        self.slots = np.zeros((len(slots.names), self.size), np.int32)
        self.slots[:n_teams] = np.arange(n_teams)[:, None]
        self.place = self.row = nothing = np.zeros((n_teams, self.size), np.int32)
        self.points: dict[Any, Counts] = defaultdict(nothing.copy)
        self.standings = Standings([], 0, nothing)
        self.margins: dict[tuple[str, int], tuple[Counts, np.ndarray]] = {}

    def scores(self, rates: Singles, runs: Ints | slice = slice(None)) -> Goals:
        """Random scores, from what `rates` gave for all the runs or for these."""
        if self.tables:
            return self.tables.draw(rates, self.rng)
        return draw_scores(rates[0], rates[1], self.rho[runs], self.rng)

    def fill(self, slots: Ints, teams: Counts) -> None:
        """Put teams in some slots, except where the known matches have settled who is there."""
        if self.settled is not None:
            teams = np.where(self.settled[slots] >= 0, self.settled[slots], teams)
        self.slots[slots] = teams


class Replay(Runs):
    """Runs that are fitted to the known matches, by rejection.

    Scores alone do not always say who went on: a table may have gone to lots, a round to a draw, a tie to a
    shoot-out. So each known match keeps only the runs in which its two teams meet, and what the surviving runs
    hold is what the matches imply. Nothing is read from a match that is still to come, so any rates serve.

    Attributes
    ----------
    unplaced
        The known matches that no stage has taken, in order of date.
    decided
        (n_slots, n_runs): whether a slot waits for no further match.
    """

    def __init__(self, slots: Slots, matches: list[Any], size: int, rng: Generator) -> None:
        super().__init__(slots, self._even_rates, np.zeros(size, np.float32), rng)
        self.unplaced = matches
        self.decided = np.zeros(self.slots.shape, bool)
        self.decided[: len(slots.teams)] = True

    def _even_rates(self, stage: str, teams: Counts, venues: Ints, own: Counts) -> Singles:
        return np.ones((2, len(venues), self.size), np.float32)

    def keep(self, possible: np.ndarray) -> None:
        """Go on with copies of these runs alone, and settle by them whatever is decided so far."""
        runs = np.resize(np.flatnonzero(possible), self.size)
        self.slots, self.place, self.row = (each.take(runs, axis=1) for each in (self.slots, self.place, self.row))
        self.points.update({table: points.take(runs, axis=1) for table, points in self.points.items()})
        self.standings, self.decided = self.standings.take(runs), self.decided.take(runs, axis=1)
        self.settled = np.where(self.decided, self.slots, -1)
