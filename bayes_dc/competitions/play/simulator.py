"""Playing a competition many times, a batch of runs at a time on every core.

The runs are never kept. Each batch has its own seed, so a later question plays the very same runs again.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import batched
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.goal_rates import GoalRates
from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.competitions.play.runs import Runs
from bayes_dc.runtime import cores, map_threads, progress_bar

BATCH_RUNS, BATCH_SCORES = 3072, 300_000  # a batch stays in the processor's cache
BATCHES_PER_CORE = 32  # between updates of the progress bar


class Simulator(NamedTuple):
    """A competition as it stands, its goal rates, and how many runs to play from what seed."""

    competition: Competition
    rates: GoalRates
    n: int
    seed: int
    progress: bool

    def play(self, first: int, size: int) -> tuple[Runs, Counts]:
        """Play one batch. Return it with the posterior draw of each run; the runs are shared evenly among those."""
        rng, settled = np.random.Generator(np.random.SFC64([self.seed, first])), self.competition.settled
        draws = (np.arange(first, min(first + size, self.n)) * len(self.rates.rho) // self.n).astype(np.int32)
        if settled is not None:
            settled = settled.take(rng.integers(settled.shape[1], size=len(draws)), axis=1)
        rates = self.rates.of_batch(draws, rng)
        runs = Runs(
            self.competition.slots, rates, self.rates.rho[draws], rng, settled, first // size, self.rates.tables
        )
        for stage in self.competition.stages:
            stage.deal(runs)
            stage.play(runs)
        return runs, draws

    def tally(self, shapes: Sequence[tuple[int, ...]], count: Callable[..., None]) -> list[Counts]:
        """Play every run, and return counts of these shapes, to which `count(runs, draws, *counts)` adds each batch.

        Each core has its own counts. They are whole numbers, so the cores make no difference to their sum.
        """
        to_play = max([1, *(len(table.venues) for table in self.competition.tables)])
        size = int(np.clip(BATCH_SCORES // to_play, 32, BATCH_RUNS))
        by_core = [[np.zeros(shape, np.int32) for shape in shapes] for _ in range(cores())]
        free: SimpleQueue[list[Counts]] = SimpleQueue()
        for counts in by_core:
            free.put(counts)

        def count_batch(first: int) -> None:
            counts = free.get()
            try:
                count(*self.play(first, size), *counts)
            finally:
                free.put(counts)

        with progress_bar("Simulating", self.n, self.progress) as show:
            count_batch(0)  # alone, so that Ctrl-C can stop the first compilation too
            for wave in batched(range(size, self.n, size), BATCHES_PER_CORE * cores()):
                map_threads(count_batch, wave)
                show(wave[-1])
        return [reduce(np.add, parts) for parts in zip(*by_core, strict=True)]
