"""The rules with every name turned into a number.

A slot is a place that some team fills in each run: "1A", "W73", or simply "Brazil".
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayes_dc import limits
from bayes_dc.competitions.kernels import HOME, NEUTRAL
from bayes_dc.competitions.rules import Best, Knockout, Rules
from bayes_dc.errors import DataError, did_you_mean, listing
from bayes_dc.maths.scores import Ints


class Pot(NamedTuple):
    """Slots whose teams are dealt into other slots: at random, or if seeded by their places in the table."""

    sources: Ints
    slots: Ints
    seeded: bool


class Round(NamedTuple):
    """A knockout round. `sides` and `outcomes` are slots, by side and tie; winners come first."""

    rules: Knockout
    pots: list[Pot]
    sides: Ints
    venues: Ints
    outcomes: Ints


class Qualifiers(NamedTuple):
    """The best teams in one place of their groups."""

    rules: Best
    sources: Ints
    slots: Ints
    allocation: Ints | None  # the group for each slot, by the set of groups that go through, as bits


class Bracket:
    """The teams, slots, rounds and events of one competition. Building it checks every reference.

    Teams are numbered group by group, in order of name, and `edges` marks where each group begins.
    `aliases` turns the names in the rules into the fit's.
    """

    def __init__(self, rules: Rules, groups: Mapping[str, Sequence[str]], aliases: Mapping[str, str]) -> None:
        self.rules, self._aliases = rules, aliases
        self.groups = list(groups)
        self.teams = [team for teams in groups.values() for team in sorted(aliases.get(name, name) for name in teams)]
        limits.check_limit("teams in a competition", len(self.teams), limits.COMPETITION_TEAMS)
        if twice := _repeated(self.teams):
            raise self.mistake("the teams", f"{listing(twice)} may be listed only once")
        self.edges = np.cumsum([0, *map(len, groups.values())])
        self.group = np.arange(len(groups)).repeat(np.diff(self.edges))  # of each team, and so of each place
        self.number = {team: number for number, team in enumerate(self.teams)}

        self.slots: dict[str, int] = {}
        self._used: set[int] = set()
        places = [f"{place + 1}{group}" for group, teams in groups.items() for place in range(len(teams))]
        self.entries = self._add(places if rules.table else self.teams, "the teams")
        self.qualifiers = self._qualifiers(rules.best) if rules.best else None
        self.rounds = [self._round(knockout) for knockout in rules.knockout]
        self.events = self._events()

    def mistake(self, where: str, what: str) -> DataError:
        """The error for a fault in the rules."""
        return DataError(f"In {where} of {self.rules.name}: {what}.")

    def team(self, name: str, where: str) -> int:
        """The number of a team that the rules name."""
        if (number := self.number.get(self._aliases.get(name, name))) is None:
            raise self.mistake(where, f"{name!r} is not one of the teams{did_you_mean(name, self.teams)}")
        return number

    def venue(self, name: str | None, where: str) -> int:
        """The code of a venue, which is by default the competition's."""
        name = name or self.rules.venue or "neutral"
        codes = {"neutral": NEUTRAL, "home": HOME}
        return codes[name] if name in codes else self.team(name, f"the venue ('home', 'neutral' or a team) for {where}")

    def _add(self, names: Sequence[str], where: str) -> Ints:
        if twice := _repeated([*self.slots, *names]):
            raise self.mistake(where, f"the slot {twice[0]!r} is defined twice")
        first = len(self.slots)
        self.slots |= {name: first + offset for offset, name in enumerate(names)}
        return np.arange(first, len(self.slots))

    def _find(self, name: str, where: str) -> int:
        known = name if self.rules.table else self._aliases.get(name, name)
        if self.groups == [""] and re.fullmatch(r"-\d{1,9}", name):
            known = str(len(self.teams) + 1 + int(name))
        if known not in self.slots:
            raise self.mistake(where, f"no earlier stage fills the slot {name!r}{did_you_mean(name, self.slots)}")
        return self.slots[known]

    def _use(self, names: Iterable[str], where: str) -> Ints:
        """Find slots whose teams move on, which each may do only once."""
        slots = []
        for name in names:
            slots.append(self._find(name, where))
            if slots[-1] in self._used:
                raise self.mistake(where, f"the slot {name!r} is used twice, so its team would be in two places")
            self._used.add(slots[-1])
        return np.array(slots)

    def _qualifiers(self, best: Best) -> Qualifiers:
        if len(best.slots) > len(self.groups):
            raise self.mistake("[best]", f"{len(self.groups)} groups cannot fill {len(best.slots)} slots")
        sources = self._use([f"{best.place}{group}" for group in self.groups], "[best]")
        allocation = self._allocation(best) if best.allocation else None
        return Qualifiers(best, sources, self._add(best.slots, "[best]"), allocation)

    def _allocation(self, best: Best) -> Ints:
        where, size = "best.allocation", len(best.slots)
        if len(best.allocation) != (needed := math.comb(len(self.groups), size)):
            raise self.mistake(where, f"there are {len(best.allocation)} rows for {needed} sets of groups")
        limits.check_limit("groups under an allocation table", len(self.groups), limits.ALLOCATED_GROUPS)
        table = np.full((2 ** len(self.groups), size), -1)
        for row in best.allocation:
            if not len(row) == len(set(row).intersection(self.groups)) == size:
                raise self.mistake(where, f"{row!r} must be the letters of {size} different groups")
            groups = [self.groups.index(letter) for letter in row]
            if table[key := sum(1 << group for group in groups), 0] >= 0:
                raise self.mistake(where, f"{row!r} has the same groups as an earlier row")
            table[key] = groups
        return table

    def _round(self, knockout: Knockout) -> Round:
        where, ties = f"the round {knockout.name!r}", knockout.ties
        if (knockout.seed or knockout.only_if_level) and not self.rules.table:
            raise self.mistake(where, "seed and only_if_level need a [table]")
        pots = []
        for seeded, stated in ((False, knockout.draw), (True, knockout.seed)):
            for name, sources in stated.items():
                dealt = [f"{name}{place + 1}" for place in range(len(sources))]
                pots.append(Pot(self._use(sources, where), self._add(dealt, where), seeded))
        sides = np.column_stack([self._use(tie[:2], f"tie {name}") for name, tie in ties.items()])
        venue = "home" if knockout.legs == 2 else knockout.venue
        venues = np.array([self.venue([*tie, venue][2], f"tie {name}") for name, tie in ties.items()])
        outcomes = self._add([f"{outcome}{name}" for outcome in "WL" for name in ties], where)
        return Round(knockout, pots, sides, venues, outcomes.reshape(2, -1))

    def _events(self) -> dict[str, Ints]:
        if twice := _repeated(each.rules.name for each in self.rounds):
            raise self.mistake("the rounds", f"two are named {twice[0]!r}")
        events = {each.rules.name: each.sides.ravel() for each in self.rounds if each.rules.event}
        for name, places in self.rules.events.items():
            slots = [slot for place in places for slot in self._span(place, f"the event {name!r}")]
            events[name] = np.array(slots)
            if self._overlap(slots):
                raise self.mistake(f"the event {name!r}", "one team could fill two of its slots")
        if not events:
            raise self.mistake("[events]", 'name at least one, such as champion = ["1"]')
        return events

    def _span(self, place: str, where: str) -> range:
        """One slot, or a run of places such as "1..4"."""
        ends = [self._find(name, where) for name in ([place] if place in self.slots else place.split(".."))]
        if len(ends) > 1 and not ends[0] <= ends[-1] <= self.entries[-1]:
            raise self.mistake(where, f"{place!r} must run from a higher place in the table to a lower one")
        return range(ends[0], ends[-1] + 1)

    def _overlap(self, slots: list[int]) -> bool:
        """Whether a slot is repeated, or is listed beside one that its team may move on to."""
        moves: list[tuple[Ints, Ints]] = [(self.qualifiers.sources, self.qualifiers.slots)] if self.qualifiers else []
        for each in self.rounds:
            moves += [(pot.sources, pot.slots) for pot in each.pots]
            moves += zip(each.sides.T, each.outcomes.T, strict=True)
        later: set[int] = set()
        for sources, targets in moves:
            if later.union(slots).intersection(sources.tolist()):
                later.update(targets.tolist())
        return bool(_repeated(slots) or later.intersection(slots))


def _repeated[T](items: Iterable[T]) -> list[T]:
    return [item for item, times in Counter(items).items() if times > 1]
