"""The rows under one header, with its columns named. A sheet keeps a list of what it refuses or leaves out."""

import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array, Grid
from bayes_dc.data.tables.headers import header_keys
from bayes_dc.errors import BayesDCError, DataError, check_choice, listing

type Column = str | int  # a field, or a position

DATE_ORDERS = ("day-first", "month-first", "year-first")
MOST_FAULTS = 50  # listed in one error
MOST_PLACES = 3  # listed in one sentence
_NO_NAME = re.compile(r"(unnamed\d+)?")


@dataclass(frozen=True)
class Reading:
    """What the user has said about their files: headers, other spellings of names, and how dates and numbers look."""

    columns: Mapping[str, str | None] | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.date_order is not None:
            check_choice("date_order", self.date_order, DATE_ORDERS)
        if self.decimal not in (None, ".", ","):
            raise BayesDCError(f'decimal must be "." or ","; got {self.decimal!r}.')
        if not isinstance(self.columns, Mapping | None):
            raise BayesDCError('columns must go from your headers to our names, as in {"Datum": "date"}.')

    def renames(self) -> dict[str, str | None]:
        """From a header's key to the name that the user gave it."""
        given = self.columns or {}
        return {cells.key(str(header)): name and cells.column_name(str(name)) for header, name in given.items()}


class Sheet:
    """The rows under one header. A column is named by its field, or by its position.

    A field that the sheet lacks reads as an empty column.
    """

    def __init__(self, grid: Grid, top: int, rows: Array, fields: dict[str, int], reading: Reading) -> None:
        self.grid, self.fields, self.reading = grid, fields, reading
        self.header = grid.row(top)
        self.keys = header_keys(self.header)
        # Stored column by column, as that is how they are read.
        self.codes, self.texts, self.lines = grid.codes.T.take(rows, axis=1).T, grid.texts, grid.lines[rows]
        self.usual_order: str | None = None  # of day and month in this source, for a file whose dates do not tell
        self.usual_zone: str | None = None  # of its times that state none
        self.set_aside: set[int] = set()  # columns that fill no field, and are not to be kept
        self.faults: list[tuple[int, str]] = []
        self.fault_count = 0
        self.skipped: list[int] = []  # the lines of titles, totals and other rows that hold no data
        self.merged = 0  # rows that became part of another
        self.notes: list[str] = []  # sentences on what was assumed or left out

    def __len__(self) -> int:
        return len(self.codes)

    def __contains__(self, name: object) -> bool:
        return name in self.fields

    @cached_property
    def marks(self) -> str:
        """The decimal marks in use. A file with semicolons and no evidence could have either."""
        if self.reading.decimal:
            return self.reading.decimal
        if self.grid.delimiter != ";" and "," not in "".join(self.texts):
            return "."
        return cells.decimal_marks(self.texts) or ("." if self.grid.delimiter == "," else "")

    def position(self, name: Column) -> int:
        """Where a column is."""
        return self.fields[name] if isinstance(name, str) else name

    def key(self, name: str) -> str:
        """The key of the header that fills a field, or "" if none does."""
        return self.keys[self.fields[name]] if name in self else ""

    def column(self, name: Column) -> Array:
        """The codes in a column."""
        if isinstance(name, str) and name not in self:
            return np.zeros(len(self), int)
        return self.codes[:, self.position(name)]

    def written(self, name: Column) -> Array:
        """The texts in a column."""
        return self.texts[self.column(name)]

    def distinct(self, codes: Array) -> tuple[Array, Array]:
        """The distinct texts among some codes, and each cell's position in them."""
        present = np.bincount(codes.ravel(), minlength=len(self.texts)) > 0
        return self.texts[present], (present.cumsum() - 1).take(codes)

    def values(self, name: Column) -> list[str]:
        """The distinct texts in a column, apart from those that mean that it is missing."""
        return [text for text in self.distinct(self.column(name))[0] if text.lower() not in cells.MISSING]

    def add_column(self, title: str, texts: Array | list[str]) -> int:
        """Add a column that was worked out from others, and return its position."""
        found, distinct = pd.factorize(np.array(texts, object))
        codes = np.where(distinct[found] == "", 0, found + len(self.texts))
        self.codes = np.vstack([self.codes.T, codes]).T
        self.texts = np.concatenate([self.texts, distinct])
        self.header.append(title)
        self.keys.append(cells.key(title))
        return len(self.header) - 1

    def parse(self, name: Column, read: Callable[[str], Any], dtype: Any = float, instead: Any = np.nan) -> Any:
        """A column's values. A cell for which `read` raises `ValueError` is refused, and gets `instead`."""
        texts, where = self.distinct(self.column(name))
        values, reasons = [], {}
        for position, text in enumerate(texts):
            try:
                values.append(read(text))
            except ValueError as error:
                values.append(instead)
                reasons[position] = str(error)
        if reasons:
            self.refuse(np.isin(where, list(reasons)), [name], lambda row: reasons[where[row]])
        return pd.array(values, "str").take(where) if dtype == "str" else np.array(values, dtype).take(where, axis=0)

    def refuse(self, bad: Array, names: Sequence[Column], why: str | Callable[[int], str]) -> None:
        """Note the rows that cannot be read, quoting their cells in these columns."""
        rows = np.flatnonzero(bad)
        self.fault_count += len(rows)
        columns = [self.position(name) for name in names if name in self or not isinstance(name, str)]
        for row in rows[:MOST_FAULTS]:
            quoted = (f"{self.header[at] or 'cell'} {self.texts[self.codes[row, at]][:60]!r}" for at in columns)
            reason = why(row) if callable(why) else why
            self.faults.append((self.lines[row], f"{self.places([row])}: {', '.join(quoted)}: {reason}."))

    def places(self, rows: Array | list[int]) -> str:
        """Where some rows are, in words."""
        return f"{self.grid.name}, {listing([f'{self.grid.unit} {line}' for line in self.lines[rows]], MOST_PLACES)}"

    def note(self, rows: Array, sentence: str) -> None:
        """Say what became of the rows in a mask, if there are any."""
        if rows.any():
            self.notes.append(f"{sentence}: {self.places(rows)}.")

    def keep(self, rows: Array) -> None:
        """Keep only the rows in a mask."""
        self.codes, self.lines = self.codes.T.compress(rows, axis=1).T, self.lines[rows]

    def skip(self, rows: Array) -> None:
        """Leave out rows that are not data, and keep their lines for the account."""
        if rows.any():
            self.skipped += self.lines[rows].tolist()
            self.keep(~rows)

    def unused_columns(self) -> list[int]:
        """The columns that fill no field and are not set aside, named or not."""
        return sorted(set(range(len(self.keys))).difference(self.set_aside, self.fields.values()))

    def spare_columns(self) -> list[int]:
        """The unused columns that have a name."""
        return [at for at in self.unused_columns() if not _NO_NAME.fullmatch(self.keys[at])]

    def own_column(self, position: int) -> Any:
        """A column of the user's: numbers if every cell is a number or true or false, and otherwise text."""
        try:
            for text in self.values(position):
                cells.number_or_flag(text)
        except ValueError:
            return self.labels(position)
        return self.numbers(position)

    def labels(self, name: Column, read: Callable[[str], str | None] = cells.label) -> Any:
        """A column of categories. Those that differ only by case or a full stop take the commonest spelling."""
        texts, where = self.distinct(self.column(name))
        commonest: dict[str, str] = {}
        spelling = {
            text: commonest.setdefault(cells.fold(text).removesuffix("."), text)
            for text in texts[np.argsort(-np.bincount(where), kind="stable")]
        }
        return self.parse(name, lambda text: read(spelling[text]), "str")

    def numbers(self, position: int) -> Any:
        """A column of numbers, with true as 1 and false as 0."""
        return self.parse(position, partial(cells.number_or_flag, marks=self.marks))

    def check_header(self) -> None:
        """Refuse cells that a delimiter may have pushed past the header, and two columns for one field that differ."""
        named = max(position for position, title in enumerate(self.header, 1) if title)
        stray = self.codes[:, named:].any(axis=1)
        self.note(stray, "Cells that have no header were left out")
        if self.grid.delimiter and stray.any():
            why = (
                "more cells than the header has; give their column a header or, if they were pushed along, "
                f"put quotes around any text or number with {self.grid.delimiter!r}"
            )
            self.refuse(self.column(named) > 0, [named], why)
        if self.grid.unit == "record":
            return
        used = {self.keys[at]: at for at in self.fields.values()}
        for twin in self.unused_columns():
            at = used.get(cells.key(self.header[twin]), twin)
            if at != twin and (self.column(twin) != self.column(at)).any():
                raise DataError(f"{self.grid.name} has two columns headed {self.header[at]!r}. Rename or remove one.")


def raise_faults(sheets: Sequence[Sheet]) -> None:
    """Raise one error for everything that these sheets have refused."""
    if total := sum(sheet.fault_count for sheet in sheets):
        shown = [text for sheet in sheets for _, text in sorted(sheet.faults, key=itemgetter(0))][:MOST_FAULTS]
        if total > len(shown):
            shown.append(f"and {total - len(shown):,} more.")
        title = f"Nothing was read, because of {'this fault' if total == 1 else f'these {total:,} faults'}:"
        raise DataError("\n  ".join([title, *shown]))


def places_in(sheets: Sequence[Sheet], pairs: Array) -> str:
    """Where some pairs of rows are, given their positions in all the sheets together, as (pairs, 2)."""
    ends = np.cumsum(list(map(len, sheets)))

    def place(row: int) -> str:
        at = bisect(ends, row)
        return sheets[at].places([row - ends[at]])

    said = listing([" and ".join(map(place, pair)) for pair in sorted(pairs.tolist())], MOST_PLACES)
    return said.replace(f" {sheets[0].grid.name},", "") if len(sheets) == 1 else said  # one name is needed only once
