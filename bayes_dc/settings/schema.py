"""The keys of a file of settings. docs/site.md describes each."""

import datetime
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bayes_dc import limits
from bayes_dc.errors import did_you_mean
from bayes_dc.toml_files import Section


def _known_zone(name: str) -> str:
    if name not in (zones := available_timezones()):
        raise ValueError(f"unknown time zone {name!r}{did_you_mean(name, zones)}")
    return name


type Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
type Day = Annotated[datetime.date, Field(strict=False)]  # in quotes or not
type Aliases = dict[str, str] | str


class Deduction(Section):
    """Points taken from a team, from a day on."""

    team: str
    points: int
    date: Day
    stage: str | None = None
    reason: str | None = None


class Adjustment(Section):
    """A shift in a team's ratings, as in `Fit.adjust`, from `date` to `until`."""

    team: str
    attack: float = 0.0
    defence: float = 0.0
    date: Day = datetime.date.min
    until: Day | None = None
    reason: str | None = None

    @model_validator(mode="after")
    def _has_an_effect(self) -> Self:
        if not (self.attack or self.defence):
            raise ValueError("give a shift in attack or defence")
        if self.until and self.until < self.date:
            raise ValueError("until is before date, so the adjustment would never apply")
        return self


class CompetitionKeys(Section):
    """One [[competition]]."""

    name: str
    title: str | None = None
    # Its data
    results: Texts = []
    fixtures: Texts = []
    odds: Texts = []
    starters: Texts = []
    covariates: Texts = []
    seasons: int = Field(5, ge=1, le=50)
    credit: str | None = None
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    # As in `read_matches`
    aliases: Aliases = {}
    columns: dict[str, str] = {}
    statuses: dict[str, str] = {}
    hosts: list[str] | str | None = None
    date_order: str | None = None
    decimal: str | None = None
    # As in `simulate`
    division: str | None = None
    start: Day | None = None
    meetings: int | None = None
    teams: Texts = []
    new_teams: Texts = []
    order: Texts = []
    events: dict[str, Texts] = {}
    deductions: list[Deduction] = []
    # Its forecasts
    model: dict[str, Any] = {}
    adjustments: list[Adjustment] = []


class SettingsKeys(Section):
    """The whole file."""

    title: str = "Football forecasts"
    site: str = "site"
    record: str = "record"
    runs: int = Field(100_000, ge=100, le=limits.SIMULATIONS)
    aliases: Aliases = {}
    model: dict[str, Any] = {}
    competition: list[CompetitionKeys] = Field(min_length=1)
