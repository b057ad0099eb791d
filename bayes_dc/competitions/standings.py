"""From scores to the order of a table, in many runs at once.

A team's rank counts the teams of its group that are strictly ahead of it, so level teams share one.
Each criterion then only separates teams that share a rank.
"""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from bayes_dc.competitions import kernels
from bayes_dc.competitions.kernels import Counts
from bayes_dc.maths.scores import Ints

WIN = 3  # points; a draw gives 1
_AWAY = np.array([0, 1], np.int32)[:, None, None]

# What a side gains from one match, given the goals that it scored and conceded.
MEASURES: dict[str, Callable[[Counts, Counts], np.ndarray]] = {
    "points": lambda scored, conceded: np.uint8(WIN) * (scored > conceded) + (scored == conceded),
    "goal_difference": lambda scored, conceded: scored - conceded,
    "goals": lambda scored, conceded: scored,
    "away_goals": lambda scored, conceded: scored * _AWAY,
    "wins": lambda scored, conceded: scored > conceded,
    "away_wins": lambda scored, conceded: (scored > conceded) * _AWAY,
}
OVERALL = [*list(MEASURES)[1:], "opponents_points", "opponents_goal_difference", "opponents_goals"]
CRITERIA = [*OVERALL, *(f"h2h_{name}" for name in MEASURES)]


class Standings:
    """Every team's record, from `goals` by side, fixture and run, and the teams on those `sides`."""

    def __init__(self, goals: Counts, sides: Ints, deductions: Counts) -> None:
        self._goals, self._sides = goals, sides
        self._all_level = np.zeros((len(deductions), goals.shape[2]), np.int32)
        self._gains: dict[str, Counts] = {}
        self._totals: dict[str, Counts] = {}
        self.points = self.total("points") - deductions[:, None]

    def total(self, name: str) -> Counts:
        """A criterion over all matches, by team and run."""
        if name not in self._totals:
            measure = name.removeprefix("opponents_")
            gains = self._gain(name) if name == measure else self.total(measure)[self._sides[::-1].copy()]
            self._totals[name] = self._add_up(gains, self._all_level)
        return self._totals[name]

    def rank(self, tie_breaks: Sequence[str], reapply_h2h: bool, edges: Ints) -> Counts:
        """Ranks within the groups that lie between `edges`, as far as scores can tell."""
        rank = separate(self._all_level, self.points, edges)
        for head_to_head, names in groupby(tie_breaks, lambda name: name.startswith("h2h_")):
            measures = [name.removeprefix("h2h_") for name in names]
            if not head_to_head:
                for name in measures:
                    rank = separate(rank, self.total(name), edges)
                continue
            level = None
            while level is None or (reapply_h2h and not np.array_equal(rank, level)):
                # Neighbouring criteria all read the one mini-table of the teams that were level before them.
                level = rank
                for name in measures:
                    rank = separate(rank, self._add_up(self._gain(name), level), edges)
        return rank

    def _gain(self, name: str) -> Counts:
        if name not in self._gains:
            self._gains[name] = np.ascontiguousarray(MEASURES[name](self._goals, self._goals[::-1]), np.int32)
        return self._gains[name]

    def _add_up(self, gains: Counts, rank: Counts) -> Counts:
        totals = np.zeros_like(rank)
        kernels.add_up(totals, gains, self._sides, rank)
        return totals


def separate(rank: Counts, values: Counts, edges: Ints) -> Counts:
    """The ranks once teams that were level have been ordered by `values`, highest first."""
    refined = rank.copy()
    kernels.separate(refined, rank, values, edges)
    return refined


def line_up(rank: Counts, edges: Ints) -> Counts:
    """The row that holds each place, group after group, given ranks that no two share."""
    places = np.empty_like(rank)
    kernels.line_up(places, rank, edges[:-1].repeat(np.diff(edges)))
    return places
