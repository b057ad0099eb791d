"""What a table stage and a knockout stage have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayes_dc.competitions.play.kernels import Counts
from bayes_dc.competitions.play.pots import ConstrainedDraw, Pot
from bayes_dc.competitions.play.runs import Replay, Runs
from bayes_dc.competitions.rules.schema import StageRules, dealt_slots
from bayes_dc.competitions.rules.slots import HOME, NEUTRAL, Slots
from bayes_dc.errors import DataError
from bayes_dc.maths.scores import Bools, Ints

# A known match is a row of the season's table, with its teams' numbers in `home` and `away`. This stands for none.
NO_MATCH = SimpleNamespace(Index=-1, date=pd.NaT, home=-1, neutral=False, played=False, has_outcome=False)
NO_CELL = -(2**30)  # which stays negative when a stage's first cell is added to it

type Meetings = Iterator[tuple[Bools, int]]  # who may meet whom, as (n_teams, n_teams), and at what venue


class Fixture(NamedTuple):
    """Two teams by number, their venue, and the known match between them, which may list them either way round."""

    home: int
    away: int
    venue: int
    match: Any = NO_MATCH

    def with_host_first(self) -> Self:
        """The fixture with a venue that names no team: at the HOME of the side listed first, or NEUTRAL."""
        if self.venue == self.away:
            return self._replace(home=self.away, away=self.home, venue=HOME)
        if self.venue == self.home:
            return self._replace(venue=HOME)
        if self.venue >= 0 or self.match.neutral:
            return self._replace(venue=NEUTRAL)
        return self


@dataclass(eq=False)
class OpenMatch:
    """A coming match that questions may be asked about. `key` and `rows` say where it is in `Runs.margins`."""

    fixture: Fixture
    key: tuple[str, int]
    rows: slice
    may_draw: bool

    @property
    def date(self) -> pd.Timestamp:
        """NaT if it is not known."""
        return self.fixture.match.date

    def outcome(self, runs: Runs) -> Counts:
        """In each run, 1 for a home win, 0 for a draw and -1 for an away win."""
        teams, margins = runs.margins[self.key]
        first, second = (teams[:, self.rows] == self.fixture.home).astype(np.int32)
        return np.sign((margins[self.rows] * (first - second)).sum(axis=0, dtype=np.int32))


class Stage(ABC):
    """One stage of a competition, with its rules, its slots and its known matches.

    Attributes
    ----------
    before
        The latest table stage before this one, or None.
    sources
        The slots that supply its teams.
    is_event
        Whether reaching the stage is an event.
    pots
        The draws and seedings that come first.
    results, coming
        Its fixtures whose teams are known: those with a score, and the rest. `place` fills them in.
    open_matches
        The coming ones whose outcome is open, with only the next match of each tie.
    own_cells
        (n_matches, n_teams): for the `i`th coming fixture, `2 * i` under its home team and `2 * i + 1` under its away
        team, by which `GoalRates` finds its rates. NO_CELL where the teams or the host are not known.
    group_of
        Each team's group by name, where it has one that is known.
    """

    sources: Ints
    is_event: bool

    def __init__(self, rules: StageRules, slots: Slots, before: Any) -> None:
        self.name = rules.name
        self.where = f"the stage {rules.name!r}"
        self.slots = slots
        self.before = before
        self.results: list[Fixture] = []
        self.coming: list[Fixture] = []
        self.open_matches: list[OpenMatch] = []
        self.group_of: dict[int, str] = {}
        self.pots: list[Pot] = []
        if rules.seed and not before:
            raise self._mistake("seed needs an earlier table")
        for seeded, stated in (False, rules.draw), (True, rules.seed):
            for name, places in stated.items():
                sources = slots.take(places, self.where)
                self.pots.append(Pot(sources, slots.add(dealt_slots(name, len(sources)), self.where, sources), seeded))
        self._draws: Sequence = self.pots

    def _mistake(self, what: str) -> DataError:
        return self.slots.mistake(self.where, what)

    def _keep_apart(self, rules: StageRules, groups: Sequence[Ints]) -> None:
        """Constrain the draw, so that the sets in `rules.apart` are spread over these groups or ties."""
        if rules.apart:
            drawn = len(rules.draw)
            self._draws = [
                ConstrainedDraw(rules, self.slots, self.where, self.pots[:drawn], groups),
                *self.pots[drawn:],
            ]

    def deal(self, runs: Runs) -> None:
        """Fill the slots of the pots."""
        for draw in self._draws:
            draw.deal(runs)

    @abstractmethod
    def place(self, replay: Replay) -> None:
        """Take the known matches that fit this stage, and play it in the replay as far as they decide it."""

    @abstractmethod
    def may_meet(self, possible: Bools) -> Meetings:
        """The pairs that may meet in matches whose teams or host are not known."""

    @abstractmethod
    def progress(self) -> tuple[int, int]:
        """The fewest and the most matches that the whole stage can have."""

    @abstractmethod
    def rounds_left(self) -> int:
        """The most matches that any team has still to play in it."""

    @abstractmethod
    def dates(self) -> list[pd.Timestamp]:
        """The date, or NaT, of each match to play; or one for them all."""

    @abstractmethod
    def play(self, runs: Runs) -> object:
        """Play what is left, and fill the stage's slots."""
