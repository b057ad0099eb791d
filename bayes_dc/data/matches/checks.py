"""The rules that a table of matches must keep. They are checked on typed columns, whatever those came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.data.columns import SIDES, TEAMS, other_side
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet, raise_faults
from bayes_dc.errors import warn

type Columns = dict[str, Any]  # arrays by name, with numbers as floats
type Fault = tuple[Array, list[str], str]  # the rows, the columns to quote, and the cause with its remedy

SCORES = [f"{side}_{name}" for name in ("goals", "goals_ht", "goals_aet", "pens") for side in SIDES]
STATISTICS = [f"{side}_{name}" for name in ("shots", "shots_on_target", "xg", "corners", "red_cards") for side in SIDES]
LIMITS = dict.fromkeys(SCORES, limits.GOALS) | dict.fromkeys([*STATISTICS, "weight"], limits.AMOUNT)


def find_faults(table: Columns, are_results: bool = False) -> Iterator[Fault]:
    """For each rule on the columns that are given: the rows that break it, the columns to quote, and why.

    With `are_results`, a score needs a date that is not in the future. Without it, a score may be a what-if.
    """
    if "home_team" in table:
        yield table["home_team"] == table["away_team"], TEAMS, "a team cannot play itself; mend a name, or its alias"
    for name, values in table.items():
        if name in LIMITS:
            yield values < 0, [name], "cannot be negative; mend it, or leave the cell empty"
            yield values > LIMITS[name], [name], f"above the limit, being more than {LIMITS[name]:,}; mend it"
        if name in SCORES:
            why = "goals are whole numbers, and are not rounded; expected goals go in home_xg and away_xg"
            yield values > np.floor(values), [name], why
            why = "one side's score is missing; give both, or neither if there is none"
            yield np.isnan(values) & (table.get(other_side(name), np.nan) >= 0), [name], why
        if name.endswith("goals_aet"):
            why = "fewer goals after extra time than after 90 minutes; mend one"
            yield values < table.get(name.removesuffix("_aet"), 0), [], why
    if are_results:
        played = table["home_goals"] >= 0
        yield played & np.isnat(table["date"]), ["date"], "a result needs its date; write it like 2024-03-02"
        why = "a result cannot be dated after today; mend the date or date_order (--date-order), or empty the score"
        yield played & (table["date"] > np.datetime64("today")), ["date"], why


def refuse_faults(sheet: Sheet, table: Columns, are_results: bool = False) -> None:
    """Refuse the rows of a sheet that break a rule, quoting the cells that the faulty columns came from."""
    usual = ["match"] if "home_team" in table else score_columns(sheet)
    for rows, names, why in find_faults(table, are_results):
        sheet.refuse(rows, [name for name in names if name in sheet] or usual, why)


def read_together(sheets: Sequence[Sheet], read: Callable[[Sheet], Any]) -> pd.DataFrame:
    """One table of the columns that `read` gives for each sheet, or one error for all their faults."""
    parts = [pd.DataFrame(read(sheet), copy=False) for sheet in sheets]
    raise_faults(sheets)
    return pd.concat(parts, ignore_index=True)


def score_columns(sheet: Sheet) -> list[str]:
    """The fields of a sheet that hold a score."""
    return [name for name in sheet.fields if "goals" in name or name.startswith("score")]


def warn_of(sheet: Sheet, rows: Array, doubt: str, remedy: str) -> None:
    """Warn of the rows in a mask, if there are any."""
    if rows.any():
        warn(f"{doubt}: {sheet.places(rows)}. {remedy}")


def clear_cells(sheet: Sheet, name: str, pattern: str, sentence: str) -> None:
    """Empty the cells of a field that match a regular expression, and say so in the account."""
    rows = sheet.parse(name, re.compile(pattern).fullmatch, bool)
    sheet.note(rows, sentence)
    sheet.column(name)[rows] = 0


def ask_about(sheet: Sheet, rows: Array, at: int, what: str, field: str) -> None:
    """Refuse some rows until the user says whether a column with an unknown header is a certain field."""
    header = sheet.header[at]
    why = (
        f'this looks like {what}; if it is, say columns={{"{header}": "{field}"}} (--column "{header}={field}"), '
        f'and if not, columns={{"{header}": None}} (--column "{header}=")'
    )
    sheet.refuse(rows, [at], why)
