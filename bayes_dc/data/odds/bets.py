"""Markets, selections, lines and outright events as they are written in cells, under the names of `maths.markets`."""

import re
from collections.abc import Mapping
from math import isnan, nan

from bayes_dc.data.layouts.price_headers import MARKET_WORDS, SELECTIONS
from bayes_dc.data.layouts.qualifiers import Qualifiers, split_qualifiers
from bayes_dc.data.tables import cells
from bayes_dc.maths.markets import MARKETS, SHORT_NAMES, Bet, market_with_line

MARKET_NAMES = MARKET_WORDS | SHORT_NAMES | {cells.key(name): name for name in MARKETS}
MARKET_NAMES |= {"winner": "1x2", "score": "correct_score", "exactscore": "correct_score"}
MARKET_NAMES |= {
    word: market
    for market, words in {
        "odd_even": "oddoreven evenodd goalsoddeven totalgoalsoddeven",
        "goal_range": "goalsrange goalbands multigoals multigoal exactgoals exacttotalgoals",
        "win_either_half": "towineitherhalf",
        "win_both_halves": "towinbothhalves",
        "first_goal": "firstteamtoscore teamtoscorefirst toscorefirst",
        "next_goal": "nextteamtoscore",
    }.items()
    for word in words.split()
}

# Bookmakers' names for outright events, as `cells.column_name` leaves them.
_EVENTS = {
    r"((league|outright|tournament|title|cup)_)?winner(_outright)?|outrights?|(league_)?(title|champions?)|"
    r"(to_)?win(_outright|_(the_)?(league|title|cup|tournament))?": "champion",
    r"relegation|(to_be_)?relegated|to_go_down": "relegated",
    r"promotion|(to_be_)?promoted": "promoted",
    r"group_winners?|to_win_(the_|their_)?group": "group_winner",
    r"(to_finish_|rock_)?(bottom|last)(_place)?": "bottom_1",
    r"(?:to_)?(?:finish_)?(?:in_)?(?:the_)?(top|bottom)_?(\d+|half)(?:_finish)?": r"\1_\2",
    r"(?:to_)?(?:reach_|make_)?(?:the_)?(final|play_offs|round_of_\d+)(?:ists?)?": r"\1",
    r"(?:to_)?(?:reach_|make_)?(?:the_)?(semi|quarter)_?final(?:s|ists?)?": r"\1_final",
}
_NUMBERS = "zero one two three four five six seven eight nine ten"
_QUARTERS = str.maketrans({"¼": " 1/4", "½": " 1/2", "¾": " 3/4", "–": "-"})
_FRACTION = re.compile(r"([-+]?) ?(?:(\d+) +)?(\d?[13579])[/⁄]([24])")
_TRAILING_LINE = re.compile(
    r"(.+?)(?:[ :] ?\(?|(?<=over)|(?<=under))([-+−–]?[\d¼½¾][-+\d.,/¼½¾ ]*?)\)?(?: goals)?", re.I
)
_SCORE = re.compile(r"0?(\d+) ?[-–:_] ?0?(\d+)(?::00)?(?: AM)?")  # a spreadsheet makes a time of 2:0
_RANGE = re.compile(r"(\d+) ?(\+|or more|(?:-|–|to) ?\d+)?(?: goals?)?", re.I)
_AND = re.compile(r" ?& ?| and | \+ ", re.I)


def read_line(text: str) -> float:
    """A line, or NaN if it is none. "-1/2" is a fraction, and "-0.5, -1" or "2/2.5" the line between two halves."""
    text = cells.fold(text.translate(_QUARTERS)).strip()
    sign = -1 if text.startswith("-") else 1
    if fraction := _FRACTION.fullmatch(text):
        return sign * (int(fraction[2] or 0) + int(fraction[3]) / int(fraction[4]))
    try:
        first, *others = map(cells.number, re.split(r" ?/ ?|, |,(?=[-+])|(?<=\.\d),", text))
    except ValueError:
        return 0.0 if text in ("pk", "level") else nan
    if not others:
        return first + 0.0  # adding 0 clears -0.0
    second = -abs(others[0]) if sign < 0 else others[0]  # "-0.5/1" has one sign for both halves
    return (first + second) / 2 if len(others) == 1 and abs(first - second) == 0.5 else nan


def usual_event(text: str) -> str | None:
    """Our name for an outright event under one of its usual names: "Top four finish" gives `top_4`."""
    numbers = _NUMBERS.split()
    name = "_".join(
        str(numbers.index(word)) if word in numbers else word for word in cells.column_name(text).split("_")
    )
    for pattern, event in _EVENTS.items():
        if found := re.fullmatch(pattern, name):
            return found.expand(event)
    return None


def read_event(text: str) -> str:
    """Our name for what an outright is on."""
    return usual_event(text) or cells.column_name(text)


def read_bet(
    aliases: Mapping[str, str], market: str, selection: str, home: str, away: str
) -> tuple[str | None, str, float, str]:
    """Our names for a market and selection, any line that is written in either, and the price's side.

    A bet with no teams is an outright.
    """
    if not (home or away):
        event = market.removesuffix("_lay")
        return read_event(event) or None, aliases.get(selection, selection), nan, "back" if event == market else "lay"

    markets, selections = _AND.split(market), re.split(f"({_AND.pattern})", selection, flags=re.I)
    if len(markets) > 1 and len(selections) >= 2 * len(markets) - 1:
        # A team's name may hold an "&" too. It belongs to the first leg.
        later = selections[len(selections) - 2 * len(markets) + 3 :: 2]
        named = ["".join(selections[: -2 * len(later)]), *later]
        legs = [read_bet(aliases, *leg, home, away) for leg in zip(markets, named, strict=True)]
        names = [market_with_line(Bet(str(name), pick, None if isnan(at) else at)) for name, pick, at, _ in legs]
        return "&".join(names), "&".join(leg[1] for leg in legs), nan, legs[-1][3]

    def outcome(text: str) -> str | None:
        team = aliases.get(text, text)
        as_written, loosely = {home: "home", away: "away"}, {cells.key(home): "home", cells.key(away): "away"}
        return as_written.get(team) or loosely.get(cells.key(team)) or SELECTIONS.get(cells.key(text))

    line, picked = None, selection
    if score := _SCORE.fullmatch(selection):
        name = f"{score[1]}-{score[2]}"
    else:
        if not outcome(selection) and (found := _TRAILING_LINE.fullmatch(selection)) and outcome(found[1]):
            selection, line = found[1], read_line(found[2])
        name = outcome(selection) or cells.column_name(selection)

    written = market
    market, qualifiers = (market, Qualifiers()) if cells.key(market) in MARKET_NAMES else split_qualifiers(market)
    if cells.key(market) not in MARKET_NAMES and (found := _TRAILING_LINE.fullmatch(market)):
        market = found[1]
        if line is None:  # a handicap in a market's name is the home side's
            line = 0.0 - read_line(found[2]) if name == "away" else read_line(found[2])
    if not market:
        market = "total" if name in ("over", "under") else "1x2" if line is None else "asian_handicap"
    market = MARKET_NAMES.get(cells.key(market), "")

    if market == "half_time_full_time":
        name = "/".join(outcome(part) or part for part in re.split(" ?/ ?| - ", selection))
    elif market == "double_chance" and len(either := {outcome(part) for part in re.split(" or |/", picked)}) == 2:
        name = "_or_".join(result for result in ("home", "draw", "away") if result in either)
    elif market == "goal_range" and (goals := _RANGE.fullmatch(picked)):
        name = goals[1] + re.sub("(?i)or more", "+", re.sub("(?i)(-|–|to) ?", "-", goals[2] or ""))
    elif market in ("first_goal", "next_goal") and name in ("no_goal", "no_goals", "neither"):
        name = "none"
    market = qualifiers.market(market) if market and not qualifiers.subject else written
    return market, name, nan if line is None else line, qualifiers.side
