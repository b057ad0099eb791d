"""Ranking teams of different groups: those that finish in one place, such as the best thirds, or all of them."""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bayes_dc import limits
from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.competitions.rules.schema import BestRules
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.errors import listing
from bayes_dc.maths.scores import Ints


class Ranking(NamedTuple):
    """The teams in `sources` fill `slots` in order of merit, or else as an `allocation` table says."""

    tie_breaks: list[str]
    sources: Ints
    slots: Ints
    allocation: Counts | None = None


def best_placed(best: BestRules, groups: list[str], slots: Slots) -> Ranking:
    """The ranking of the teams that finish in one place of these groups."""
    if len(best.slots) > len(groups):
        raise slots.mistake("[best]", f"{len(groups)} groups cannot fill {len(best.slots)} slots")
    sources = slots.take([f"{best.place}{group}" for group in groups], "[best]")
    allocation = _allocation(best.allocation, len(best.slots), groups, slots) if best.allocation else None
    return Ranking(best.tie_breaks, sources, slots.add(best.slots, "[best]", sources), allocation)


def _allocation(rows: list[str], size: int, groups: list[str], slots: Slots) -> Counts:
    """The group that fills each slot, (size, 2**n_groups). The column has a bit set for each group that is through."""
    limits.check_limit("groups under an allocation table", len(groups), limits.ALLOCATED_GROUPS)
    stated = Counter(tuple(sorted(row)) for row in rows)
    stated.subtract(combinations(sorted(groups), size))
    if wrong := ["".join(letters) for letters, surplus in stated.items() if surplus]:
        raise slots.mistake("best.allocation", f"each set of {size} groups needs just one row; see {listing(wrong)}")
    table = np.zeros((size, 2 ** len(groups)), np.int32)
    for row in rows:
        through = list(map(groups.index, row))
        table[:, sum(1 << group for group in through)] = through
    return table
