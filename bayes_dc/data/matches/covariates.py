"""What is known of teams apart from their results, such as squad value or confederation."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayes_dc.data.layouts.finding import COVARIATES, read_sheets
from bayes_dc.data.matches.checks import read_together
from bayes_dc.data.matches.fixtures import read_team
from bayes_dc.data.matches.names import Aliases, read_aliases
from bayes_dc.data.tables.cells import column_name, mostly
from bayes_dc.data.tables.dates import read_dates
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet
from bayes_dc.errors import DataError

_FIGURE = re.compile(r"\W{0,2}\d[\d., ]*(k|m|bn|\W)?", re.I)  # such as 1.2, €900k or 40%


def read_covariates(
    *sources: Source,
    columns: Mapping[str, str | None] | None = None,
    aliases: Aliases = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a table of `team`, optionally the `date` on which a row became known, and columns of numbers or text.

    A team has one row, or one for each date. The options are those of `read_matches`.
    """
    sheets = read_sheets(sources, [COVARIATES], Reading(columns, read_aliases(aliases), date_order, decimal))
    return read_together(sheets, _read_sheet).drop_duplicates(ignore_index=True)


def _read_sheet(sheet: Sheet) -> pd.DataFrame:
    keys = {"team": read_team(sheet, "team")}
    if "date" in sheet:
        keys["date"] = read_dates(sheet)
        sheet.refuse(np.isnat(keys["date"]), ["date"], "give the day on which this row became known")
    own = {column_name(sheet.header[at]): at for at in sheet.spare_columns()} | sheet.fields
    values = {name: _values(sheet, at) for name, at in own.items() if name not in keys}
    if not values:
        raise DataError(f"{sheet.grid.name} has no covariates. Add a column of values beside the teams.")
    table = pd.DataFrame(keys | values)
    again = table.duplicated(list(keys)) & ~table.duplicated() & table["team"].notna()
    why = "given above with other values; keep one row, or give each its own date"
    sheet.refuse(again.to_numpy(), list(keys), why)
    return table


def _values(sheet: Sheet, position: int) -> object:
    """A column of numbers, or of categories. One stray cell must not turn the first into the second."""
    values = sheet.own_column(position)
    if values.dtype == "str" and mostly(_FIGURE.fullmatch, values.dropna()):
        return sheet.numbers(position)  # which refuses the cells that are none
    return values
