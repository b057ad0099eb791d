"""Our bands beside a reference's prices, and the best offers beside both."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bayes_dc.betting import anchoring, record, support, views
from bayes_dc.betting.outrights import on_outrights
from bayes_dc.betting.quotes import Quotes, add_forecast, on_matches, priceable
from bayes_dc.betting.settings import BettingSettings, Commission, uncharged_exchanges
from bayes_dc.betting.slopes import LEAST_MATCHES
from bayes_dc.betting.staking import KELLY_FRACTION, LEAST_EDGE, MAX_STAKE, MAX_TOTAL, Bank, add_lay_amounts
from bayes_dc.betting.support import BettingHistory
from bayes_dc.bookmakers.books import Names
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.data.matches import Source
from bayes_dc.data.odds import as_odds
from bayes_dc.display import PAGE_ROWS, Summarised, View
from bayes_dc.errors import BayesDCError, count, listing, warn
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.margins import DEFAULT_METHOD

NO_RECORD = (
    "No stake is suggested without a backtest, and each edge is the reference's alone. To get one, run "
    "dc.backtest on these leagues' earlier results and odds (bayes-dc backtest RESULTS --by competition -o record.nc), "
    "and pass it as backtest= (--backtest)."
)
LATELY_DAYS = 60
_LAST = [*anchoring.COLUMNS, "minimum_odds", "commission", "stake", "liability", "backers_stake", "problem"]
_WORKING = ["model", "fixture", "won", "lost", "net_odds", "doubtful", "without_total"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Summarised):
    """What `compare` returns.

    Attributes
    ----------
    unmatched
        The fixtures, or teams, that found no price, each with the listing that it may be under.
    flagged
        Any bookmaker's prices that seem mistyped, with the `problem`. They are never the reference or an offer.
    """

    _table: pd.DataFrame
    unmatched: pd.DataFrame
    flagged: pd.DataFrame
    ci_prob: float
    _reference: str  # a sentence on whose prices were used
    _notes: list[str]
    _bank: Bank

    @classmethod
    def _of(
        cls,
        quotes: Quotes,
        settings: BettingSettings,
        backtest: BettingHistory | None,
        as_of: pd.Timestamp | None,
        ci_prob: float,
        bank: Bank,
    ) -> Self:
        """Give verdicts, edges and stakes to quotes that have our figures. Only those with a `model` can be staked."""
        table = quotes.table
        fair = table["market_probability"]
        within = fair.between(table["lower"], table["upper"])
        table = table.assign(verdict=np.select([fair.isna(), within], ["no fair price", "within band"], "disagreement"))
        if backtest is None:
            table = anchoring.anchor(table, None, ci_prob)
            notes = [NO_RECORD if "home_team" in table else "Outright bets cannot be backtested, so they get no stake."]
        else:
            past = backtest.quotes[backtest.quotes["date"] < as_of]
            table = anchoring.anchor(_with_past_disagreements(table, past, backtest.ci_prob), past, ci_prob)
            bets = table.assign(promised=table["edge"].where(table["edge"] >= LEAST_EDGE), date=as_of)  # all placed now
            table = add_lay_amounts(table.assign(stake=bank.stakes(bets, settings.staking)))
            notes = _limits_of_record(table, quotes.listed, past, backtest.settings)
        notes += _derived_offers(table) + _uncharged_exchanges(table, settings) + quotes.notes

        used = table.value_counts(["bookmaker", "timing"])
        sources = listing([f"{bookmaker} {timing} ({rows})" for (bookmaker, timing), rows in used.items()])
        method = settings.margin_method
        reference = f"Reference: {sources}, {quotes.chosen_by}, with the margin removed by the {method} method."
        table["commission"] = table["offered_by"].map(settings.commission).astype(float)
        table = table.drop(columns=_WORKING, errors="ignore")
        table = table.filter([*table.columns.difference(_LAST, sort=False), *_LAST])
        return cls(table, quotes.unmatched, quotes.flagged, ci_prob, reference, notes, bank)

    def table(self) -> pd.DataFrame:
        """A row for each price of the reference, and a `derived` one for each other bet that is on offer.

        `market_probability` is that price without its margin, or the price by the reference's grid, and
        `market_percentile` the share of our draws below it. `expected_return` is by the model alone, for a stake of 1,
        and `p_positive` is the posterior probability that it is above 0.

        `pooled_probability` is the reference moved towards the model by `weight`. `offered_by` has the best price,
        `offered_odds`. `raw_edge` is its return by the pooled probability, after commission, and `edge` is that
        shrunk by the record. `minimum_odds` is the worst price that would still leave an edge worth a stake. With a
        backtest there are also the `past_*` record of disagreements of that size, and the `stake`: the share of a
        bankroll at risk.
        """
        return self._table.copy()

    def offers(self) -> pd.DataFrame:
        """The rows of `table` that have an offer, with the largest edge first."""
        return best_first(self._table.dropna(subset="edge"))

    def describe(self) -> list[str]:
        """Which prices were used, what may be staked, and what was left out."""
        table = self._table
        lines = [self._reference]
        if table["raw_edge"].isna().all():
            lines.append("There is no offer. An average or a maximum is one only if named in offered= (--offered).")
        if "stake" in table:
            total = f"{table['stake'].sum():{self._bank.style}}{'' if self._bank.bankroll else ' of a bankroll'}"
            stakes = (
                count((table["stake"] > 0).sum(), "stake") + f", {total} in all"
                if table["stake"].any()
                else "no stakes"
            )
            lines += [
                f"The backtest supports {stakes}{' beside the open bets' if self._bank.at_risk else ''}. "
                f"A stake needs an edge of {LEAST_EDGE:.1%}.",
                record.UNSEEN,
            ]
        flagged = pd.concat([self.flagged, table[~table["problem"].isin(self.flagged["problem"])]])
        for problem, names in flagged.groupby("problem")["bookmaker"]:
            lines.append(f"{len(names)} prices of {listing(list(names.unique()), 4)} are flagged: {problem}.")
        return lines + self._notes

    def _view(self, top: int = PAGE_ROWS) -> View:
        tables = [views.prices(self._table), views.offers(self.offers(), top, self._bank)]
        return View("Our bands against the market", self.describe(), tables)


def compare(
    forecast: Forecast | Simulation,
    odds: Source,
    *,
    reference: Names = None,
    offered: Names = None,
    commission: Commission = None,
    bookmaker: Names = None,
    timing: str | None = None,
    event: str | None = None,
    margin_method: str = DEFAULT_METHOD,
    backtest: BettingHistory | None = None,
    kelly_fraction: float = KELLY_FRACTION,
    max_stake: float = MAX_STAKE,
    max_total: float = MAX_TOTAL,
    ci_prob: float = CI_PROB,
) -> Comparison:
    """Hold a forecast against match odds, or a simulation against outright odds, and find the best offers.

    Parameters
    ----------
    reference
        The bookmaker whose fair price is taken as the truth, or several in order of preference. By default the
        backtest's, or else the sharpest on earlier days, or with no earlier days the one with the smallest margin.
    offered
        The bookmakers that you can bet with. By default all, except the market's average and maximum.
    commission
        The share of winnings that each exchange keeps, such as `{"Betfair Exchange": 0.02}`.
    bookmaker
        Short for naming the same `reference` and `offered`.
    timing
        "early" or "closing". By default early prices, or closing ones where there are no others.
    event
        What a plain list of outright prices is for, such as "relegated" or "Top 4". By default the title.
    backtest
        A backtest of the same model and league, with odds. Only with one is a stake suggested, and only its matches
        before the forecast's date count.
    kelly_fraction
        The share of the Kelly stake to suggest.
    max_stake, max_total
        The most of a bankroll to risk on one bet, and on all of them together.
    """
    tails(ci_prob)
    if not isinstance(forecast, Forecast | Simulation):
        raise BayesDCError(f"compare takes what fit.predict or simulate returns; got {type(forecast).__name__}.")
    prices = as_odds(odds)
    settings = BettingSettings.of(
        prices, bookmaker, reference, offered, commission, margin_method, kelly_fraction, max_stake, max_total
    )
    settings = support.following(settings, backtest)
    if backtest is not None and (objection := backtest._objection(forecast)):
        raise BayesDCError(f"{support.CANNOT_SUPPORT} {objection}")
    if isinstance(forecast, Simulation):
        quotes = on_outrights(forecast, prices, settings, timing, event, ci_prob)
        quotes.notes.extend(forecast.notes())
        return Comparison._of(quotes, settings, None, None, ci_prob, Bank())
    if event is not None:
        raise BayesDCError("event is for outright prices, so compare them with a simulation.")

    quotes = on_matches(forecast.fixtures, prices, settings, timing, forecast.as_of, backtest)
    table, left_out = priceable(quotes.table, forecast)
    table, notes = (
        add_forecast(table.reset_index(drop=True), forecast, ci_prob),
        quotes.notes + forecast.notes() + left_out,
    )
    if forecast.states:
        notes.append("The forecast is of matches in play. Make sure that the prices are from the same moment.")
    if backtest is not None:
        stale = support.is_stale(forecast, table["date"]) | table["date"].isna()
        table["model"] = pd.Series(backtest.models[0], table.index).mask(stale)
        if late := table.loc[stale, "fixture"].nunique():
            notes.append(
                f"{late} fixtures have no date, or one over {support.STALE_DAYS} days after the fit, and get no stake."
            )
    return Comparison._of(
        quotes._replace(table=table, notes=notes), settings, backtest, forecast.as_of, ci_prob, Bank()
    )


def best_first(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a comparison, with the largest edge first."""
    return table.sort_values(["edge", "raw_edge"], ascending=False, kind="stable", ignore_index=True)


def _with_past_disagreements(table: pd.DataFrame, past: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    alike = past[past["timing"].isin(table["timing"]) & ~past["doubtful"]]
    outcomes = (
        record.disagreements(alike, ci_prob)
        .set_index(record.BY_SIZE)
        .drop(columns="closing_line_value")
        .add_prefix("past_")
    )
    table = table.assign(size=record.size_of(table["expected_return"]).astype("str"))
    return table.join(outcomes, on=record.BY_SIZE).drop(columns="size")


def _limits_of_record(
    table: pd.DataFrame, listed: pd.DataFrame, past: pd.DataFrame, settings: BettingSettings
) -> list[str]:
    """What the `past` quotes rest on that the `listed` prices lack, and where they shrink every edge to nothing."""
    if past.empty:
        return []
    notes = record.absent_bookmakers(
        record.place_bets(past, "anchored", 0, None, settings), listed["bookmaker"].unique(), "here"
    )
    # The reference of its last weeks, unless the one that most of it rests on has gone altogether.
    lately = past[(past["date"].max() - past["date"]).dt.days < LATELY_DAYS]
    mostly, usual = past["bookmaker"].mode()[0], lately["bookmaker"].mode()[0]
    if usual in listed["bookmaker"].array and mostly not in listed["bookmaker"].array and not table["stake"].any():
        usual = mostly
    without = ~table["fixture"].isin(listed.loc[listed["bookmaker"] == usual, "fixture"])
    unproven = (table["raw_edge"] > 0) & (table["edge"] == 0) & table["model"].notna()
    if without.all() or (without & unproven).any():
        notes.append(
            f"The record's reference, {usual}, has no price on {table.loc[without, 'fixture'].nunique()} of these "
            f"{table['fixture'].nunique()} fixtures. {listing(list(table.loc[without, 'bookmaker'].unique()), 4)} "
            "stands in, and an edge against it gets a stake only as far as the record shows such edges to be real."
        )
    gaps = table[unproven & ~without]
    markets = gaps["market"].mask(gaps["derived"], "derived " + gaps["market"])
    if where := listing(list((markets + " against " + gaps["bookmaker"]).unique()), 4):
        notes.append(
            f"The backtest has under {LEAST_MATCHES} matches with an edge in {where}, or no clear gain from them, so "
            "those get no stake. Backtest more seasons or leagues, with the same reference and offers."
        )
    return notes


def _derived_offers(table: pd.DataFrame) -> list[str]:
    derived, notes = table[table["derived"] & (table["raw_edge"] > 0)], []
    if len(derived):
        shrunk = "by the record of derived edges in its market" if "stake" in table else "to a third"
        notes.append(
            f"Derived edges: {len(derived)}. The reference has no price for those, so its score grid gives one. Part "
            f"of such an edge is the grid's error, so each is shrunk {shrunk}."
        )
    if guessed := derived["without_total"].sum():
        notes.append(f"For {guessed} of them the reference has no total, so the number of goals is only a guess.")
    return notes


def _uncharged_exchanges(table: pd.DataFrame, settings: BettingSettings) -> list[str]:
    uncharged = table[(table["raw_edge"] > 0) & ~table["offered_by"].isin(settings.commission)]
    if "stake" in uncharged:
        for note in uncharged_exchanges(uncharged[uncharged["stake"] > 0], "offered_by"):
            warn(note)
    return uncharged_exchanges(uncharged, "offered_by")
