"""The sentences that a comparison gives on its record and its offers."""

import pandas as pd

from bayes_dc.betting import record
from bayes_dc.betting.settings import BettingSettings, uncharged_exchanges
from bayes_dc.betting.slopes import LEAST_MATCHES
from bayes_dc.errors import listing


def on_record(table: pd.DataFrame, listed: pd.DataFrame, past: pd.DataFrame, settings: BettingSettings) -> list[str]:
    """Which bookmakers of the `past` quotes have no `listed` price, and where that record shrinks every edge to 0."""
    if past.empty:
        return []
    bets, usual = record.place_bets(past, "anchored", 0, None, settings), past["bookmaker"].mode()[0]
    notes = record.absent_bookmakers(bets, listed["bookmaker"].unique(), "here")
    is_missing = ~table["fixture"].isin(listed["fixture"][listed["bookmaker"] == usual])
    if missing := table["fixture"][is_missing].nunique():
        notes.append(
            f"The record's main reference, {usual}, has no price on {missing} of these fixtures. Another stands in, "
            "and an edge against it gets a stake only as far as the record shows such edges to be real."
        )
    is_unproven = (table["raw_edge"] > 0) & (table["edge"] == 0) & table["model"].notna() & ~is_missing
    markets = table["market"].mask(table["derived"], "derived " + table["market"]) + " against " + table["bookmaker"]
    if where := listing(markets[is_unproven].unique(), 4):
        notes.append(
            f"The backtest has under {LEAST_MATCHES} matches with an edge in {where}, or no clear gain from them, so "
            "those get no stake. Backtest more seasons or leagues, with the same reference and offers."
        )
    return notes


def on_offers(table: pd.DataFrame, flagged: pd.DataFrame) -> list[str]:
    """Which prices are flagged, which edges are derived, and which exchanges have no commission."""
    notes = [
        f"Flagged prices of {record.tally(names)}: {why}." for why, names in flagged.groupby("problem")["bookmaker"]
    ]
    if table["raw_edge"].isna().all():
        notes.append("There is no offer. An average or a maximum is one only if named in offered= (--offered).")
    edges = table[table["raw_edge"] > 0]
    if derived := edges["derived"].sum():
        notes.append(
            f"Derived edges: {derived}. The reference has no price for those, so its score grid gives one. Part of "
            "such an edge is the grid's error, so each is shrunk: by the backtest's record of them, or else to a third."
        )
    if guessed := edges["without_total"].sum():
        notes.append(f"For {guessed} of them the reference has no total, so the number of goals is only a guess.")
    return notes + uncharged_exchanges(edges, "offered_by")
