"""Workbooks and Parquet. Both store a repeated value once, so each is measured before it is unpacked."""

import io
import re
import zipfile
import zlib
from functools import reduce
from itertools import accumulate, count

import pandas as pd
import pyarrow as pa

from bayes_dc.data.tables.grids import Grid, frame_grid
from bayes_dc.data.tables.opening import check_unpacked
from bayes_dc.errors import DataError

CELL_BYTES = 16  # the least that a value takes in memory, as it is read and as a cell
SHEET_CELL_BYTES = 32  # the same in a workbook, whose reader also stores every empty cell above and left of the last
BATCH_BYTES = 50_000_000


def read_workbook(name: str, raw: bytes) -> list[Grid]:
    """A grid for each sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    grids = []
    try:
        if raw.startswith(b"PK"):
            _measure_workbook(name, zipfile.ZipFile(io.BytesIO(raw)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        for title in book.sheet_names:
            rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            header, *body = rows or [[]]
            grids.append(
                frame_grid(
                    f"{name}, sheet {title!r}", pd.DataFrame(body, columns=header, dtype=object), "row", count(1)
                )
            )
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise DataError(f"{name} is not a workbook that opens ({error}). If it is a zip archive, unpack it.") from None
    return grids


def _measure_workbook(name: str, archive: zipfile.ZipFile) -> None:
    """Count each shared string as often as it is used, and each sheet out to its last cell that has a value."""
    check_unpacked(name, sum(member.file_size for member in archive.infolist()))
    parts = [archive.read(member) for member in archive.namelist() if re.search("sharedStrings|worksheets/", member)]
    lengths = dict(enumerate(len(string) for xml in parts for string in re.split(rb"<(?:\w+:)?si\b", xml)[1:]))
    size = 0
    for xml in parts:
        size += sum(lengths.get(int(index), 0) for index in re.findall(rb't="s"[^>]*><(?:\w+:)?v>(\d{1,9})<', xml))
        if places := re.findall(rb' r="([A-Z]+)(\d{1,9})"[^>/]*>', xml):
            columns, rows = zip(*places, strict=True)
            last_column = max(set(columns), key=lambda letters: letters.rjust(9))
            width = reduce(lambda number, letter: 26 * number + letter - 64, last_column, 0)  # A is 1, and AA is 27
            size += SHEET_CELL_BYTES * width * max(map(int, rows))
        check_unpacked(name, size)


def read_parquet(name: str, raw: bytes) -> pd.DataFrame:
    """The file's columns, apart from those that hold lists. A struct gives dotted headers."""
    from pyarrow import parquet

    stream = io.BytesIO(raw)
    try:
        about = parquet.read_metadata(stream)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
        check_unpacked(name, sum(chunk.total_uncompressed_size for chunk in chunks))
        check_unpacked(name, about.num_rows * sum(max(column.length, CELL_BYTES) for column in about.schema))

        # Text is read as categories, which keep each repeated value once. Text that is stored by its difference
        # from the last value cannot be, so that is read in batches too small to hold much.
        by_difference = [chunk for chunk in chunks if "BYTE_ARRAY" in str(chunk.encodings)]
        paths = [column.path for column in about.schema if not column.max_repetition_level]
        as_categories = set(paths).difference(chunk.path_in_schema for chunk in by_difference)
        file = parquet.ParquetFile(stream, read_dictionary=as_categories)
        longest_row = 1 + sum(chunk.total_uncompressed_size for chunk in by_difference)
        for size in accumulate(
            batch.nbytes for batch in file.iter_batches(1 + BATCH_BYTES // longest_row, columns=paths)
        ):
            check_unpacked(name, size)
        table = file.read(paths)
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        return table.to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"{name} is a damaged Parquet file: {error}") from None
