"""What the results so far prove: which teams cannot fill a slot, and which are sure to fill one of several."""

import numpy as np

from bayes_dc.competitions.play.kernels import is_among
from bayes_dc.competitions.play.runs import Replay
from bayes_dc.competitions.play.stage import Stage
from bayes_dc.competitions.play.table import TableStage
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.maths.scores import Bools, Ints


class Certainty:
    """The proofs, from the slots that are decided and from bounds on final points, in tables whose teams are known.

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
        for stage in stages:
            if isinstance(stage, TableStage):
                self._narrow_table(stage)
                self._whole_tables += [places for places in (stage.shown, stage.overall) if len(places) == n_teams]
        for sources, targets in self._moves:  # a team can fill a slot only if it can fill one that leads there
            self.possible[targets] &= self.possible[sources].any(axis=0)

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

    def _narrow_table(self, table: TableStage) -> None:
        """Bound each team's final points, and so its place: it is behind any that it cannot catch."""
        if table.teams is None:
            return
        fewest = table.points
        most = fewest + table.rules.win_points * table.n_to_play
        rows = np.arange(len(fewest))
        rankings = [(table.places[group], group) for group in table.by_group(rows)]
        for places, among in [*rankings, (table.overall, rows)]:
            surely_ahead = np.sum(fewest[among, None] > most[among], axis=0)
            perhaps_ahead = np.sum(most[among, None] >= fewest[among], axis=0) - 1  # but for the team itself
            place = np.arange(len(places))[:, None]
            self.possible[np.ix_(places, table.teams[among])] &= (surely_ahead <= place) & (place <= perhaps_ahead)
