"""Which bookmaker is the sharpest, going by its recent record and not by its name.

A book's *cost* is the chi-squared distance, `sum((p - q)**2 / q)`, of its fair 1X2 probabilities `p` from all
bookmakers' mean closing ones `q`, less the median distance on that match, plus `MARGIN_CHARGE` times its margin.
The margin counts because a bookmaker that can afford a thin one knows its prices.
"""

import pandas as pd

from bayes_dc.bookmakers.earlier import sums_before
from bayes_dc.bookmakers.fair_prices import NOT_ONE_BOOK
from bayes_dc.data.columns import DATE_TYPE, MATCH
from bayes_dc.data.odds.problems import number_groups

HALF_LIFE_DAYS = 60
WINDOW_DAYS = 6 * HALF_LIFE_DAYS  # older books would count for next to nothing, and do not count
MARGIN_CHARGE = 0.015  # a point of margin is as bad as being half a point out on the home and the away win
PRIOR_BOOKS = 20  # the book in hand counts as this many earlier ones, by its margin alone
LARGEST_DISTANCE = 0.05  # so that one wild book does not decide a record
USUAL_MARGIN_SLACK = 0.02  # a margin further above the bookmaker's usual one shows a thin market
TOTALS = ["books", "cost", "margin"]


def no_record() -> pd.DataFrame:
    """A `track_record` with no rows, by which the smallest margin wins."""
    types = {"date": DATE_TYPE, "bookmaker": "str", **dict.fromkeys(TOTALS, float)}
    return pd.DataFrame(columns=list(types)).astype(types)


def track_record(books: pd.DataFrame) -> pd.DataFrame:
    """Each bookmaker's number of `books` and their total `cost` and `margin`, for each `date` that it priced."""
    whole = (books["market"] == "1x2") & books["market_probability"].notna() & (books["bookmaker"] != NOT_ONE_BOOK)
    listed, books = books[["date", "bookmaker"]].drop_duplicates(), books[whole]
    fair, outcome = books["market_probability"], number_groups(books, *MATCH, "selection")
    closing = fair.where(books["timing"] == "closing").groupby(outcome).transform("mean")
    target = closing.fillna(fair.groupby(outcome).transform("mean"))
    distance = ((fair - target) ** 2 / target).groupby(books["book"]).transform("sum").clip(upper=LARGEST_DISTANCE)

    excess = distance - distance.groupby(books["slot"]).transform("median")
    costs = books.assign(books=1.0, cost=excess + MARGIN_CHARGE * books["margin"].abs()).drop_duplicates("book")
    return pd.concat([costs, listed]).groupby(["date", "bookmaker"], as_index=False)[TOTALS].sum()


def recent_cost(books: pd.DataFrame, record: pd.DataFrame) -> pd.Series:
    """For each row, its bookmaker's mean cost on earlier days, and a charge if its own margin is unusually wide."""
    # What leaves the window is taken off again, so that a longer record makes the same choice.
    expired = record.assign(date=record["date"] + pd.Timedelta(days=WINDOW_DAYS))
    expired[TOTALS] *= -(0.5 ** (WINDOW_DAYS / HALF_LIFE_DAYS))
    entries = pd.concat([record, expired[expired["date"] < books["date"].max()]])
    earlier = sums_before(books, entries, ["bookmaker"], dict.fromkeys(TOTALS, HALF_LIFE_DAYS))
    margin, count = books["margin"].abs(), earlier["books"] + PRIOR_BOOKS
    usual_margin = (earlier["margin"] + PRIOR_BOOKS * margin) / count
    unusual = (margin - usual_margin - USUAL_MARGIN_SLACK).clip(lower=0)
    return (earlier["cost"] + PRIOR_BOOKS * MARGIN_CHARGE * margin) / count + MARGIN_CHARGE * unusual
