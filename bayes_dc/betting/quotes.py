"""Finding the prices on some fixtures, and placing each among a forecast's posterior draws."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.betting.offers import BEST_OFFERS, add_best_offers, add_derived, choose_reference, on_offer
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.betting.support import BettingHistory
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.data.columns import DATE_TYPE, MATCH
from bayes_dc.data.odds.problems import check_bets, kick_offs
from bayes_dc.display import match_names
from bayes_dc.errors import BayesDCError, DataError, listing, warn
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.forecasting.tabulated import HALVES_LEFT_OUT
from bayes_dc.maths.bands import band
from bayes_dc.maths.markets import MARKETS, is_bet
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
FLAGGED = [*MATCH, "bookmaker", "timing", "market", "selection", "line", "side", "odds", "problem"]


class Quotes(NamedTuple):
    """A row for each price of the reference, with the best offers on it, and what was left out."""

    table: pd.DataFrame
    unmatched: pd.DataFrame  # the fixtures or teams that found no price
    flagged: pd.DataFrame  # any bookmaker's prices that are never bet
    chosen_by: str  # how the reference was chosen, as a clause
    notes: list[str]
    listed: pd.DataFrame  # every bookmaker's screened prices


def choose_quotes(
    screened: pd.DataFrame, settings: BettingSettings, timing: str | None, record: pd.DataFrame
) -> Quotes:
    """The reference's rows among screened prices, quoted and derived, at one timing for each match and market."""
    reference = choose_reference(screened, settings, timing, record)
    if reference.empty:
        named = f" ({listing(settings.reference)})" if settings.reference else ""
        raise DataError(
            f"The reference{named} has no prices here, or they are all lay prices. Name one that has back prices."
        )
    reference, screened = add_derived(reference, screened, settings)
    reference = books.first_timing(reference.sort_values(["slot", "derived"], kind="stable"), "early")
    at_hand, notes = screened[screened["timing"].isin(reference["timing"].unique())], []
    offers = on_offer(at_hand, settings)
    if unanchored := (~offers["bet"].isin(reference["bet"])).sum():
        notes.append(f"{unanchored} offers are left out, as the reference has no 1X2 book of their match and timing.")
    chosen_by = "chosen by recent record" if len(record) else "chosen by the smallest margin"
    return Quotes(
        add_best_offers(reference, screened, settings),
        pd.DataFrame(),
        at_hand.loc[at_hand["doubtful"], FLAGGED].reset_index(drop=True),
        "as named" if settings.reference else chosen_by,
        notes,
        screened,
    )


def name_unmatched(names: pd.Series, likely: pd.Series, none_matched: bool) -> list[str]:
    """Warn of the fixtures or teams that found no price, each with the listing that it may be under."""
    if names.empty:
        return []
    hints = names.where(likely == "", names + " (listed as " + likely + "?)")
    note = f"No price was found for {listing(list(hints))}."
    if none_matched:
        raise DataError(f"{note} Check the dates, or map the names with aliases= (--alias).")
    warn(note)
    return [note]


def on_matches(
    fixtures: pd.DataFrame,
    odds: pd.DataFrame,
    settings: BettingSettings,
    timing: str | None,
    as_of: pd.Timestamp | None,
    backtest: BettingHistory | None,
) -> Quotes:
    """The prices on some fixtures. The table's `fixture` is a position among them."""
    odds = books.with_kick_offs(odds[odds["market"].isin(list(MARKETS)) | check_bets(odds)[0]], fixtures)
    joined, left_over = books.join(fixtures, odds, as_of)
    unmatched = fixtures[MATCH].drop(index=joined["fixture"])
    unmatched["likely"] = pd.array([books.likely_listing(row, left_over) for _, row in unmatched.iterrows()], "str")
    notes = name_unmatched(match_names(unmatched), unmatched["likely"], joined.empty)
    if backtest is not None and not settings.reference:
        at_hand = joined["bookmaker"].unique()
        settings = replace(settings, reference=tuple(name for name in backtest.settings.reference if name in at_hand))
    record = _recent_record(odds, as_of, settings, backtest)
    quotes = choose_quotes(books.screen(joined, settings.choice()), settings, timing, record)
    if len(skipped := fixtures[MATCH].drop(index=[*unmatched.index, *quotes.table["fixture"]])):
        notes.append(f"The reference has no price on {listing(list(match_names(skipped)))}, which are left out.")
        warn(notes[-1])
    joined, unmatched = quotes.table, pd.concat([unmatched, skipped.assign(likely="")]).sort_index(ignore_index=True)
    table = joined[["fixture", *MATCH, *KEPT]].reset_index(drop=True)
    listed = fixtures.reindex(columns=["kick_off"])["kick_off"].astype(DATE_TYPE).array.take(table["fixture"])
    if (kick_off := pd.Series(listed).fillna(kick_offs(joined).reset_index(drop=True))).notna().any():
        table.insert(2, "kick_off", kick_off)
    return quotes._replace(table=table, unmatched=unmatched, notes=quotes.notes + notes)


def _recent_record(
    odds: pd.DataFrame, as_of: pd.Timestamp | None, settings: BettingSettings, backtest: BettingHistory | None
) -> pd.DataFrame:
    """The bookmakers' track record before a day: from earlier matches in the odds, and then as a backtest saved it."""
    saved = sharpness.no_record() if backtest is None else backtest.bookmakers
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
    """`AMONG_DRAWS` for each row of `PRICE`, from stakes of shape (n_prices, n_draws)."""
    odds, fair = prices.T[..., None]
    returns = draws.expected_return(odds)
    percentile = np.where(np.isnan(fair), np.nan, draws.probability() < fair).mean(axis=1)
    p_positive = np.where(np.isnan(odds), np.nan, returns > 0).mean(axis=1)
    return np.column_stack([percentile, returns.mean(axis=1), *band(returns, ci_prob), p_positive])


def priceable(table: pd.DataFrame, forecast: Forecast) -> tuple[pd.DataFrame, list[str]]:
    """The quotes without any that the forecast's scores cannot price, and a note if there are such."""
    can_price = np.array([not is_bet(*bet[:2]) or forecast._scores.can_price(bet) for bet in books.as_bets(table)])
    if can_price.all() or not can_price.any():  # with nothing else to compare, they are refused later
        return table, []
    return table[can_price], [HALVES_LEFT_OUT]


def add_forecast(table: pd.DataFrame, forecast: Forecast, ci_prob: float) -> pd.DataFrame:
    """Add our figures to the quotes on a forecast's fixtures."""
    if seen := forecast.fixtures["hindsight"].sum():
        raise BayesDCError(
            f"{seen} fixtures were played before {forecast.as_of:%Y-%m-%d}, so the fit may have seen their results. "
            "Leave them out, fit with an earlier as_of, or use backtest."
        )
    usable = table[check_bets(table)[1]].sort_values("fixture", kind="stable")
    if usable.empty:
        raise DataError(f"None of these prices can be used: {table['problem'].iloc[0]}.")
    every_bet, prices, rows_of = books.as_bets(usable), usable[PRICE].to_numpy(), usable.groupby("fixture").indices
    bets = {fixture: tuple(every_bet[row] for row in rows) for fixture, rows in rows_of.items()}
    ours = forecast._scores.own_prices(
        bets, ci_prob, lambda at, draws: among_draws(draws, prices[rows_of[at]], ci_prob)
    )
    table = table.join(pd.DataFrame(ours, usable.index, [*STAKE_COLUMNS, *AMONG_DRAWS]))
    return table.join(forecast.fixtures.filter(["adjusted"]), on="fixture")
