"""Counting how often each thing happens in the runs."""

import numpy as np

from bayes_dc.competitions.play.kernels import count, pick
from bayes_dc.competitions.play.simulator import RatedRuns, Simulator
from bayes_dc.competitions.questions.chances import Chances
from bayes_dc.competitions.questions.conditions import Condition, all_hold, in_words
from bayes_dc.errors import BayesDCError


class Tally:
    """Play the runs, and count those in which all the `given` conditions hold. Refused if there is none.

    Attributes
    ----------
    n, runs, asked
        The number of those runs; the same by posterior draw; and by draw those in which the `asked` hold too.
    events
        (n_events, n_draws, n_teams).
    slots
        (n_slots, n_teams).
    points
        For each table, (n_teams, n_totals): how often a team ended on each of its `point_totals`.
    ties
        (n_rounds, n_teams, n_teams): how often one team was the first side of a tie and another the second.
    """

    def __init__(self, simulator: Simulator, given: list[Condition], asked: list[Condition]) -> None:
        competition = simulator.competition
        n_slots, n_teams = competition.certainty.possible.shape
        n_draws = len(simulator.rates.rates)
        self._simulator = simulator
        self.runs, self.asked = np.zeros((2, n_draws), int)
        self.events = np.zeros((len(competition.events), n_draws, n_teams), np.int32)
        self.slots = np.zeros((n_slots, n_teams), np.int32)
        self.points = {table: np.zeros((n_teams, len(table.point_totals)), np.int32) for table in competition.tables}
        self.ties = np.zeros((len(competition.rounds), n_teams, n_teams), np.int32)

        def add(runs: RatedRuns) -> None:
            kept = all_hold(given, runs)
            self.runs += np.bincount(runs.draws[kept], minlength=n_draws)
            self.asked += np.bincount(runs.draws[kept & all_hold(asked, runs)], minlength=n_draws)
            for counts, event in zip(self.events, competition.events.values(), strict=True):
                count(counts, runs.draws[None], runs.slots[event], kept)
            count(self.slots, np.arange(n_slots, dtype=np.int32)[:, None], runs.slots, kept)
            for table, counts in self.points.items():
                teams = runs.slots[table.shown]
                count(counts, teams, pick(runs.points[table], teams) - table.point_totals.start, kept)
            for counts, stage in zip(self.ties, competition.rounds, strict=True):
                first, second = teams = runs.slots[stage.sides]
                # A tie that is not played counts on the diagonal, which nothing reads.
                count(counts, first, np.where(stage.points_gap(teams, runs), first, second), kept)

        simulator.play(add)
        self.n = int(self.runs.sum())
        if not self.n:
            raise BayesDCError(f"None of the {simulator.n:,} runs has {in_words(given)}. If that can happen, raise n.")

    def chances(self, hits: np.ndarray, teams: list[int] | slice) -> Chances:
        """The chances of things that happened to these teams `hits` times, (..., n_teams, n_draws)."""
        _, rates, _, seed, _ = self._simulator
        return Chances(hits, self.runs, rates.strength[teams], rates.share_left_out, seed)
