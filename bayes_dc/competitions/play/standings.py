"""From scores to the order of a table, in many runs at once.

A table has a row for each team, group after group, and its arrays are (n_rows, n_runs). A row's rank counts
the rows that are strictly ahead of it, those of earlier groups included, so tied teams share one. Each
criterion then only separates teams that share a rank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bayes_dc.competitions.play.kernels import Counts, add_up, pick, put, separate
from bayes_dc.competitions.rules.schema import CARRIED, GAINS
from bayes_dc.maths.random_scores import Goals
from bayes_dc.maths.scores import Bools, Ints


class Scores(NamedTuple):
    """Some matches of a table."""

    goals: Goals  # (2, n_matches, n_runs), with a single run if they are the same in all
    sides: Ints  # (2, n_matches): the rows of the home and away teams


class Earlier(NamedTuple):
    """The table before, for teams that keep their record from it."""

    standings: "Standings"
    rows: Counts  # each team's row there
    kept: Counts  # (n_rows, 1): 1 where the record carries over
    tie_breaks: dict  # the value of each that is in CARRIED


@dataclass
class Standings:
    """Every team's record. `opening` holds the points that it starts on."""

    scores: list[Scores]
    win_points: int
    opening: Counts
    earlier: Earlier | None = None

    @cached_property
    def points(self) -> Counts:
        """The official points."""
        return self.criterion("points")

    def criterion(self, name: str, mini_table: Counts | None = None) -> Counts:
        """The points or a tie-break, over the matches between rows with the same label in `mini_table`, or over all."""
        if name == "points":
            return self.opening + self._own_total(name, mini_table)
        if self.earlier and name in CARRIED:
            return self.earlier.tie_breaks[name]
        if name.startswith("opponents_"):
            meetings = np.zeros((len(self.opening),) * 2)
            for _, sides in self.scores:
                np.add.at(meetings, tuple(sides), 1)
            return ((meetings + meetings.T) @ self._total(name.removeprefix("opponents_"), None)).astype(np.int32)
        return self._total(name.removeprefix("h2h_"), mini_table)

    def rank(self, tie_breaks: Sequence[str], reapply_h2h: bool, edges: Ints) -> Counts:
        """Ranks within the groups that lie between `edges`, as far as scores can tell."""
        all_tied = np.zeros_like(self.opening) + edges[:-1].repeat(np.diff(edges))[:, None].astype(np.int32)
        rank = separate(all_tied, self.points, edges)
        for head_to_head, neighbours in groupby(tie_breaks, lambda name: name.startswith("h2h_")):
            names = list(neighbours)
            again = bool(has_ties(rank).any())
            while again:
                before = rank  # neighbouring head-to-head criteria all read the mini-tables of the teams tied here
                for name in names:
                    rank = separate(rank, self.criterion(name, before if head_to_head else None), edges)
                again = head_to_head and reapply_h2h and (has_ties(rank) & (rank > before)).any()
        return rank

    def _total(self, measure: str, mini_table: Counts | None) -> Counts:
        """A measure summed over this table's matches, and over any that carry over from the table before."""
        totals = self._own_total(measure, mini_table)
        if not self.earlier:
            return totals
        standings, rows, kept, _ = self.earlier
        if mini_table is not None:
            mini_table = put(np.full_like(standings.opening, -1), rows, mini_table)
        return totals + kept * pick(standings._total(measure, mini_table), rows)

    def _own_total(self, measure: str, mini_table: Counts | None) -> Counts:
        gains = (self.win_points, 1, 0, 0) if measure == "points" else GAINS[measure.removeprefix("away_")]
        weights = np.array([gains, gains], np.int16)
        if measure.startswith("away_"):
            weights[0] = 0
        totals = np.zeros_like(self.opening, np.int16)
        for goals, sides in self.scores:
            # Over all matches, results that are the same in every run are added up only once.
            labels = np.zeros_like(totals[:, : goals.shape[2]]) if mini_table is None else mini_table.astype(np.int16)
            if goals.shape[2] < labels.shape[1]:
                goals = goals.repeat(labels.shape[1], axis=2)
            totals += add_up(goals, sides, labels, weights)
        return totals.astype(np.int32)


def has_ties(rank: Counts) -> Bools:
    """In which runs two rows share a rank, which makes the sum of the ranks fall short."""
    return rank.sum(axis=0, dtype=np.int32) < sum(range(len(rank)))
