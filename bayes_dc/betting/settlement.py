"""Settling the bets that were taken, by the code that settles a backtest's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.betting import outcomes, record, views
from bayes_dc.betting.offers import choose_reference, winnings
from bayes_dc.betting.settings import BettingSettings, Commission, uncharged_exchanges
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.bookmakers.books import Names
from bayes_dc.data.columns import GOALS, MATCH, TEAMS, has_90_minute_score, marked
from bayes_dc.data.matches import Source, as_matches
from bayes_dc.data.odds import as_odds
from bayes_dc.data.odds.taken import COLUMNS, read_bets
from bayes_dc.display import PAGE_ROWS, Summarised, View, match_headings
from bayes_dc.errors import BayesDCError, check_choice, did_you_mean, listing, warn
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.margins import DEFAULT_METHOD

OUTCOMES = {1.0: "won", 0.5: "half won", 0.0: "push", -0.5: "half lost", -1.0: "lost"}
MOVED_DAYS = (4, 270)  # a match this much later than its bet was put off. A nearer one is likelier a slip in the date
GROUPINGS = ("market", "bookmaker", "side")
LAYS = "A lay's stake is taken to be its liability, which is what it can lose, and not the backer's stake."
NO_SCORE = "the results lack its 90-minute score, its half-time score or the minutes of its goals"
_WORKING = ["fixture", "result", "unit_profit", *outcomes.CLOSING]


@dataclass(frozen=True, repr=False, eq=False)
class Settlement(Summarised):
    """What `settle` returns. Intervals hold `ci_prob`."""

    _table: pd.DataFrame
    _own_columns: pd.DataFrame  # the user's, such as notes
    ci_prob: float
    _notes: list[str]

    def table(self) -> pd.DataFrame:
        """The bets in their own order, with their `status`, `profit` and `closing_line_value`.

        The status is won, half won, push, half lost, lost, void, open, unsettled or unmatched, and `problem` explains
        a bet that is void, unsettled or unmatched. `profit` is in the stake's units, after commission. `promised` and
        `closing_line_value` are returns on a stake of 1.
        """
        ours = self._table.drop(columns=_WORKING)
        return ours.join(self._own_columns.drop(columns=ours.columns, errors="ignore"))

    def _settled(self) -> pd.DataFrame:
        """The bets that have a result, with the `profit` on a stake of 1, as a backtest has them."""
        settled = self._table.dropna(subset="result")
        return settled.assign(profit=settled["unit_profit"], bookmaker=settled["bookmaker"].fillna("not named"))

    def totals(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """The figures of `Backtest.betting`, for all settled bets or `by` "market", "bookmaker" or "side"."""
        keys = [by] if isinstance(by, str) else list(by)
        for key in keys:
            check_choice("grouping", key, GROUPINGS)
        return pd.DataFrame(record.summarise_by(self._settled(), keys, self.ci_prob), columns=[*keys, *record.FIGURES])

    def describe(self) -> list[str]:
        """What the bets made, which are still open, and which could not be settled."""
        table, total = self._table, self.totals().iloc[0]
        lines = [f"{total['bets']:,.0f} settled bets staked {total['staked']:,.2f}, and made {total['profit']:+,.2f}."]
        if 0 < self._settled()["fixture"].nunique() < record.FEWEST_MATCHES:
            lines.append(f"That is mostly luck: it takes bets on {record.FEWEST_MATCHES} matches to give an interval.")
        if len(still_open := table[table["status"] == "open"]):
            lines.append(f"{len(still_open):,} bets are open, with {still_open['stake'].sum():,.2f} at risk.")
        return [*lines, *name_problems(table), *record.derived_closes(self._settled()), *self._notes]

    def _view(self, rows: int = PAGE_ROWS) -> View:
        tables = [views.settled(self._table[-rows:])._replace(total=0)]
        tables += [views.totals(self.totals(by or ()).query("bets > 0"), by) for by in ("", "market", "bookmaker")]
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
    known = pd.concat(
        [written[["bookmaker"]].dropna(), None if prices is None else prices[["bookmaker"]].drop_duplicates()]
    )
    settings = BettingSettings.of(known, None, None if prices is None else reference, None, commission, margin_method)
    written["commission"] = written["bookmaker"].map(settings.commission).astype(float).fillna(written["commission"])
    table = written[COLUMNS]

    if table["date"].isna().all():  # each bet has its own score
        matches = written
        placed = table.assign(fixture=table.index, status=matches[GOALS[0]].isna().map({True: "open"}), problem=None)
    elif results is None:
        raise BayesDCError("Give the results by which to settle these bets.")
    else:
        matches = as_matches(results).reset_index(drop=True)
        placed = find_matches(written, matches)
    played = placed[placed["status"].isna()].astype({"fixture": int})
    played["result"] = np.where(
        has_90_minute_score(matches)[played["fixture"]], outcomes.results_of(played, matches), np.nan
    )
    played = played.join(_closing_prices(played, matches, prices, settings))
    net_odds = 1 + (1 - played["commission"].fillna(0)) * winnings(played["odds"], played["side"])
    played = outcomes.settle_at(played, net_odds, played["side"] == "lay").rename(columns={"profit": "unit_profit"})

    status = placed["status"].fillna(played["result"].map(OUTCOMES)).fillna("unsettled")
    table = table.assign(
        status=status.astype("str"),
        profit=(played["unit_profit"] * played["stake"]).reindex(table.index).mask(status == "void", 0),
        closing_line_value=played["closing_line_value"].where(played["result"].notna()),
        problem=placed["problem"].mask(placed["status"].isna() & (status == "unsettled"), NO_SCORE).astype("str"),
        **played[_WORKING],
    )
    for note in name_problems(table[status.isin(["unmatched", "unsettled"])]):
        warn(note)
    notes = uncharged_exchanges(table[table["commission"].isna()], "bookmaker")
    if (table["side"] == "lay").any():
        notes.append(LAYS)
    if unvalued := (table["result"].notna() & table["closing_line_value"].isna()).sum():
        why = "no odds were given" if prices is None else "the odds lack the reference's closing prices for them"
        notes.append(f"{unvalued:,} settled bets have no closing-line value, as {why}.")
    return Settlement(table, written.drop(columns=COLUMNS), ci_prob, notes)


def find_matches(bets: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The bets with their `fixture` among the matches, and for one that has no score its `status` and `problem`.

    A bet is written the way round that its match is. It is open until one of its teams has a later result. From then
    on a match with no score was called off, and one that is listed for a later day was put off. Either is void.
    """
    said = bets.filter(regex="^(bet_)?(status|result|outcome)$").astype("str").fillna("").sum(axis=1).astype("str")
    bets = bets[COLUMNS]
    found = books.join(matches, bets.reset_index(names="row"), one_listing=False).odds.set_index("row")
    bets = found.reindex(bets.index).fillna(bets)
    is_listed, fixture = bets["fixture"].notna(), bets["fixture"].fillna(0).astype(int)
    scored = matches[matches["home_goals"].notna()]
    last_result = scored.melt("date", TEAMS).groupby("value")["date"].max()
    played_since = pd.concat([bets[side].map(last_result) > bets["date"] for side in TEAMS], axis=1).any(axis=1)
    teams = set(matches[TEAMS].to_numpy().flat)

    meetings = bets[MATCH].reset_index(names="row").merge(matches[MATCH], on=TEAMS, suffixes=("", "_listed"))
    meetings["days_later"] = (meetings["date_listed"] - meetings["date"]).dt.days
    meetings = meetings.sort_values("days_later", key=abs).drop_duplicates("row").set_index("row").reindex(bets.index)
    listed_on = meetings["date_listed"].dt.strftime("%Y-%m-%d")
    strangers = bets[TEAMS].map(lambda team: "" if team in teams else f"they lack {team!r}{did_you_mean(team, teams)}")
    stranger = strangers["home_team"].where(strangers["home_team"] != "", strangers["away_team"])

    cases = [  # the first that holds decides
        (said.str.contains("void|cancel|refund", case=False), "void", "its own row says so"),
        (said.str.contains("cash", case=False), "unsettled", "it was cashed out"),
        (is_listed & marked(matches, "awarded")[fixture], "void", "the result was awarded"),
        (is_listed & matches["home_goals"].notna().to_numpy()[fixture], None, None),
        (is_listed & (marked(matches, "cancelled")[fixture] | played_since), "void", "the match was called off"),
        (is_listed, "open", None),
        (stranger != "", "unmatched", "no match in the results fits, as " + stranger),
        (meetings["days_later"].between(*MOVED_DAYS), "void", "the match was put off to " + listed_on),
        (meetings["days_later"].abs() < MOVED_DAYS[0], "unmatched", "the results have this match on " + listed_on),
        (played_since, "unmatched", "the results have no such match, so check the date, or list it as postponed"),
    ]
    holds, statuses, problems = zip(*cases, strict=True)
    return bets.assign(status=np.select(holds, statuses, "open"), problem=np.select(holds, problems, np.array(None)))


def name_problems(bets: pd.DataFrame) -> list[str]:
    """A sentence for each status that has a `problem`, which names those bets."""
    named = bets.dropna(subset="problem")
    named = (match_headings(named) + " (" + named["problem"] + ")").groupby(named["status"])
    return [f"{len(group)} bets are {status}: {listing(list(group.unique()))}." for status, group in named]


def _closing_prices(
    bets: pd.DataFrame, matches: pd.DataFrame, odds: pd.DataFrame | None, settings: BettingSettings
) -> pd.DataFrame:
    if odds is None or bets["date"].isna().all():
        return pd.DataFrame(np.nan, bets.index, outcomes.CLOSING)
    screened = outcomes.screen_period(bets, books.with_kick_offs(odds, matches), settings)
    closing = screened[screened["timing"] == "closing"]
    reference = choose_reference(closing, settings, None, sharpness.track_record(screened))
    return outcomes.at_the_close(bets, books.join(matches, reference).odds)
