"""The sentences that a comparison gives on its stakes, its record and its offers."""

import pandas as pd

from bayes_dc.betting import record
from bayes_dc.betting.settings import BettingSettings, uncharged_exchanges
from bayes_dc.betting.slopes import LEAST_MATCHES
from bayes_dc.betting.staking import LEAST_EDGE, Bank
from bayes_dc.betting.support import last_days
from bayes_dc.display import match_names
from bayes_dc.errors import count, listing, warn

LATELY_DAYS = 60


def distinct(names: pd.Series) -> str:
    """The first few of the different names, and a count of the rest."""
    return listing(names.unique(), 4)


def on_stakes(table: pd.DataFrame, bank: Bank) -> list[str]:
    """How many stakes there are, and their total."""
    stake, stakes = table["stake"], "no stakes"
    if stake.any():
        total = f"{stake.sum():{bank.style}}{'' if bank.bankroll else ' of a bankroll'}"
        stakes = f"{count(sum(stake > 0), 'stake')}, {total} in all"
    beside = " beside the open bets" if bank.at_risk else ""
    return [f"The backtest supports {stakes}{beside}. A stake needs an edge of {LEAST_EDGE:.1%}.", record.UNSEEN]


def on_record(table: pd.DataFrame, listed: pd.DataFrame, past: pd.DataFrame, settings: BettingSettings) -> list[str]:
    """Which bookmakers of the `past` quotes have no `listed` price, and where that record shrinks every edge to 0."""
    if past.empty:
        return []
    present = listed["bookmaker"].unique()
    notes = record.absent_bookmakers(record.place_bets(past, "anchored", 0, None, settings), present, "here")
    # The reference of the record's last weeks, unless the one of most of it has gone, and so nothing is staked.
    usual = past["bookmaker"].mode()[0]
    if usual in present or table["stake"].any():
        usual = last_days(past, LATELY_DAYS)["bookmaker"].mode()[0]
    is_missing = ~table["fixture"].isin(listed["fixture"][listed["bookmaker"] == usual])
    is_unproven = (table["raw_edge"] > 0) & (table["edge"] == 0) & table["model"].notna()
    if is_missing.all() or (is_missing & is_unproven).any():
        missing = table[is_missing]
        notes.append(
            f"The record's reference, {usual}, has no price on {missing['fixture'].nunique()} of these "
            f"{table['fixture'].nunique()} fixtures. {distinct(missing['bookmaker'])} stands in, and an edge against "
            "it gets a stake only as far as the record shows such edges to be real."
        )
    markets = table["market"].mask(table["derived"], "derived " + table["market"]) + " against " + table["bookmaker"]
    if where := distinct(markets[is_unproven & ~is_missing]):
        notes.append(
            f"The backtest has under {LEAST_MATCHES} matches with an edge in {where}, or no clear gain from them, so "
            "those get no stake. Backtest more seasons or leagues, with the same reference and offers."
        )
    return notes


def on_offers(table: pd.DataFrame, flagged: pd.DataFrame) -> list[str]:
    """Which prices are flagged, which edges are derived, and which exchanges have no commission."""
    flagged = pd.concat([flagged, table[~table["problem"].isin(flagged["problem"])]], ignore_index=True)
    named = (flagged["bookmaker"] + " on " + match_names(flagged)).fillna(
        flagged["bookmaker"]
    )  # an outright has no match
    notes = [
        f"{len(names)} prices of {distinct(names)} are flagged: {problem}."
        for problem, names in named.groupby(flagged["problem"])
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
    if "stake" in edges:
        for note in uncharged_exchanges(edges[edges["stake"] > 0], "offered_by"):
            warn(note)
    return notes + uncharged_exchanges(edges, "offered_by")
