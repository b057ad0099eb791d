"""Odds as evidence: each match's prices, turned into the two goal rates that the market expected."""

import pandas as pd

from bayes_dc.bookmakers.books import NOT_ONE_BOOK, choose_books, first_timing, join, with_kick_offs
from bayes_dc.maths.implied import BETS, implied_rates
from bayes_dc.maths.scores import Floats


def main_probabilities(matches: pd.DataFrame, odds: pd.DataFrame) -> Floats:
    """The fair probability of each of `BETS`, by match: from closing prices, or else early ones, or else NaN."""
    useful = (odds["market"] == "1x2") | ((odds["market"] == "total") & (odds["line"] == BETS[-1].line))
    odds = odds[useful & odds["date"].notna() & (odds["bookmaker"] != NOT_ONE_BOOK)]
    books = join(matches, first_timing(choose_books(with_kick_offs(odds, matches)), "closing")).odds
    fair = books.pivot_table("market_probability", index="fixture", columns="selection")
    return fair.reindex(index=range(len(matches)), columns=[bet.selection for bet in BETS]).to_numpy(float)


def add_market_rates(matches: pd.DataFrame, odds: pd.DataFrame) -> pd.DataFrame:
    """Add `home_market_rate` and `away_market_rate`, from `main_probabilities`."""
    home, away = implied_rates(main_probabilities(matches, odds)).T
    return matches.assign(home_market_rate=home, away_market_rate=away)
