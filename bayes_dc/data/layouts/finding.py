"""From sources to the sheets that a reader needs. The content tells the format, whatever a file is called."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import MATCH, SIDES, TEAMS
from bayes_dc.data.layouts.football_txt import read_football_txt
from bayes_dc.data.layouts.known import INNER_LISTS, label_lists, layout_for, layout_of
from bayes_dc.data.layouts.words import WORDS, titles_of
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import readings
from bayes_dc.data.tables.delimited import read_delimited
from bayes_dc.data.tables.grids import HEADER_WITHIN, Array, Grid, IsHeader, frame_grid
from bayes_dc.data.tables.headers import Vocabulary, header_keys
from bayes_dc.data.tables.nested import flatten, parse_json
from bayes_dc.data.tables.opening import Source, age_of, cache_folder, decode, each_source, locate, read_bytes
from bayes_dc.data.tables.packed import read_parquet, read_workbook
from bayes_dc.data.tables.sheets import Reading, Sheet
from bayes_dc.errors import BayesDCError, DataError, listing

type Fields = dict[str, int]  # the position of each field's column
type Suits = Callable[[str, int], bool]  # whether the cells at a position could be those of a field

SAMPLE = 50  # the distinct cells by which a column is judged
_STAND_INS = WORDS["stand_ins"]
_CELLS = {name: re.compile(pattern) for names, pattern in WORDS["cells"].items() for name in names.split()}
_TOTAL = r"(?i:(grand |sub)?totals?\b|(sum|average|mean)$|(source|notes?):)"


class Shape(NamedTuple):
    """A kind of table.

    Attributes
    ----------
    words
        The titles that mean each field.
    needs
        Sets of fields, of which a header must have one.
    usual
        The fields to ask for when a header has none of those sets. By default, the first set.
    """

    words: Vocabulary
    needs: list[list[str]]
    usual: Sequence[str] = ()

    def fields(self, header: Sequence[str], reading: Reading, suits: Suits | None = None) -> Fields:
        """The fields in a header: as the user names them, or as its layout does, or by the best title that `suits`."""
        keys, renames = header_keys(header), reading.renames()
        layout = layout_for(tuple(keys))
        fields = {name: keys.index(word) for word, name in renames.items() if name and word in keys}
        free = {word: at for at, word in enumerate(keys) if word not in renames and word not in layout.misleading}
        for words, test in (layout.fields, None), (self.words, suits):
            for name, titles in words.items():
                for word in filter(free.__contains__, titles):
                    if name in self.words and name not in fields and (not test or test(name, free[word])):
                        fields[name] = free.pop(word)
        # In "Home, Score, Away, Score", the two figures come in the same order as the teams.
        lacking = self.words.keys() - fields.keys()
        for title, name in WORDS["twice_in_a_header"].items():
            if f"{title}1" in keys and title in keys and f"away_{name}" in lacking and lacking.isdisjoint(TEAMS):
                first, second = sorted(SIDES, key=lambda side: fields[f"{side}_team"])
                fields |= {f"{first}_{name}": keys.index(title), f"{second}_{name}": keys.index(f"{title}1")}
        return fields

    def fits(self, header: list[str], reading: Reading, suits: Suits | None = None) -> bool:
        """Whether a row is the header of such a table."""
        return any(map(set(self.fields(header, reading, suits)).issuperset, self.needs))


def _shape(name: str) -> Shape:
    stated = WORDS["shapes"][name]
    return Shape(titles_of(*(WORDS[table] for table in stated["words"])), stated["needs"], stated.get("usual", ()))


MATCHES = _shape("matches")
FIXTURES = Shape(MATCHES.words, [TEAMS, ["match"]])
TEAM_LOGS = _shape("team_logs")
PRICES = _shape("prices")
BETS = _shape("bets")
COVARIATES = _shape("covariates")
STARTERS = _shape("starters")


def read_sheets(sources: Iterable[Source], shapes: list[Shape], reading: Reading) -> list[Sheet]:
    """Every table in the sources that has one of these shapes."""
    sheets = []
    for source in each_source(sources):
        if isinstance(source, pd.DataFrame):
            sheets += sheets_in("DataFrame", source, shapes, reading)
            continue
        path = locate(source)
        sheets += sheets_in(str(path), read_bytes(path), shapes, reading)
        if path.is_relative_to(cache_folder()):
            sheets[-1].notes.append(f"{source} was downloaded on {age_of(path)}. Only `fetch` brings it up to date.")
    if not sheets:
        raise BayesDCError("There is nothing to read. Give at least one file or DataFrame.")
    return sheets


def sheets_in(name: str, content: bytes | pd.DataFrame, shapes: list[Shape], reading: Reading) -> list[Sheet]:
    """The tables in one source."""

    def is_header(row: list[str]) -> bool:
        return any(shape.fits(row, reading) for shape in shapes)

    sheets, unread = [], []
    for grid in _read_grids(name, content, is_header, INNER_LISTS if PRICES in shapes else []):
        sections = grid.sections(is_header)
        sheets += [_sheet(grid, top, rows, shapes, reading) for top, rows in sections.items()]
        if not sections and grid.codes.any():
            unread.append(grid)
    if not sheets:
        raise DataError("\n".join(_why_unread(grid, shapes[0], reading) for grid in unread) or f"{name} is empty.")
    sheets[0].notes += [f"No table was found in {grid.name}." for grid in unread]
    return sheets


def _read_grids(name: str, content: bytes | pd.DataFrame, is_header: IsHeader, inner_lists: list[str]) -> list[Grid]:
    """One grid, or one for each sheet of a workbook."""
    if isinstance(content, bytes):
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_workbook(name, content)
        if not content.startswith(b"PAR1"):
            text = decode(name, content).replace("\r\n", "\n").replace("\r", "\n")
            if re.match(r"\s*((```|//).*\s+)?(\{|\[\s*[]{])", text):
                return [flatten(name, parse_json(name, text, label_lists), is_header, inner_lists)]
            return [read_football_txt(name, text) or read_delimited(name, text, is_header)]
        content = read_parquet(name, content)
    if levels := [level for level in content.index.names if level and level not in content]:
        content = content.reset_index(levels)
    if any(isinstance(cell, dict | list) for cell in content.head(1).to_numpy().flat):  # JSON, not yet flat
        return [flatten(name, content.rename(columns=str).to_dict("records"), is_header, inner_lists)]
    return [frame_grid(name, content, "row", count(-1))]  # its rows are counted from 0


def _sheet(grid: Grid, top: int, rows: Array, shapes: list[Shape], reading: Reading) -> Sheet:
    """The rows under one header. Of two shapes that it fits, or two columns for one field, the cells choose."""

    @cache
    def suits(name: str, position: int) -> bool:
        """Whether most of the first distinct cells in a column look like those of this field."""
        if name != "date" and name not in _CELLS:
            return True
        texts = set(map(cells.fold, grid.texts[pd.unique(grid.codes[rows, position])[:SAMPLE]])) - cells.MISSING
        return cells.mostly(readings if name == "date" else _CELLS[name].fullmatch, texts)

    header = grid.row(top)
    shape = next(shape for test in (suits, None) for shape in shapes if shape.fits(header, reading, test))
    suited, by_title = shape.fields(header, reading, suits), shape.fields(header, reading)
    # A column that has no rival keeps its field, so that its cells are refused one by one.
    kept = {
        name: at for name, at in by_title.items() if at not in suited.values() and _STAND_INS.get(name) not in suited
    }
    sheet = Sheet(grid, top, rows, kept | suited, reading)
    if sheet.key("home_team") == "home" and re.fullmatch(
        "(?i)(0|1|true|false|yes|no){1,2}", "".join(sheet.values("home_team"))
    ):
        raise DataError(f"{grid.name} has yes or no under 'home', and not teams. Name both, or {how_to_name(*TEAMS)}.")
    if sheet.key("kick_off") in ("time", "datetime") and sheet.key("date") in shape.words["kick_off"]:
        del sheet.fields["kick_off"]  # the date is the kick-off, so this is the time of something else

    _apply_layout(sheet)
    # Where a team or a match can fill a row's first cell alone, a lone cell is no heading.
    _skip_remarks(sheet, "date" in sheet and (shape is TEAM_LOGS or not {"team", "match"} & sheet.fields.keys()))
    sheet.check_header()
    return sheet


def _apply_layout(sheet: Sheet) -> None:
    """Follow the habits of the sheet's source, and set aside the columns that are not to be kept."""
    layout, renames = layout_of(sheet), sheet.reading.renames()
    sheet.usual_order, sheet.usual_zone = layout.date_order, layout.zone
    for name in sheet.fields.keys() & layout.fields.keys() - {*renames.values()}:
        # One reply may keep a field in one place for some matches, and in another for the rest.
        column = sheet.column(name)
        for title in filter(sheet.keys.__contains__, layout.fields[name]):
            np.copyto(column, sheet.column(sheet.keys.index(title)), where=column == 0)
    # What stands around a list of records is no column of theirs.
    sheet.set_aside = {
        at for at, title in enumerate(sheet.header) if sheet.keys[at] in renames or title.startswith("parent.")
    }


def _skip_remarks(sheet: Sheet, has_headings: bool) -> None:
    """Leave out comments, rules, totals and perhaps headings. A row that may be damaged data stays, to be refused."""
    filled = sheet.codes > 0
    firsts, where = sheet.distinct(sheet.codes[np.arange(len(sheet)), filled.argmax(axis=1)])

    def starts(pattern: str) -> Array:
        return np.fromiter(map(re.compile(pattern).match, firsts), bool)[where]

    if (total := starts(_TOTAL)).any():
        # "Total" also begins the names of a market and of Total Network Solutions, whose rows say what they are about.
        subject = [name for name in (*MATCH, "team", "match") if name in sheet] or ["selection"]
        is_name = re.compile(rf"Total [A-Z][a-z]|(?!{_TOTAL}).").match
        total &= sum(sheet.parse(name, is_name, bool) for name in subject) < min(len(subject), 2)
    # A heading is a lone cell, but not a date or a whole row with the wrong delimiter.
    heading = has_headings & (filled.sum(axis=1) == 1) & starts(r"(?!\d|(.*[;|,]){3})")
    sheet.skip(starts(r"# |//|[-=_*:]{3,}$|```") | total | heading)


def _why_unread(grid: Grid, shape: Shape, reading: Reading) -> str:
    """What a grid with no header of this shape is, or else all that its header lacks."""
    first = grid.texts[grid.codes[grid.codes > 0][0]]
    if re.match(r"<|[45]\d\d:? [A-Z]|version https://git-lfs", first):
        return f"{grid.name} is a web page, error or link, and not data: {first[:60]!r}. Download the file itself."

    # The header is taken to be the first row that is nearly as full as any.
    sizes = np.count_nonzero(grid.codes[:HEADER_WITHIN], axis=1)
    top = int(np.argmax(2 * sizes > sizes.max()))
    header = grid.row(top)
    titles = listing([repr(title[:40]) for title in header if title], 12)
    fields, usual = shape.fields(header, reading), shape.usual or shape.needs[0]
    if any(map(readings, header)):
        return (
            f"{grid.name} has no header: {grid.unit} {grid.lines[top]} is already data ({titles}). "
            f"Add a row above it that names each column, with {', '.join(usual)} among them."
        )
    missing = [name for name in usual if name not in fields and _STAND_INS.get(name) not in fields]
    return (
        f"{grid.name} has no column for {' or '.join(missing)}. Its header seems to be: {titles}. "
        f"Add or rename the headers, or {how_to_name(*missing)}."
        + (f" For a list of outright prices, {how_to_name('team')}." if shape is PRICES else "")
    )


def how_to_name(*fields: str) -> str:
    """The remedy for columns that were not recognised."""
    pairs = ", ".join(f'"Your {name} header": "{name}"' for name in fields)
    options = " ".join(f'--column "Your {name} header={name}"' for name in fields)
    return f"say columns={{{pairs}}} ({options})"
