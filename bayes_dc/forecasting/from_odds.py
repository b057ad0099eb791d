"""The market's own forecast: for each match, the rates and rho whose grid gives back its prices."""

import numpy as np
import pandas as pd

from bayes_dc.bookmakers import books
from bayes_dc.data.columns import MATCH
from bayes_dc.display import match_names
from bayes_dc.errors import DataError, listing
from bayes_dc.maths.game_state import Setting, read_setting
from bayes_dc.maths.grids import Grids
from bayes_dc.maths.implied import matching_rates
from bayes_dc.maths.markets import Bet
from bayes_dc.maths.pricing import stakes
from bayes_dc.maths.roots import find_root
from bayes_dc.maths.scores import Floats, limit_rho, main_chances
from bayes_dc.runtime import single_threaded_blas

RESULTS = ["home", "draw", "away"]
BOOK = [*MATCH, "bookmaker", "timing"]
USUAL_LINE = 2.5
MATCHED = 1e-6  # the largest miss in a probability that counts as none
REACH = 4.0  # in log odds, of the search on either side of its start


def main_prices(prices: pd.DataFrame) -> pd.DataFrame:
    """From chosen books, a row for each match and timing with a 1X2, and the total whose line is nearest 2.5."""
    results = prices[prices["market"] == "1x2"]
    table = results[BOOK].drop_duplicates([*MATCH, "timing"])
    for selection in RESULTS:
        rows = results.loc[results["selection"] == selection, [*BOOK, "market_probability"]]
        table = table.merge(rows.rename(columns={"market_probability": selection}))
    # Of two lines that are equally near, this takes the lower.
    overs = prices[(prices["market"] == "total") & (prices["selection"] == "over")]
    overs = overs.sort_values("line", key=lambda line: abs(line - USUAL_LINE + 0.01))
    overs = overs.drop_duplicates([*MATCH, "timing"])[[*MATCH, "timing", "line", "market_probability"]]
    return table.merge(overs.rename(columns={"line": "total_line", "market_probability": "over"}), how="left")


def _rates(results: Floats, over: Floats) -> Floats:
    """Home rates, away rates and rho as (3, n_matches), from 1X2 and over 2.5. NaN where none give those prices."""
    wanted = np.column_stack([results, over, 1 - over])
    rates = np.array(matching_rates(wanted))
    missed = np.abs(main_chances(*rates) - wanted.T) > MATCHED
    return np.where(missed.any(axis=0), np.nan, rates)


def _expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))


def _rates_at_line(results: Floats, over: Floats, line: float, game_state: Setting) -> Floats:
    """`_rates` from a total on another line, by solving for the price of over 2.5 that goes with it."""

    def miss(log_odds: Floats) -> Floats:
        home, away, rho = matching_rates(np.column_stack([results, _expit(log_odds), _expit(-log_odds)]))
        grids = Grids(home, away, rho if game_state else limit_rho(home, away, rho), game_state)
        won, lost = stakes(grids, (Bet("total", "over", line),))
        return np.log(won[0] / lost[0]) - wanted

    with single_threaded_blas(), np.errstate(invalid="ignore", divide="ignore"):
        wanted = np.log(over / (1 - over))
        start = wanted + 0.9 * (line - USUAL_LINE)  # a goal on the line is worth about 1 in log odds
        found = find_root(miss, start, start - REACH, start + REACH)
        return np.where(np.abs(miss(found)) < MATCHED, _rates(results, _expit(found)), np.nan)


def _names(matches: pd.DataFrame) -> str:
    return listing(match_names(matches).tolist(), 3)


def rates_of(table: pd.DataFrame, game_state: Setting) -> tuple[pd.DataFrame, Floats]:
    """The rows of `main_prices` with their `game_state`, and their rates and rho, (3, n), which may be NaN.

    Where no grid has both the 1X2 and the total, the total's line is left out, and the draw fixes the goals.
    """
    table = table.assign(game_state=[read_setting(game_state, date) for date in table["date"]])
    results, over = table[RESULTS].to_numpy(float), table["over"].to_numpy(float)
    rates = np.full((3, len(table)), np.nan)
    for (line, setting), rows in table.groupby(["total_line", "game_state"], sort=False).indices.items():
        if line == USUAL_LINE:
            rates[:, rows] = _rates(results[rows], over[rows])
        else:
            rates[:, rows] = _rates_at_line(results[rows], over[rows], line, setting)
    without_total = np.isnan(rates[0])
    rates[:, without_total] = _rates(results[without_total], np.full(without_total.sum(), np.nan))
    return table.assign(total_line=table["total_line"].mask(without_total)), rates


def market_rates(
    odds: pd.DataFrame, choice: books.Choice, game_state: Setting
) -> tuple[pd.DataFrame, Floats, list[str]]:
    """The matches with a usable 1X2 book, each with its `game_state`; their rates and rho, (3, n, 1); and notes."""
    odds = odds.dropna(subset="home_team")  # outrights belong to no match
    prices = books.choose_books(odds[odds["market"].isin(["1x2", "total"])], choice).dropna(subset="market_probability")
    is_total = prices["market"] == "total"
    table, rates = rates_of(
        main_prices(pd.concat([books.first_timing(prices[~is_total], "closing"), prices[is_total]])), game_state
    )

    notes = []
    if (at_odds := table["total_line"].isna() & table["over"].notna()).any():
        notes.append(f"No grid has both the 1X2 and the total of {_names(table[at_odds])}, so the total was not used.")
    priced = ~np.isnan(rates[0])
    if not priced.any():
        raise DataError("None of these matches has a whole 1X2 book that can be used.")
    fixtures = table.loc[priced, [*BOOK, "total_line", "game_state"]].reset_index(drop=True)
    listed = odds[MATCH].drop_duplicates().merge(fixtures, how="left")
    if len(left_out := listed[listed["bookmaker"].isna()]):
        notes.append(f"Left out for want of a usable 1X2 book: {_names(left_out)}.")
    return fixtures, rates[:, priced, None], notes
