"""Results and fixtures, from any source to one validated table."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, FLAGS, GOALS, MATCH, TEAMS, marked
from bayes_dc.data.layouts.finding import FIXTURES, MATCHES, TEAM_LOGS, read_sheets
from bayes_dc.data.layouts.known import INTERNATIONALS, layout_of
from bayes_dc.data.matches.accounts import ACCOUNT, account_of_matches
from bayes_dc.data.matches.checks import LIMITS, SCORES, find_faults
from bayes_dc.data.matches.fixtures import undecided
from bayes_dc.data.matches.identity import (
    CodedMatches,
    Repeats,
    check_schedules,
    drop_copies,
    find_repeats,
    part_teams,
    warn_of_renamed_teams,
)
from bayes_dc.data.matches.names import Aliases, are_clean, read_aliases, warn_of_lookalikes
from bayes_dc.data.matches.one_sheet import read_sheet
from bayes_dc.data.matches.statuses import may_hold_status, read_declared
from bayes_dc.data.matches.team_logs import is_team_log
from bayes_dc.data.matches.venues import ANY_YEAR, Hosts, Venues, read_hosts
from bayes_dc.data.pairings import number_names
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet, places_in, raise_faults
from bayes_dc.errors import DataError, check_switches, count, listing, warn

TYPES = (
    {"date": DATE_TYPE, "kick_off": DATE_TYPE}
    | dict.fromkeys(TEAMS, "str")
    | dict.fromkeys(["neutral", *FLAGS], "bool")
)
CREDITS = "credits"  # in a table's attrs: those that its sources are known to ask for
ROWS_READ = "rows_read"  # in a table's attrs. The schedules of one that has not grown since are not checked again.


def read_matches(
    *sources: Source,
    columns: Mapping[str, str | None] | None = None,
    aliases: Aliases = None,
    date_order: str | None = None,
    decimal: str | None = None,
    statuses: Mapping[str, str] | None = None,
    hosts: Hosts = None,
    extra_time: bool = False,
) -> pd.DataFrame:
    """Read results and fixtures, each match once. Unplayed rows have missing goals.

    `account` says what became of each row, and what was assumed.

    Parameters
    ----------
    sources
        Paths (CSV, TSV, gzip, xlsx, Parquet, JSON or Football.TXT), DataFrames, or the short names of downloads.
    columns
        From your headers to our names, such as {"Heim": "home_team"}. None leaves a column out.
    aliases
        From other spellings to the name to use, as a mapping or a file.
    date_order
        "day-first", "month-first" or "year-first", for a file whose dates do not tell.
    decimal
        "." or ",", for a file whose numbers do not tell.
    statuses
        From your words for the state of a match to "played", "unplayed", "cancelled", "awarded" or "extra time".
    hosts
        For a finals tournament with no `neutral` column, the teams that are at home: ["Brazil"], or by year
        {2014: "Brazil"}. Its other matches are neutral. "home" says that each match is at its home side's ground.
    extra_time
        Count extra time in the goals. By default they are those after 90 minutes, where the source has them.

    Raises
    ------
    DataError
        With the file, line, value and remedy for each cell that cannot be read.
    """
    check_switches(extra_time=extra_time)
    sheets = read_sheets(sources, [MATCHES, TEAM_LOGS], Reading(columns, read_aliases(aliases), date_order, decimal))
    from_logs = any(map(is_team_log, sheets))
    table, notes = _read(sheets, statuses, hosts, extra_time)
    headers = {key for sheet in sheets for key in sheet.keys}
    for header in columns or {}:
        if cells.key(str(header)) not in headers:
            warn(f"No source has the column {header!r} that columns= (--column) names.")

    warn_of_renamed_teams(table)
    coded, n_rows = CodedMatches.of(table), len(table)
    notes += warn_of_lookalikes(coded.teams, coded.sides, coded.days)
    if repeats := find_repeats(table, coded, _by_row(sheets, range(len(sheets)))):
        notes += _tell_of_repeats(sheets, repeats, from_logs)
        table = drop_copies(table, *repeats.copies.T)
        coded = CodedMatches.of(table)
    check_schedules(table, coded, from_logs)
    table.attrs = {ACCOUNT: account_of_matches(table, sheets, n_rows - len(table), notes), ROWS_READ: len(table)}
    table.attrs[CREDITS] = sorted({layout_of(sheet).credit for sheet in sheets} - {""})
    return table


def as_matches(source: Source) -> pd.DataFrame:
    """A table of matches, from anything that `read_matches` takes. One that it would not change comes back quickly."""
    if not (isinstance(source, pd.DataFrame) and (coded := _if_valid(source, True))):
        return read_matches(source)  # which says what is wrong, and where
    has_grown = len(source) > source.attrs.get(ROWS_READ, 0)
    repeats = find_repeats(source, coded, np.zeros(len(source), int))
    if repeats and (len(repeats.copies) or len(repeats.same_id) or (has_grown and len(repeats.next_day))):
        return read_matches(source)
    warn_of_lookalikes(coded.teams, coded.sides, coded.days, told=source.attrs.get(ACCOUNT, ""))
    if has_grown:
        check_schedules(source, coded)
    return source


def as_fixtures(
    source: Source,
    *,
    venues_needed: bool = True,
    aliases: Aliases = None,
    statuses: Mapping[str, str] | None = None,
    hosts: Hosts = None,
    **reading: Any,
) -> pd.DataFrame:
    """A table to price, row for row. Only the two teams are needed. The options are those of `read_matches`.

    Without `venues_needed`, a finals tournament whose hosts are unknown is neutral, and is not refused.
    """
    how = Reading(aliases=read_aliases(aliases), **reading)
    if isinstance(source, pd.DataFrame) and hosts is None and not (statuses or any(vars(how).values())):
        table = source if "date" in source else source.assign(date=np.full(len(source), "NaT", DATE_TYPE))
        if source.shape[1] == len(TEAMS):  # with no other column, nothing could make a match neutral
            table = table.assign(neutral=False)
        if _if_valid(table, False):
            return table
    sheets = read_sheets([source], [FIXTURES, TEAM_LOGS], how)
    table, notes = _read(sheets, statuses, hosts, are_results=False, venues_needed=venues_needed)
    table.attrs[ACCOUNT] = account_of_matches(table, sheets, notes=notes)
    if venues_needed and any(sheet.skipped for sheet in sheets):
        warn(f"Only rows that name two teams can be priced. {table.attrs[ACCOUNT].splitlines()[0]}")
    return table


@lru_cache(maxsize=64)
def _are_typed(names: tuple[Any, ...], dtypes: tuple[Any, ...], was_read: bool, are_results: bool) -> bool:
    """Whether columns have the reader's names and types, and none of them would make it change the goals."""
    types = TYPES | dict.fromkeys(GOALS if are_results else [], "Int64")
    for name, dtype in zip(names, dtypes, strict=True):
        if name != cells.column_name(str(name)) or dtype != types.get(name, dtype):
            return False
        if name in LIMITS and dtype.kind not in "fiu":
            return False
        if name not in FLAGS and may_hold_status(cells.key(name)) and not was_read:
            return False
    fields = MATCHES.fields(names, Reading())
    return (
        len(set(names)) == len(names)
        and types.keys() - names <= {"kick_off", *FLAGS}
        and all(names[at] == name or name in ("score", "match") for name, at in fields.items())
        and fields.keys().isdisjoint(["status", "minute", "home_goals_90", "home_goals_et"])
    )


def _if_valid(table: pd.DataFrame, are_results: bool) -> CodedMatches | None:
    """A table as arrays, unless the reader would refuse or change one of its rows or columns."""
    names = tuple(table.columns.tolist())
    if not _are_typed(names, tuple(table.dtypes), ACCOUNT in table.attrs, are_results):
        return None
    dates = table["date"].values
    figures = {name: table[name].to_numpy(float, na_value=np.nan) for name in LIMITS.keys() & names}
    coded = CodedMatches.of(table)
    faults = find_faults(figures | dict(zip(MATCH, [dates, *coded.sides], strict=True)), are_results)
    played = coded.goals[0] >= 0
    is_changed = (dates > coded.days) | (coded.sides < 0) | (marked(table, "cancelled") & played)
    is_valid = (
        not any(rows.any() for rows, _, _ in faults)
        and not is_changed.any()
        and not undecided(coded.teams, coded.sides, played).any()
        and are_clean(tuple(coded.teams))
        and part_teams(table) is table
    )
    return coded if is_valid else None


def _by_row(sheets: list[Sheet], values: Any) -> Array:
    """Each sheet's value, for each of its rows."""
    return np.repeat(list(values), list(map(len, sheets)))


def _read(
    sheets: list[Sheet],
    statuses: Mapping[str, str] | None,
    hosts: Hosts,
    extra_time: bool = False,
    are_results: bool = True,
    venues_needed: bool = True,
) -> tuple[pd.DataFrame, list[str]]:
    """The sheets as one table, and what was assumed of its venues and teams."""
    declared, named = read_declared(statuses), read_hosts(hosts)
    parts = [read_sheet(sheet, declared, extra_time, are_results) for sheet in sheets]
    raise_faults(sheets)
    for part in parts:
        part |= {name: pd.array(part[name], "Int64") for name in SCORES if name in part}
    table = pd.concat([pd.DataFrame(part, copy=False) for part in parts], ignore_index=True)
    for name, dtype in table.dtypes.items():
        if dtype == "object":  # one source lacks a flag, or has numbers where another has text
            table[name] = marked(table, name) if name in FLAGS else table[name].astype("str")
    layouts = list(map(layout_of, sheets))
    if len({layout.name for layout in layouts}) > 1:  # each service numbers the teams in its own way
        table = table.drop(columns=["home_id", "away_id"], errors="ignore")

    unstated = _by_row(sheets, ("neutral" not in sheet for sheet in sheets)) & ~table["neutral"].to_numpy()
    venues = Venues(
        table, unstated, _by_row(sheets, (layout.tournament for layout in layouts)), sheets[0].reading.aliases
    )
    if message := venues.unknown_hosts(named):
        if are_results:
            raise DataError(message)
        warn(message)  # a few fixtures need not include the hosts'
    usual = {int(year): teams for layout in layouts for year, teams in layout.hosts.items()}
    table = venues.settle(named if ANY_YEAR in named else usual | named, venues_needed)

    if (parted := part_teams(table)) is not table:
        names = [*table.filter([*TEAMS, "competition"])]
        longer = np.setdiff1d(number_names(parted, names)[0], number_names(table, names)[0]).tolist()
        venues.notes.append(f"Some teams or competitions share a name, and were told apart as {listing(longer)}.")
        warn(
            f"{venues.notes[-1]} They differ by sex, age group, country or id. A competition whose name does not say "
            "otherwise is taken for senior men's, and a column headed sex or age_group overrules the name."
        )
    return parted, venues.notes


def _tell_of_repeats(sheets: list[Sheet], repeats: Repeats, from_logs: bool) -> list[str]:
    """Warn of matches that are given twice. Those that are no fault of the user's go in the account instead."""
    if len(repeats.same_id):
        raise DataError(f"One match id has two results: {places_in(sheets, repeats.same_id)}. Keep the right one.")
    is_known_file = _by_row(sheets, (layout_of(sheet) is INTERNATIONALS for sheet in sheets))
    notes = []
    for what, pairs in {
        f"Counted once, though given again in {count(len(repeats.copies), 'row')}": repeats.copies,
        "Two results for the same teams on one day, and both are kept": repeats.same_day,
        "The same teams and score on two days running, and both are kept": repeats.next_day,
    }.items():
        if len(pairs):
            notes.append(f"{what}: {places_in(sheets, pairs)}.")
            if not (is_known_file[pairs].all() or (from_logs and pairs is repeats.copies)):
                warn(notes.pop())
    return notes
