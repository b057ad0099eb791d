"""Many runs of a competition, side by side: who is in each slot, and what later stages need of earlier ones."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.random import Generator

from bayes_dc.competitions.play.kernels import Counts, is_among
from bayes_dc.competitions.play.standings import Standings
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.maths.random_scores import Goals, Singles, draw_scores
from bayes_dc.maths.scores import Bools, Ints


class Runs:
    """A batch of runs, which the stages fill in turn. Here all teams are equal; `RatedRuns` has a fit's goal rates.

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
        For the simulated matches, the teams, (2, n_matches, n_runs), and the first's winning margin. The key is the
        stage's name and a number: 0 for a table, and for a round the match of each tie, or -1 for the whole tie.
    """

    standings: Standings
    settled: Counts | None = None
    batch = 0

    def __init__(self, slots: Slots, size: int, rng: Generator) -> None:
        self.size = size
        self.rng = rng
        n_teams = len(slots.teams)
        self.slots = np.zeros((len(slots.names), size), np.int32)
        self.slots[:n_teams] = np.arange(n_teams)[:, None]
        self.place = self.row = np.zeros((n_teams, size), np.int32)
        self.points: dict[Any, Counts] = defaultdict(self.place.copy)
        self.margins: dict[tuple[str, int], tuple] = {}

    def rates(self, stage: str, teams: Counts, venues: Ints, own_cells: Counts) -> Singles:
        """The goal rates of some matches of a stage, (2, n_matches, n_runs), perhaps with a further row for `scores`.

        `teams` is (2, n_matches, n_runs), or has one column for all runs, and `venues` is (n_matches,). `own_cells` is
        as `Stage` describes it, with a row for each match or one for all.
        """
        return np.ones((2, len(venues), self.size), np.float32)

    def scores(self, rates: Singles, runs: Ints | slice = slice(None)) -> Goals:
        """Random scores, (2, n_matches, n_runs), from the `rates` of all the runs or of these."""
        return draw_scores(rates[0], rates[1], 0, self.rng)

    def fill(self, slots: Ints, teams: Counts) -> None:
        """Put teams in some slots, except where the known matches have settled who is there."""
        if self.settled is not None:
            teams = np.where(self.settled[slots] >= 0, self.settled[slots], teams)
        self.slots[slots] = teams

    def happens(self, event: Ints) -> Bools:
        """Whether each team fills one of an event's slots, as (n_teams, n_runs)."""
        return is_among(self.slots[event], len(self.place))


class Replay(Runs):
    """Runs that are fitted to the known matches, by rejection sampling.

    Scores alone do not always say who went on: a table may have gone to lots, a round to a draw, a tie to a
    shoot-out. So each known match keeps only the runs in which its two teams meet, and what the surviving runs
    hold is what the matches imply. Nothing is read from a match that is still to come, so equal teams serve.

    Attributes
    ----------
    unplaced
        The known matches that no stage has taken, in order of date.
    decided
        (n_slots, n_runs): whether a slot waits for no further match.
    """

    def __init__(self, slots: Slots, matches: list, size: int, rng: Generator) -> None:
        super().__init__(slots, size, rng)
        self.unplaced = matches
        self.decided = np.zeros_like(self.slots, bool)
        self.decided[: len(slots.teams)] = True

    def is_ready(self, slots: Ints) -> Bools:
        """Whether the slots along the first axis are all decided, in each run."""
        return self.decided[slots].all(axis=0)

    def keep(self, possible: Bools) -> None:
        """Go on with copies of these runs alone, and settle by them whatever is decided so far.

        Points and records are left as they are, since those of a finished group are the same in every run.
        """
        runs = np.resize(np.flatnonzero(possible), self.size)
        self.slots = self.slots.take(runs, axis=1)
        self.place = self.place.take(runs, axis=1)
        self.decided = self.decided.take(runs, axis=1)
        self.settled = np.where(self.decided, self.slots, -1)
