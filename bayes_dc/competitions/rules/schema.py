"""A competition's rules, as its TOML file states them. docs/rules.md describes every key."""

import os
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from bayes_dc.data.matches import clean_name
from bayes_dc.errors import BayesDCError, check_choice, check_type, did_you_mean
from bayes_dc.files import PathLike
from bayes_dc.toml_files import Section, read_toml, validate

BUILT_IN = Path(__file__).with_name("built_in")

# What a side gains for a win, for a draw, for each goal scored and for each goal conceded.
GAINS = {"goal_difference": (0, 0, 1, -1), "goals": (0, 0, 1, 0), "wins": (1, 0, 0, 0)}
MEASURES = [*GAINS, "away_goal_difference", "away_goals", "away_wins"]
OVERALL = [*MEASURES, "opponents_points", "opponents_goal_difference", "opponents_goals"]
CRITERIA = [*OVERALL, *(f"h2h_{name}" for name in ("points", *MEASURES))]
CARRIED = ["rounding", "earlier_position"]  # the tie-breaks that come from the table before
LEVEL_TIE_KEYS = ["away_goals", "extra_time", "decider"]
# For each `carry`, how many halves of its points a team keeps, and the half that is added before rounding down.
HALVES_KEPT = {"all": (2, 0), "half_up": (1, 1), "half_down": (1, 0), "none": (0, 0)}

type Name = Annotated[str, AfterValidator(clean_name)]  # spelt as the readers of results spell names
type Pairing = Annotated[list[Name], Field(min_length=2, max_length=3)]  # two sides, and perhaps a venue
type Places = Annotated[list[Name], Field(min_length=1)]
type Carry = Literal["all", "half_up", "half_down", "none"]


def _among(what: str, choices: list[str]) -> AfterValidator:
    """Allow only these names. Unlike a Literal's, the error says what kind of thing is wanted."""

    def check(name: str) -> str:
        check_choice(what, name, choices)
        return name

    return AfterValidator(check)


class BestRules(Section):
    """The best of the teams that finish in one place of their groups, such as the best thirds."""

    place: int = Field(ge=1)
    tie_breaks: list[Annotated[str, _among("tie-break across groups", OVERALL)]]
    slots: Places
    allocation: list[str] = []


class StageRules(Section):
    """What tables and knockout rounds share: a venue, and the draws that fill their slots."""

    name: Name
    venue: Name | None = None
    draw: dict[str, Places] = {}
    seed: dict[str, Places] = {}
    apart: dict[str, Places] = {}
    at_most: dict[str, Annotated[int, Field(ge=1)]] = {}

    @model_validator(mode="after")
    def _constrains_a_draw(self) -> Self:
        if self.apart and not self.draw:
            raise ValueError("apart needs a draw")
        for name in self.at_most:
            if name not in self.apart:
                raise ValueError(f"at_most names {name!r}, which is not in apart{did_you_mean(name, self.apart)}")
        return self


class TableRules(StageRules):
    """A stage that is played for points: one league table, or several groups."""

    name: Name = "table"
    tie_breaks: list[Annotated[str, _among("tie-break", [*CRITERIA, *CARRIED])]]
    reapply_h2h: bool = False
    win_points: int = Field(3, ge=2, le=10)
    groups: dict[Annotated[str, Field(pattern=r"^[A-Za-z]")], Places] = {}
    split: list[Annotated[int, Field(ge=2)]] = []
    carry: Carry | list[Carry] | None = None
    size: int | None = Field(None, ge=2)
    meetings: int | None = Field(None, ge=1, le=8)
    matches_each: int | None = Field(None, ge=1, le=500)
    fixtures: list[Pairing] = []
    as_listed: bool = False
    best: list[BestRules] = []
    event: bool | None = None

    @model_validator(mode="after")
    def _one_schedule(self) -> Self:
        if self.schedules > (2 if self.has_conferences else 1):
            raise ValueError("give exactly one of meetings, matches_each and fixtures; conferences take the first two")
        if self.split and (self.groups or self.draw or self.seed):
            raise ValueError("a split takes its groups from the table before it, so it has no groups, draw or seed")
        if isinstance(self.carry, list) and len(self.carry) != len(self.split or self.groups):
            raise ValueError("give one carry for the stage, or one for each of its groups")
        return self

    @property
    def schedules(self) -> int:
        """How many of the keys that say which matches are played are given. With none, the data must show it."""
        return sum(map(bool, (self.meetings, self.matches_each, self.fixtures, self.as_listed)))

    @property
    def has_conferences(self) -> bool:
        """Whether teams also play outside their own group."""
        return bool(self.groups and self.meetings and self.matches_each)

    @property
    def carries(self) -> list[Carry]:
        """How much of its earlier points a team keeps: in each group, or once for them all."""
        if isinstance(self.carry, list):
            return self.carry
        return [self.carry or ("all" if self.split else "none")]

    @property
    def carries_on(self) -> bool:
        """Whether the stage reads the table before it."""
        return bool(self.split) or set(self.carries) != {"none"}


class KnockoutRules(StageRules):
    """One round of ties."""

    ties: dict[str, Pairing] = Field(min_length=1)
    legs: Literal[1, 2] = 1
    best_of: Literal[1, 3, 5, 7] = 1
    extra_time: bool = True
    away_goals: bool = False
    decider: Literal["shoot_out", "better_placed"] = "shoot_out"
    only_if_level: bool = False
    event: bool = True

    @model_validator(mode="after")
    def _fits_legs(self) -> Self:
        if self.legs == 2 and (self.venue or any(len(tie) > 2 for tie in self.ties.values())):
            raise ValueError("a tie of two legs is played home and away, so it takes no venue")
        if self.legs == 1 and self.away_goals:
            raise ValueError("away_goals needs legs = 2")
        if self.legs == 2 and self.best_of > 1:
            raise ValueError("a tie has two legs or is a series, not both")
        return self

    @property
    def most_matches(self) -> int:
        """How many matches a tie may take."""
        return max(self.legs, self.best_of)

    @property
    def fewest_matches(self) -> int:
        """How many matches a tie must take."""
        return max(self.legs, self.best_of // 2 + 1)


def _kind(stage: Any) -> str:
    has_ties = "ties" in stage if isinstance(stage, dict) else isinstance(stage, KnockoutRules)
    return "knockout" if has_ties else "table"


type AnyStage = Annotated[
    Annotated[TableRules, Tag("table")] | Annotated[KnockoutRules, Tag("knockout")], Discriminator(_kind)
]


class Rules(Section):
    """A whole competition. Its stages are `table`, then each `stage`, then each `knockout`."""

    name: Name
    known_as: list[Name] = []
    open_data: list[str] = []
    time_zone: str = "UTC"
    unconfirmed: str = ""
    start: date | None = None
    end: date | None = None
    first_season: int | None = None
    last_season: int | None = None
    venue: Name | None = None
    teams: list[Name] = []
    table: TableRules | None = None
    best: BestRules | None = None
    stage: list[AnyStage] = Field([], max_length=64)
    knockout: list[KnockoutRules] = []
    events: dict[str, Places] = {}
    until: dict[Annotated[str, Field(pattern=r"^\d{4}$")], dict[str, Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _opening_table(cls, given: Any) -> Any:
        """A table that opens the list of stages is the same as a [table]."""
        stages = given.get("stage") if isinstance(given, dict) and not given.get("table") else None
        if stages and isinstance(stages, list) and _kind(stages[0]) == "table":
            return {**given, "table": stages[0], "stage": stages[1:]}
        return given

    @model_validator(mode="after")
    def _has_stages(self) -> Self:
        table = self.table
        if self.best and not (table and table.groups):
            raise ValueError("[best] needs [table.groups]")
        if not table:
            if not (self.stages and self.teams):
                raise ValueError("give a [table], or else teams and a [[knockout]]")
        elif self.teams and table.groups:
            raise ValueError("give teams or [table.groups], not both")
        elif table.fixtures and not self.groups:
            raise ValueError("table.fixtures needs teams or [table.groups]")
        elif self.groups and not table.schedules:
            raise ValueError("table: give exactly one of meetings, matches_each and fixtures")
        elif table.draw and (table.matches_each or not (table.groups and table.meetings)):
            raise ValueError("a table with a draw needs groups, and meetings alone")
        for stage in self.stage:
            if isinstance(stage, TableRules):
                if not (stage.split or stage.groups):
                    raise ValueError(f"the stage {stage.name!r} needs groups, a split or ties")
                if stage.matches_each or not stage.meetings:
                    raise ValueError(f"the stage {stage.name!r} must be a round robin: give its meetings alone")
        for year in self.until:
            self._in_season(int(year))
        return self

    @property
    def stages(self) -> list[TableRules | KnockoutRules]:
        """Every stage, in the order of play."""
        first = self.table
        if first and self.best:
            first = first.model_copy(update={"best": [self.best, *first.best]})
        return list(filter(None, [first, *self.stage, *self.knockout]))

    @property
    def goes_on(self) -> bool:
        """Whether more matches are sure to follow the first stage."""
        return any(isinstance(stage, TableRules) or not stage.only_if_level for stage in self.stages[1:])

    @property
    def groups(self) -> dict[str, list[str]]:
        """The teams of each group; one nameless group for a plain list; none if the season must supply them."""
        table = self.table
        if not (table and table.groups):
            return {"": self.teams} if self.teams else {}
        if not table.draw:
            return table.groups
        dealt = {slot for name, pot in table.draw.items() for slot in dealt_slots(name, len(pot))}
        return {"": [name for name in chain(*table.groups.values(), *table.draw.values()) if name not in dealt]}

    def in_season(self, year: int) -> "Rules":
        """The rules of the season that starts in this year, if they are known."""
        if self.first_season and year < self.first_season:
            known = f"{self.first_season} or later"
        elif self.last_season and year > self.last_season:
            known = f"{self.last_season} or earlier"
        else:
            return self._in_season(year)
        raise BayesDCError(
            f"The rules of {self.name} are known only for seasons that start in {known}, and not in {year}. "
            "For that season, write rules of your own, starting from dc.rules_text (bayes-dc rules)."
        )

    def _in_season(self, year: int) -> "Rules":
        last = min((last for last in self.until if year <= int(last)), default=None)
        if last is None:
            return self.changed(self.name)
        keys = dict(self.until[last])
        later = self._in_season(int(last) + 1) if keys.pop("inherit", False) else self
        return later.changed(f"until.{last}", **keys)

    def changed(self, source: str, /, **keys: Any) -> "Rules":
        """These rules, for one season, with some keys replaced and checked again. `table` changes only its own keys."""
        stated = self.model_dump(exclude_unset=True, exclude={"until"})
        if self.table and isinstance(keys.get("table"), dict):
            keys["table"] = stated["table"] | keys["table"]
        return validate(Rules, stated | keys, source, _advice)

    def starting_on(self, day: date) -> "Rules":
        """These rules with another first day. A competition that is put off ends later too."""
        end = self.end
        if end and self.start and self.start < day:
            end += day - self.start
        return self.model_copy(update={"start": day, "end": end})

    def with_table(self, **keys: Any) -> "Rules":
        """These rules with some keys of the first table replaced."""
        return self.changed(self.name, table=keys)


def dealt_slots(pot: str, size: int) -> list[str]:
    """The slots that a draw or a seeding fills from one pot."""
    return [f"{pot}{place + 1}" for place in range(size)]


def built_in() -> list[str]:
    """The names of the competitions that come with the package."""
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def rules_text(name: str) -> str:
    """The TOML of a built-in competition, or of the template "drawn-from-pots", to save and change."""
    files = {path.stem: path for path in BUILT_IN.parent.glob("*/*.toml")}
    check_choice("competition", name, sorted(files))
    return files[name].read_text("utf-8")


def read_rules(competition: PathLike) -> Rules:
    """The rules of a built-in competition, or those in a TOML file."""
    check_type(competition, str | os.PathLike, "competition must be a name or the path of a TOML file")
    name = str(competition)
    path = BUILT_IN / f"{name}.toml" if name in built_in() else Path(competition).expanduser()
    if not path.is_file():
        raise BayesDCError(
            f"{name!r} is neither a file nor a built-in competition{did_you_mean(name, built_in())}. "
            f"Built in: {', '.join(built_in())}."
        )
    return validate(Rules, {"name": path.stem} | read_toml(path, name), name, _advice)


def _advice(fault: Any) -> str:
    """For a mistake in a knockout round that may be an attempt to say how a level tie is settled."""
    if "knockout" in fault["loc"] and ("unknown key" in fault["msg"] or fault["loc"][-1] in LEVEL_TIE_KEYS):
        return '. A level tie goes by away_goals, extra_time, and decider = "shoot_out" or decider = "better_placed"'
    return ""
