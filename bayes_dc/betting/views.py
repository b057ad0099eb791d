"""The tables in which a comparison, a card or a record of bets is shown."""

import numpy as np
import pandas as pd

from bayes_dc.betting.staking import Bank
from bayes_dc.display import (
    Cell,
    CellTable,
    Columns,
    banded,
    figures,
    match_cells,
    match_headings,
    match_names,
    with_line,
)


def _bets(table: pd.DataFrame) -> pd.Series:
    return table["market"].str.replace("asian_handicap", "ah") + " " + with_line(table)


def _sided_bets(table: pd.DataFrame) -> pd.Series:
    return _bets(table).mask(table["side"] == "lay", "LAY " + _bets(table))


def prices(table: pd.DataFrame) -> CellTable:
    """From `Comparison.table`: our band beside each price of the reference, match by match."""
    columns: Columns = {
        "Bet": _bets(table),
        "Odds": figures(table["odds"], ".2f").mask(table["derived"], "derived"),
        "Market": figures(table["market_probability"], ".1%"),
        "Model": banded(table, "probability", prefix=""),
        "Return": banded(table, "expected_return", "+.0%"),
    }
    caption = (
        "The return is by the model alone. A disagreement is not value: the market usually knows more than the model, "
        "and such bets have lost."
    )
    if "past_realised" in table:
        paid = banded(table, "past_realised", "+.0%", prefix="past_")
        columns["Paid"] = [cell if cell.detail else "" for cell in paid]
        caption += " Beside the return is what such bets paid in the backtest, where there were enough to say."
    columns["Verdict"] = table["verdict"].replace("within band", "")
    return CellTable.of("Every price", caption, columns, groups=match_headings(table) if "home_team" in table else ())


def offers(table: pd.DataFrame, top: int, bank: Bank) -> CellTable:
    """From `Comparison.offers`: the `top` offers that have an edge, and any others that have a stake."""
    table = table[((table.index < top) & (table["edge"] > 0)) | (table.get("stake", 0) > 0)]
    caption = (
        "Fair odds are the reference's, moved towards the model. The edge is the return after commission. The limit is "
        "the least price that is worth taking, or for a lay the most."
    )
    # What a table lacks of these is blank, and a blank column is not shown.
    optional = table.reindex(columns=["competition", "kick_off", "stake", "backers_stake"])
    columns: Columns = {}
    if "date" in table:
        days = figures(optional["kick_off"], "%a %d %b %H:%M").replace("", np.nan)
        days = figures(optional["competition"]) + " " + days.fillna(figures(table["date"], "%a %d %b"))
        columns["Match"] = map(Cell, match_names(table), days.str.strip())
    if "kick_off" in table:
        caption += " Kick-offs are in UTC, unless their file gave no zone."
    hundredths = (100 * table["minimum_odds"]).round(6)
    columns |= {
        "Bet": _sided_bets(table),
        "Odds": map(Cell, figures(table["offered_odds"], ".2f"), table["offered_by"]),
        "Limit": figures(np.ceil(hundredths).mask(table["side"] == "lay", np.floor(hundredths)) / 100, ".2f"),
        "Fair": map(Cell, figures(1 / table["pooled_probability"], ".2f"), np.where(table["derived"], "derived", "")),
        "Edge": figures(table["edge"], "+.1%"),
    }
    if "stake" in table:
        columns["Raw edge"] = figures(table["raw_edge"], "+.1%")
        columns["At risk"] = figures(optional["stake"].replace(0, np.nan), bank.style)
        columns["Lay for"] = figures(optional["backers_stake"].replace(0, np.nan), bank.style)
        caption += " An edge is shrunk by what earlier ones were worth."
        caption += "" if bank.bankroll else " What is at risk is a share of a bankroll."
    return CellTable.of("Best offers", caption, columns, prominent=True)


def money_style(bets: pd.DataFrame) -> str:
    """How to format some bets' amounts. Stakes that are all under 1 may be shares of a bankroll."""
    return ".4f" if bets["stake"].max() < 1 else ",.2f"


def settled(table: pd.DataFrame, style: str) -> CellTable:
    """From `Settlement.table`."""
    columns: Columns = {
        "Match": match_cells(table),
        "Bet": _sided_bets(table),
        "Odds": map(Cell, figures(table["odds"], ".2f"), figures(table["bookmaker"])),
        "Stake": figures(table["stake"], style),
        "Status": table["status"],
        "Profit": figures(table["profit"], f"+z{style}"),
        "At the close": figures(table["closing_line_value"], "+z.1%"),
    }
    return CellTable.of("The bets", "", columns)


def record(title: str, labels: Columns, totals: pd.DataFrame, further: Columns, caption: str = "") -> CellTable:
    """From `Backtest.betting` or `Settlement.totals`, between columns that name each row and any further ones."""
    columns: Columns = {
        "Bets": figures(totals["bets"], ","),
        "Promised": figures(totals["promised"], "+.1%"),
        "Realised": banded(totals, "realised", "+.1%", prefix=""),
        "At the close": banded(totals, "closing_line_value", "+.1%", prefix="closing_"),
    }
    return CellTable.of(title, caption, labels, columns, further)


def totals(table: pd.DataFrame, by: str, style: str) -> CellTable:
    """From `Settlement.totals`, split `by` a column or not at all."""
    money: Columns = {"Staked": figures(table["staked"], style), "Profit": figures(table["profit"], f"+z{style}")}
    return record(f"By {by}" if by else "In all", {by.capitalize(): table[by]} if by else {}, table, money)
