"""The bets that were taken, as one table with a row for each."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, GOALS, HALF_TIME_GOALS, MATCH
from bayes_dc.data.layouts.finding import BETS, read_sheets
from bayes_dc.data.matches.fixtures import read_fixtures
from bayes_dc.data.matches.names import Aliases, read_aliases
from bayes_dc.data.odds.bets import read_line
from bayes_dc.data.odds.notation import ODDS_FORMATS, read_price
from bayes_dc.data.odds.other_columns import apply_qualifiers, qualifier_kind
from bayes_dc.data.odds.problems import check_bets
from bayes_dc.data.odds.shapes import bets_of_rows, has_matches, read_bookmakers
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet, raise_faults
from bayes_dc.errors import BayesDCError, DataError, check_choice, warn

COLUMNS = [*MATCH, "market", "selection", "line", "side", "bookmaker", "odds", "stake", "commission", "promised"]
OWN_RESULT = re.compile(r"(bet_)?(status|result|outcome)|w_?l|won_lost|settled")  # headers over how each bet ended
MOST_COMMISSION = 0.5
_CURRENCY = re.compile(r"[$£€¥₹₦₺₽]|\b(gbp|eur|usd|aud|cad|chf|kr|units?)\b|(?<=\d)u$", re.I)
_BAD_LINE = "the line is missing or cannot be settled: it is a multiple of 0.25, and only a handicap's is negative"


def read_bets(source: Source, odds_format: str | None = None, aliases: Aliases = None, **reading: Any) -> pd.DataFrame:
    """`COLUMNS` and then the file's own, row for row. The options are those of `read_odds`.

    A card counts as such a file, of its rows that have a stake. A bet on a market that we do not have is kept.
    """
    odds_format = odds_format or "decimal"
    check_choice("odds_format", odds_format, ODDS_FORMATS)
    sheets = read_sheets([source], [BETS], Reading(aliases=read_aliases(aliases), **reading))
    parts = [_read_sheet(sheet, odds_format) for sheet in sheets]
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
    has_stakes = "stake" in sheet or "liability" in sheet
    if is_card:
        sheet.keep(_amounts(sheet, "stake") > 0)
    if not has_matches(sheet):  # each bet comes with its score
        bets = pd.DataFrame({"date": np.full(len(sheet), "NaT", DATE_TYPE), "home_team": "Home", "away_team": "Away"})
        scores = {name: _goals(sheet, name) for name in (*GOALS, *HALF_TIME_GOALS) if name in sheet}
    elif has_stakes:
        bets, scores = pd.DataFrame(read_fixtures(sheet))[MATCH], {}
        sheet.refuse(bets["date"].isna(), ["selection"], "give the day of the match, under date")
    else:
        raise DataError(f"{sheet.grid.name} has no column of stakes. Add one headed stake, with what each bet risks.")

    bets = bets.join(bets_of_rows(sheet, bets))
    has_sides = _read_qualifiers(sheet, bets)
    _check_lines(sheet, bets)
    bets = bets.assign(
        bookmaker=read_bookmakers(sheet, "bookmaker"),
        odds=_prices(sheet, "odds_taken", odds_format),
        stake=_amounts(sheet, "stake") if has_stakes else 1.0,
        commission=_shares(sheet, "commission"),
        promised=_shares(sheet, "promised"),
    )
    is_out_of_range = (bets["commission"] < 0) | (bets["commission"] >= MOST_COMMISSION)
    sheet.refuse(is_out_of_range, ["commission"], "give the share of winnings that is kept, such as 0.02 or 2%")
    if "marketprobability" not in sheet.keys:  # a backtest's bets have this, and their promises are all shares
        may_be_percent = (bets["promised"].abs() >= 1) & ~sheet.parse("promised", re.compile("%").search, bool)
        sheet.refuse(may_be_percent, ["promised"], "give a share of the stake, such as 0.035, or add the % sign")
    if is_card:
        _read_card(sheet, bets, odds_format)
    else:
        bets["odds"] = bets["odds"].fillna(_prices(sheet, "odds", odds_format))
        if has_stakes:
            _read_liabilities(sheet, bets, has_sides)
    sheet.refuse(~(bets["odds"] > 1), ["odds"], "give the price that was taken, which as decimal odds is above 1")

    spare = {cells.column_name(sheet.header[at]): at for at in sheet.spare_columns()}
    own = {name: sheet.own_column(at) for name, at in spare.items() if not is_card or OWN_RESULT.fullmatch(name)}
    return pd.DataFrame(dict(bets[COLUMNS].items()) | scores | {name: own[name] for name in own if name not in bets})


def _read_qualifiers(sheet: Sheet, bets: pd.DataFrame) -> bool:
    """Apply the columns that give each bet's half or side, and return whether there is one of sides."""
    lays = [sheet.parse("lay", cells.flag, bool, False)]
    for at in sheet.spare_columns():
        kind = qualifier_kind(sheet.keys[at])
        if kind == "side" or any(map(re.compile("(?i)lay( bet)?|laid").fullmatch, sheet.values(at))):
            lays.append(sheet.parse(at, _is_lay, bool, False))
            sheet.set_aside.add(at)
        elif kind not in ("", "status"):  # a bet's status is whether it won, which qualifies nothing
            apply_qualifiers(sheet, bets, at)
            sheet.set_aside.add(at)
    bets.loc[np.any(lays, axis=0), "side"] = "lay"
    return "lay" in sheet or len(lays) > 1


def _is_lay(text: str) -> bool:
    if not re.fullmatch("(?i)|b|l|back(ed| bet)?|lay( bet)?|laid", text):
        raise ValueError("write back or lay")
    return text.lower().startswith("l")


def _check_lines(sheet: Sheet, bets: pd.DataFrame) -> None:
    known, settles = check_bets(bets)
    named = ["market", "selection", "line"]
    sheet.refuse(known & ~settles, named, _BAD_LINE)
    in_words = sheet.parse("selection", lambda text: read_line(text.partition(" ")[2].rpartition(" ")[2]))
    differs = bets["selection"].isin(["over", "under"]) & (abs(in_words - bets["line"]) > 0)
    sheet.refuse(known & differs, named, "the selection has another line; keep one")


def _read_liabilities(sheet: Sheet, bets: pd.DataFrame, has_sides: bool) -> None:
    """A bet whose liability is not its stake is a lay. What a bet risks is its liability, if it has one."""
    named, liability = ["stake", "liability"], _amounts(sheet, "liability")
    sheet.refuse(sheet.column("stake") + sheet.column("liability") == 0, named, "give the amount that the bet risks")
    has_liability, is_stake = liability > 0, liability == bets["stake"]
    if not has_sides:
        either = has_liability & is_stake & (bets["odds"] == 2) & (bets["side"] == "back")
        sheet.refuse(either, named, "at odds of 2 this may be a back or a lay; say which in a column headed side")
    bets.loc[has_liability & ~is_stake, "side"] = "lay"
    bets["stake"] = bets["stake"].mask(has_liability, liability)


def _read_card(sheet: Sheet, bets: pd.DataFrame, odds_format: str) -> None:
    """Fill in the bookmaker, price and promise of a card's bets, whose `bookmaker` and `odds` start as the reference's.

    The price is that under `odds_taken`, or any that was typed over `odds`, or else the offered one. The promise is the
    card's edge, scaled to that price.
    """
    offered, offered_by = _prices(sheet, "offered_odds", "decimal"), read_bookmakers(sheet, "offered_by")
    odds, bookmaker = bets["odds"], offered_by
    if "reference_odds" in sheet and "reference" in sheet:
        # The card's own prices are decimal, whatever the format of those that were typed in.
        as_written = sheet.parse("odds", lambda text: read_price(text, "decimal", sheet.marks)[0])
        sheet.column("odds")[np.isclose(as_written, _prices(sheet, "reference_odds", "decimal"))] = 0
        odds = odds.fillna(_prices(sheet, "odds", odds_format))
        bookmaker = bets["bookmaker"].mask(bets["bookmaker"] == read_bookmakers(sheet, "reference")).fillna(offered_by)
    odds, fair = odds.fillna(offered), _shares(sheet, "pooled_probability")
    bets["bookmaker"], bets["odds"] = bookmaker, odds
    bets["commission"] = bets["commission"].where(bookmaker == offered_by)
    bets["promised"] = _shares(sheet, "edge") * ((fair * odds - 1) / (fair * offered - 1)).fillna(1)


def _amounts(sheet: Sheet, name: str) -> Array:
    """A column of money, which is 0 in an empty cell."""

    def read(text: str) -> float:
        if (amount := cells.number(_CURRENCY.sub("", text).strip(), sheet.marks)) < 0:
            raise ValueError("a stake cannot be negative; for a lay, write lay under side")
        return amount

    return np.nan_to_num(sheet.parse(name, read))


def _shares(sheet: Sheet, name: str) -> Array:
    """A column of shares, such as 0.02 or 2%."""

    def read(text: str) -> float:
        return cells.number(text.removesuffix("%").strip(), sheet.marks) / (100 if text.endswith("%") else 1)

    return sheet.parse(name, read)


def _prices(sheet: Sheet, name: str, odds_format: str) -> pd.Series:
    """A column of decimal odds. A bad one is refused, and stands at infinity so as not to be refused twice."""

    def read(text: str) -> float:
        odds, problem = read_price(text, odds_format, sheet.marks)
        if problem:
            raise ValueError(f"{problem} (--odds-format)" if "odds_format" in problem else problem)
        return odds

    return pd.Series(sheet.parse(name, read, instead=np.inf))


def _goals(sheet: Sheet, name: str) -> Array:
    goals = sheet.numbers(sheet.fields[name])
    sheet.refuse((goals < 0) | (goals % 1 > 0), [name], "goals are whole numbers from 0 up")
    return goals
