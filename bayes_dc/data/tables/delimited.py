"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import re

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bayes_dc import limits
from bayes_dc.data.tables.grids import HEADER_WITHIN, Grid, IsHeader
from bayes_dc.errors import DataError

DELIMITERS = ",;\t|"
HEADER_CHARACTERS = 100_000  # from the top
_ROW_END, _UNUSED = "\x1e", "\x1f"  # ASCII's separators of records and of units, which count as white space


def read_delimited(name: str, text: str, is_header: IsHeader) -> Grid:
    """The cells of the text, split at the delimiter that makes a header of one of its first lines.

    Arrow's reader wants rows of one length, and real files are ragged. So it is given one cell to a line, with
    `_ROW_END` after each row.
    """
    delimiter, header_width = _find_delimiter(text, is_header)
    if ' "' in text:  # Arrow knows a quote only at the very start of a cell, so take out any spaces before one
        text = re.sub(rf'(?<![^\n{delimiter}]) *("[^"]*(?:""[^"]*)*")', r"\1", text)
    limits.check_limit(f"cells in {name}", text.count(delimiter) + text.count("\n"), limits.CELLS)
    one_column = f"{text}\n".replace("\n", f"\n{_ROW_END}\n").replace(delimiter, "\n").encode()
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(one_column),
            arrow_csv.ReadOptions(column_names=["cell"], use_threads=False, block_size=len(one_column)),
            arrow_csv.ParseOptions(delimiter=_UNUSED, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types={"cell": pa.dictionary(pa.int32(), pa.string())}),
        )["cell"].combine_chunks()
    except pa.ArrowInvalid:
        raise DataError(f"{name} is not text in rows and columns. Save it as CSV in UTF-8.") from None
    # Inside quotes, put back the delimiters, and mark each line break with a carriage return.
    written = [cell.replace(f"\n{_ROW_END}\n", "\r").replace("\n", delimiter) for cell in cells.dictionary.to_pylist()]
    written.append(_ROW_END)
    codes, row_end = cells.indices.to_numpy(), written.index(_ROW_END)

    widths = np.diff(np.flatnonzero(codes[:-1] == row_end), prepend=-1, append=len(codes) - 1)
    widest = widths.max()
    limits.check_limit(f"cells in {name}", len(widths) * (widest - 1), limits.CELLS)
    found = np.full((len(widths), widest), row_end, np.int32)
    found[np.arange(widest) < widths[:, None]] = codes

    lines = np.arange(1, len(found) + 1)
    if (breaks := np.array([cell.count("\r") for cell in written])).any():
        lines[1:] += breaks[found].sum(axis=1).cumsum()[:-1]
        # A quote that is left open swallows whole rows, or the end of the file.
        holds_rows = (breaks > 0) & [cell.count(delimiter) >= header_width - 1 for cell in written]
        holds_rows[codes[-1]] = codes[-1] != row_end
        if (unclosed := holds_rows[found].any(axis=1)).any():
            raise DataError(f"{name}, line {lines[unclosed][0]}: a quotation mark is never closed. Remove it.")
    return Grid(name, found[:, :-1], np.array(written, object), lines, "line", delimiter)


def _find_delimiter(text: str, is_header: IsHeader) -> tuple[str, int]:
    """The delimiter and the header's width. With no header, the commonest serves to quote the file in an error."""
    top = text[:HEADER_CHARACTERS].splitlines()[:HEADER_WITHIN]
    for line in top:
        for delimiter in DELIMITERS:
            row = next(csv.reader([line], delimiter=delimiter))
            if len(row) > 1 and is_header(row):
                return delimiter, len(row)
    return max(DELIMITERS, key="".join(top).count), 1
