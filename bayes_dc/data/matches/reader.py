"""Results and fixtures, from any source to one validated table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, FLAGS, TEAMS, marked
from bayes_dc.data.layouts.finding import FIXTURES, MATCHES, TEAM_LOGS, read_sheets
from bayes_dc.data.layouts.known import INTERNATIONALS, layout_of
from bayes_dc.data.matches.accounts import ACCOUNT, account_of_matches
from bayes_dc.data.matches.checks import SCORES, read_together
from bayes_dc.data.matches.names import Aliases, read_aliases, warn_of_lookalikes
from bayes_dc.data.matches.namesakes import IDS, part_teams, warn_of_renamed_teams
from bayes_dc.data.matches.one_sheet import read_sheet
from bayes_dc.data.matches.repeats import CodedMatches, Repeats, check_schedules, drop_copies, find_repeats
from bayes_dc.data.matches.statuses import read_declared
from bayes_dc.data.matches.team_logs import is_team_log
from bayes_dc.data.matches.typed_tables import code_if_valid
from bayes_dc.data.matches.venues import Hosts, Venues, read_hosts
from bayes_dc.data.pairings import number_names
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet, places_in
from bayes_dc.errors import DataError, check_switches, count, listing, warn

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
    table = _read(sheets, statuses, hosts, extra_time)
    headers = {key for sheet in sheets for key in sheet.keys}
    for header in columns or {}:
        if cells.key(str(header)) not in headers:
            warn(f"No source has the column {header!r} that columns= (--column) names.")

    warn_of_renamed_teams(table)
    coded, n_rows = CodedMatches.of(table), len(table)
    sheets[-1].notes += warn_of_lookalikes(coded.teams, coded.sides, coded.days)
    source = np.repeat(range(len(sheets)), list(map(len, sheets)))
    if repeats := find_repeats(table, coded, source):
        _tell_of_repeats(sheets, source, repeats, from_logs)
        table = drop_copies(table, *repeats.copies.T)
        coded = CodedMatches.of(table)
    check_schedules(table, coded, from_logs)
    table.attrs = {
        ACCOUNT: account_of_matches(table, sheets, n_rows - len(table)),
        CREDITS: sorted({layout_of(sheet).credit for sheet in sheets} - {""}),
        ROWS_READ: len(table),
    }
    return table


def as_matches(source: Source) -> pd.DataFrame:
    """A table of matches, from anything that `read_matches` takes. One that it would not change comes back quickly."""
    if not (isinstance(source, pd.DataFrame) and (coded := code_if_valid(source, are_results=True))):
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
        if code_if_valid(table, are_results=False):
            return table
    sheets = read_sheets([source], [FIXTURES, TEAM_LOGS], how)
    table = _read(sheets, statuses, hosts, are_results=False, venues_needed=venues_needed)
    table.attrs[ACCOUNT] = account_of_matches(table, sheets)
    if venues_needed and any(sheet.skipped for sheet in sheets):
        warn(f"Only rows that name two teams can be priced. {table.attrs[ACCOUNT].splitlines()[0]}")
    return table


def _read(
    sheets: list[Sheet],
    statuses: Mapping[str, str] | None,
    hosts: Hosts,
    extra_time: bool = False,
    are_results: bool = True,
    venues_needed: bool = True,
) -> pd.DataFrame:
    """The sheets as one table. What is assumed of its venues and teams joins the last sheet's notes."""
    declared, named = read_declared(statuses), read_hosts(hosts)
    table = read_together(sheets, lambda sheet: read_sheet(sheet, declared, extra_time, are_results))
    for name, dtype in table.dtypes.items():
        if name in SCORES:
            table[name] = pd.array(table[name].to_numpy(), "Int64")
        elif dtype == "object":  # one source lacks a flag, or has numbers where another has text
            table[name] = marked(table, name) if name in FLAGS else table[name].astype("str")
    if len({layout_of(sheet).name for sheet in sheets}) > 1:  # each service numbers the teams in its own way
        table = table.drop(columns=IDS, errors="ignore")

    notes = sheets[-1].notes
    venues = Venues(table, sheets[0].reading.aliases, notes)
    if message := venues.unknown_host(named):
        if are_results:
            raise DataError(message)
        warn(message)  # a few fixtures need not include the hosts'
    table = venues.settle(named, venues_needed)

    if (parted := part_teams(table)) is not table:
        names = [*table.filter([*TEAMS, "competition"])]
        longer = np.setdiff1d(number_names(parted, names)[0], number_names(table, names)[0]).tolist()
        notes.append(f"Some teams or competitions share a name, and were told apart as {listing(longer)}.")
        warn(
            f"{notes[-1]} They differ by sex, age group, country or id. A competition whose name does not say "
            "otherwise is taken for senior men's, and a column headed sex or age_group overrules the name."
        )
    return parted


def _tell_of_repeats(sheets: list[Sheet], source: Array, repeats: Repeats, from_logs: bool) -> None:
    """Warn of matches that are given twice. Those that are no fault of the user's go in the account instead."""
    if len(repeats.same_id):
        raise DataError(f"One match id has two results: {places_in(sheets, repeats.same_id)}. Keep the right one.")
    is_known_file = np.array([layout_of(sheet) is INTERNATIONALS for sheet in sheets])[source]
    for what, pairs in {
        f"Counted once, though given again in {count(len(repeats.copies), 'row')}": repeats.copies,
        "Two results for the same teams on one day, and both are kept": repeats.same_day,
        "The same teams and score on two days running, and both are kept": repeats.next_day,
    }.items():
        if len(pairs):
            is_expected = is_known_file[pairs].all() or (from_logs and pairs is repeats.copies)
            tell = sheets[-1].notes.append if is_expected else warn
            tell(f"{what}: {places_in(sheets, pairs)}.")
