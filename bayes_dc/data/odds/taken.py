"""The bets that were taken, as one table with a row for each."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, GOALS, HALF_TIME_GOALS, MATCH, TEAMS
from bayes_dc.data.layouts.finding import BETS, read_sheets
from bayes_dc.data.layouts.price_headers import bookmaker_name
from bayes_dc.data.matches.fixtures import read_fixtures
from bayes_dc.data.matches.names import Aliases, read_aliases
from bayes_dc.data.odds.notation import ODDS_FORMATS, read_price
from bayes_dc.data.odds.other_columns import QUALIFIER_HEADER
from bayes_dc.data.odds.problems import BAD_BET, check_bets
from bayes_dc.data.odds.shapes import apply_qualifiers, bets_of_rows
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet, raise_faults
from bayes_dc.errors import DataError, check_choice

COLUMNS = [*MATCH, "market", "selection", "line", "side", "bookmaker", "odds", "stake", "commission", "promised"]
MOST_COMMISSION = 0.5
_CURRENCY = re.compile(r"[$£€¥₹₦₺₽]|\b(gbp|eur|usd|aud|cad|chf|kr|units?)\b|(?<=\d)u$", re.I)
_BAD_LINE = "the line is missing or cannot be settled: it is a multiple of 0.25, and only a handicap's is negative"


def read_bets(source: Source, odds_format: str | None = None, aliases: Aliases = None, **reading: Any) -> pd.DataFrame:
    """`COLUMNS` and then the file's own, row for row. The options are those of `read_odds`.

    A card counts as such a file: its rows with a stake, at the offered price unless another is typed under `odds`.
    """
    check_choice("odds_format", odds_format or "decimal", ODDS_FORMATS)
    sheets = read_sheets([source], [BETS], Reading(aliases=read_aliases(aliases), **reading))
    parts = [_read_sheet(sheet, odds_format or "decimal") for sheet in sheets]
    raise_faults(sheets)
    return pd.concat(parts, ignore_index=True)


def _read_sheet(sheet: Sheet, odds_format: str) -> pd.DataFrame:
    is_card = "offered_odds" in sheet and "promised" not in sheet  # a backtest's bets have both
    has_teams = "match" in sheet or all(name in sheet for name in TEAMS)
    if "stake" in sheet:
        if is_card:
            sheet.keep(~(sheet.parse("stake", partial(_amount, marks=sheet.marks), instead=1) == 0))
    elif has_teams:
        raise DataError(f"{sheet.grid.name} has no column of stakes. Add one headed stake, with what each bet risks.")

    if has_teams:
        table = pd.DataFrame(read_fixtures(sheet))[MATCH]
        sheet.refuse(table["date"].isna().to_numpy(), ["selection"], "give the day of the match, under date")
    else:
        table = pd.DataFrame({"date": np.full(len(sheet), "NaT", DATE_TYPE), "home_team": "Home", "away_team": "Away"})
    table = table.join(bets_of_rows(sheet, table))
    apply_qualifiers(sheet, table, [at for at in sheet.spare_columns() if _qualifies_bet(sheet.keys[at])])
    known, settles = check_bets(table)
    named = [name for name in ("market", "selection", "line") if name in sheet]
    sheet.refuse(~settles, named, lambda row: _BAD_LINE if known[row] else BAD_BET)

    table["bookmaker"] = _labels(sheet, "bookmaker")
    table["odds"] = _prices(sheet, "odds", odds_format)
    table["commission"] = _shares(sheet, "commission")
    table["promised"] = _shares(sheet, "promised")
    if is_card:
        table = _take_offers(sheet, table, odds_format)
    sheet.refuse(~(table["odds"] > 1), ["odds"], "give the price that was taken, which as decimal odds is above 1")
    table["stake"] = sheet.parse("stake", partial(_amount, marks=sheet.marks)) if "stake" in sheet else 1.0
    if "stake" in sheet and not is_card:
        sheet.refuse(sheet.column("stake") == 0, ["stake"], "give the amount that the bet risks")
    if "commission" in sheet:
        is_out_of_range = (table["commission"] < 0) | (table["commission"] >= MOST_COMMISSION)
        sheet.refuse(is_out_of_range, ["commission"], "give the share of winnings that is kept, such as 0.02 or 2%")

    scores = {} if has_teams else {name: _goals(sheet, name) for name in (*GOALS, *HALF_TIME_GOALS) if name in sheet}
    own = {cells.column_name(sheet.header[at]): at for at in ([] if is_card else sheet.spare_columns())}
    return table[COLUMNS].assign(
        **scores, **{name: sheet.own_column(at) for name, at in own.items() if name not in table}
    )


def _qualifies_bet(key: str) -> bool:
    """A bet's status is whether it won, which is for us to say."""
    found = QUALIFIER_HEADER.fullmatch(key)
    return found is not None and found.lastgroup != "status"


def _amount(text: str, marks: str) -> float:
    """An amount of money, which is 0 in an empty cell."""
    if (amount := cells.number(_CURRENCY.sub("", text).strip(), marks)) < 0:
        raise ValueError("a stake cannot be negative; for a lay, write lay under side")
    return np.nan_to_num(amount)


def _goals(sheet: Sheet, name: str) -> np.ndarray:
    goals = sheet.numbers(sheet.fields[name])
    sheet.refuse((goals < 0) | (goals % 1 > 0), [name], "goals are whole numbers from 0 up")
    return goals


def _labels(sheet: Sheet, name: str) -> Any:
    return sheet.labels(name, lambda text: bookmaker_name(text) or None) if name in sheet else pd.Series(dtype="str")


def _prices(sheet: Sheet, name: str, odds_format: str) -> Any:
    def read(text: str) -> float:
        odds, problem = read_price(text, odds_format, sheet.marks)
        if problem:
            raise ValueError(problem)
        return odds

    return sheet.parse(name, read, instead=np.inf) if name in sheet else np.nan  # so that a bad cell is refused once


def _shares(sheet: Sheet, name: str) -> Any:
    def read(text: str) -> float:
        return cells.number(text.removesuffix("%").strip(), sheet.marks) / (100 if text.endswith("%") else 1)

    return sheet.parse(name, read) if name in sheet else np.nan


def _take_offers(sheet: Sheet, table: pd.DataFrame, odds_format: str) -> pd.DataFrame:
    """On a card, `bookmaker` and `odds` are the reference's until someone types over them.

    The promise is the card's edge, scaled to the price that was taken.
    """
    offered = pd.Series(_prices(sheet, "offered_odds", odds_format), table.index)
    odds, bookmaker = offered, pd.Series(_labels(sheet, "offered_by"), table.index)
    if "reference_odds" in sheet:
        is_typed = table["odds"].notna() & ~np.isclose(table["odds"], _prices(sheet, "reference_odds", odds_format))
        odds = table["odds"].where(is_typed, offered)
        is_typed = table["bookmaker"].notna() & (table["bookmaker"] != _labels(sheet, "reference"))
        table["commission"] = table["commission"].mask(is_typed & (table["bookmaker"] != bookmaker))
        bookmaker = table["bookmaker"].where(is_typed, bookmaker)
    fair = _shares(sheet, "pooled_probability")
    scale = ((fair * odds - 1) / (fair * offered - 1)).fillna(1)
    return table.assign(odds=odds, bookmaker=bookmaker, promised=_shares(sheet, "edge") * scale)
