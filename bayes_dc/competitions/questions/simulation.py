"""What came of simulating a competition."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions import views
from bayes_dc.competitions.play.simulator import Simulator
from bayes_dc.competitions.play.table import TableStage
from bayes_dc.competitions.questions import fixtures
from bayes_dc.competitions.questions.chances import Chances
from bayes_dc.competitions.questions.conditions import EXAMPLES, Condition, in_words, read_conditions
from bayes_dc.competitions.questions.final_table import FinalTable
from bayes_dc.competitions.questions.importance import choose_matches, importance
from bayes_dc.competitions.questions.league_table import league_table
from bayes_dc.competitions.questions.tally import Tally
from bayes_dc.display import Summarised, View
from bayes_dc.errors import BayesDCError, check_choice, check_choices, check_switches
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.scores import Ints


@dataclass(eq=False, repr=False)
class Simulation(Summarised):
    """What `simulate` returns.

    Attributes
    ----------
    name, n, as_of, seed
        The competition, the number of runs, the fit's date and the seed that repeats the runs.
    start, end
        The first and last days of the competition, or None if they are not known.
    rules, division
        The rules as they were played, and the competition's name in the data.
    events
        What `table` gives the chance of: reaching each stage, in order, and then the rest.
    teams
        Group by group, in order of name.
    tables, rounds
        The names of the stages that are played for points, and of the knockout rounds.
    has_table
        Whether there is any such table, as `standings`, `positions` and `points` need.
    drift
        The standard deviation of a team's change in strength over a year of a run.
    adjustments
        What the user changed in the fit, as sentences.
    """

    _simulator: Simulator
    _matches: pd.DataFrame  # as `fixtures.known_fixtures` lists them
    as_of: pd.Timestamp
    start: pd.Timestamp | None
    end: pd.Timestamp | None
    adjustments: list[str]
    _adjusted_teams: list[str]
    _notes: list[str]
    _deductions: pd.DataFrame  # those in force, as `read_deductions` lists them
    _conditions: list[Condition]

    def __post_init__(self) -> None:
        competition, self._rates, _, self.seed, _ = self._simulator
        self._competition = competition
        self._tally = Tally(self._simulator, self._conditions, [])
        self.n = self._tally.n
        self.rules = competition.rules
        self.name = self.rules.name
        self.drift = self._rates.drift.yearly
        self.division = competition.division
        self.teams = competition.teams
        self.events = list(competition.events)
        self.tables = [stage.name for stage in competition.tables]
        self.rounds = [stage.name for stage in competition.rounds]
        self.has_table = bool(self.tables)

    def table(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each team's chance of each event, with the favourite first.

        `lower` and `upper` bound the chance that we would give if we knew the teams' true ratings today.
        `mc_error` is the standard error that simulating only `n` times leaves in `probability`.
        For a fit from `Fit.adjust`, `adjusted` marks the teams whose ratings were changed.
        """
        table = self._by_event(**self._chances.columns(ci_prob))
        return table.assign(adjusted=table["team"].isin(self._adjusted_teams)) if self.adjustments else table

    def status(self) -> pd.DataFrame:
        """For each team and event, whether it is "out", "certain" or still "open".

        The first two are proved by the results, where a chance of 0 or 1 is only what the runs showed.
        A team that is out only through how its rivals must share their points stays "open".
        """
        certainty = self._competition.certainty
        events = self._competition.events.values()
        out = [~certainty.possible[slots].any(axis=0) for slots in events]
        certain = list(map(certainty.is_certain, events))
        return self._by_event(status=np.select([out, certain], ["out", "certain"], "open"))

    def draws(self, event: str) -> pd.DataFrame:
        """Each team's chance of an event under each posterior draw, with simulation noise taken out.

        The band in `table` is the quantiles of a row. Rows are sampled apart, so a column's sum is not exact.
        """
        check_choice("event", event, self.events)
        sample = pd.DataFrame(self._chances.sample[self.events.index(event)], pd.Index(self.teams, name="team"))
        return sample.take(self._order).rename_axis(columns="draw")

    def standings(self, ci_prob: float = CI_PROB, stage: str | None = None) -> pd.DataFrame:
        """Each team's matches and points so far, and its final matches, expected points and expected position.

        `points_lower` and `points_upper` hold the final total itself, luck included, with about `ci_prob`.
        A league that splits has one row a club, positions over the whole league, and the official
        points, after any halving. `matches` is a mean if it depends on which group a club ends in.

        `stage` picks one of `tables`. By default it is the first, with any split that follows. In a
        table that not all teams reach, the figures are those of a team if it does.
        """
        return self._final_table(stage).standings(ci_prob)

    def league_table(self) -> pd.DataFrame:
        """The table as it stands: each team's `position`, record, goals, points and `form` in five matches.

        `points` are the official ones, after those `deducted`. Teams that only lots could part share a position.
        """
        standings = self.standings()
        return league_table(self._league_stages, standings, self._matches)

    def positions(self, stage: str | None = None) -> pd.DataFrame:
        """The chance of each final position in the table, or in the team's group. `stage` is as in `standings`."""
        return self._final_table(stage).positions()

    def points(self, stage: str | None = None) -> pd.DataFrame:
        """The chance of each final total of points that came up, after deductions. `stage` is as in `standings`."""
        return self._final_table(stage).points()

    def opponents(self) -> pd.DataFrame:
        """The chance of meeting each opponent in each round: outright, and `if_reached` by the team."""
        ties = self._tally.ties * ~np.eye(len(self.teams), dtype=bool)
        meetings = (ties + ties.mT).swapaxes(0, 1)[self._order]
        row, stage, opponent = np.nonzero(meetings)
        times = meetings[row, stage, opponent]
        table = pd.DataFrame(
            {
                "team": np.take(self.teams, self._order[row]),
                "round": np.array(self.rounds, str)[stage],
                "opponent": np.take(self.teams, opponent),
                "probability": times / self.n,
                "if_reached": times / meetings.sum(axis=2)[row, stage],
            }
        )
        return table.take(np.lexsort((-times, stage, row))).reset_index(drop=True)

    def bracket(self) -> pd.DataFrame:
        """Who may fill each side of each tie, likeliest first.

        `slot` is the side's name in the rules, and `feeds_from` the tie whose winner fills it, if there is one.
        `probability` is the chance that the team is there, and `wins` that it is in the tie and wins it.
        """
        shares = self._tally.slots / self.n
        rows = []
        won: dict = {}  # the tie whose winner fills a slot
        for stage in self._competition.rounds:
            # A pot of two winners that only orders them leaves the shape of the bracket as it is.
            for pot in stage.pots:
                if set(pot.slots) in map(set, stage.sides.T):
                    won.update(zip(pot.slots, map(won.get, pot.sources), strict=True))
            for name, sides, winner in zip(stage.rules.ties, stage.sides.T, stage.outcomes[0], strict=True):
                for side, slot in enumerate(sides):
                    about = stage.name, name, side, stage.slots.names[slot], won.get(slot)
                    likeliest = np.argsort(-shares[slot], kind="stable")[: np.count_nonzero(shares[slot])]
                    rows += [(*about, self.teams[team], shares[slot, team], shares[winner, team]) for team in likeliest]
                won[winner] = name
        columns = ["round", "tie", "side", "slot", "feeds_from", "team", "probability", "wins"]
        return pd.DataFrame(rows, columns=columns).astype({"feeds_from": "str"})

    def matches(self) -> pd.DataFrame:
        """Every match that is played, or whose teams are known. `supposed` marks those that came from `results`.

        If any went to extra time or penalties, the columns for those follow.
        """
        return self._matches[fixtures.SHOWN].join(self._matches.filter(fixtures.LATER).dropna(axis=1, how="all"))

    def fixtures(self) -> pd.DataFrame:
        """The matches to come whose teams are known, at their venues and ready for `Fit.predict`.

        A match that may be at either team's ground, as no fixture list says which, is given as neutral.
        """
        return fixtures.to_price(self._matches)

    def chance(self, *conditions: str, given: str | Iterable[str] = (), ci_prob: float = CI_PROB) -> pd.DataFrame:
        """The chance that all of some things happen, perhaps given others, as one row with its band.

        A condition is a team's name and then an event ("Arsenal champion", "Leeds not relegated"), the
        outcome of its next match ("Arsenal wins", "draws" or "loses"), or that of its next match with
        one team ("Arsenal beats Chelsea", "draws with" or "loses to"). To win a single knockout match, or
        the second of two legs, is to go through.

        `given` keeps only the `runs` in which it holds, so it learns about the ratings as well. For the
        effect of the points alone, pass a what-if to `simulate` in `results`.
        """
        tails(ci_prob)
        asked = read_conditions(self._competition, conditions)
        if not asked:
            raise BayesDCError(f"Give at least one condition, {EXAMPLES}.")
        assumed = self._conditions + read_conditions(self._competition, given)
        tally = Tally(self._simulator, assumed, asked)
        columns = tally.chances(tally.asked[None], [asked[0].team]).columns(ci_prob)
        kind = "conditional" if assumed else "joint" if len(asked) > 1 else "single"
        return pd.DataFrame(
            {"question": in_words(asked), "given": in_words(assumed), "kind": kind, **columns, "runs": tally.n}
        )

    def given(self, *conditions: str) -> "Simulation":
        """The simulation of only those runs in which these conditions hold. They are written as in `chance`."""
        return replace(self, _conditions=self._conditions + read_conditions(self._competition, conditions))

    def importance(
        self, events: str | Iterable[str] | None = None, matches: Any = None, *, all_teams: bool = False
    ) -> pd.DataFrame:
        """How much each coming match moves each side's chances, with the largest `swing` first.

        `if_home_win`, `if_draw` and `if_away_win` are the chances in the runs with that outcome, so like
        `given` they learn about the ratings. `swing` is the highest less the lowest, and `mc_error` is its
        standard error. All matches come from the one set of runs.

        To win a single knockout match, or the second of two legs, is to go through.

        Parameters
        ----------
        events
            By default, all of them.
        matches
            A table of fixtures, a list of pairs of teams, or "all". By default, each team's next match,
            or all if the fixtures have no dates.
        all_teams
            Whether to include the teams that are not playing in the match.
        """
        names = self.events if events is None else check_choices("event", events, self.events)
        check_switches(all_teams=all_teams)
        chosen = choose_matches(self._competition, matches)
        return importance(self._simulator, chosen, names, all_teams, self._conditions)

    def notes(self) -> list[str]:
        """What was taken as played or as a what-if, and how much was simulated."""
        notes = self._notes + self.adjustments
        if self._conditions:
            notes.append(
                f"Conditional on {in_words(self._conditions)}: only the {self.n / self._simulator.n:.1%} of runs in "
                "which that happens are counted, which also says something about the ratings."
            )
        error = self._chances.mc_error.max()
        draws = np.count_nonzero(self._tally.runs)
        return [*notes, f"{self.n:,} runs over {draws:,} posterior draws; simulation error at most {error:.2%}."]

    @cached_property
    def _chances(self) -> Chances:
        """By event and team."""
        return self._tally.chances(self._tally.events.mT, slice(None))

    @cached_property
    def _order(self) -> Ints:
        """The order in which teams are listed: by their chance of the last stages, and then by expected position."""
        ladder = [stage.name for stage in self._competition.stages if stage.name in self.events]
        if ladder and "champion" in self.events:
            ladder.append("champion")
        position = self._final_table(None).expected_position if self.has_table else np.zeros(len(self.teams))
        chances = [-self._chances.probability[self.events.index(name)] for name in ladder]
        return np.lexsort([position, *chances])  # the last key counts first

    @property
    def _league_stages(self) -> list[TableStage]:
        """The first table, and any splits that follow it."""
        first, *later = self._competition.tables
        return [first, *takewhile(lambda table: table.rules.split, later)]

    def _final_table(self, stage: str | None) -> FinalTable:
        if not self.has_table:
            raise BayesDCError(f"{self.name} has no table, so there are no positions or points.")
        if stage is None:
            return FinalTable(self._tally, self._league_stages[-1])
        check_choice("table", stage, self.tables)
        return FinalTable(self._tally, self._competition.tables[self.tables.index(stage)])

    def _by_event(self, **columns: np.ndarray) -> pd.DataFrame:
        """A row for each team and event, from arrays by event and team."""
        rows = pd.MultiIndex.from_product([np.take(self.teams, self._order), self.events], names=["team", "event"])
        return rows.to_frame(index=False).assign(
            **{name: each.T[self._order].ravel() for name, each in columns.items()}
        )

    def _view(self, ci_prob: float = CI_PROB, shown: pd.DataFrame | None = None) -> View:
        """The chances in these rows of `table`, or in all."""
        chances = (self.table(ci_prob) if shown is None else shown).merge(self.status())
        table = views.chances(chances, self.standings(ci_prob) if self.has_table else None, self.rounds, ci_prob)
        return View(f"{self.name}, as of {self.as_of:%Y-%m-%d}", self.notes(), [table])
