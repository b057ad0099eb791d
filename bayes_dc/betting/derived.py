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
# The tilt may miss a fair price by about the margin that was taken out of it, plus this.
LEAST_MARGIN = 0.002
SAME_MARKET = 0.03  # of that tolerance, for a price on another line of the market that is being valued
NEGLIGIBLE = 1e-10  # the chance of a score that is left out


def derive(reference: pd.DataFrame, wanted: pd.DataFrame) -> pd.DataFrame:
    """For each `wanted` bet: its `market_probability`, and its `exposure`, the share of a stake that no push returns.

    Both are NaN where the reference has no whole 1X2 book on that match at that timing. `without_total` marks a bet
    that depends on the number of goals, where the grid had to guess that from the draw.
    """
    prices = reference.dropna(subset="market_probability").merge(wanted[MOMENT].drop_duplicates())
    moments, rates = rates_of(main_prices(prices), True)
    is_solved = ~np.isnan(rates[0])
    moments = moments[is_solved].reset_index(drop=True).reset_index(names="grid")
    game_states = moments["game_state"].tolist()
    scores = ScoreDistribution(rates[:, is_solved, None], True, threaded=False, game_states=game_states)
    prices = prices.merge(moments[[*MOMENT, "grid"]])
    targets = wanted[[*MOMENT, *Bet._fields]].merge(moments, how="left")
    quoted, bets, prices_of = as_bets(prices), as_bets(targets), prices.groupby("grid").indices
    fair, odds, market = (prices[name].to_numpy() for name in ("market_probability", "odds", "market"))
    margin = abs(1 / odds - fair) + LEAST_MARGIN

    found = np.full((len(wanted), 2), np.nan)
    with single_threaded_blas():
        grids = scores.map_grids(lambda batch: batch.mean)
        for (at, name), rows in targets.groupby(["grid", "market"]).indices.items():
            at = int(at)
            known = prices_of[at]
            tolerance = margin[known] * np.where(market[known] == name, SAME_MARKET, 1)
            every = [quoted[row] for row in known] + [bets[row] for row in rows]
            found[rows] = _price_on_tilted(grids[at], game_states[at], every, fair[known], tolerance)
    without_total = targets["total_line"].isna().to_numpy() & np.array([bet not in ON_RESULT for bet in bets], bool)
    return pd.DataFrame(found, wanted.index, ["market_probability", "exposure"]).assign(without_total=without_total)


def _price_on_tilted(grid: Floats, game_state: GameState, bets: list[Bet], fair: Floats, tolerance: Floats) -> Floats:
    """Tilt a grid to the `fair` prices of the first `bets`. Return the others' probability and exposure, (bets, 2).

    The tilt is over the courses of a match: its final score, with the half-time score or first goal if a bet needs it.
    """
    size = min(process.rounded_size(int(np.argwhere(grid > NEGLIGIBLE).max()) + 1), MOST_SPLIT)
    details = frozenset().union(*map(needs, bets))
    score, _, chance_given_score = process.courses(game_state, KICK_OFF, size, details)
    chance_of_score = np.pad(grid, (0, size))[:size, :size].ravel()[score]
    likely = chance_of_score > NEGLIGIBLE
    results = np.array([_results(bet, game_state, size, details)[likely] for bet in bets], float)
    known, wanted = np.split(np.array([results, -results]).clip(0), [len(fair)], axis=1)
    priced = Stakes(*wanted @ tilt((chance_of_score * chance_given_score)[likely], Stakes(*known), fair, tolerance))
    return np.column_stack([priced.probability(), priced.won + priced.lost])


@lru_cache(maxsize=1024)
def _results(bet: Bet, game_state: GameState, size: int, details: frozenset[str]) -> Floats:
    """A bet's result on each course of a match. Half precision holds the five results exactly."""
    return settle(*bet, *process.courses(game_state, KICK_OFF, size, details)[1]).astype(np.float16)
