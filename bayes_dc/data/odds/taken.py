"""The bets that were taken, as one table with a row for each."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, GOALS, HALF_TIME_GOALS, MATCH, TEAMS
from bayes_dc.data.layouts.finding import BETS, read_sheets
from bayes_dc.data.layouts.price_headers import bookmaker_name
from bayes_dc.data.matches.fixtures import read_fixtures
from bayes_dc.data.matches.names import Aliases, read_aliases
from bayes_dc.data.odds.bets import read_line
from bayes_dc.data.odds.notation import ODDS_FORMATS, read_price
from bayes_dc.data.odds.other_columns import QUALIFIER_HEADER
from bayes_dc.data.odds.problems import check_bets
from bayes_dc.data.odds.shapes import apply_qualifiers, bets_of_rows
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet, raise_faults
from bayes_dc.errors import BayesDCError, DataError, check_choice, warn

COLUMNS = [*MATCH, "market", "selection", "line", "side", "bookmaker", "odds", "stake", "commission", "promised"]
OWN_RESULT = re.compile(r"(bet_)?(status|result|outcome)|w_?l|won_lost|settled")  # the headers of the user's word on it
MOST_COMMISSION = 0.5
_CURRENCY = re.compile(r"[$£€¥₹₦₺₽]|\b(gbp|eur|usd|aud|cad|chf|kr|units?)\b|(?<=\d)u$", re.I)
_BACK, _LAY = re.compile(r"b|back(ed| bet)?", re.I), re.compile(r"lay( bet)?|laid", re.I)
_BAD_LINE = "the line is missing or cannot be settled: it is a multiple of 0.25, and only a handicap's is negative"


def read_bets(source: Source, odds_format: str | None = None, aliases: Aliases = None, **reading: Any) -> pd.DataFrame:
    """`COLUMNS` and then the file's own, row for row. The options are those of `read_odds`.

    A card counts as such a file, of its rows that have a stake. A bet on a market that we do not have is kept.
    """
    check_choice("odds_format", odds_format or "decimal", ODDS_FORMATS)
    sheets = read_sheets([source], [BETS], Reading(aliases=read_aliases(aliases), **reading))
    parts = [_read_sheet(sheet, odds_format or "decimal") for sheet in sheets]
    raise_faults(sheets)
    are_shares = {part["stake"].sum() < 1 for part in parts if len(part)}
    if len(are_shares) > 1:
        warn("Some files seem to have stakes in money, and some shares of a bankroll. They are added as they are.")
    return pd.concat(parts, ignore_index=True)


def holds_bets(source: Source) -> bool:
    """Whether a file is one of bets, going by its header."""
    with suppress(BayesDCError):
        return any("stake" in sheet for sheet in read_sheets([source], [BETS], Reading()))
    return False


def _read_sheet(sheet: Sheet, odds_format: str) -> pd.DataFrame:
    is_card = "offered_odds" in sheet and "promised" not in sheet  # a backtest's bets have both
    has_teams = "match" in sheet or all(name in sheet for name in TEAMS)
    if has_teams and "stake" not in sheet and "liability" not in sheet:
        raise DataError(f"{sheet.grid.name} has no column of stakes. Add one headed stake, with what each bet risks.")
    if is_card:
        sheet.keep(sheet.parse("stake", partial(_amount, marks=sheet.marks), instead=1) > 0)

    if has_teams:
        table = pd.DataFrame(read_fixtures(sheet))[MATCH]
        sheet.refuse(table["date"].isna().to_numpy(), ["selection"], "give the day of the match, under date")
    else:
        table = pd.DataFrame({"date": np.full(len(sheet), "NaT", DATE_TYPE), "home_team": "Home", "away_team": "Away"})
    table = table.join(_bets(sheet, table))
    table["commission"] = _shares(sheet, "commission")
    if "commission" in sheet:
        is_out_of_range = (table["commission"] < 0) | (table["commission"] >= MOST_COMMISSION)
        sheet.refuse(is_out_of_range, ["commission"], "give the share of winnings that is kept, such as 0.02 or 2%")
    if is_card:
        table = table.assign(stake=_amounts(sheet, "stake"), **_from_card(sheet, odds_format))
    else:
        table = _with_stakes(sheet, table).assign(
            bookmaker=_bookmakers(sheet, "bookmaker"),
            odds=_prices(sheet, "odds_taken", odds_format).fillna(_prices(sheet, "odds", odds_format)),
            promised=_shares(sheet, "promised"),
        )
    sheet.refuse(~(table["odds"] > 1), ["odds"], "give the price that was taken, which as decimal odds is above 1")

    scores = {} if has_teams else {name: _goals(sheet, name) for name in (*GOALS, *HALF_TIME_GOALS) if name in sheet}
    spare = {cells.column_name(sheet.header[at]): at for at in sheet.spare_columns()}
    own = {name: sheet.own_column(at) for name, at in spare.items() if not is_card or OWN_RESULT.fullmatch(name)}
    return pd.DataFrame(dict(table[COLUMNS].items()) | scores | {name: own[name] for name in own if name not in table})


def _bets(sheet: Sheet, matches: pd.DataFrame) -> pd.DataFrame:
    """Each row's market, selection, line and side."""
    bets = bets_of_rows(sheet, matches)
    for at in sheet.spare_columns():
        found = QUALIFIER_HEADER.fullmatch(sheet.keys[at])
        kind = found.lastgroup if found else None
        if kind == "side" or any(_LAY.fullmatch(text) for text in sheet.values(at)):
            bets["side"] = bets["side"].mask(sheet.parse(at, _is_lay, bool, False), "lay")
            sheet.set_aside.add(at)
        elif kind not in (None, "status"):  # a bet's status is whether it won, which qualifies nothing
            apply_qualifiers(sheet, bets, [at])
            sheet.set_aside.add(at)
    if "lay" in sheet:
        bets["side"] = bets["side"].mask(sheet.parse("lay", cells.flag, bool, False), "lay")

    known, settles = check_bets(bets)
    named = [name for name in ("market", "selection", "line") if name in sheet]
    sheet.refuse(known & ~settles, named, _BAD_LINE)
    if "line" in sheet:
        in_words = sheet.parse("selection", lambda text: read_line(text.rpartition(" ")[2]) if " " in text else np.nan)
        is_lined = bets["selection"].isin(["over", "under"]) & ~np.isnan(in_words)
        sheet.refuse(known & is_lined & (in_words != bets["line"]), named, "the selection has another line; keep one")
    return bets


def _is_lay(text: str) -> bool:
    if _LAY.fullmatch(text) or text.lower() == "l":
        return True
    if text and not _BACK.fullmatch(text):
        raise ValueError("write back or lay")
    return False


def _with_stakes(sheet: Sheet, bets: pd.DataFrame) -> pd.DataFrame:
    """Add what each bet risks. A row with a liability is a lay, and that is its stake."""
    if not (named := [name for name in ("stake", "liability") if name in sheet]):
        return bets.assign(stake=1.0)
    liability = _amounts(sheet, "liability")
    is_lay = (bets["side"] == "lay") | ((liability > 0) & (liability != _amounts(sheet, "stake")))
    sheet.refuse(
        ~np.any([sheet.column(name) > 0 for name in named], axis=0), named, "give the amount that the bet risks"
    )
    return bets.assign(
        side=bets["side"].mask(is_lay, "lay"), stake=np.where(liability > 0, liability, _amounts(sheet, "stake"))
    )


def _from_card(sheet: Sheet, odds_format: str) -> dict[str, Any]:
    """The bookmaker, price and promise of a card's bets, whose `bookmaker` and `odds` start as the reference's.

    The price is that under `odds_taken`, or any that was typed over `odds`, or else the offered one. The promise is the
    card's edge, scaled to that price.
    """
    offered, bookmaker = _prices(sheet, "offered_odds", "decimal"), _bookmakers(sheet, "offered_by")
    odds = _prices(sheet, "odds_taken", odds_format)
    if "reference_odds" in sheet and "reference" in sheet:
        # The card's own prices are decimal, whatever the format of those that were typed in.
        as_written = sheet.parse("odds", lambda text: read_price(text, "decimal", sheet.marks)[0])
        is_typed = (sheet.column("odds") > 0) & ~np.isclose(as_written, _prices(sheet, "reference_odds", "decimal"))
        odds = odds.fillna(_prices(sheet, "odds", odds_format, is_typed))
        typed = _bookmakers(sheet, "bookmaker")
        bookmaker = typed.where(typed != _bookmakers(sheet, "reference")).fillna(bookmaker)
    odds, fair = odds.fillna(offered), _shares(sheet, "pooled_probability")
    scale = ((fair * odds - 1) / (fair * offered - 1)).fillna(1)
    commission = _shares(sheet, "commission").where(bookmaker == _bookmakers(sheet, "offered_by"))
    return {"bookmaker": bookmaker, "odds": odds, "commission": commission, "promised": _shares(sheet, "edge") * scale}


# Columns, which are missing throughout where the sheet has no such field


def _column(sheet: Sheet, name: str, read: Any, instead: float = np.nan) -> pd.Series:
    return pd.Series(sheet.parse(name, read) if name in sheet else instead, range(len(sheet)), float)


def _amount(text: str, marks: str) -> float:
    """An amount of money, which is 0 in an empty cell."""
    if (amount := cells.number(_CURRENCY.sub("", text).strip(), marks)) < 0:
        raise ValueError("a stake cannot be negative; for a lay, write lay under side")
    return np.nan_to_num(amount)


def _amounts(sheet: Sheet, name: str) -> pd.Series:
    return _column(sheet, name, partial(_amount, marks=sheet.marks), 0)


def _shares(sheet: Sheet, name: str) -> pd.Series:
    def read(text: str) -> float:
        return cells.number(text.removesuffix("%").strip(), sheet.marks) / (100 if text.endswith("%") else 1)

    return _column(sheet, name, read)


def _prices(sheet: Sheet, name: str, odds_format: str, rows: Any = True) -> pd.Series:
    """The prices in these rows. A bad one is refused, and stands at infinity so as not to be refused twice."""
    if name not in sheet:
        return _column(sheet, name, None)
    read = partial(read_price, odds_format=odds_format, marks=sheet.marks)
    problems = sheet.parse(name, lambda text: read(text)[1], "str")
    is_bad = ~problems.isna() & rows

    def why(row: int) -> str:
        return f"{problems[row]} (--odds-format)" if "odds_format" in problems[row] else str(problems[row])

    sheet.refuse(is_bad, [name], why)
    return (
        _column(sheet, name, lambda text: read(text)[0]).where(np.broadcast_to(rows, len(sheet))).mask(is_bad, np.inf)
    )


def _bookmakers(sheet: Sheet, name: str) -> pd.Series:
    names = sheet.labels(name, lambda text: bookmaker_name(text) or None) if name in sheet else None
    return pd.Series(names, range(len(sheet)), "str")


def _goals(sheet: Sheet, name: str) -> np.ndarray:
    goals = sheet.numbers(sheet.fields[name])
    sheet.refuse((goals < 0) | (goals % 1 > 0), [name], "goals are whole numbers from 0 up")
    return goals
