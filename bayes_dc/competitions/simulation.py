"""What came of simulating a competition."""

from functools import cached_property

import numpy as np
import pandas as pd

from bayes_dc.competitions.chances import Chances
from bayes_dc.competitions.engine import Plan
from bayes_dc.competitions.standings import Standings
from bayes_dc.competitions.tally import Tally
from bayes_dc.display import Summarised
from bayes_dc.errors import BayesDCError, check_choice
from bayes_dc.maths.bands import CI_PROB, band, tails
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.runtime import map_threads


class Simulation(Summarised):
    """What `simulate` returns.

    Attributes
    ----------
    name, n, as_of, seed
        The competition, the number of runs, the fit's date and the seed that repeats the runs.
    events
        What `table` gives the chance of: the knockout rounds in order, and then the rest.
    teams
        Group by group, in order of name.
    has_table
        Whether any stage is played for points, as `standings`, `positions` and `points` need.
    """

    def __init__(
        self, plan: Plan, tally: Tally, as_of: pd.Timestamp, seed: int, posterior_draws: int, notes: list[str]
    ) -> None:
        bracket = plan.bracket
        self.name, self.n, self.as_of, self.seed = bracket.rules.name, int(tally.runs.sum()), as_of, seed
        self.events, self.teams, self.has_table = list(bracket.events), bracket.teams, bool(bracket.rules.table)
        self._bracket, self._tally, self._notes, self._posterior_draws = bracket, tally, notes, posterior_draws
        self._deductions = plan.deductions
        played = plan.goals[0] >= 0
        self._so_far = Standings(plan.goals[:, played, None], plan.sides[:, played].copy(), plan.deductions)
        self._played = np.bincount(plan.sides[:, played].ravel(), minlength=len(self.teams))
        strength = np.log(plan.strengths.scoring / plan.strengths.conceding).T
        self._chances = [Chances.of(hits.T, tally.runs, strength) for hits in tally.events]

    def table(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each team's chance of each event, with the favourite first.

        `lower` and `upper` bound the chance that we would give if we knew the teams' true ratings.
        `mc_error` is the standard error that simulating only `n` times leaves in `probability`.
        """
        tails(ci_prob)
        probability = np.array([chances.probability for chances in self._chances])
        lower, upper = np.stack(map_threads(lambda sample: band(sample, ci_prob), self._samples), axis=1)
        columns = {
            "probability": probability,
            # The mean of a very long shot can lie outside its own quantiles.
            "lower": np.minimum(lower, probability),
            "upper": np.maximum(upper, probability),
            "mc_error": np.array([chances.mc_error(self._posterior_draws) for chances in self._chances]),
        }
        rows = pd.MultiIndex.from_product([np.take(self.teams, self._order), self.events], names=["team", "event"])
        by_row = {name: each.T[self._order].ravel() for name, each in columns.items()}
        return rows.to_frame(index=False).assign(**by_row)

    def draws(self, event: str) -> pd.DataFrame:
        """Each team's chance of an event under each posterior draw, with simulation noise taken out.

        The band in `table` is the quantiles of a row. Rows are sampled apart, so a column's sum is not exact.
        """
        check_choice("event", event, self.events)
        sample = pd.DataFrame(self._samples[self.events.index(event)], pd.Index(self.teams, name="team"))
        return sample.take(self._order).rename_axis(columns="draw")

    def standings(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each team's matches and points so far, and its expected final points and position.

        `points_lower` and `points_upper` hold the final total itself, luck included, with about `ci_prob`.
        """
        shares = self._shares(self._tally.points)
        # Totals are whole numbers, so an end is kept only if more than half of its own chance is inside.
        midpoints = shares.cumsum(axis=1) - shares / 2
        below, above = tails(ci_prob)
        median = (shares.cumsum(axis=1) < 0.5).sum(axis=1)
        lower, upper = (midpoints < below).sum(axis=1), (midpoints <= above).sum(axis=1) - 1
        table = self._by_team(np.arange(len(self.teams))).assign(
            played=self._played,
            points=self._so_far.points[:, 0],
            expected_points=shares @ np.arange(shares.shape[1]) - self._deductions,
            points_lower=np.minimum(lower, median) - self._deductions,
            points_upper=np.maximum(upper, median) - self._deductions,
            expected_position=self._expected_position,
        )
        return table.take(self._table_order).reset_index(drop=True)

    def positions(self) -> pd.DataFrame:
        """The chance of each final position in the table, or in the team's group."""
        shares = self._shares(self._tally.places)[self._table_order]
        sizes = np.diff(self._bracket.edges)[self._bracket.group][self._table_order]
        row, place = np.nonzero(np.arange(shares.shape[1]) < sizes[:, None])
        return self._by_team(self._table_order[row]).assign(position=place + 1, probability=shares[row, place])

    def points(self) -> pd.DataFrame:
        """The chance of each final total of points that came up, after deductions."""
        shares = self._shares(self._tally.points)[self._table_order]
        row, earned = np.nonzero(shares)
        team = self._table_order[row]
        return self._by_team(team).assign(points=earned - self._deductions[team], probability=shares[row, earned])

    def opponents(self) -> pd.DataFrame:
        """The chance of meeting each opponent in each round: outright, and `if_reached` by the team."""
        listed = self._tally.meetings * ~np.eye(len(self.teams), dtype=bool)
        meetings = (listed + listed.transpose(0, 2, 1)).transpose(1, 0, 2)[self._order]
        row, stage, opponent = np.nonzero(meetings)
        times = meetings[row, stage, opponent]
        table = pd.DataFrame(
            {
                "team": np.take(self.teams, self._order[row]),
                "round": np.array([each.rules.name for each in self._bracket.rounds], str)[stage],
                "opponent": np.take(self.teams, opponent),
                "probability": times / self.n,
                "if_reached": times / meetings.sum(axis=2)[row, stage],
            }
        )
        return table.take(np.lexsort((-times, stage, row))).reset_index(drop=True)

    def notes(self) -> list[str]:
        """What was taken as played, and how much was simulated."""
        error = max(chances.mc_error(self._posterior_draws).max() for chances in self._chances)
        runs = f"{self.n:,} runs over {len(self._tally.runs):,} posterior draws; simulation error at most {error:.2%}."
        return [*self._notes, runs]

    @cached_property
    def _samples(self) -> list[Floats]:
        generators = np.random.default_rng(self.seed).spawn(len(self.events))
        return map_threads(lambda pair: pair[0].sample(pair[1]), list(zip(self._chances, generators, strict=True)))

    @cached_property
    def _expected_position(self) -> Floats:
        places = self._tally.places
        return np.asarray(places @ np.arange(1, places.shape[1] + 1) / self.n)

    @cached_property
    def _table_order(self) -> Ints:
        return np.lexsort((self._expected_position, self._bracket.group))

    @cached_property
    def _order(self) -> Ints:
        """A league's teams as they are expected to finish, and a tournament's by how far they may go."""
        rounds = [each.rules.name for each in self._bracket.rounds if each.rules.event]
        ladder = [name for name in (*rounds, "champion") if name in self.events] if rounds else []
        chances = [self._chances[self.events.index(name)].probability for name in ladder]
        return np.lexsort([self._expected_position, *np.negative(chances)])  # the last key counts first

    def _shares(self, counts: Ints) -> Floats:
        if not self.has_table:
            raise BayesDCError(f"{self.name} has no table, so there are no positions or points.")
        return counts / self.n

    def _by_team(self, teams: Ints) -> pd.DataFrame:
        table = pd.DataFrame({"team": np.take(self.teams, teams)})
        groups = self._bracket.groups
        return table if groups == [""] else table.assign(group=np.take(groups, self._bracket.group[teams]))

    def _summary(self) -> tuple[str, list[str], pd.DataFrame]:
        chances = {name: each.probability for name, each in zip(self.events, self._chances, strict=True)}
        table = pd.DataFrame({"team": self.teams} | chances).take(self._order)
        return f"{self.name}, as of {self.as_of:%Y-%m-%d}", [*self.notes(), "`table()` has the bands."], table
