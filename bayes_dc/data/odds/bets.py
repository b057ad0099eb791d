"""Markets, selections, lines and outright events as they are written in cells, under the names of `maths.markets`."""

import re
from collections.abc import Callable, Mapping
from math import isnan, nan

from bayes_dc.data.layouts.price_headers import MARKET_WORDS, SELECTIONS
from bayes_dc.data.layouts.qualifiers import Qualifiers, split_qualifiers
from bayes_dc.data.layouts.words import PRICE_WORDS, meanings, translate
from bayes_dc.data.matches.names import clean_name
from bayes_dc.data.tables import cells
from bayes_dc.maths.markets import MARKETS, SHORT_NAMES, Bet, market_with_line

type Written = tuple[str, str, float, str]  # a market, a selection, its line and its side

MARKET_NAMES = MARKET_WORDS | SHORT_NAMES | {cells.key(name): name for name in MARKETS} | meanings("other_markets")
_FRACTION = re.compile(r"[-+]? ?(?:(\d+) +)?(\d?[13579])[/⁄]([24])")
_TRAILING_LINE = re.compile(
    r"(.+?)(?:[ :] ?\(?|(?<=over)|(?<=under))([-+−–]?[\d¼½¾][-+\d.,/¼½¾ ]*?)\)?(?: goals)?", re.I
)
_AND = re.compile(r" ?& ?| and | \+ ", re.I)


def read_line(text: str) -> float:
    """A line, or NaN if it is none. "-1/2" is a fraction, and "-0.5, -1" or "2/2.5" the line between two halves."""
    text = cells.fold(re.sub("(?=[¼½¾])", " ", text)).replace("–", "-").strip()
    sign = -1 if text.startswith("-") else 1
    if fraction := _FRACTION.fullmatch(text):
        return sign * (int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]))
    try:
        first, *others = map(cells.number, re.split(r" ?/ ?|, |,(?=[-+])|(?<=\.\d),", text, maxsplit=1))
    except ValueError:
        return 0.0 if text in ("pk", "level") else nan
    if not others:
        return first + 0.0  # adding 0 clears -0.0
    second = -abs(others[0]) if sign < 0 else others[0]  # "-0.5/1" has one sign for both halves
    return (first + second) / 2 if abs(first - second) == 0.5 else nan


def usual_event(text: str) -> str:
    """Our name for an outright event under one of its usual names, or else "": "Top four finish" gives `top_4`."""
    words = [PRICE_WORDS["numbers"].get(word, word) for word in cells.column_name(text).split("_")]
    return translate("events", "_".join(words))


def read_event(text: str) -> str:
    """Our name for what an outright is on."""
    return usual_event(text) or cells.column_name(text)


def read_bet(aliases: Mapping[str, str], market: str, selection: str, home: str, away: str) -> Written:
    """Our names for a market and selection, any line that is written in either, and the price's side.

    A bet with no teams is an outright.
    """
    selection = clean_name(selection)
    if not (home or away):
        event = market.removesuffix("_lay")
        return read_event(event), aliases.get(selection, selection), nan, "back" if event == market else "lay"

    sides = {home: "home", away: "away"}
    sides |= {cells.key(team): side for team, side in sides.items()}

    def outcome(text: str) -> str:
        team = aliases.get(text, text)
        return sides.get(team) or sides.get(cells.key(team)) or SELECTIONS.get(cells.key(text), "")

    markets, joins = _AND.split(market), list(_AND.finditer(selection))
    if not 0 < len(markets) - 1 <= len(joins):
        return _read_single(market, selection, outcome)
    # A team's name may hold an "&" too. It belongs to the first leg.
    end_of_first = joins[1 - len(markets)]
    selections = [selection[: end_of_first.start()], *_AND.split(selection[end_of_first.end() :])]
    legs = [_read_single(*leg, outcome) for leg in zip(markets, selections, strict=True)]
    names = [market_with_line(Bet(name, pick, None if isnan(line) else line)) for name, pick, line, _ in legs]
    return "&".join(names), "&".join(leg[1] for leg in legs), nan, legs[-1][3]


def _read_single(written: str, selection: str, outcome: Callable[[str], str]) -> Written:
    """A bet that is no combination. `outcome` gives our name for a team or another usual selection, or else ""."""
    line, name = None, translate("counted_selections", selection) or outcome(selection)
    if not name and (found := _TRAILING_LINE.fullmatch(selection)) and outcome(found[1]):
        name, line = outcome(found[1]), read_line(found[2])
    name = name or cells.column_name(selection)

    market, qualifiers = (written, Qualifiers()) if cells.key(written) in MARKET_NAMES else split_qualifiers(written)
    if cells.key(market) not in MARKET_NAMES and (found := _TRAILING_LINE.fullmatch(market)):
        market = found[1]
        if line is None:  # a handicap in a market's name is the home side's
            line = 0.0 - read_line(found[2]) if name == "away" else read_line(found[2])
    if not market:
        market = "total" if name in ("over", "under") else "1x2" if line is None else "asian_handicap"
    market = MARKET_NAMES.get(cells.key(market), "")

    if market == "half_time_full_time":
        name = "/".join(outcome(part) or part for part in re.split(" ?/ ?| - ", selection))
    elif market == "double_chance" and len(either := re.split(" or |/", selection)) == 2:
        name = "_or_".join(sorted(map(outcome, either), reverse=True))  # home, draw, away
    elif market == "goal_range" and selection.isdecimal():
        name = selection
    market = qualifiers.market(market) if market and not qualifiers.subject else written
    return market, name, nan if line is None else line, qualifiers.side
