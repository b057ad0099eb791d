"""From sources to the sheets that a reader needs. The content tells the format, whatever a file is called."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, MATCH, SIDES, TEAMS
from bayes_dc.data.layouts import words
from bayes_dc.data.layouts.football_txt import read_football_txt
from bayes_dc.data.layouts.known import LAYOUTS, layout_for, layout_of
from bayes_dc.data.layouts.labelled_lists import label_lists
from bayes_dc.data.layouts.remarks import skip_remarks
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import readings
from bayes_dc.data.tables.delimited import read_delimited
from bayes_dc.data.tables.grids import HEADER_WITHIN, Array, Grid, IsHeader
from bayes_dc.data.tables.headers import Suits, Vocabulary, find_fields, find_sections, header_keys
from bayes_dc.data.tables.nested import flatten, parse_json
from bayes_dc.data.tables.opening import Source, age_of, cache_folder, decode, each_source, locate, read_bytes
from bayes_dc.data.tables.packed import read_parquet, read_workbook
from bayes_dc.data.tables.sheets import Reading, Sheet
from bayes_dc.errors import BayesDCError, DataError, listing

SAMPLE = 50  # the distinct cells by which a column is judged
# A field whose cells do not suit it is left out, if another holds the same in a different form.
_STAND_INS = dict.fromkeys(GOALS, "score") | dict.fromkeys(TEAMS, "match") | {"kick_off": "date"}
_INNER_LISTS = [name for layout in LAYOUTS for name in layout.inner_lists]
_FLAGS = re.compile(r"(0|1|true|false|yes|no){1,2}", re.I)
_NO_TABLE = re.compile(r"<|[45]\d\d:? [A-Z]|version https://git-lfs")


@dataclass(frozen=True, eq=False)
class Shape:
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
    needs: Sequence[Sequence[str]]
    usual: Sequence[str] = ()

    def fields(self, header: Sequence[str], reading: Reading, suits: Suits | None = None) -> dict[str, int]:
        """The position of each field in a header: as the user says, or as its layout has it, or by the usual words."""
        keys, renames = header_keys(header), reading.renames()
        layout = layout_for(tuple(keys))
        own = {name: titles for name, titles in layout.fields.items() if name in self.words}
        named = {name: keys.index(word) for word, name in renames.items() if name and word in keys}
        keys = ["" if word in renames or word in layout.misleading else word for word in keys]
        fields = find_fields(keys, find_fields(keys, named, own), _titles_in(self, tuple(keys)), suits)
        # In "Home, Score, Away, Score", the two figures come in the same order as the teams.
        lacking = self.words.keys() - fields.keys()
        for title, name in words.TWICE_IN_A_HEADER.items():
            if f"{title}1" in keys and title in keys and f"away_{name}" in lacking and lacking.isdisjoint(TEAMS):
                first, second = sorted(SIDES, key=lambda side: fields[f"{side}_team"])
                fields |= {f"{first}_{name}": keys.index(title), f"{second}_{name}": keys.index(f"{title}1")}
        return fields

    def fits(self, header: Sequence[str], reading: Reading, suits: Suits | None = None) -> bool:
        """Whether a row is the header of such a table."""
        return any(map(set(self.fields(header, reading, suits)).issuperset, self.needs))


@lru_cache(maxsize=256)
def _titles_in(shape: Shape, keys: tuple[str, ...]) -> Vocabulary:
    """The few of a shape's thousands of titles that are in a header, which is looked at several times."""
    present = set(keys)
    return {name: list(filter(present.__contains__, titles)) for name, titles in shape.words.items()}


MATCHES = Shape(words.MATCH_WORDS, [TEAMS, ["match", "date"]], [*TEAMS, "date", *GOALS])
FIXTURES = Shape(words.MATCH_WORDS, [TEAMS, ["match"]])
TEAM_LOGS = Shape(
    words.LOG_WORDS,
    [["opponent", "team"], ["opponent", "date"], ["team", "venue", "match_id"]],
)
PRICES = Shape(
    words.PRICE_WORDS,
    [TEAMS, ["match"], ["team"], ["selection", "odds"]],
    [*TEAMS, "date"],
)
BETS = Shape(
    words.BET_WORDS,
    [[*subject, "selection", "odds"] for subject in (TEAMS, ["match"], GOALS)],
    [*MATCH, "selection", "odds", "stake"],
)
COVARIATES = Shape(words.COVARIATE_WORDS, [["team"]])
STARTERS = Shape(words.STARTER_WORDS, [["date", "team", "player"], ["date", "team", "player_id"]])


def read_sheets(sources: Iterable[Source], shapes: Sequence[Shape], reading: Reading) -> list[Sheet]:
    """Every table in the sources that has one of these shapes."""
    sheets = []
    for source in each_source(sources):
        if isinstance(source, pd.DataFrame):
            sheets += sheets_in("DataFrame", source, shapes, reading)
            continue
        sheets += sheets_in(str(source), read_bytes(source), shapes, reading)
        if (path := locate(source)).is_relative_to(cache_folder()):
            sheets[-1].notes.append(f"{source} was downloaded on {age_of(path)}. Only `fetch` brings it up to date.")
    if not sheets:
        raise BayesDCError("There is nothing to read. Give at least one file or DataFrame.")
    return sheets


def sheets_in(name: str, content: bytes | pd.DataFrame, shapes: Sequence[Shape], reading: Reading) -> list[Sheet]:
    """The tables in one source."""

    def is_header(row: list[str]) -> bool:
        return any(shape.fits(row, reading) for shape in shapes)

    grids = _read_grids(name, content, is_header, _INNER_LISTS if PRICES in shapes else ())
    sheets = [_sheet(grid, *section, shapes, reading) for grid in grids for section in find_sections(grid, is_header)]
    unread = [grid for grid in grids if grid.codes.any() and all(grid is not sheet.grid for sheet in sheets)]
    if not sheets:
        reasons = [_why_unread(grid, shapes[0], reading) for grid in unread]
        raise DataError("\n".join(reasons) or f"{name} is empty.")
    sheets[0].notes += [f"No table was found in {grid.name}." for grid in unread]
    return sheets


def _read_grids(
    name: str, content: bytes | pd.DataFrame, is_header: IsHeader, inner_lists: Sequence[str]
) -> list[Grid]:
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
    if levels := [level for level in content.index.names if level and level not in content.columns]:
        content = content.reset_index(levels)
    if any(isinstance(cell, dict | list) for cell in content.head(1).to_numpy(object).flat):  # JSON, not yet flat
        return [flatten(name, content.rename(columns=str).to_dict("records"), is_header, inner_lists)]
    return [Grid.of_frame(name, content)]


def _suits(grid: Grid, rows: Array, name: str, position: int) -> bool:
    """Whether most of the first distinct cells in a column look like those of this field."""
    if name != "date" and name not in words.CELLS:
        return True
    texts = set(map(cells.fold, grid.texts[pd.unique(grid.codes[rows, position])[:SAMPLE]])) - cells.MISSING
    alike = list(filter(readings if name == "date" else words.CELLS[name].fullmatch, texts))
    return 2 * len(alike) > len(texts)


def _choose_fields(
    header: list[str], shapes: Sequence[Shape], reading: Reading, suits: Suits
) -> tuple[Shape, dict[str, int]]:
    """Of two shapes that a header fits, or two columns for one field, the one that the cells suit wins."""
    shape = next(shape for test in (suits, None) for shape in shapes if shape.fits(header, reading, test))
    suited, by_title = shape.fields(header, reading, suits), shape.fields(header, reading)
    # A column that has no rival keeps its field, so that its cells are refused one by one.
    kept = {
        name: at for name, at in by_title.items() if at not in suited.values() and _STAND_INS.get(name) not in suited
    }
    return shape, kept | suited


def _sheet(grid: Grid, top: int, rows: Array, shapes: Sequence[Shape], reading: Reading) -> Sheet:
    """The rows under one header."""
    shape, fields = _choose_fields(grid.row(top), shapes, reading, cache(partial(_suits, grid, rows)))
    sheet = Sheet(grid, top, rows, fields, reading)
    if sheet.key("home_team") == "home" and _FLAGS.fullmatch("".join(sheet.values("home_team"))):
        raise DataError(f"{grid.name} has yes or no under 'home', and not teams. Name both, or {how_to_name(*TEAMS)}.")
    if sheet.key("kick_off") in ("time", "datetime") and sheet.key("date") in shape.words["kick_off"]:
        del fields["kick_off"]  # the date is the kick-off, so this is the time of something else

    layout, renames = layout_of(sheet), reading.renames()
    sheet.usual_order, sheet.usual_zone = layout.date_order, layout.zone
    for name in fields.keys() & layout.fields.keys() - {*renames.values()}:
        # One reply may keep a field in one place for some matches, and in another for the rest.
        for title in filter(sheet.keys.__contains__, layout.fields[name]):
            np.copyto(sheet.column(name), sheet.column(sheet.keys.index(title)), where=sheet.column(name) == 0)
    # What stands around a list of records is no column of theirs.
    sheet.set_aside = {
        at for at, title in enumerate(sheet.header) if sheet.keys[at] in renames or title.startswith("parent.")
    }
    subject = [name for name in (*MATCH, "team", "match") if name in sheet]
    subject = subject or ["selection" if "selection" in sheet else next(iter(fields))]  # "total" is a market too
    # Where a team or a match can fill a row's first cell alone, a lone cell is no heading.
    skip_remarks(sheet, subject, "date" in sheet and (shape is TEAM_LOGS or not {"team", "match"} & {*subject}))
    sheet.check_stray_cells()
    if grid.unit != "record":
        sheet.check_twin_columns()
    return sheet


def _why_unread(grid: Grid, shape: Shape, reading: Reading) -> str:
    """What a grid with no header of this shape is, or else all that its header lacks."""
    if _NO_TABLE.match(first := grid.texts[grid.codes[grid.codes > 0][0]]):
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
