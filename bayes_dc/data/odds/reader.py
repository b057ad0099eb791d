"""Bookmakers' prices, as one tidy table with a row for each."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, MATCH, TEAMS
from bayes_dc.data.layouts.finding import PRICES, how_to_name, read_sheets
from bayes_dc.data.layouts.known import ALL, layout_of
from bayes_dc.data.layouts.price_headers import bookmaker_name
from bayes_dc.data.matches import part_teams
from bayes_dc.data.matches.accounts import ACCOUNT, account_of_odds
from bayes_dc.data.matches.fixtures import are_whole_days
from bayes_dc.data.matches.names import Aliases, are_clean, read_aliases, warn_of_lookalikes
from bayes_dc.data.odds import problems
from bayes_dc.data.odds.bets import read_event
from bayes_dc.data.odds.notation import BARE_FRACTIONS, ODDS_FORMATS, are_bare_fractions
from bayes_dc.data.odds.other_columns import STAMP_HEADER, qualifier_kind, qualify
from bayes_dc.data.odds.problems import BET
from bayes_dc.data.odds.shapes import LABELS, find_prices
from bayes_dc.data.pairings import number_names
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet, raise_faults
from bayes_dc.errors import BayesDCError, NoOddsError, check_choice, listing, warn

COLUMNS = (*BET, "odds", "problem")
WHERE_KNOWN = ("competition", "sex", "age_group", "kick_off", "taken_at")
TIMINGS, SIDES = ("early", "closing"), ("back", "lay")
TWO_WAY_BOOK = (0.98, 1.13)  # what the inverses of the two prices on one handicap add up to
_TYPES = dict.fromkeys([*TEAMS, *LABELS, "problem"], "str") | dict.fromkeys(["line", "odds"], "float64")
_TYPES |= dict.fromkeys(["date", "kick_off", "taken_at"], DATE_TYPE)


def read_odds(
    *sources: Source,
    odds_format: str | None = None,
    timing: str = "early",
    bookmaker: str = "Bookmaker",
    event: str = "champion",
    columns: Mapping[str, str | None] | None = None,
    aliases: Aliases = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read prices from football-data.co.uk files, wide or long tables, The Odds API, and outright lists.

    Parameters
    ----------
    sources
        Paths or DataFrames.
    odds_format
        "decimal", "fractional" or "american". By default decimal, and a price that looks otherwise has a problem.
        The table always holds decimal odds.
    timing, bookmaker
        For prices whose table does not say. The timing is "early" or "closing".
    event
        What an outright list is for, such as "champion" or "relegated", if it does not say.
    columns, aliases, date_order, decimal
        As for `read_matches`.

    Returns
    -------
    A row for each price. `line` belongs to the selection. A bad price has missing `odds`, and the reason in
    `problem`. `side` is "back" or "lay", and a half's market is named like `first_half:1x2`. An outright has its
    event as `market` and its team as `selection`. `kick_off` and `taken_at` are there if the source has them, and a
    price from kick-off on is a bad one. `account` names the columns that were left out.
    """
    notation = str(odds_format or "decimal").lower()
    check_choice("odds_format", notation, ODDS_FORMATS)
    check_choice("timing", timing, TIMINGS)
    for name, value in {"bookmaker": bookmaker, "event": event}.items():
        if not (isinstance(value, str) and value.strip()):
            raise BayesDCError(
                f"{name} must be one name, for the prices whose table gives none; got {value!r}. "
                "To keep only some prices, select them from the table that read_odds returns."
            )
    defaults = {"bookmaker": bookmaker_name(bookmaker), "timing": timing, "market": read_event(event)}
    sheets = read_sheets(sources, [PRICES], Reading(columns, read_aliases(aliases), date_order, decimal))
    parts, without = [], []
    for sheet in sheets:
        if (prices := find_prices(sheet, notation, defaults)) is None:
            without.append(sheet.grid.name)
        elif layout_of(sheet).has_odds:  # each column of football-data.co.uk is known, so nothing is in doubt
            parts.append(prices)
        else:
            parts.append(_settle_doubts(sheet, prices, odds_format))
    raise_faults(sheets)
    if without:
        message = (
            f"There are no columns of odds in {listing(without, 3)}. Head any like odds_home, odds_draw and odds_away, "
            f"or selection and odds, or {how_to_name('odds_home')}. An outright list needs a column of teams, and one "
            "headed odds or one for each bookmaker, with a whole price in each cell."
        )
        if not parts:
            raise NoOddsError(message)
        warn(message)
    # What concerns only the matches is asked of the rows, which are far fewer than the prices.
    rows, table = pd.concat(part[~part.index.duplicated()] for part in parts), pd.concat(parts, ignore_index=True)
    if part_teams(rows) is not rows:
        table = part_teams(table)
    notes = warn_of_lookalikes(*number_names(rows, TEAMS), rows["date"].to_numpy())
    table = table.filter([*COLUMNS, *WHERE_KNOWN])
    # Comparing every price takes as long as reading it, so look first for a match that is on two rows.
    if rows.duplicated(MATCH).any():
        table = problems.drop_repeats(table)
    table = problems.check_odds(table)
    table.attrs[ACCOUNT] = account_of_odds(table, sheets, notes)
    return table


def as_odds(source: Source) -> pd.DataFrame:
    """A table of odds, from anything that `read_odds` takes. One that needs no reading is only checked."""
    if isinstance(source, pd.DataFrame):
        table = source if "side" in source else source.assign(side="back")
        table = table if "problem" in table else table.assign(problem=pd.Series(dtype="str"))
        if _needs_no_reading(table):
            return problems.check_odds(table)
    return problems.drop_repeats(read_odds(source))  # two columns of a wide table may be for one bet


def _needs_no_reading(table: pd.DataFrame) -> bool:
    """Whether a table has our columns, of our types and in our words, and no other that bears on a price."""
    if not (table.columns.is_unique and set(COLUMNS) <= set(table)):
        return False
    for name, dtype in table.dtypes.items():
        key = cells.key(str(name))
        bears_on_prices = name not in _TYPES and (qualifier_kind(key) or STAMP_HEADER.fullmatch(key))
        if bears_on_prices or dtype != _TYPES.get(name, dtype):
            return False
    teams, on_match = table[TEAMS], problems.check_bets(table)[0]
    in_our_words = table["timing"].isin(TIMINGS) & table["side"].isin(SIDES) & table["odds"].notna()
    in_our_words &= teams.count(axis=1) == 2 * on_match
    return bool(
        table[LABELS].notna().all(axis=None)
        and (in_our_words | table["problem"].notna()).all()
        and are_whole_days(table["date"].to_numpy())
        and all(are_clean(tuple(names.dropna().unique())) for _, names in teams.items())
        and not problems.repeats(table).any()  # another column may tell those prices apart
    )


def _settle_doubts(sheet: Sheet, prices: pd.DataFrame, odds_format: str | None) -> pd.DataFrame:
    """Find out which half and side the prices are for, whose handicap is written, and whether 33 stands for 33/1."""
    if layout_of(sheet).unused != ALL:
        qualify(sheet, prices)

    # Many sources write the home side's handicap beside both prices. That shows in which pairs make a whole book.
    handicaps = prices["market"].str.endswith("asian_handicap") & (prices["line"].abs() > 0)
    turned = prices.assign(line=np.where(handicaps, problems.home_line(prices), prices["line"]))
    if _whole_books(turned[handicaps]) > _whole_books(prices[handicaps]):
        prices = turned
        sheet.notes.append(f"{sheet.grid.name} gives the home side's handicap for both, so the away side's is turned.")

    outright = prices["home_team"].isna()
    is_undeclared = odds_format is None and "problem" not in sheet  # a table of ours is decimal
    if is_undeclared and are_bare_fractions(prices.loc[outright, "odds"]):
        return problems.flag(prices, outright, BARE_FRACTIONS)
    return prices


def _whole_books(odds: pd.DataFrame) -> int:
    """How many books of two prices have a margin that a bookmaker might take."""
    return (1 / odds["odds"]).groupby(problems.number_books(odds)).sum().between(*TWO_WAY_BOOK).sum()
