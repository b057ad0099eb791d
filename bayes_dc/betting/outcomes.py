"""What became of some bets: their results, and their value at the close. A backtest and `settle` both use these."""

from contextlib import suppress

import numpy as np
import pandas as pd

from bayes_dc.betting.derived import derive
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.data.columns import DAYS_APART, GOAL_MINUTES, GOALS, HALF_TIME_GOALS
from bayes_dc.errors import BayesDCError
from bayes_dc.maths import markets
from bayes_dc.maths.markets import ORDER_OF_GOALS, Bet
from bayes_dc.maths.scores import Floats
from bayes_dc.maths.states import read_moment, split_minutes

CLOSING = ["closing_probability", "closing_exposure", "closing_derived"]


def results_of(bets: pd.DataFrame, matches: pd.DataFrame) -> Floats:
    """The result of backing each bet, whose `fixture` is a position in `matches`. NaN where the match does not say."""
    played = matches.reindex(columns=GOALS + HALF_TIME_GOALS + GOAL_MINUTES).take(bets["fixture"])
    scores = played[GOALS + HALF_TIME_GOALS].to_numpy(float, na_value=np.nan)
    results = np.empty(len(bets))
    for (market, selection), rows in bets.groupby(["market", "selection"]).indices.items():
        course = list(scores[rows].T)
        if ORDER_OF_GOALS in markets.needs(Bet(market, selection)):
            first = markets.first_scorer(*course)
            by_minutes = [_first_by_minutes(*pair) for pair in played[GOAL_MINUTES].to_numpy()[rows]]
            course += [np.where(np.isnan(first), by_minutes, first)] * 2  # before kick-off, the next goal is the first
        results[rows] = markets.settle(market, selection, bets["line"].to_numpy(float)[rows], *course)
    return results


def _first_by_minutes(home_minutes: object, away_minutes: object) -> float:
    """Who scored first in a match in which both sides did: 1, -1, or NaN if the lists of minutes do not show it."""
    with suppress(BayesDCError, ValueError):
        home, away = (min(map(read_moment, split_minutes(cell))) for cell in (home_minutes, away_minutes))
        if home != away:
            return 1 if home < away else -1
    return np.nan


def screen_period(fixtures: pd.DataFrame, odds: pd.DataFrame, settings: BettingSettings) -> pd.DataFrame:
    """The screened prices from the days of some fixtures, and from the earlier days by which a reference is chosen."""
    first = fixtures["date"].min() - pd.Timedelta(days=sharpness.WINDOW_DAYS + DAYS_APART)
    last = fixtures["date"].max() + pd.Timedelta(days=DAYS_APART)
    return books.screen(odds[odds["date"].between(first, last)], settings.choice())


def at_the_close(bets: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """`CLOSING` for each bet, from the reference's prices. Both have the `fixture`, date and teams of `books.join`.

    The probability is the reference's own or, on a line or market that it did not quote, derived. Leaving those bets
    out would keep just the ones on which the market did not move. `closing_derived` marks a market that it did not
    quote on any line, where an error of the grid would pass for value. Such a price is not given at all where the grid
    had no total: edges found from those grids seemed to be worth 5% at the close, and paid nothing.
    """
    closing = reference[(reference["timing"] == "closing") & ~reference["doubtful"]].dropna(subset="market_probability")
    bet, market = ["fixture", *Bet._fields], ["fixture", "market"]
    quoted = bets[bet].merge(closing, how="left", on=bet)["market_probability"].set_axis(bets.index)
    is_derived = bets[market].join(closing.groupby(market)["odds"].count(), on=market)["odds"].isna()
    pushes = np.array(list(map(markets.can_push, books.as_bets(bets))), bool)
    derived = derive(closing, bets[quoted.isna() | pushes].assign(timing="closing")).reindex(bets.index)
    is_guessed = is_derived & derived["without_total"].eq(True)
    columns = quoted.fillna(derived["market_probability"].mask(is_guessed)), derived["exposure"].fillna(1), is_derived
    return pd.concat(columns, axis=1, keys=CLOSING)


def settle_at(bets: pd.DataFrame, net_odds: pd.Series, is_lay: pd.Series | bool = False) -> pd.DataFrame:
    """The bets with the `profit` and `closing_line_value` of 1 at risk. A lay's `result` is turned to be its own.

    Closing-line value is `(closing_probability * net_odds - 1) * closing_exposure`.
    """
    result = bets["result"] * np.where(is_lay, -1, 1) + 0.0  # adding 0 clears -0.0
    chance = np.where(is_lay, 1 - bets["closing_probability"], bets["closing_probability"])
    return bets.assign(
        result=result,
        profit=markets.profit(result.to_numpy(), net_odds.to_numpy()),
        closing_line_value=(chance * net_odds - 1) * bets["closing_exposure"],
    )
