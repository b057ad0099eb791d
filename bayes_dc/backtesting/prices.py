"""The prices that a backtest scores against and bets at."""

import numpy as np
import pandas as pd

from bayes_dc.betting import outcomes
from bayes_dc.betting.offers import BEST_OFFERS, add_best_offers, add_derived, choose_reference
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.data.columns import DAYS_APART, MATCH
from bayes_dc.errors import warn

PRICE = [*MATCH, "bookmaker", "timing", "market", "selection", "line", "odds"]
COLUMNS = ["fixture", *PRICE, "market_probability", "derived", "without_total"]
MOST_UNORDERED = 0.02  # of the bets on a first goal: two goals may share a minute


def no_quotes() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Empty tables in place of those of `quotes_on`, for a backtest without odds."""
    quotes = pd.DataFrame(columns=COLUMNS).astype(
        {"fixture": int, "odds": float, "market_probability": float, "derived": bool}
    )
    return quotes, sharpness.no_record()


def quotes_on(
    fixtures: pd.DataFrame, odds: pd.DataFrame, settings: BettingSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reference's prices on some matches, in their order, and the bookmakers' track record.

    Each price has its best offers, its `result` and its closing price. A bet that the score cannot settle is left out.
    """
    screened = outcomes.screen_period(fixtures, odds, settings)
    track_record = sharpness.track_record(screened)
    screened = screened[(fixtures["date"].min() - screened["date"]).dt.days <= DAYS_APART]
    # Chosen under the listing's own date, so that a listing dated a day early never sees its own closing price.
    reference = choose_reference(screened, settings, None, track_record).dropna(subset="market_probability")
    reference, screened = add_derived(reference, screened, settings)
    quotes = books.join(fixtures, add_best_offers(reference, screened, settings)).odds[
        [*COLUMNS, "doubtful", *BEST_OFFERS]
    ]
    if unpriced := len(fixtures) - quotes["fixture"].nunique():
        warn(
            f"{unpriced:,} of {len(fixtures):,} matches have no usable odds, so they are left out of every "
            "comparison with the market. If that is unexpected, check the dates and team names."
        )
    quotes = quotes.join(outcomes.at_the_close(quotes, quotes[~quotes["derived"]]))
    quotes["result"] = outcomes.results_of(quotes, fixtures)
    on_order = quotes["market"].str.contains("first_goal|next_goal")
    if quotes.loc[on_order, "result"].isna().mean() > MOST_UNORDERED:
        # The matches that a score alone settles are no fair sample: they have every 0-0.
        warn("Odds on the first goal are left out, as the results lack home_goal_minutes and away_goal_minutes.")
        quotes.loc[on_order, "result"] = np.nan
    return quotes.dropna(subset="result").reset_index(drop=True), track_record
