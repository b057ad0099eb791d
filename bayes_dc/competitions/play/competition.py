"""One edition of a competition: its teams, stages and events, and how it stands after the known matches."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.certainty import Certainty
from bayes_dc.competitions.play.knockout import KnockoutStage
from bayes_dc.competitions.play.runs import Replay, Runs
from bayes_dc.competitions.play.stage import Fixture, Stage
from bayes_dc.competitions.play.table import TableStage
from bayes_dc.competitions.rules.schema import Rules, TableRules
from bayes_dc.competitions.rules.slots import HOME, Slots, repeated
from bayes_dc.competitions.season.results import SCORES, describe
from bayes_dc.data.columns import MATCH, SIDES, turn
from bayes_dc.errors import DataError, UnknownTeamError, did_you_mean, listing
from bayes_dc.maths.scores import Ints

REPLAYS = 16_384  # enough to leave some for every way that a round's lots can fall


class Competition:
    """Building one checks the rules. `place` then fits the known matches into its stages.

    Attributes
    ----------
    teams, number
        The teams in order, and each one's position there, by which the stages know it.
    stages, tables, rounds
        Every stage in the order of play, and those of each kind.
    events
        The slots of each event.
    division
        The competition's name in the data, or empty.
    certainty
        What the results prove.
    settled
        A sample of the ways that lots, draws and shoot-outs can have gone, for `Runs.settled`.
    """

    def __init__(
        self, rules: Rules, groups: Mapping[str, Sequence[str]], aliases: Mapping[str, str], division: str = ""
    ) -> None:
        self.rules = rules
        self.division = division
        self.slots = slots = Slots(rules, groups, aliases)
        self.teams = slots.teams
        self.number = slots.number
        if twice := repeated(stage.name for stage in rules.stages):
            raise slots.mistake("the stages", f"two are named {twice[0]!r}")
        self.stages: list[Stage] = []
        before = None
        for stated in rules.stages:
            if isinstance(stated, TableRules):
                before = TableStage(stated, slots, before, is_first=not self.stages)
                self.stages.append(before)
            else:
                self.stages.append(KnockoutStage(stated, slots, before))
        self.tables = [stage for stage in self.stages if isinstance(stage, TableStage)]
        self.rounds = [stage for stage in self.stages if isinstance(stage, KnockoutStage)]
        self.events = {stage.name: stage.sources for stage in self.stages if stage.is_event}
        self.events |= {name: self._event(places, f"the event {name!r}") for name, places in rules.events.items()}
        if not self.events:
            raise slots.mistake("[events]", 'name at least one, such as champion = ["1"]')

    def _event(self, places: list[str], where: str) -> Ints:
        slots = self.slots.find(places, where)
        later: set[int] = set()  # the slots that their teams may move on to
        for sources, targets in self.slots.moves:
            if later.union(slots).intersection(sources):
                later.update(targets)
        if repeated([*slots, *later]):
            raise self.slots.mistake(where, "one team could fill two of its slots")
        return slots

    def place(self, matches: pd.DataFrame, seed: int) -> None:
        """Fit a season's matches, which are in order of date, into the stages. Refuse any result that fits none."""
        self._matches = matches = matches.reset_index(drop=True)
        for side in SIDES:  # a what-if may name its winner as "home" or "away"
            is_named = matches["winner"].astype("str").str.lower() == side
            matches["winner"] = matches["winner"].mask(is_named, matches[f"{side}_team"])
        rows = matches[[*MATCH, *SCORES, "neutral", "winner", "played", "given"]].itertuples()
        replay = Replay(self.slots, list(map(self._known_match, rows)), REPLAYS, np.random.default_rng(seed))
        for stage in self.stages:
            stage.deal(replay)
            for pot in stage.pots:
                replay.decided[pot.slots] = replay.is_ready(pot.sources)
            stage.place(replay)
        for stage in self.rounds:
            stage.list_fixtures(replay)
        if wrong := [match for match in replay.unplaced if match.has_outcome]:
            raise DataError(f"No fixture of {self.rules.name} fits {describe(wrong)}. {self._why_not(wrong)}.")
        self.settled = replay.settled
        self.certainty = Certainty(self.slots, self.stages, replay)

    def play(self, runs: Runs) -> None:
        """Play what is left of every stage."""
        for stage in self.stages:
            stage.deal(runs)
            stage.play(runs)

    def _known_match(self, row: Any) -> SimpleNamespace:
        """A row with its teams' numbers, or -1 for an outsider. Unlike the row itself, this can be pickled."""
        names_winner = row.given and pd.notna(row.winner)
        if names_winner and row.winner not in (row.home_team, row.away_team) and str(row.winner).casefold() != "draw":
            raise DataError(
                f"The winner of {describe([row])} is given as {row.winner!r}. Name one of the two teams, or 'draw'."
            )
        home = self.number.get(row.home_team, -1)
        away = self.number.get(row.away_team, -1)
        return SimpleNamespace(**row._asdict(), home=home, away=away, has_outcome=row.played or names_winner)

    def _why_not(self, wrong: list) -> str:
        """Why some results fit no fixture."""
        teams = {team for match in wrong for team in (match.home_team, match.away_team)}
        if outsiders := self._outsiders(sorted(teams)):
            return f"Its teams do not include {outsiders}"
        if any(table.rules.draw for table in self.tables):
            return "These rules draw the groups afresh in each run. Once the draw is made, write in the groups instead"
        reason = "The teams do not meet, or have already played"
        if len(self.stages) > 1:
            reason += ", or the results that lead to their tie are missing"
        if missing := self._leading_to(wrong[0]):
            reason += f": {listing(list(map(self.describe, missing)), 5)}"
        if len(self.tables) > 1:
            reason += ". Or a points deduction is missing (deductions=, --deduct)"
        return reason

    def _leading_to(self, match: Any) -> list[Fixture]:
        """The open matches that hold up a later one: those of its teams' groups or ties, or else the earliest."""
        theirs = []
        earliest: list[Fixture] = []
        for stage in self.stages[:-1]:
            missing = [each.fixture for each in stage.open_matches]
            theirs += [fixture for fixture in missing if _groups(stage, fixture) & _groups(stage, match)]
            earliest = earliest or missing
        return theirs or earliest

    def describe(self, fixture: Fixture) -> str:
        """A fixture, for a message."""
        return f"{self.teams[fixture.home]} v {self.teams[fixture.away]}"

    def numbers(self, teams: Sequence[str], where: str) -> list[int]:
        """The numbers of some teams that the user names."""
        if outsiders := self._outsiders(teams):
            raise UnknownTeamError(f"{outsiders}, in {where}, is not among the teams of {self.rules.name}.")
        return [self.number[team] for team in teams]

    def _outsiders(self, teams: Sequence[str]) -> str:
        return listing([f"{team!r}{did_you_mean(team, self.teams)}" for team in teams if team not in self.number])

    def table_of(self, fixtures: list[Fixture]) -> pd.DataFrame:
        """Some fixtures as rows, hosts first. A known match keeps its date, competition, covariates and the rest."""
        table = self._matches.reindex([each.match.Index for each in fixtures]).reset_index(drop=True)
        is_turned = np.array([each.match.home == each.away for each in fixtures])
        if is_turned.any():
            table = turn(table, is_turned)
        return table.assign(
            home_team=[self.teams[each.home] for each in fixtures],
            away_team=[self.teams[each.away] for each in fixtures],
            neutral=np.array([each.venue != HOME for each in fixtures], bool),
            competition=table["competition"].replace("", None).fillna(self.division),
        )


def _groups(stage: Stage, match: Any) -> set:
    """The groups of a match's teams in a stage. A team that has none stands for itself."""
    return {stage.group_of.get(team, team) for team in (match.home, match.away)}
