"""A table as a grid of text, before anything is known of what it means, and the search for its header."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayes_dc import limits
from bayes_dc.data.tables.cells import key, tidy
from bayes_dc.data.tables.opening import check_unpacked

type Array = NDArray[Any]
type IsHeader = Callable[[list[str]], bool]

HEADER_WITHIN = 100  # rows from the top


@dataclass
class Grid:
    """Cells as positions in a list of distinct texts, so that each text is cleaned and parsed only once."""

    name: str
    codes: Array  # (rows, columns); 0 is an empty cell
    texts: Array
    lines: Array  # the number by which a message points at each row
    unit: str  # what that number counts: "line", "row" or "record"
    delimiter: str = ""  # empty unless the source is delimited text

    def __post_init__(self) -> None:
        """Tidy the texts, and merge those that are then the same."""
        known = {"": 0}
        merged = np.array([known.setdefault(tidy(text), len(known)) for text in self.texts], np.int32)
        self.codes, self.texts = merged[self.codes], np.array(list(known), object)

    def row(self, position: int) -> list[str]:
        """The cells of one row."""
        return list(self.texts[self.codes[position]])

    def sections(self, is_header: IsHeader) -> dict[int, Array]:
        """The rows under each distinct header, by its row. Files joined end to end repeat their header or change it."""
        sizes = np.count_nonzero(self.codes, axis=1)
        # A row of two cells is tried last, as it may be a note above the header, such as "Country, England".
        candidates = np.argsort(sizes[:HEADER_WITHIN] <= 2, kind="stable")
        if (top := next((row for row in candidates if is_header(self.row(row))), None)) is None:
            return {}

        # Only a row that shares three titles with the first header is tried as another.
        letters = [text.lower().replace(" ", "").replace("_", "") for text in self.texts]
        titles = {letters[code] for code in self.codes[top] if letters[code][:1].isalpha()}
        shared = np.fromiter(map(titles.__contains__, letters), bool).take(self.codes).sum(axis=1)
        heads: dict[tuple[str, ...], int] = {}
        head_of = np.full(len(sizes), -1)
        for row in np.flatnonzero(shared >= min(shared[top], 3)).tolist():
            if row >= top and is_header(header := self.row(row)):
                head_of[row:] = heads.setdefault(tuple(map(key, header)), row)
                sizes[row] = 0
        return {head: np.flatnonzero((head_of == head) & (sizes > 0)) for head in heads.values()}


def frame_grid(name: str, frame: pd.DataFrame, unit: str, lines: Iterable[int]) -> Grid:
    """A DataFrame's header and cells. `lines` numbers the header and then each row."""
    texts: list[str] = []
    columns = []
    for title, column in frame.items():
        found, values = pd.factorize(column.map(_as_text, na_action="ignore") if column.dtype == object else column)
        cells = values.astype(str) if values.dtype.kind == "M" else values
        columns.append(len(texts) + np.append(0, found + 2))  # a missing cell is found at -1
        texts += map(_as_text, [title[-1] if isinstance(title, tuple) else title, "", *cells.tolist()])
    codes = np.array(columns, np.int32, ndmin=2).T
    check_unpacked(name, np.array(list(map(len, texts)))[codes].sum())  # categories hold each text only once
    return Grid(name, codes, np.array(texts, object), np.fromiter(lines, int, len(codes)), unit)


def records_grid(name: str, records: Collection[dict[str, Any]], unit: str, lines: Iterable[int]) -> Grid:
    """The same from rows that name their cells."""
    limits.check_limit(f"cells in {name}", len(records) * len(set().union(*records)), limits.CELLS)
    return frame_grid(name, pd.DataFrame(list(records), dtype=object), unit, lines)


def _as_text(value: object) -> str:
    """A value from a typed source, written so that it can be read in only one way."""
    if not isinstance(value, float | np.floating):
        return str(value)
    text = str(value).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # as text, 1.925 could be 1,925
