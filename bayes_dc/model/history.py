"""Matches as arrays in date order, so that a backtest can cut them at any day without pandas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayes_dc.data.columns import marked
from bayes_dc.data.pairings import Pairings, both_sides, numbers
from bayes_dc.days import days_of
from bayes_dc.maths.scores import Bools, Floats, Ints
from bayes_dc.model.evidence_kinds import REGISTRY, EvidenceKind

WITH_EXTRA_TIME = 120 / 90


@dataclass(frozen=True)
class History(Pairings):
    """Played matches, oldest first. An awarded result is not among them, as it says nothing of the teams."""

    row: Ints  # position in the table
    day: Ints
    weight: Floats
    length: Floats  # the time that the score covers, where 90 minutes is 1
    goals: Floats  # a column for each side
    counts: dict[str, Floats]  # the same for shots and so on, with NaN where unknown

    @classmethod
    def of(
        cls, table: pd.DataFrame, covariates: Sequence[str] = (), kinds: Iterable[EvidenceKind] = REGISTRY.values()
    ) -> "History":
        """Encode the results in a table of matches, with what these kinds of evidence read: by default, all."""
        # Half-time scores and red cards correct the other counts.
        counts = {count for kind in kinds for count in (*kind.counts, "goals_ht", "red_cards")}
        every = History(
            **vars(Pairings.of(table, covariates)),
            row=np.arange(len(table)),
            day=days_of(table),
            weight=np.nan_to_num(numbers(table, "weight")[:, 0], nan=1.0),
            length=np.where(marked(table, "after_extra_time"), WITH_EXTRA_TIME, 1.0),
            goals=both_sides(table, "goals"),
            counts={count: both_sides(table, count) for count in counts},
        )
        played = ~np.isnan(every.goals[:, 0]) & ~marked(table, "awarded")
        # Sorting within the day too makes every sum, and so every draw, independent of row order.
        order = np.lexsort((every.away, every.home, every.day))
        return every.take(order[played[order]])

    @cached_property
    def appearances(self) -> tuple[Ints, Ints]:
        """The team and the day of each side of each match, each (2 * n_matches,), sorted by team and then day."""
        team = self.sides.ravel()
        order = np.argsort(team.astype(np.uint16), kind="stable")  # 16 bits get a radix sort
        return team[order], self.day[order // 2]

    def has(self, kind: EvidenceKind) -> Bools:
        """Which results have this kind of evidence for both sides."""
        return np.isfinite([self.counts[count].sum(axis=1) for count in kind.counts]).any(axis=0)

    def evidence_held(self, kinds: Iterable[EvidenceKind]) -> dict[str, float]:
        """The share of these results that has each kind of evidence."""
        return {kind.name: self.has(kind).mean() for kind in kinds}

    def between(self, first: float, end: float) -> "History":
        """The results from day `first` up to, and not including, day `end`."""
        start, stop = np.searchsorted(self.day, [first, end])
        return self if stop - start == len(self) else self.take(slice(start, stop))
