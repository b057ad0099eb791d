"""From a table of prices to books: one bookmaker's whole market on one match, and its fair probabilities."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import MATCH
from bayes_dc.data.odds.problems import home_line, number_groups
from bayes_dc.maths.margins import ROUNDING, remove_margin
from bayes_dc.maths.markets import MARKETS
from bayes_dc.maths.scores import Bools

NOT_ONE_BOOK = "Market maximum"  # the best price of each selection, which no one bookmaker offered
AGGREGATES = ("Market average", NOT_ONE_BOOK)  # nobody takes a bet at these


class Field(NamedTuple):
    """How many selections of an outright market win, and how many a whole book lists at the least."""

    winners: int
    least: int


def add_fair_probabilities(odds: pd.DataFrame, method: str, fields: dict[str, Field] | None = None) -> pd.DataFrame:
    """Add each book's `margin` and each back price's `market_probability`, or the `problem` that prevents it.

    `slot` numbers the match, timing and market; `book` and `bet` number the books and selections within those.
    Each bet must be priced once in a book, as by `as_odds`. An outright list has one winner and is taken as whole,
    unless `fields` describes its event. Combinations are never taken for a book.
    """
    slot = number_groups(odds, *MATCH, "timing", "market")
    book = number_groups(odds, slot, "bookmaker", "side", home_line(odds))
    bet = number_groups(odds, slot, "selection", "line")
    prices, listed = odds["odds"].to_numpy(float), np.bincount(book)[book]
    back = (odds["side"] == "back").to_numpy()

    fair, margin = np.full((2, len(odds)), np.nan)
    for (name, size), rows in odds.groupby(["market", listed], sort=False).indices.items():
        market, rows = MARKETS.get(name), rows[back[rows]]
        wins, least = (market.winners, len(market.rules)) if market else (fields or {}).get(name, Field(1, 2))
        if "&" not in name and wins is not None and size > wins and (size == least if market else size >= least):
            books = rows[np.argsort(book[rows], kind="stable")].reshape(-1, size)
            fair[books] = remove_margin(prices[books], method, wins)
            margin[books] = (1 / prices[books]).sum(axis=1, keepdims=True) / wins - 1
    problems = {
        "the book is incomplete, or these selections make none": back & np.isnan(margin),
        f"the {method} method has no solution for this book": back & np.isnan(fair),
        "the margin is negative": margin < -ROUNDING,
    }
    problem = first_problem(problems, odds.index)
    problem = odds.get("problem", problem).fillna(problem)
    return odds.assign(problem=problem, margin=margin, market_probability=fair, slot=slot, book=book, bet=bet)


def first_problem(problems: dict[str, Bools], index: pd.Index) -> pd.Series:
    """For each row, the first of these problems that it has, if any."""
    first = np.select(list(problems.values()), range(len(problems)), -1)
    return pd.Series(pd.array([*problems, None], "str").take(first), index)
