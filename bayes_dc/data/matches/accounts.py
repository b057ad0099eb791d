"""The account of a table: what became of each row that was read, and what was assumed."""

from collections.abc import Sequence

import pandas as pd

from bayes_dc.data.columns import MATCH
from bayes_dc.data.seasons import describe_labels
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import check_type, count, listing

ACCOUNT = "account"  # its key in a table's attrs


def account(table: pd.DataFrame) -> str:
    """Say what became of each row that `read_matches` or `read_odds` was given, and what the reader assumed.

    A table that did not come from a reader gets a count of its rows.

    Examples
    --------
    >>> account(read_matches("results.csv"))
    'Read 3 rows: 2 results, 1 unplayed fixture.'
    """
    check_type(table, pd.DataFrame, "account takes the table from read_matches or read_odds")
    if "odds" in table and "home_goals" not in table:
        return str(table.attrs.get(ACCOUNT) or account_of_odds(table))
    if not {*MATCH, "home_goals"} <= {*table} or table["date"].dtype.kind != "M":
        return f"Read {count(len(table), 'row')}."
    return "\n".join([table.attrs.get(ACCOUNT) or account_of_matches(table), *describe_labels(table)])


def account_of_matches(table: pd.DataFrame, sheets: Sequence[Sheet] = (), repeats: int = 0) -> str:
    """A count of what became of the rows of these sheets, and then their notes. `repeats` rows were dropped."""
    results, merged = table["home_goals"].count(), sum(sheet.merged for sheet in sheets)
    skipped = _skipped(sheets)
    others = {
        f"{count(repeats, 'repeat')} counted once": repeats,
        f"{merged:,} giving a match from its other side": merged,
        f"{len(skipped):,} with no match ({listing(skipped)})": len(skipped),
    }
    parts = [count(results, "result"), count(len(table) - results, "unplayed fixture"), *filter(others.get, others)]
    return _with_notes(sheets, f"Read {count(len(table) + sum(others.values()), 'row')}: {', '.join(parts)}.")


def account_of_odds(table: pd.DataFrame, sheets: Sequence[Sheet] = (), notes: Sequence[str] = ()) -> str:
    """A count of the prices, bookmakers and problems in a table, and then the notes."""
    sentences = [f"Read {count(len(table), 'price')}"]
    if "bookmaker" in table:
        sentences[0] += f" from {count(table['bookmaker'].nunique(), 'bookmaker')}"
    if "problem" in table:
        sentences += [f"Problem with {number:,}: {why}" for why, number in table["problem"].value_counts().items()]
    if skipped := _skipped(sheets):
        sentences.append(f"{count(len(skipped), 'row')} had no match ({listing(skipped)})")
    return _with_notes(sheets, f"{'. '.join(sentences)}.", *notes)


def _skipped(sheets: Sequence[Sheet]) -> list[str]:
    return [f"{sheet.grid.unit} {line}" for sheet in sheets for line in sorted(sheet.skipped)]


def _with_notes(sheets: Sequence[Sheet], *lines: str) -> str:
    """These lines and then the sheets' notes, each once."""
    return "\n".join(dict.fromkeys([*lines, *(note for sheet in sheets for note in sheet.notes)]))
