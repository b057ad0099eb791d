"""Finding the prices on some fixtures, and placing each among a forecast's posterior draws."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayes_dc.betting.offers import BEST_OFFERS, add_best_offers, add_derived, choose_reference, on_offer
from bayes_dc.betting.record import tally
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.betting.support import BettingHistory
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.data.columns import MATCH
from bayes_dc.data.odds.problems import check_bets, kick_offs
from bayes_dc.display import match_names
from bayes_dc.errors import BayesDCError, DataError, listing, warn
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.forecasting.tabulated import HALVES_LEFT_OUT
from bayes_dc.maths.bands import band
from bayes_dc.maths.markets import MARKETS
from bayes_dc.maths.pricing import STAKE_COLUMNS, Stakes
from bayes_dc.maths.scores import Floats

PRICE = ["odds", "market_probability"]
KEPT = [
    "market",
    "selection",
    "line",
    "bookmaker",
    "timing",
    *PRICE,
    "derived",
    "without_total",
    *BEST_OFFERS,
    "doubtful",
    "problem",
]
AMONG_DRAWS = ["market_percentile", "expected_return", "expected_return_lower", "expected_return_upper", "p_positive"]


@dataclass
class Quotes:
    """The prices that were found for a comparison, and what was left out on the way."""

    table: pd.DataFrame  # a row for each price of the reference, with the best offers on it
    listed: pd.DataFrame  # every bookmaker's screened prices
    reference: str  # a sentence on whose prices are taken as fair, and why
    notes: list[str]
    unmatched: pd.DataFrame = None  # the fixtures or teams that found no price

    def warn(self, note: str) -> None:
        """Give a warning, and keep it among the notes."""
        self.notes.append(note)
        warn(note)


def choose_quotes(
    screened: pd.DataFrame, settings: BettingSettings, timing: str | None, record: pd.DataFrame
) -> Quotes:
    """The reference's rows among screened prices, quoted and derived, at one timing for each match and market."""
    reference = choose_reference(screened, settings, timing, record)
    if reference.empty:
        raise DataError(
            f"The reference ({listing(settings.reference) or 'any bookmaker'}) has no prices here, or they are all lay "
            "prices. Name one that has back prices."
        )
    reference, screened = add_derived(reference, screened, settings)
    reference = books.first_timing(reference.sort_values(["slot", "derived"], kind="stable"), "early")
    offers, notes = on_offer(screened, settings), []
    if unanchored := (offers["timing"].isin(reference["timing"]) & ~offers["bet"].isin(reference["bet"])).sum():
        notes.append(f"{unanchored} offers are left out, as the reference has no 1X2 book of their match and timing.")

    sources = tally(reference["bookmaker"] + " " + reference["timing"])
    chosen_by = "chosen by recent record" if len(record) else "chosen by the smallest margin"
    sentence = (
        f"Reference: {sources}, {'as named' if settings.reference else chosen_by}, with the margin removed by the "
        f"{settings.margin_method} method."
    )
    return Quotes(add_best_offers(reference, screened, settings), screened, sentence, notes)


def on_matches(
    fixtures: pd.DataFrame,
    odds: pd.DataFrame,
    settings: BettingSettings,
    timing: str | None,
    as_of: pd.Timestamp | None,
    backtest: BettingHistory | None,
) -> Quotes:
    """The prices on some fixtures. The table's `fixture` is a position among them."""
    odds = books.with_kick_offs(odds[odds["market"].isin(MARKETS) | check_bets(odds)[0]], fixtures)
    joined, left_over = books.join(fixtures, odds, as_of)
    unlisted = fixtures.drop(joined["fixture"])
    likely = pd.Series([books.likely_listing(row, left_over) for _, row in unlisted.iterrows()], unlisted.index, "str")
    names = listing(match_names(unlisted) + likely.where(likely == "", " (listed as " + likely + "?)"))
    if joined.empty:
        raise DataError(f"No price was found for {names}. Check the dates, or map the names with aliases= (--alias).")

    if backtest and not settings.reference:
        at_hand = joined["bookmaker"].unique()
        settings = replace(settings, reference=tuple(name for name in backtest.settings.reference if name in at_hand))
    record = _recent_record(odds, as_of, settings, backtest)
    quotes = choose_quotes(books.screen(joined, settings.choice()), settings, timing, record)
    table = quotes.table.reset_index(drop=True)
    unmatched = fixtures[MATCH].assign(likely=likely).drop(table["fixture"])
    if names:
        quotes.warn(f"No price was found for {names}.")
    if skipped := listing(match_names(unmatched.drop(unlisted.index))):
        quotes.warn(f"The reference has no price on {skipped}, which are left out.")
    quotes.unmatched = unmatched.fillna({"likely": ""}).reset_index(drop=True)
    quotes.table = table[["fixture", *MATCH, *KEPT]]
    if (kick_off := table["fixture"].map(kick_offs(fixtures)).fillna(kick_offs(table))).notna().any():
        quotes.table.insert(2, "kick_off", kick_off)
    return quotes


def _recent_record(
    odds: pd.DataFrame, as_of: pd.Timestamp | None, settings: BettingSettings, backtest: BettingHistory | None
) -> pd.DataFrame:
    """The bookmakers' track record before a day: from earlier matches in the odds, and then as a backtest saved it."""
    saved = backtest.bookmakers if backtest else sharpness.no_record()
    if settings.reference or as_of is None:
        return saved[:0]
    earlier, saved = (
        table[(as_of - table["date"]).dt.days.between(1, sharpness.WINDOW_DAYS)] for table in (odds, saved)
    )
    earlier = earlier[earlier["market"] == "1x2"]
    if earlier["bookmaker"].nunique() < 2:
        return saved
    own = sharpness.track_record(books.screen(earlier, settings.choice()))
    return pd.concat([own, saved[~saved["date"].isin(own["date"])]], ignore_index=True)


def among_draws(draws: Stakes, prices: Floats, ci_prob: float) -> Floats:
    """`AMONG_DRAWS` for each row of `PRICE`, from stakes of shape (prices, draws)."""
    odds, fair = prices.T[..., None]
    returns = draws.expected_return(odds)
    # Unlike a comparison, `heaviside` keeps the NaN of a missing price.
    percentile, p_positive = np.heaviside([fair - draws.probability(), returns], 0).mean(axis=2)
    return np.column_stack([percentile, returns.mean(axis=1), *band(returns, ci_prob), p_positive])


def add_forecast(table: pd.DataFrame, forecast: Forecast, ci_prob: float, notes: list[str]) -> pd.DataFrame:
    """Add our figures to the quotes on a forecast's fixtures. Any that its scores cannot price go, with a note."""
    if seen := forecast.fixtures["hindsight"].sum():
        raise BayesDCError(
            f"{seen} fixtures were played before {forecast.as_of:%Y-%m-%d}, so the fit may have seen their results. "
            "Leave them out, fit with an earlier as_of, or use backtest."
        )
    usable = table[check_bets(table)[1]].sort_values("fixture", kind="stable")
    if usable.empty:
        raise DataError(f"None of these prices can be used: {table['problem'].iloc[0]}.")
    unpriced = usable.index[[not forecast._scores.can_price(bet) for bet in books.as_bets(usable)]]
    if 0 < len(unpriced) < len(usable):  # with nothing else to compare, they are refused below
        table, usable = table.drop(unpriced), usable.drop(unpriced)
        notes.append(HALVES_LEFT_OUT)
    every_bet, prices, rows_of = books.as_bets(usable), usable[PRICE].to_numpy(), usable.groupby("fixture").indices
    bets = {fixture: tuple(every_bet[row] for row in rows) for fixture, rows in rows_of.items()}
    ours = forecast._scores.own_prices(
        bets, ci_prob, lambda at, draws: among_draws(draws, prices[rows_of[at]], ci_prob)
    )
    table = table.join(pd.DataFrame(ours, usable.index, [*STAKE_COLUMNS, *AMONG_DRAWS]))
    return table.join(forecast.fixtures.filter(["adjusted"]), on="fixture").reset_index(drop=True)
