"""Ranking teams of different groups: those that finish in one place, such as the best thirds, or all of them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from bayes_dc import limits
from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.competitions.rules.schema import BestRules
from bayes_dc.competitions.rules.slots import Slots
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
    mistake = partial(slots.mistake, "best.allocation")
    if len(rows) != (needed := math.comb(len(groups), size)):
        raise mistake(f"there are {len(rows)} rows for {needed} sets of groups")
    limits.check_limit("groups under an allocation table", len(groups), limits.ALLOCATED_GROUPS)
    table = np.full((size, 2 ** len(groups)), -1, np.int32)
    for row in rows:
        if not len(row) == len(set(row).intersection(groups)) == size:
            raise mistake(f"{row!r} must be the letters of {size} different groups")
        through = list(map(groups.index, row))
        column = sum(1 << group for group in through)
        if table[0, column] >= 0:
            raise mistake(f"{row!r} has the same groups as an earlier row")
        table[:, column] = through
    return table
