"""One table as the runs left it: its places, its points, and how far it has got."""

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.table import TableStage
from bayes_dc.competitions.questions.tally import Tally
from bayes_dc.maths.bands import tails
from bayes_dc.maths.scores import Bools, Floats


class FinalTable:
    """One table's final places and points. A split is one table with the league before it.

    `expected_position` is by team, if it takes part; and infinite for one that never does.
    """

    def __init__(self, tally: Tally, stage: TableStage) -> None:
        self._tally = tally
        self._stage = stage
        self._totals = np.array(stage.point_totals)
        counts = tally.slots[stage.shown]  # (n_places, n_teams)
        self._reached = reached = counts.sum(axis=0)

        group = np.zeros_like(stage.shown) if stage.rules.split else stage.group
        position = 1 + np.arange(len(group)) - stage.edges[group]
        self._positions = np.unique(position)
        self._times_in = counts.T @ (position[:, None] == self._positions)
        self._largest_group = np.max((counts.T > 0) * np.bincount(group)[group], axis=1)
        self.expected_position = np.where(reached, position @ counts / reached.clip(1), np.inf)

        # The teams that may take part, by group if that is known, and then as they are expected to finish.
        teams = pd.DataFrame({"team": stage.slots.teams})
        keys = [self.expected_position, -reached]
        if any(stage.group_of.values()) and not stage.rules.split:
            teams["group"] = teams.index.map(stage.group_of)
            keys.append(group[counts.argmax(axis=0)])
        order = np.lexsort(keys)
        self._teams = teams.take(order[reached[order] > 0])

    def standings(self, ci_prob: float) -> pd.DataFrame:
        """See `Simulation.standings`."""
        below, above = tails(ci_prob)
        shares = self._tally.points[self._stage] / self._reached.clip(1)[:, None]
        cumulative = shares.cumsum(axis=1)
        # Totals are whole numbers, so the interval has the median and each total with most of its own chance inside.
        midpoints = cumulative - shares / 2
        np.put_along_axis(midpoints, np.argmax(cumulative >= 0.5, axis=1, keepdims=True), 0.5, axis=1)
        played, points, matches = self._so_far(self._stage)
        columns = {
            "played": played.astype(int),
            "points": points.astype(int),
            "matches": matches.round().astype(int) if np.allclose(matches, matches.round(), rtol=0) else matches,
            "expected_points": shares @ self._totals,
            "points_lower": self._totals[np.sum(midpoints < below, axis=1)],
            "points_upper": self._totals[np.sum(midpoints <= above, axis=1) - 1],
            "expected_position": self.expected_position,
        }
        return self._teams.join(pd.DataFrame(columns)).reset_index(drop=True)

    def positions(self) -> pd.DataFrame:
        """See `Simulation.positions`."""
        return self._listed(
            "position", self._positions, self._times_in, self._positions <= self._largest_group[:, None]
        )

    def points(self) -> pd.DataFrame:
        """See `Simulation.points`."""
        counts = self._tally.points[self._stage]
        return self._listed("points", self._totals, counts, counts > 0)

    def _listed(self, name: str, values: np.ndarray, counts: np.ndarray, shown: Bools) -> pd.DataFrame:
        """A row for each team and value that is `shown`, with its chance. `counts` is (n_teams, n_values)."""
        team, at = np.nonzero(shown)
        rows = pd.DataFrame({name: values[at], "probability": counts[team, at] / self._tally.n}, team)
        return self._teams.join(rows).reset_index(drop=True)

    def _so_far(self, stage: TableStage) -> Floats:
        """(3, n_teams): matches and points so far, and matches at the end, with those of tables that lead into this."""
        record = self._so_far(stage.before) if stage.rules.carries_on else np.zeros((3, len(self._reached)))
        played, points, matches = record
        if stage.teams is not None:
            played[stage.teams] += stage.n_played
            points[stage.teams] = stage.points
        counts = self._tally.slots[stage.entry]
        # A team may sit out a split. In any other table, its matches are those it has if it gets there.
        runs = self._tally.n if stage.rules.split else counts.sum(axis=0).clip(1)
        matches += (stage.n_played + stage.n_to_play) @ counts / runs
        return record
