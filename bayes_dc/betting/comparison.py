"""Our bands beside a reference's prices, and the best offers beside both."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bayes_dc.betting import anchoring, notes, record, support, views
from bayes_dc.betting.outrights import on_outrights
from bayes_dc.betting.quotes import Quotes, add_forecast, on_matches
from bayes_dc.betting.settings import BettingSettings, Commission
from bayes_dc.betting.staking import KELLY_FRACTION, LEAST_EDGE, MAX_STAKE, MAX_TOTAL, Bank, add_lay_amounts
from bayes_dc.betting.support import BettingHistory
from bayes_dc.bookmakers.books import Names
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.data.columns import MATCH
from bayes_dc.data.matches import Source
from bayes_dc.data.odds import as_odds
from bayes_dc.display import PAGE_ROWS, Summarised, View
from bayes_dc.errors import BayesDCError, check_type
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.margins import DEFAULT_METHOD

NO_RECORD = (
    "No stake is suggested without a backtest, and each edge is the reference's alone. To get one, run "
    "dc.backtest on these leagues' earlier results and odds (bayes-dc backtest RESULTS --by competition -o record.nc), "
    "and pass it as backtest= (--backtest)."
)
NO_BANK = Bank()  # stakes are shares, and no bet is open
FLAGGED = [*MATCH, "bookmaker", "timing", "market", "selection", "line", "side", "odds", "problem"]
_LAST = [*anchoring.COLUMNS, "minimum_odds", "commission", "stake", "liability", "backers_stake", "problem"]
_WORKING = ["model", "fixture", "won", "lost", "net_odds", "doubtful", "without_total", "worth", "size"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Summarised):
    """What `compare` returns.

    Attributes
    ----------
    unmatched
        The fixtures that found no price, each with the listing that it may be under; or the teams that found none.
    flagged
        Any bookmaker's prices that seem mistyped, with the `problem`. They are never the reference or an offer.
    """

    _table: pd.DataFrame
    unmatched: pd.DataFrame
    flagged: pd.DataFrame
    ci_prob: float
    _notes: list[str]
    _bank: Bank

    @classmethod
    def _of(
        cls,
        quotes: Quotes,
        settings: BettingSettings,
        ci_prob: float,
        backtest: BettingHistory | None = None,
        as_of: pd.Timestamp | None = None,
        bank: Bank = NO_BANK,
    ) -> Self:
        """Give verdicts, edges and stakes to quotes that have our figures. Only those with a `model` can be staked."""
        table, listed = quotes.table, quotes.listed
        fair = table["market_probability"]
        within = fair.between(table["lower"], table["upper"])
        table["verdict"] = np.select([fair.isna(), within], ["no fair price", "within band"], "disagreement")
        if backtest:
            past = backtest.quotes[backtest.quotes["date"] < as_of]
            table = anchoring.anchor(_with_past_disagreements(table, past, backtest.ci_prob), past, ci_prob)
            bets = table.assign(promised=table["edge"].where(table["edge"] >= LEAST_EDGE), date=as_of)  # all placed now
            table = add_lay_amounts(table.assign(stake=bank.stakes(bets, settings.staking)))
            on_stakes = notes.on_stakes(table, bank) + notes.on_record(table, listed, past, backtest.settings)
        else:
            table = anchoring.anchor(table, None, ci_prob)
            on_stakes = [NO_RECORD if "date" in table else "Outright bets cannot be backtested, so they get no stake."]
        table = table.assign(
            commission=settings.commission_of(table["offered_by"]), minimum_odds=anchoring.minimum_odds
        )

        flagged = listed[listed["doubtful"] & listed["timing"].isin(table["timing"])][FLAGGED].reset_index(drop=True)
        sentences = [quotes.reference, *on_stakes, *notes.on_offers(table, flagged), *quotes.notes]
        table = table.drop(columns=_WORKING, errors="ignore")
        table = table.filter([*table.columns.difference(_LAST, sort=False), *_LAST])
        return cls(table, quotes.unmatched, flagged, ci_prob, sentences, bank)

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
        return best_first(self.table().dropna(subset="edge"))

    def describe(self) -> list[str]:
        """Which prices were used, what may be staked, and what was left out."""
        return list(self._notes)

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
    check_type(forecast, Forecast | Simulation, "compare takes what fit.predict or simulate returns")
    prices = as_odds(odds)
    settings = BettingSettings.of(
        prices, bookmaker, reference, offered, commission, margin_method, kelly_fraction, max_stake, max_total
    )
    settings = support.following(settings, backtest)
    if backtest and (objection := backtest._objection(forecast)):
        raise BayesDCError(f"{support.CANNOT_SUPPORT} {objection}")
    if isinstance(forecast, Simulation):
        return Comparison._of(on_outrights(forecast, prices, settings, timing, event, ci_prob), settings, ci_prob)
    if event is not None:
        raise BayesDCError("event is for outright prices, so compare them with a simulation.")

    quotes = on_matches(forecast.fixtures, prices, settings, timing, forecast.as_of, backtest)
    quotes.notes += forecast.notes()
    table = quotes.table = add_forecast(quotes.table, forecast, ci_prob, quotes.notes)
    if forecast.states:
        quotes.notes.append("The forecast is of matches in play. Make sure that the prices are from the same moment.")
    if backtest:
        stale = support.is_stale(forecast, table["date"]) | table["date"].isna()
        table["model"] = pd.Series(backtest.models[0], table.index).mask(stale)
        if late := table["fixture"][stale].nunique():
            quotes.notes.append(
                f"{late} fixtures have no date, or one over {support.STALE_DAYS} days after the fit, and get no stake."
            )
    return Comparison._of(quotes, settings, ci_prob, backtest, forecast.as_of)


def best_first(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a comparison, with the largest edge first."""
    return table.sort_values(["edge", "raw_edge"], ascending=False, kind="stable", ignore_index=True)


def _with_past_disagreements(table: pd.DataFrame, past: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """Add the `past_*` columns: the record of earlier bets on the same market that promised about as much."""
    alike = past[past["timing"].isin(table["timing"]) & ~past["doubtful"]]
    outcomes = record.disagreements(alike, ci_prob).set_index(record.BY_SIZE).drop(columns="closing_line_value")
    table = table.assign(size=record.size_of(table["expected_return"]).astype("str"))
    return table.join(outcomes.add_prefix("past_"), on=record.BY_SIZE)
