"""Playing a competition many times, a batch of runs at a time on every core.

The runs are never kept. Each batch has its own seed, so a later question plays the very same runs again.
"""

import threading
from collections.abc import Callable
from itertools import batched
from typing import NamedTuple

import numpy as np

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.goal_rates import GoalRates
from bayes_dc.competitions.play.kernels import Counts, match_rates
from bayes_dc.competitions.play.runs import Runs
from bayes_dc.competitions.play.score_tables import scores_from_tables
from bayes_dc.maths.random_scores import Goals, Singles, draw_scores
from bayes_dc.maths.scores import Ints
from bayes_dc.runtime import cores, map_threads, progress_bar

BATCH_RUNS = 3072
BATCH_SCORES = 300_000  # so that a batch stays in the processor's cache
BATCHES_PER_CORE = 32  # between updates of the progress bar


class Simulator(NamedTuple):
    """A competition as it stands, its goal rates, and how many runs to play from what seed."""

    competition: Competition
    rates: GoalRates
    n: int
    seed: int
    progress: bool

    def play(self, count: Callable[["RatedRuns"], None]) -> None:
        """Play every run, and call `count` on each batch: one at a time, but in no fixed order."""
        to_play = max([1, *(len(table.venues) for table in self.competition.tables)])
        size = int(np.clip(BATCH_SCORES // to_play, 32, BATCH_RUNS))
        lock = threading.Lock()

        def play_batch(first: int) -> None:
            runs = RatedRuns(self, first, size)
            self.competition.play(runs)
            with lock:
                count(runs)

        with progress_bar("Simulating", self.n, self.progress) as show:
            play_batch(0)  # alone, so that Ctrl-C can stop the first compilation too
            for wave in batched(range(size, self.n, size), BATCHES_PER_CORE * cores()):
                map_threads(play_batch, wave)
                show(wave[-1])


class RatedRuns(Runs):
    """The batch that starts at the run `first`. Each run has its own drift, and the posterior draw in `draws`."""

    def __init__(self, simulator: Simulator, first: int, size: int) -> None:
        competition, rates, n, seed, _ = simulator
        self.draws = (np.arange(first, min(first + size, n)) * len(rates.rates) // n).astype(np.int32)
        super().__init__(competition.slots, len(self.draws), np.random.Generator(np.random.SFC64([seed, first])))
        self.batch = first // size
        if (settled := competition.settled) is not None:
            self.settled = settled.take(self.rng.integers(settled.shape[1], size=self.size), axis=1)
        self._rates = rates
        self._drift = rates.drift.sample(len(competition.teams), self.size, self.rng)

    def rates(self, stage: str, teams: Counts, venues: Ints, own_cells: Counts) -> Singles:
        rates = self._rates
        steps = np.resize(rates.drift.step(rates.drift.days[stage]), len(venues))
        cells = rates.pair_cells[stage], own_cells + rates.first_cell[stage]
        return match_rates(
            rates.rates.reshape(len(rates.rates), -1), self.draws, *cells, teams, venues, *self._drift, steps
        )

    def scores(self, rates: Singles, runs: Ints | slice = slice(None)) -> Goals:
        draws = self.draws[runs]
        if self._rates.tables:
            return scores_from_tables(self._rates.tables, rates, draws, self.rng)
        return draw_scores(rates[0], rates[1], self._rates.rho[draws], self.rng)
