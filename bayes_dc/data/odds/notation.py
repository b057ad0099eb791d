"""Decimal, fractional and American prices, all as decimal odds. A bad one is given its reason, and stops nothing."""

import re
from functools import lru_cache
from math import isnan, nan

import pandas as pd

from bayes_dc.data.tables import cells

ODDS_FORMATS = ("decimal", "fractional", "american")
FRACTIONAL = 'not decimal: looks fractional, so make it decimal or, if all are fractions, say odds_format="fractional"'
AMERICAN = 'not decimal: looks American, so say odds_format="american"'
BARE_FRACTIONS = (
    'looks fractional, with 33 for 33/1, so say odds_format="fractional", or "decimal" if it is that (--odds-format)'
)
PERCENTAGE = "not odds but percentages: divide 100 by each to make decimal odds"
_NOT_AMERICAN = "not American: those are +100 or more, or -100 or less"
_NOT_FRACTIONAL = "not fractional: those are above 0, such as 5/4"
LONG_SHOT = 30


@lru_cache(maxsize=16_384)
def read_price(text: str, odds_format: str, marks: str) -> tuple[float, str | None]:
    """A cell as decimal odds, and its problem. An empty cell has neither. `marks` are the file's decimal marks."""
    text = cells.fold(text)
    if re.fullmatch(r"evens?|evs?", text):
        text = "100" if odds_format == "american" else "1/1"
    if re.fullmatch(r"[\d.,]+ ?%", text):
        return nan, PERCENTAGE
    if fraction := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(?:[-/⁄:]|to) ?(\d{1,9})", text):
        if odds_format != "fractional":
            return nan, FRACTIONAL if odds_format == "decimal" else _NOT_AMERICAN
        won, staked = map(float, fraction.groups())
        return (1 + won / staked, None) if won and staked else (nan, _NOT_FRACTIONAL)
    try:
        value = cells.number(text, marks)
    except ValueError as error:
        return nan, str(error)
    if isnan(value):
        return nan, None
    if odds_format == "american":
        return (1 + (value / 100 if value > 0 else -100 / value), None) if abs(value) >= 100 else (nan, _NOT_AMERICAN)
    signed = text[0] in "+-" and abs(value) >= 100
    if odds_format == "fractional":
        return (1 + value, None) if value > 0 and not signed else (nan, _NOT_FRACTIONAL)
    return (nan, AMERICAN) if signed else (value, None)


def are_bare_fractions(outright_odds: pd.Series) -> bool:
    """Whether an outright list seems to write 33/1 as 33, which read as decimal odds makes every price 1 too short.

    Bookmakers' ladder of fractions has the steps 33/1 and 66/1, which are 34 and 67 as decimal odds. Beside longer
    prices, one below 1 is a sign too, as 4/5 is then 0.8.
    """
    long_shots = outright_odds[outright_odds > LONG_SHOT]
    on_ladder = long_shots.isin([33, 66]) | (long_shots % 5 == 0)
    odds_on = outright_odds.between(0, 1, inclusive="neither").any() and outright_odds.max() > 1
    return bool(odds_on or (long_shots.isin([33, 66]).any() and on_ladder.mean() > 0.5))
