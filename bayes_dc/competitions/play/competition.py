"""One edition of a competition: its teams, stages and events, and how it stands after the known matches."""

from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.knockout import KnockoutStage
from bayes_dc.competitions.play.runs import Replay
from bayes_dc.competitions.play.stage import Fixture, Move, Stage
from bayes_dc.competitions.play.table import TableStage
from bayes_dc.competitions.rules.schema import Rules, TableRules
from bayes_dc.competitions.rules.slots import HOME, Slots, repeated
from bayes_dc.competitions.season.results import SCORES, describe
from bayes_dc.data.columns import MATCH, turn
from bayes_dc.errors import DataError, UnknownTeamError, did_you_mean, listing
from bayes_dc.maths.scores import Bools, Ints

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
    decided
        (n_slots,): whether a slot waits for no further match. Lots, a draw or an unknown shoot-out may still vary it.
    possible
        (n_slots, n_teams): which teams may yet fill each slot. It errs only by leaving a question open.
    settled
        A sample of the ways that lots, draws and shoot-outs can have gone, for `Runs.settled`.
    """

    def __init__(
        self, rules: Rules, groups: Mapping[str, Sequence[str]], aliases: Mapping[str, str], division: str = ""
    ) -> None:
        self.rules, self.division, self.slots = rules, division, Slots(rules, groups, aliases)
        self.teams, self.number = self.slots.teams, self.slots.number
        if twice := repeated(stage.name for stage in rules.stages):
            raise self.slots.mistake("the stages", f"two are named {twice[0]!r}")
        self.stages: list[Stage] = []
        before = None
        for stated in rules.stages:
            if isinstance(stated, TableRules):
                before = TableStage(stated, self.slots, before, is_first=not self.stages)
                self.stages.append(before)
            else:
                self.stages.append(KnockoutStage(stated, self.slots, before))
        self.tables = [stage for stage in self.stages if isinstance(stage, TableStage)]
        self.rounds = [stage for stage in self.stages if isinstance(stage, KnockoutStage)]
        self.events = {stage.name: stage.sources for stage in self.stages if stage.is_event}
        self.events |= {name: self._event(name, places) for name, places in rules.events.items()}
        if not self.events:
            raise self.slots.mistake("[events]", 'name at least one, such as champion = ["1"]')

    def _event(self, name: str, places: list[str]) -> Ints:
        slots = self.slots.find(places, f"the event {name!r}")
        later: set[int] = set()  # the slots that their teams may move on to
        for sources, targets in self.moves():
            if later.union(slots).intersection(sources):
                later.update(targets)
        if repeated(slots) or later.intersection(slots):
            raise self.slots.mistake(f"the event {name!r}", "one team could fill two of its slots")
        return slots

    def moves(self) -> Iterator[Move]:
        """Every way that a team passes from one slot to another, in the order of play."""
        for stage in self.stages:
            yield from ((pot.sources, pot.slots) for pot in stage.pots)
            yield from stage.moves()

    def place(self, matches: pd.DataFrame, seed: int) -> None:
        """Fit a season's matches, which are in order of date, into the stages. Refuse any result that fits none."""
        self._matches = matches.reset_index(drop=True)
        replay = Replay(self.slots, self._known_matches(), REPLAYS, np.random.default_rng(seed))
        for stage in self.stages:
            stage.deal(replay)
            for pot in stage.pots:
                replay.decided[pot.slots] = replay.decided[pot.sources].all(axis=0)
            stage.place(replay)
        for stage in self.rounds:
            stage.list_fixtures(replay)
        if wrong := [match for match in replay.unplaced if match.has_outcome]:
            raise DataError(f"No fixture of {self.rules.name} fits {describe(wrong)}. {self._why_not(wrong)}.")

        self.decided, self.settled = replay.decided.all(axis=1), replay.settled
        self.possible = np.ones((len(self.decided), len(self.teams)), bool)
        for slot in np.flatnonzero(self.decided):
            self.possible[slot] = np.bincount(replay.slots[slot], minlength=len(self.teams))
        drawn = np.flatnonzero(self.decided & (self.possible.sum(axis=1) > 1))
        self._draws = dict(zip(drawn, replay.slots[drawn], strict=True))  # who is in each such slot, by replay
        for stage in self.stages:
            self._narrow_by_moves()
            stage.narrow(self.possible)
        self._narrow_by_moves()

    def _narrow_by_moves(self) -> None:
        """A team can fill a slot only if it can fill one that leads there."""
        for sources, targets in self.moves():
            self.possible[targets] &= self.possible[sources].any(axis=0)

    def _known_matches(self) -> list[Any]:
        table = self._matches[[*MATCH, *SCORES, "neutral", "winner", "played", "given"]]
        for match in table[table["given"] & table["winner"].notna()].itertuples():
            if match.winner not in (match.home_team, match.away_team) and str(match.winner).casefold() != "draw":
                raise DataError(
                    f"The winner of {describe([match])} is given as {match.winner!r}. "
                    "Name one of the two teams, or 'draw'."
                )
        rows = table.assign(
            home=pd.Index(self.teams).get_indexer(table["home_team"]),
            away=pd.Index(self.teams).get_indexer(table["away_team"]),
            has_outcome=table["played"] | (table["given"] & table["winner"].notna()),
        )
        return [SimpleNamespace(**row._asdict()) for row in rows.itertuples()]  # which, unlike the rows, pickle

    def _why_not(self, wrong: list[Any]) -> str:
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
        """The open matches that hold up a later one: those of its teams' groups or ties, or else of any."""
        theirs: list[Fixture] = []
        earliest: list[Fixture] = []
        for stage in self.stages[:-1]:
            missing = [each.fixture for each in stage.open_matches()]
            # Teams of a knockout round have no group, so each stands for itself.
            group = [stage.group_of.get(team, team) for team in range(len(self.teams))]
            theirs += [
                each
                for each in missing
                if {group[each.home], group[each.away]} & {group[match.home], group[match.away]}
            ]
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

    def is_certain(self, slots: Ints) -> Bools:
        """Which teams are sure to fill one of these slots."""
        leads_there = np.zeros(len(self.possible), bool)
        leads_there[slots] = True
        for sources, targets in reversed(list(self.moves())):
            leads_there[sources] |= len(sources) == len(targets) and leads_there[targets].all()
        certain = self.possible[leads_there & (self.possible.sum(axis=1) == 1)].any(axis=0)
        # A team may be sure of one of the slots, though a draw has yet to say which.
        is_there = np.zeros((len(self.teams), REPLAYS), bool)
        for slot, teams in self._draws.items():
            if leads_there[slot]:
                is_there[teams, np.arange(REPLAYS)] = True
        certain |= is_there.all(axis=1)
        for table in self.tables:
            # Only a table that every team is in leaves it nowhere else to be.
            for places in (table.shown, table.overall):
                if len(places) == len(self.teams):
                    certain |= ~self.possible[places[~leads_there[places]]].any(axis=0)
        return certain

    def table_of(self, fixtures: list[Fixture]) -> pd.DataFrame:
        """Some fixtures as rows, hosts first. A known match keeps its date, competition, covariates and the rest."""
        table = self._matches.reindex([each.match.Index for each in fixtures]).reset_index(drop=True)
        table = turn(table, np.array([each.match.home == each.away for each in fixtures], bool))
        return table.assign(
            home_team=[self.teams[each.home] for each in fixtures],
            away_team=[self.teams[each.away] for each in fixtures],
            neutral=np.array([each.venue != HOME for each in fixtures], bool),
            competition=table["competition"].replace("", None).fillna(self.division),
        )
