"""Who plays whom, when and in what: the columns that results, fixtures and odds have in common."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from bayes_dc.data.columns import IDENTITY, TEAMS
from bayes_dc.data.layouts.finding import MATCHES, TEAM_LOGS
from bayes_dc.data.layouts.football_txt import split_title
from bayes_dc.data.layouts.known import ALL, FBREF, layout_of
from bayes_dc.data.matches.checks import Columns, refuse_faults, score_columns
from bayes_dc.data.matches.names import clean_name, name_fault
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.tables.dates import read_dates, read_moments
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet

# What stands in place of a score or a date.
_NOT_PLAYED = (
    "v|vs|vs.|-:-|- -|p|pp|p-p|ppd|pst|postponed|cancelled|canceled|canc|abandoned|abd|a-a|postp.|tba|tbc|tbd|"
    "scheduled|timed|upcoming|not started|ns|unplayed|?-?|?:?|- : -|_:_|x-x|x:x"
)
NOT_PLAYED = set(_NOT_PLAYED.split("|"))
_VERSUS = re.compile(r" (?:v|vs|v\.|vs\.|-|–) ", re.I)
# In international competitions FBref puts a country code on the inner side of each name.
_COUNTRY_CODES = {"home_team": re.compile(r" [a-z]{2,3}$"), "away_team": re.compile(r"^[a-z]{2,3} ")}

# A code for a team that is not yet known, such as 3A/C/D or W49, or a choice such as DEN/CZE.
_CODE = re.compile(
    r"(?i)[1-4][.º°]? ?[A-L]|3(rd)? ?[A-L]([/-]?[A-L])+|(W|L|RU)[ -]?(M|QF|SF)?[ -]?\d{1,3}|(QF|SF)\d|\?+|"
    r"(?-i:[A-Z]{3}( ?/ ?| or )[A-Z]{3}|(.*(/| or )){2}.*)"
)


def read_fixtures(sheet: Sheet, teams_needed: bool = True) -> Columns:
    """The date and the two teams and, where the sheet has them, the kick-off, the competition and `IDENTITY`."""
    columns: Columns = {"date": read_dates(sheet, undated=NOT_PLAYED)} | _read_teams(sheet, teams_needed)
    refuse_faults(sheet, columns)
    kick_off, _ = read_moments(sheet)
    if not np.isnat(kick_off).all():
        columns["kick_off"] = kick_off
    for name in IDENTITY:
        if name in sheet:
            columns[name] = sheet.own_column(sheet.fields[name]) if name.endswith("_id") else sheet.labels(name)
    if "competition" in sheet:
        columns["competition"] = sheet.labels("competition")
        if layout_of(sheet).has_odds and "country" in sheet:  # each of these files has one country's "Serie A"
            columns["competition"] = (columns["country"] + " ").fillna("") + columns["competition"]
    elif "title" in sheet:
        columns["competition"] = sheet.parse("title", lambda title: split_title(title)[0] or None, "str")
        columns["season"] = sheet.parse("title", lambda title: split_title(title)[1] or None, "str")
    return columns


def read_team(sheet: Sheet, name: str, pick: Callable[[str], str] = str, needed: bool = True) -> Any:
    """A column of team names, cleaned and with aliases applied. `pick` takes the name out of its cell."""

    def read(text: str) -> str | None:
        team = clean_name(pick(text))
        if (team or needed) and (fault := name_fault(team)):
            raise ValueError(fault)
        return sheet.reading.aliases.get(team, team) or None

    return sheet.parse(name, read, "str", None)


def _read_teams(sheet: Sheet, needed: bool) -> Columns:
    if not sheet.fields.keys() >= {*TEAMS}:
        return {name: read_team(sheet, "match", partial(_side, position=at)) for at, name in enumerate(TEAMS)}
    coded = layout_of(sheet) is FBREF and all(
        sheet.parse(name, code.search, bool).all() for name, code in _COUNTRY_CODES.items()
    )
    return {
        name: read_team(sheet, name, partial(code.sub, "") if coded else str, needed)
        for name, code in _COUNTRY_CODES.items()
    }


def _side(text: str, position: int) -> str:
    """One team in a cell such as "Aldervik v Corvane"."""
    if len(teams := _VERSUS.split(text)) == 2:
        return teams[position]
    if position:
        return "?"  # the cell is refused once, for the home side
    raise ValueError("write the two teams as Home v Away")


def is_own_column(sheet: Sheet, key: str) -> bool:
    """Whether a column is the user's own, and not part of a known layout."""
    unused = layout_of(sheet).unused
    return key in sheet.keys and unused != ALL and key not in unused.split()


def renamed(sheet: Sheet) -> dict[int, str]:
    """The names that the user gave to columns and that are not ours, by position."""
    return {at: name for name, at in sheet.fields.items() if name not in MATCHES.words and name not in TEAM_LOGS.words}


def are_whole_days(dates: Array) -> bool:
    """Whether each date is at midnight, or missing."""
    return not (dates > dates.astype("datetime64[D]")).any()


def skip_undecided(sheet: Sheet, blanks: bool = True) -> None:
    """Leave out the ties whose teams are not yet known. With `blanks`, a missing name can be a sign of that too."""
    if sheet.fields.keys() >= {*TEAMS}:
        names, sides = sheet.distinct(np.array([sheet.column(name) for name in TEAMS]))
    else:
        teams = sheet.parse("match", lambda text: (_VERSUS.split(text) * 2)[:2], object).reshape(-1, 2)
        names, sides = np.unique(teams.T, return_inverse=True)
    has_goals = np.zeros(len(sheet), bool)
    for name in score_columns(sheet):
        has_goals |= sheet.parse(name, re.compile("(?<!^-)[1-9]").search, bool)
    rows = undecided(names, sides, has_goals)
    # A service omits the one name that it does not know. A spreadsheet leaves both empty, beside the round.
    blank = (names == "")[sides] & ~has_goals & blanks
    if sheet.grid.unit == "record":
        rows |= blank.any(axis=0)
    elif "round" in sheet:
        rows |= blank.all(axis=0) & (sheet.column("round") > 0)
    sheet.skip(rows)


def undecided(names: Array, sides: Array, has_goals: Array) -> Array:
    """The rows with a placeholder such as "Winner Group B", "3A/C/D" or "W25". `sides` has positions in `names`.

    A short code is a real name if it is ever beside a goal.
    """
    worded, coded, seeded = _kinds_of_placeholder(tuple(names))
    has_results = np.bincount(sides[:, has_goals].ravel(), minlength=len(names)) > 0
    # "A1" or "Team 1" is a place in a draw only beside other placeholders, or teams with results and ordinary names.
    if (worded | coded | (has_results & ~seeded)).any():
        coded = coded | seeded
    return (worded | (coded & ~has_results))[sides].any(axis=0)


@lru_cache(maxsize=16)
def _kinds_of_placeholder(names: tuple[str, ...]) -> Array:
    """Whether each name is a phrase such as "Winner 49", a code, or a seed such as "Team 1", of shape (3, names)."""
    teams, kinds = set(names) - {""}, []
    for name in names:
        parts = re.split(" ?/ ?| or ", name)
        is_choice = len(parts) > 1 and teams.issuperset(parts)  # as "Aldervik/Corvane" is, and "Bodø/Glimt" is not
        kinds.append([says(name, "placeholder"), _CODE.fullmatch(name) or is_choice, says(name, "seed")])
    return np.array(kinds, bool).reshape(-1, 3).T
