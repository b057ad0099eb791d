"""The names in a competition's rules, turned into numbers.

A slot is a place that some team fills in each run: "1A", "W73", or simply "Brazil". Each stage takes
its teams from earlier slots, and fills new ones.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bayes_dc import limits
from bayes_dc.competitions.rules.schema import Rules
from bayes_dc.errors import DataError, did_you_mean, listing
from bayes_dc.maths.scores import Ints

NEUTRAL, HOME = -1, -2  # any other venue is the number of the team in whose country the match is played
RANGE_OF_PLACES = re.compile(r"(.*:|)(\d{1,9})(.*)\.\.(\d{1,9})\3")  # "1..4", "1A..3A", "table:1..2"
FROM_THE_FOOT = re.compile(r"(?<![^.:])-\d{1,9}(?=\.\.|$)")  # the "-2" and the "-1" of "-2..-1"


class Slots:
    """The teams and slots of one competition. Each stage adds its own, and every reference is checked.

    Teams are numbered group by group, in order of name, and the first slots hold them in that order.
    `aliases` turns the names in the rules into the fit's.
    """

    def __init__(self, rules: Rules, groups: Mapping[str, Sequence[str]], aliases: Mapping[str, str]) -> None:
        self.rules = rules
        self.groups = groups
        self._aliases = aliases
        self.teams = [team for teams in groups.values() for team in sorted(aliases.get(name, name) for name in teams)]
        limits.check_limit("teams in a competition", len(self.teams), limits.COMPETITION_TEAMS)
        if twice := repeated(self.teams):
            raise self.mistake("the teams", f"{listing(twice)} may be listed only once")
        self.number = {team: number for number, team in enumerate(self.teams)}
        self.names = list(self.teams)
        self.moves: list[tuple[Ints, Ints]] = []  # in the order of play: slots, and those that their teams go on to
        self.referred_to: set[int] = set()  # by a later stage or an event
        self._by_name: dict[str, int] = {}
        self._places: set[str] = set()  # the names that a later table may take over
        self._moved_on: list[int] = []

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

    def add(self, names: Sequence[str], where: str, sources: Ints) -> Ints:
        """Define new slots, which the teams in `sources` go on to."""
        for name in names:
            if name in self._by_name:
                raise self.mistake(where, f"the slot {name!r} is defined twice")
            self._by_name[name] = len(self.names)
            self.names.append(name)
        slots = np.array([self._by_name[name] for name in names])
        self.moves.append((sources, slots))
        return slots

    def add_places(self, table: str, names: list[str], where: str, sources: Ints) -> Ints:
        """As `add`, for a table's places. A place is that of the latest table to have it, unless it names its table."""
        for name in self._places.intersection(names):
            del self._by_name[name]
        self._places.update(names)
        slots = self.add(names, where, sources)
        self._by_name |= {f"{table}:{name}": self._by_name[name] for name in names}
        return slots

    def find(self, places: Iterable[str], where: str) -> Ints:
        """The slots of some names, each of which may be a range of places such as "1..4"."""
        slots = []
        for place in places:
            for name in self._names_in(place, where):
                slot = self._by_name.get(name, self.number.get(self._aliases.get(name, name)))
                if slot is None:
                    close = did_you_mean(name, [*self._by_name, *self.teams])
                    raise self.mistake(where, f"no earlier stage fills the slot {name!r}{close}")
                slots.append(slot)
        self.referred_to.update(slots)
        return np.array(slots, np.intp)

    def take(self, places: Iterable[str], where: str) -> Ints:
        """As `find`, for slots whose teams move on, which each may do only once."""
        slots = self.find(places, where)
        self._moved_on.extend(slots)
        if twice := repeated(self._moved_on):
            name = self.names[twice[0]]
            raise self.mistake(where, f"the slot {name!r} is used twice, so its team would be in two places")
        return slots

    def _names_in(self, place: str, where: str) -> Iterable[str]:
        size = sum(map(str.isdecimal, self._places))
        from_the_top = FROM_THE_FOOT.sub(lambda number: str(size + 1 + int(number[0])), place)
        if not (parts := RANGE_OF_PLACES.fullmatch(from_the_top)):
            return [from_the_top]
        table, first, group, last = parts.groups()
        if not (numbers := range(int(first), int(last) + 1)):
            raise self.mistake(where, f"{place!r} must run from a higher place in the table to a lower one")
        return (f"{table}{number}{group}" for number in numbers)


def repeated[T](items: Iterable[T]) -> list[T]:
    """The items that come more than once."""
    return [item for item, times in Counter(items).items() if times > 1]
