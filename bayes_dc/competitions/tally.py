"""Playing all the runs, a batch at a time on every core, and keeping only counts."""

from dataclasses import dataclass
from itertools import batched
from threading import Lock

import numpy as np

from bayes_dc.competitions import kernels
from bayes_dc.competitions.engine import Plan, Runs
from bayes_dc.competitions.standings import WIN
from bayes_dc.maths.scores import Ints
from bayes_dc.runtime import cores, map_threads, progress_bar

RUNS_PER_DRAW = 25  # at least, so that a draw's chance can be told from its luck
MOST_DRAWS = 4000
BATCHES_PER_CORE = 32  # between updates of the progress bar


def choose_draws(available: int, n: int) -> Ints:
    """The posterior draws to share `n` runs among: all of them, or as many as `n` allows, evenly spaced."""
    used = min(available, MOST_DRAWS, max(n // RUNS_PER_DRAW, 1))
    return np.arange(used) * available // used


@dataclass(frozen=True)
class Tally:
    """How often each thing happened."""

    runs: Ints  # by draw
    events: Ints  # by event, draw and team
    places: Ints  # by team and place in its group
    points: Ints  # by team and points before deductions
    meetings: Ints  # by round, and the two teams as listed

    @classmethod
    def empty(cls, plan: Plan, draws: int) -> "Tally":
        """Zeros of the right shapes."""
        bracket, teams = plan.bracket, len(plan.bracket.teams)
        shapes = (
            (draws,),
            (len(bracket.events), draws, teams),
            (teams, np.diff(bracket.edges).max()),
            (teams, WIN * np.bincount(plan.sides.ravel(), minlength=1).max() + 1),
            (len(bracket.rounds), teams, teams),
        )
        return cls(*(np.zeros(shape, np.intp) for shape in shapes))

    @classmethod
    def of(cls, runs: Runs) -> "Tally":
        """Count one batch, numbering its draws from its first."""
        bracket, draws = runs.plan.bracket, (runs.draws - runs.draws[0]).astype(np.int32)
        tally = cls.empty(runs.plan, draws[-1] + 1)
        tally.runs[:] = np.bincount(draws)
        for counts, slots in zip(tally.events, bracket.events.values(), strict=True):
            kernels.count(counts, draws[None], runs.slots[slots])
        kernels.count_by_row(tally.places, runs.rank)
        kernels.count_by_row(tally.points, runs.earned)
        for counts, each in zip(tally.meetings, bracket.rounds, strict=True):
            first, second = runs.slots[each.sides]
            if each.rules.only_if_level:  # a tie that is not played counts on the diagonal, which nothing reads
                second = np.where(runs.contested(each), second, first)
            kernels.count(counts, first, second)
        return tally

    def add(self, batch: "Tally", first_draw: int) -> None:
        """Take in the counts of a batch."""
        draws = slice(first_draw, first_draw + len(batch.runs))
        self.runs[draws] += batch.runs
        self.events[:, draws] += batch.events
        self.places[:] += batch.places
        self.points[:] += batch.points
        self.meetings[:] += batch.meetings


def play(plan: Plan, n: int, seed: int, progress: bool) -> Tally:
    """Play `n` runs. Each batch has its own seed and counts add exactly, so the cores make no difference."""
    draws, lock = len(plan.rates), Lock()
    total = Tally.empty(plan, draws)

    def play_batch(first: int) -> None:
        rng = np.random.Generator(np.random.SFC64([seed, first]))
        runs = Runs(plan, np.arange(first, min(first + plan.batch, n)) * draws // n, rng).play()
        tally = Tally.of(runs)
        with lock:
            total.add(tally, runs.draws[0])

    firsts = range(0, n, plan.batch)
    with progress_bar("Simulating", n, progress) as show:
        play_batch(0)  # alone, so that Ctrl-C can stop the first compilation too
        for wave in batched(firsts[1:], BATCHES_PER_CORE * cores()):
            map_threads(play_batch, wave)
            show(wave[-1])
    return total
