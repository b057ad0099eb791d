"""The checks of a typed table of prices. The reader ends with them, and a tidy DataFrame gets them too."""

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, MATCH
from bayes_dc.data.odds.notation import AMERICAN, FRACTIONAL, LONG_SHOT, PERCENTAGE
from bayes_dc.data.pairings import number_rows
from bayes_dc.days import DAY
from bayes_dc.errors import warn
from bayes_dc.maths.markets import MARKETS, is_bet, valid_lines
from bayes_dc.maths.scores import Bools, Floats, Ints

BET = [*MATCH, "bookmaker", "timing", "market", "selection", "line", "side"]
MARKET = [*MATCH, "bookmaker", "timing", "market", "side"]  # one bookmaker's books on all the lines of a market
BAD_BET = "not a market and selection that can be priced"
BAD_LINE = "the line is missing, or is not one that this market can settle"
IN_PLAY = "taken at or after kick-off"
REPLACED = "a later price replaces it"
_TOO_LOW = "unusable: decimal odds must be above 1; if these are probabilities, divide 1 by each"

LEAST_PERCENT, MOST_PERCENT = 95, 120  # what a book's percentages add up to, with rounding and a margin
LEAST_IMPLIED, MOST_IMPLIED = 0.8, 1.4  # the same for 1 / odds, with room for several bookmakers' best prices
ONE_MOMENT = pd.Timedelta(seconds=5)  # a program that stamps each row takes a little while to write a book
ONE_VISIT = pd.Timedelta(minutes=10)  # the lines of one market may be fetched, or updated, one after another
ZONES_APART = np.timedelta64(12, "h")  # about the furthest that a local clock is from UTC


def number_groups(table: pd.DataFrame, *keys: str | np.ndarray) -> Ints:
    """A number for each row, shared by the rows with the same keys, each a column's name or an array."""
    return number_rows(*(table[key].array if isinstance(key, str) else key for key in keys))


def home_line(odds: pd.DataFrame) -> Floats:
    """The line as the home side has it, which the selections of one book share."""
    return np.where(odds["selection"] == "away", -1, 1) * odds["line"].to_numpy()


def number_books(odds: pd.DataFrame) -> Ints:
    """A number for each book: one bookmaker's back or lay prices on one line of one market, at one moment."""
    return number_groups(odds, *MARKET, home_line(odds), *{"taken_at"}.intersection(odds))


def flag(odds: pd.DataFrame, rows: Bools | pd.Series, problem: str) -> pd.DataFrame:
    """The table with a problem in place of the odds on these rows, unless they have none already."""
    if not rows.any():
        return odds
    rows = rows & odds["odds"].notna()
    return odds.assign(odds=odds["odds"].mask(rows), problem=odds["problem"].mask(rows, problem))


def drop_repeats(odds: pd.DataFrame) -> pd.DataFrame:
    """Keep the last of the prices on one bet at one moment, with a warning if they differ."""
    earlier = repeats(odds)
    if changed := (earlier & ~repeats(odds, "odds")).sum():
        warn(f"{changed:,} prices are given again with another value. The last of each is kept.")
    return odds[~earlier].reset_index(drop=True)


def check_odds(odds: pd.DataFrame) -> pd.DataFrame:
    """Give each price that cannot be used a `problem` in place of its odds. A sound table comes back as it is."""
    odds = _check_formats(odds)
    prices, on_match = odds["odds"].to_numpy(), odds["home_team"].notna().to_numpy()
    known, settles = check_bets(odds)
    odds = flag(odds, (prices <= 1) | np.isinf(prices), _TOO_LOW)
    odds = flag(odds, on_match & ~known, BAD_BET)
    odds = flag(odds, on_match & ~settles, BAD_LINE)
    return _check_moments(odds)


def check_bets(odds: pd.DataFrame) -> tuple[Bools, Bools]:
    """For each bet on a match: whether its market and selection are known, and whether its line is valid too."""
    known, settles = np.zeros((2, len(odds)), bool)
    (at_market, markets), (at_selection, selections) = pd.factorize(odds["market"]), pd.factorize(odds["selection"])
    for position, name in enumerate(markets):
        rows = (at_market == position) & np.array([is_bet(name, text) for text in selections])[at_selection]
        lines, has_lines = odds["line"].to_numpy()[rows], name in MARKETS and MARKETS[name].lines
        known[rows], settles[rows] = True, valid_lines(name, lines) if has_lines else np.isnan(lines)
    return known, settles


def _check_formats(odds: pd.DataFrame) -> pd.DataFrame:
    """Flag the books whose figures are not decimal odds, though each could be.

    Beside -125, a price of 240 is American too, and so is a match's book with nothing under 100. Percentages add up to
    a whole, and their inverses do not.
    """
    # Such a book has a long price or a bad one. Numbering all the books would take a third as long as reading them.
    unusual, day, team = ~(odds["odds"].to_numpy() < LONG_SHOT), odds["date"], odds["home_team"].array
    near = day.isin(day[unusual]).to_numpy() & team.isin(team[unusual].unique())
    part = odds[near]
    book, prices = number_books(part), part["odds"].to_numpy()

    def total(values: Floats | pd.Series) -> Floats:
        """The sum over each row's book."""
        return np.bincount(book, values)[book]

    # A list of correct scores or combinations can be all long shots, so it is never judged as a book.
    size, inverses = total(~part["market"].str.contains("correct_score|goal_range|&")), total(1 / prices.clip(1e-9))
    is_real = (inverses > LEAST_IMPLIED) & (inverses < MOST_IMPLIED)
    percentages = (size > 1) & ~is_real & (total(prices) >= LEAST_PERCENT) & (total(prices) <= MOST_PERCENT)
    if percentages.any():  # a bookmaker's other books go the same way as most of them
        percentages |= part.assign(share=percentages).groupby("bookmaker")["share"].transform("mean") > 0.5
    unsigned = (size > 1) & (total(prices >= 100) == size) & part["home_team"].notna().to_numpy()
    found = {
        FRACTIONAL: total(part["problem"].array == FRACTIONAL) > 0,
        AMERICAN: (total(part["problem"].array == AMERICAN) > 0) | unsigned,
        PERCENTAGE: percentages,
    }
    for problem, in_part in found.items():
        rows = near.copy()
        rows[near] = in_part
        odds = flag(odds, rows, problem)
    return odds


def kick_offs(odds: pd.DataFrame) -> pd.Series:
    """The kick-off beside each price, or else beside another on its match, or else NaT."""
    kick_off = odds.reindex(columns=["kick_off"])["kick_off"].astype(DATE_TYPE)
    return kick_off.fillna(kick_off.groupby(number_groups(odds, *MATCH)).transform("min"))


def _check_moments(odds: pd.DataFrame) -> pd.DataFrame:
    """Flag the prices taken from kick-off on, and of each book's earlier moments keep the last.

    A line that the bookmaker no longer quotes, when it next prices that market, is replaced too. Where only a match's
    day is known, a price is late from the next day on. One from the day itself may yet prove late, once a list of
    fixtures gives the kick-off, so the prices before it stay, marked `REPLACED`.
    """
    if "taken_at" not in odds:
        return odds
    kick_off = kick_offs(odds)
    deadline = kick_off.fillna(odds["date"] + DAY)
    late = ((odds["taken_at"] >= deadline) & odds["home_team"].notna()) | (odds["problem"] == IN_PLAY)

    # A price with no stamp comes before all that have one.
    moment = odds["taken_at"].fillna(pd.Timestamp(0)).mask(late)
    market = number_groups(odds, *MARKET)
    of_market = moment.groupby(market).transform("max")
    of_book = moment.groupby(number_groups(odds, market, home_line(odds))).transform("max")
    of_bet = moment.groupby(number_groups(odds, *BET)).transform("max")
    replaced = (moment < of_market - ONE_VISIT) | (moment < of_book - ONE_MOMENT) | (moment < of_bet)
    problem = odds["problem"].mask(odds["problem"] == REPLACED).mask(replaced, REPLACED).mask(late, IN_PLAY)
    odds = odds.assign(odds=odds["odds"].mask(late), problem=problem)
    return odds[~replaced | (kick_off.isna() & (of_market >= odds["date"]))].reset_index(drop=True)


def current_prices(odds: pd.DataFrame) -> pd.DataFrame:
    """Each market's last prices before kick-off or, if it has none, its last in play, which have no odds."""
    if "taken_at" not in odds:
        return odds
    odds = _check_moments(odds)
    odds = odds[odds["problem"] != REPLACED]
    untimed = odds["home_team"].notna() & odds["taken_at"].notna() & kick_offs(odds).isna()
    if unsure := (untimed & odds["odds"].notna() & ~(odds["taken_at"] < odds["date"])).sum():
        warn(
            f"{unsure:,} prices may have been taken in play: they are not from an earlier day than their match, and "
            'its kick-off is unknown. Give the odds a kick_off column, or name it, as in columns={"Off": "kick_off"}.'
        )
    late = odds["problem"] == IN_PLAY
    return odds[~late | late.groupby(number_groups(odds, *MARKET)).transform("all")].drop_duplicates(BET, keep="last")


def repeats(odds: pd.DataFrame, *also: str | np.ndarray) -> Bools:
    """Which rows have a later row with the same bet at the same moment, and the same keys `also`."""
    return pd.Index(number_groups(odds, number_books(odds), "selection", *also)).duplicated(keep="last")
