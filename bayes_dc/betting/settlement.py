"""Settling the bets that were taken, by the code that settles a backtest's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.betting import outcomes, record, views
from bayes_dc.betting.offers import choose_reference, net_odds
from bayes_dc.betting.open_bets import find_matches, name_problems, own_results
from bayes_dc.betting.settings import BettingSettings, Commission, is_at_exchange, uncharged_exchanges
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.bookmakers.books import Names
from bayes_dc.bookmakers.fair_prices import first_problem
from bayes_dc.data.columns import GOALS, HALF_TIME_GOALS, has_90_minute_score
from bayes_dc.data.matches import Source, as_matches
from bayes_dc.data.odds import as_odds
from bayes_dc.data.odds.problems import check_bets
from bayes_dc.data.odds.taken import COLUMNS, OWN_RESULT, read_bets
from bayes_dc.display import PAGE_ROWS, Summarised, View
from bayes_dc.errors import BayesDCError, as_list, check_choice, count, listing, warn
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.margins import DEFAULT_METHOD

OUTCOMES = {1.0: "won", 0.5: "half won", 0.0: "push", -0.5: "half lost", -1.0: "lost"}
GROUPINGS = ("market", "bookmaker", "side")
LAYS = "A lay's stake is taken to be its liability, which is what it can lose, and not the backer's stake."
NO_SCORE = "the results lack its 90-minute score, its half-time score or the minutes of its goals"
NO_MARKET = "it is not on a market and selection that we know"


@dataclass(frozen=True, repr=False, eq=False)
class Settlement(Summarised):
    """What `settle` returns. Intervals hold `ci_prob`."""

    _table: pd.DataFrame
    _bets: pd.DataFrame  # those that have a result, as a backtest has them
    ci_prob: float
    _notes: list[str]

    def table(self) -> pd.DataFrame:
        """The bets in their own order, with their `status`, `profit` and `closing_line_value`.

        The status is won, half won, push, half lost, lost, void, open, unsettled or unmatched, and `problem` explains
        one that is void, unsettled, unmatched or in doubt. `profit` is in the stake's units, after commission.
        `promised` and `closing_line_value` are returns on a stake of 1.
        """
        return self._table.copy()

    def _settled(self) -> pd.DataFrame:
        """The bets that have a result, with the `profit` on a stake of 1, as a backtest has them."""
        return self._bets.fillna({"bookmaker": "not named"})

    def totals(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """The figures of `Backtest.betting`, for all settled bets or `by` "market", "bookmaker" or "side"."""
        keys = as_list(by)
        for key in keys:
            check_choice("grouping", key, GROUPINGS)
        return pd.DataFrame(record.summarise_by(self._settled(), keys, self.ci_prob), columns=[*keys, *record.FIGURES])

    def describe(self) -> list[str]:
        """What the bets made, which are still open, and which could not be settled."""
        table, total = self._table, self.totals().iloc[0]
        style = views.money_style(table)
        bets = count(int(total["bets"]), "settled bet")
        lines = [f"{bets} staked {total['staked']:{style}}, and made {total['profit']:+z{style}}."]
        if 0 < self._bets["fixture"].nunique() < record.FEWEST_MATCHES:
            lines.append(f"That is mostly luck: it takes bets on {record.FEWEST_MATCHES} matches to give an interval.")
        if len(still_open := table[table["status"] == "open"]):
            lines.append(f"{still_open['stake'].sum():{style}} is at risk on {count(len(still_open), 'open bet')}.")
        return [*lines, *name_problems(table), *record.derived_closes(self._bets), *self._notes]

    def _view(self, rows: int = PAGE_ROWS) -> View:
        style = views.money_style(self._table)
        tables = [views.settled(self._table[-rows:], style)]
        tables += [
            views.totals(self.totals(by or ()).query("bets > 0"), by, style) for by in ("", "market", "bookmaker")
        ]
        shown = f"The last {rows} of {len(self._table):,} bets" if len(self._table) > rows else "The bets"
        return View(shown, self.describe(), tables)


def settle(
    bets: Source,
    results: Source | None = None,
    odds: Source | None = None,
    *,
    reference: Names = None,
    commission: Commission = None,
    margin_method: str = DEFAULT_METHOD,
    ci_prob: float = CI_PROB,
    **reading: Any,
) -> Settlement:
    """Give each bet that was taken its profit and its closing-line value. The file is only read.

    Parameters
    ----------
    bets
        A row for each: `date`, `home_team`, `away_team`, `market`, `selection`, `line`, `odds` and `stake`, and
        optionally `side`, `bookmaker`, `commission` and `promised`. A lay's stake is its liability. A card is such a
        table, and so are a backtest's bets.
    results
        The matches. They can be left out if the bets name no teams and have `home_goals` and `away_goals`.
    odds
        Prices, whose closing ones give the closing-line value.
    reference, margin_method
        As for `compare`, for the closing prices.
    commission
        As for `compare`. It overrules the bets' own column.
    reading
        `odds_format`, `columns`, `aliases`, `date_order` and `decimal`, for the bets, as in `read_odds`.
    """
    tails(ci_prob)
    written = read_bets(bets, **reading)
    prices = None if odds is None else as_odds(odds)
    if reference is None and (tested := written.get("closing_reference", pd.Series()).dropna()).size:
        reference = tested.iloc[0].split(record.NAMES_APART)
    named = pd.concat([written[["bookmaker"]].dropna(), prices], join="inner")
    settings = BettingSettings.of(named, None, None if prices is None else reference, None, commission, margin_method)
    written["commission"] = settings.commission_of(written["bookmaker"]).fillna(written["commission"])
    table, own = written[COLUMNS], written.drop(columns=COLUMNS)

    if "home_goals" in own and table["date"].isna().all():  # each bet has its own score
        matches = written
        placed = table.assign(fixture=table.index, status=own["home_goals"].isna().map({True: "open"}), problem=None)
    elif results is None:
        raise BayesDCError("Give the results by which to settle these bets.")
    else:
        matches = as_matches(results).reset_index(drop=True)
        placed = find_matches(written, matches)
    is_known = check_bets(placed)[1]
    settled = _settle_played(placed[placed["status"].isna() & is_known], matches, prices, settings)

    status = placed["status"].fillna(settled["result"].map(OUTCOMES))
    problem = placed["problem"].mask(status.isna(), np.where(is_known, NO_SCORE, NO_MARKET))
    table["status"] = status.fillna("unsettled").astype("str")
    table["profit"] = (settled["profit"] * table["stake"]).mask(status == "void", 0)
    table["closing_line_value"] = settled["closing_line_value"]
    table["problem"] = problem.astype("str").fillna(_doubts(table, own_results(own)))
    for note in name_problems(table):
        warn(note)

    notes = uncharged_exchanges(table, "bookmaker")
    if charged := listing(
        table["bookmaker"][~is_at_exchange(table, "bookmaker") & (table["commission"] > 0)].dropna().unique()
    ):
        notes.append(
            f"Commission is taken off bets at {charged}. If you moved one there from an exchange, empty its cell."
        )
    if (table["side"] == "lay").any():
        notes.append(LAYS)
    if unread := [name for name in own if not OWN_RESULT.fullmatch(name) and name not in GOALS + HALF_TIME_GOALS]:
        notes.append(
            f"These columns are kept, and play no part: {listing(unread)}. To use one, name it in columns= (--column)."
        )
    if unvalued := settled["closing_line_value"].isna().sum():
        why = "no odds were given" if prices is None else "the odds lack the reference's closing prices for them"
        notes.append(f"There is no closing-line value for {count(unvalued, 'settled bet')}, as {why}.")
    return Settlement(table.join(own.drop(columns=table.columns, errors="ignore")), settled, ci_prob, notes)


def _settle_played(
    bets: pd.DataFrame, matches: pd.DataFrame, odds: pd.DataFrame | None, settings: BettingSettings
) -> pd.DataFrame:
    """The bets that their `fixture` settles, with the `result`, `profit` and `closing_line_value` of 1 at risk."""
    bets = bets.astype({"fixture": int})
    bets["result"] = outcomes.results_of(bets, matches)
    bets = bets[has_90_minute_score(matches)[bets["fixture"]]].dropna(subset="result")
    bets = bets.join(_closing_prices(bets, matches, odds, settings))
    return outcomes.settle_at(bets, net_odds(bets["odds"], bets["side"], bets["commission"]), bets["side"] == "lay")


def _doubts(table: pd.DataFrame, said: pd.Series) -> pd.Series:
    """A `problem` for each settled bet that looks wrongly written. `said` is the user's own word on each."""
    initial = said.str.extract(r"^(?:half )?(w|l|p)(?:on|in|ost|ose|oss|ush)?$")[0]
    theirs = initial.map({"w": 1, "l": -1, "p": 0}).astype(float)
    doubts = {
        "its own row gives another result": abs(theirs - np.sign(table["profit"])) > 0,
        "its price is over twice the closing one, so it may be mistyped": table["closing_line_value"] > 1,
        "it is listed more than once, and each counts": table.duplicated(COLUMNS) & table["date"].notna(),
    }
    return first_problem(doubts, table.index)


def _closing_prices(
    bets: pd.DataFrame, matches: pd.DataFrame, odds: pd.DataFrame | None, settings: BettingSettings
) -> pd.DataFrame:
    """`outcomes.CLOSING` for each bet, from the reference that a backtest would have chosen."""
    if odds is None or bets["date"].isna().all():
        return pd.DataFrame(np.nan, bets.index, outcomes.CLOSING)
    screened = outcomes.screen_period(bets, books.with_kick_offs(odds, matches), settings)
    closing = screened[screened["timing"] == "closing"]
    reference = choose_reference(closing, settings, None, sharpness.track_record(screened))
    return outcomes.at_the_close(bets, books.join(matches, reference).odds)
