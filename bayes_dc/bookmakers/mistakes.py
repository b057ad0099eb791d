"""Finding mistyped prices, by comparing each book with the others on the same match at the same time.

A typing error looks like the best bet of the day, so it has to be caught before any price is chosen. Distances are in
log-odds, where a slipped decimal point is 2.3 or more and honest bookmakers are seldom 0.3 apart.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from bayes_dc.bookmakers.fair_prices import NOT_ONE_BOOK, first_problem
from bayes_dc.maths.scores import Bools, Floats, Ints

FAR = 0.9
FAR_FROM_MANY = 0.45  # too generous, where `MANY` books agree or no whole book stands behind the price
FAR_IN_A_SHORT_BOOK = 0.2  # too generous, where the book pays out more than it takes
FAR_IN_TWO_WAY = 0.2  # among `MANY`: totals and handicaps agree closely, unless one is the price of another line
ABSURD = 2.0
MANY = 3
SWAPPED, CLOSER_IF_SWAPPED = 0.15, 3.0
ROUNDED_MARGIN, SHORT_MARGIN = -0.01, -0.05
POSSIBLE_MARGINS = -0.15, 0.35  # the upper end is for markets of up to `FEW` selections
FEW = 3
LONG_SHOT_GAP = 0.02  # in a longer list, bookmakers honestly differ tenfold on chances smaller than this

IMPOSSIBLE_MARGIN = "no bookmaker has such a margin, so a price is probably mistyped"
SIDES_SWAPPED = "the sides seem swapped, beside the other bookmakers' prices"
FAR_FROM_OTHERS = "a price in this book is far from the other bookmakers'"


def log_odds(probability: Floats) -> Floats:
    """The logit, which is infinite at 0 and 1."""
    with np.errstate(divide="ignore"):
        return np.log(probability) - np.log1p(-probability)


def _largest_in_book(values: Floats, book: Ints) -> Floats:
    return pd.Series(values).groupby(book).transform("max").to_numpy()


def looks_swapped(own: Floats, other: Floats, book: Ints, least: float = SWAPPED) -> Bools:
    """Which rows are in a book whose prices seem to be under the wrong selections.

    Its largest gap in log-odds from the `other` probabilities is over `least`, and `CLOSER_IF_SWAPPED` times the gap
    that is left when both are sorted.
    """
    own, other = log_odds(own), log_odds(other)
    apart = _largest_in_book(np.abs(own - other), book)
    reordered = np.empty(len(book))
    reordered[np.lexsort((own, book))] = other[np.lexsort((other, book))]  # the other's figures, ranked like our own
    return (apart > least) & (CLOSER_IF_SWAPPED * _largest_in_book(np.abs(own - reordered), book) < apart)


def _consensus(fair: Floats, votes: Bools, bet: Ints) -> tuple[Floats, Floats]:
    """The other books' probability for each row's bet, or NaN, and the number of books that vote on it."""
    median = pd.Series(np.where(votes, fair, np.nan)).groupby(bet).transform("median").to_numpy()
    voters = np.bincount(bet, votes)[bet]
    # The median of three or more ignores one wrong book. Of two, each is compared with the other.
    return np.select([~votes | (voters > 2), voters == 2], [median, 2 * median - fair], np.nan), voters


def flag_mistakes(books: pd.DataFrame, trusted: Iterable[str] = (), expected: Floats | None = None) -> pd.DataFrame:
    """Give each mistyped book a `problem` in place of its fair probabilities, and mark what cannot be bet `doubtful`.

    Where just two books disagree, nothing shows which is wrong. Both are flagged, unless one is `trusted`.
    With `expected` probabilities, one for each row, prices are compared with those and not with the other books.
    """
    book, bet = books["book"].to_numpy(), books["bet"].to_numpy()
    fair, margin, odds = books[["market_probability", "margin", "odds"]].to_numpy(float).T
    implied = 1 / odds
    lay, is_maximum = (books["side"] == "lay").to_numpy(), (books["bookmaker"] == NOT_ONE_BOOK).to_numpy()
    listed = np.bincount(book)[book]
    on_match, few = books["home_team"].notna().to_numpy(), listed <= FEW

    impossible = on_match & ((margin < POSSIBLE_MARGINS[0]) | (few & (margin > POSSIBLE_MARGINS[1])))
    # The maximum repeats any mistake of the books that it is taken from, so it has no vote.
    votes = ~np.isnan(fair) & (margin >= ROUNDED_MARGIN) & ~impossible & ~is_maximum
    others, voters = _consensus(fair, votes, bet)
    lone_and_short = np.isnan(others) & (margin < ROUNDED_MARGIN) & ~is_maximum
    others[books["bookmaker"].isin(trusted).to_numpy() & votes & (voters == 2)] = np.nan
    if expected is not None:
        others, voters, lone_and_short = expected, np.ones(len(books)), np.zeros(len(books), bool)

    generous = np.where(lay, -1, 1) * (log_odds(others) - log_odds(implied))
    # The best prices of many bookmakers may pay out a little more than they take. No one bookmaker's do.
    short = margin < np.where(is_maximum, SHORT_MARGIN, ROUNDED_MARGIN)
    limit = np.select([short, (voters >= MANY) | np.isnan(fair)], [FAR_IN_A_SHORT_BOOK, FAR_FROM_MANY], FAR)
    too_likely = log_odds(fair) - log_odds(others)
    far = (generous > limit) | (too_likely > FAR)
    far |= (listed == 2) & (voters >= MANY) & votes & (too_likely > FAR_IN_TWO_WAY)
    far &= few | (np.abs(np.where(np.isnan(fair), implied, fair) - others) > LONG_SHOT_GAP)
    far = np.bincount(book, far)[book] > 0
    swapped = few & looks_swapped(fair, others, book)
    absurd = generous > ABSURD

    mistaken = impossible | swapped | far
    problems = {IMPOSSIBLE_MARGIN: impossible, SIDES_SWAPPED: swapped, FAR_FROM_OTHERS: far | absurd}
    reason = first_problem(problems, books.index)
    unreadable = np.isnan(odds)
    return books.assign(
        problem=books["problem"].where(unreadable | reason.isna(), reason),
        market_probability=np.where(mistaken, np.nan, fair),
        doubtful=mistaken | absurd | lone_and_short | unreadable,
    )
