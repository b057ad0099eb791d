"""What the results so far prove: which teams cannot fill a slot, and which are sure to fill one of several."""

import numpy as np

from bayes_dc.competitions.play.kernels import is_among
from bayes_dc.competitions.play.knockout import KnockoutStage
from bayes_dc.competitions.play.runs import Replay
from bayes_dc.competitions.play.stage import Stage
from bayes_dc.competitions.play.table import TableStage
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.maths.scores import Bools, Ints

UNREACHABLE = 10**9  # points


class Certainty:
    """The proofs, from the slots that are decided and from bounds on each team's final points.

    Attributes
    ----------
    decided
        (n_slots,): whether a slot waits for no further match. Lots, a draw or an unknown shoot-out may still vary it.
    possible
        (n_slots, n_teams): which teams may yet fill each slot. It errs only by leaving a question open.
    """

    def __init__(self, slots: Slots, stages: list[Stage], replay: Replay) -> None:
        self._moves = slots.moves
        self._n_teams = n_teams = len(slots.teams)
        self.decided = replay.decided.all(axis=1)
        self.possible = np.ones((len(self.decided), n_teams), bool)
        for slot in np.flatnonzero(self.decided):
            self.possible[slot] = np.bincount(replay.slots[slot], minlength=n_teams)
        self._is_drawn = self.decided & (self.possible.sum(axis=1) > 1)
        self._ways_drawn = replay.slots[self._is_drawn]
        self._whole_tables: list[Ints] = []  # the places of each table that every team is in
        self._points = np.zeros(
            (2, n_teams), int
        )  # the fewest and the most that each team can have in its latest table
        for stage in stages:
            self._narrow_by_moves()
            if isinstance(stage, TableStage):
                self._narrow_table(stage)
            elif isinstance(stage, KnockoutStage) and stage.rules.only_if_level:
                self._narrow_play_off(stage)
        self._narrow_by_moves()

    def is_certain(self, slots: Ints) -> Bools:
        """Which teams are sure to fill one of these slots."""
        leads_there = np.zeros_like(self.decided)
        leads_there[slots] = True
        for sources, targets in reversed(self._moves):
            leads_there[sources] |= len(sources) == len(targets) and leads_there[targets].all()
        certain = self.possible[leads_there & (self.possible.sum(axis=1) == 1)].any(axis=0)
        # A team may be sure of one of the slots, though a draw has yet to say which.
        certain |= is_among(self._ways_drawn[leads_there[self._is_drawn]], self._n_teams).all(axis=1)
        for places in self._whole_tables:
            certain |= ~self.possible[places[~leads_there[places]]].any(axis=0)
        return certain

    def _narrow_by_moves(self) -> None:
        """A team can fill a slot only if it can fill one that leads there."""
        for sources, targets in self._moves:
            self.possible[targets] &= self.possible[sources].any(axis=0)

    def _narrow_table(self, table: TableStage) -> None:
        """Bound each team's final points, and so its place: it is behind any that it cannot catch."""
        if table.teams is None:
            lowest, highest = table.carried(self._points[:, None])[0] - table.deducted
        else:
            lowest = highest = table.points[:, None]
        entrants = self.possible[table.entry]  # (n_rows, n_teams), as the bounds now become
        lowest = np.where(entrants, lowest, UNREACHABLE)
        highest = np.where(entrants, highest + table.rules.win_points * table.n_to_play[:, None], -UNREACHABLE)
        self._points = np.where(entrants.any(axis=0), [lowest.min(axis=0), highest.max(axis=0)], self._points)
        rows = np.arange(len(entrants))
        rankings = [(table.places[group], group) for group in table.by_group(rows)]
        for places, among in [*rankings, (table.overall, rows)]:
            fewest = lowest[among].min(axis=0)
            most = highest[among].max(axis=0)
            surely_ahead = np.sum(fewest[self.is_certain(table.entry[among]), None] > most, axis=0)
            perhaps_ahead = np.sum(most[:, None] >= fewest, axis=0) - 1  # but for the team itself
            place = np.arange(len(places))[:, None]
            self.possible[places] &= (surely_ahead <= place) & (place <= perhaps_ahead)
        self._whole_tables += [places for places in (table.shown, table.overall) if len(places) == self._n_teams]

    def _narrow_play_off(self, stage: KnockoutStage) -> None:
        """A tie that is only for sides level on points cannot be won by one that cannot catch the other."""
        sides = self.possible[stage.sides]
        lowest, highest = self._points
        may_catch = (highest[:, None] >= lowest) & ~np.eye(self._n_teams, dtype=bool)
        for outcome, against in zip(stage.outcomes, [may_catch.T, may_catch], strict=True):
            self.possible[outcome] &= (sides & (sides[::-1] @ against)).any(axis=0)
