"""Derived prices: the fair price of any bet, from a score grid that is matched to all of the reference's prices.

The grid starts as that of `Forecast.from_odds`, which gives back the 1X2 and one total. It is then tilted until it
gives back the reference's other prices too.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

from bayes_dc.bookmakers.books import as_bets
from bayes_dc.data.columns import MATCH
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.from_odds import main_prices, rates_of
from bayes_dc.maths import process
from bayes_dc.maths.game_state import GameState
from bayes_dc.maths.markets import Bet, needs, settle
from bayes_dc.maths.pricing import MOST_SPLIT, ON_RESULT, Stakes
from bayes_dc.maths.scores import Floats
from bayes_dc.maths.states import KICK_OFF
from bayes_dc.maths.tilting import tilt
from bayes_dc.runtime import single_threaded_blas

MOMENT = [*MATCH, "timing"]  # each has a grid of its own
DERIVED_WORTH = 1 / 3  # the share of a derived handicap's edge that was left at Pinnacle's quoted closing price
# A fair price is as unsure as the margin that was taken out of it is wide.
TOLERANCE, LEAST_MARGIN = 1.0, 0.002
SAME_MARKET = 0.03  # of the tolerance, for a price on another line of the market that is being valued
NEGLIGIBLE = 1e-10  # the chance of a score that is left out


def derive(reference: pd.DataFrame, wanted: pd.DataFrame) -> pd.DataFrame:
    """For each `wanted` bet: its `market_probability`, and its `exposure`, the share of a stake that no push returns.

    Both are NaN where the reference has no whole 1X2 book on that match at that timing. `without_total` marks a bet
    that depends on the number of goals, where the grid had to guess that from the draw.
    """
    prices = reference.dropna(subset="market_probability").merge(wanted[MOMENT].drop_duplicates())
    moments, rates = rates_of(main_prices(prices), True)
    found, without_total = np.full((2, len(wanted)), np.nan), np.zeros(len(wanted), bool)
    if (is_solved := ~np.isnan(rates[0])).any():
        moments = moments[is_solved].assign(grid=range(is_solved.sum()))
        clocks = moments["game_state"].tolist()
        scores = ScoreDistribution(rates[:, is_solved, None], True, threaded=False, game_states=clocks)
        prices, targets = (
            table.merge(moments[[*MOMENT, "grid", "total_line"]], how="left")
            for table in (prices, wanted[[*MOMENT, *Bet._fields]])
        )
        quoted, bets, prices_of = as_bets(prices), as_bets(targets), prices.groupby("grid").indices
        fair, market = prices["market_probability"].to_numpy(), prices["market"].to_numpy()
        tolerance = TOLERANCE * (np.abs(1 / prices["odds"].to_numpy() - fair) + LEAST_MARGIN)
        without_total = targets["total_line"].isna().to_numpy() & [bet not in ON_RESULT for bet in bets]
        with single_threaded_blas():
            grids = scores.map_grids(lambda batch: batch.mean)
            for (at, name), rows in targets.groupby(["grid", "market"]).indices.items():
                known, at = prices_of[at], int(at)
                loose = tolerance[known] * np.where(market[known] == name, SAME_MARKET, 1)
                every = [*(quoted[row] for row in known), *(bets[row] for row in rows)]
                found[:, rows] = _price_on_tilted(grids[at], clocks[at], every, fair[known], loose)
    return pd.DataFrame(found.T, wanted.index, ["market_probability", "exposure"]).assign(without_total=without_total)


def _price_on_tilted(grid: Floats, clock: GameState, bets: list[Bet], fair: Floats, tolerance: Floats) -> Floats:
    """The probability and exposure of the later `bets`, once the grid agrees with the `fair` prices of the first."""
    size = min(process.rounded_size(int(np.max(np.nonzero(grid > NEGLIGIBLE))) + 1), MOST_SPLIT)
    square, kept = np.zeros((size, size)), grid[:size, :size]
    square[: len(kept), : kept.shape[1]] = kept
    details = frozenset().union(*map(needs, bets))
    score, _, chance = process.courses(clock, KICK_OFF, size, details)
    chances = square.ravel()[score] * chance
    likely = np.flatnonzero(square.ravel()[score] > NEGLIGIBLE)
    results = np.array([_results(bet, clock, size, details)[likely] for bet in bets], float)
    shares = np.array([results, -results]).clip(0)
    tilted = tilt(chances[likely], Stakes(*shares[:, : len(fair)]), fair, tolerance)
    priced = Stakes(*shares[:, len(fair) :] @ tilted)
    return np.array([priced.probability(), priced.won + priced.lost])


@lru_cache(maxsize=1024)
def _results(bet: Bet, clock: GameState, size: int, details: frozenset[str]) -> Floats:
    """A bet's result on each course of a match. Half precision holds the five results exactly."""
    return settle(*bet, *process.courses(clock, KICK_OFF, size, details)[1]).astype(np.float16)
