"""Match markets, each a payoff table over the score grid.

A bet's *result* at a score is 1 (win), 0.5 (half win), 0 (push), -0.5 (half loss) or -1 (loss).
To add a market, give it an entry in `FULL_TIME`, or in `MARKETS` if it needs more than the final score. Its halves,
combinations, in-play prices and settlement follow.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_dc.errors import BayesDCError, as_list, check_choice
from bayes_dc.limits import check_limit
from bayes_dc.maths.scores import Floats, Tensor

RESULTS = {"p_win": 1.0, "p_half_win": 0.5, "p_push": 0.0, "p_half_loss": -0.5, "p_loss": -1.0}
MOST_COMBINATIONS = 2_000  # selections of one combined market

# From home goals, away goals and the line: whether the bet wins or, if it can push, by how many goals.
type Rule = Callable[[Tensor, Tensor, Tensor], Tensor]


class Course(NamedTuple):
    """How a match went, as far as bets depend on it. The fields broadcast, and what is not known is NaN.

    A scorer is 1 for the home side, -1 for the away side and 0 for neither. `next_scorer` counts from when the bet
    was struck.
    """

    x: Tensor
    y: Tensor
    x_ht: Tensor = np.nan
    y_ht: Tensor = np.nan
    first_scorer: Tensor = np.nan
    next_scorer: Tensor = np.nan


# The two numbers that a market's rules read, in place of the home and away goals.
type Reading = Callable[[Course], tuple[Tensor, Tensor]]
HALF_TIME_SCORE, ORDER_OF_GOALS = "the half-time score", "the order of the goals"


class Bet(NamedTuple):
    """One selection of one market. A handicap line is added to the goals of the side backed."""

    market: str
    selection: str
    line: float | None = None


@dataclass(frozen=True)
class Market:
    """A market's selections, and the lines priced when none is named."""

    rules: dict[str, Rule]
    lines: tuple[float, ...] = ()
    step: float = 0.25
    winners: int | None = 1  # how many selections win; None if that varies, so that they form no book
    reads: Reading = lambda course: (course.x, course.y)
    needs: str = ""  # what it reads beside the final score


def _over_under(goals: Callable[[Tensor, Tensor], Tensor], *lines: float) -> Market:
    return Market(
        {"over": lambda x, y, line: goals(x, y) - line, "under": lambda x, y, line: line - goals(x, y)}, lines
    )


def _exactly(home_goals: int, away_goals: int) -> Rule:
    return lambda x, y, _: (x == home_goals) & (y == away_goals)


def _margin(least: float, most: float) -> Rule:
    return lambda x, y, _: (least <= x - y) & (x - y <= most)


def _goals_from(least: float, most: float) -> Rule:
    return lambda x, y, _: (least <= x + y) & (x + y <= most)


def _scorer(reads: Reading) -> Market:
    return Market({"home": HOME_WIN, "none": DRAW, "away": AWAY_WIN}, reads=reads, needs=ORDER_OF_GOALS)


def _halves_won(at_least: int) -> Market:
    def count(course: Course) -> tuple[Tensor, Tensor]:
        leads = np.array([np.subtract(*half(course)) for half in HALVES.values()])
        return leads.clip(0, 1).sum(axis=0), (-leads).clip(0, 1).sum(axis=0)

    return Market(_for_either_side(lambda x, y, _: x >= at_least), winners=None, reads=count, needs=HALF_TIME_SCORE)


def _for_either_side(rule: Rule) -> dict[str, Rule]:
    """The home side's rule, and the same for the away side."""
    return {"home": rule, "away": lambda x, y, line: rule(y, x, line)}


HOME_WIN, DRAW, AWAY_WIN = _margin(1, np.inf), _margin(0, 0), _margin(-np.inf, -1)
FULL_TIME = {
    "1x2": Market({"home": HOME_WIN, "draw": DRAW, "away": AWAY_WIN}),
    "double_chance": Market(
        {
            "home_or_draw": _margin(0, np.inf),
            "home_or_away": lambda x, y, _: x != y,
            "draw_or_away": _margin(-np.inf, 0),
        },
        winners=2,
    ),
    "draw_no_bet": Market(_for_either_side(lambda x, y, _: x - y)),
    "total": _over_under(lambda x, y: x + y, 0.5, 1.5, 2.5, 3.5, 4.5),
    "home_total": _over_under(lambda x, y: x, 0.5, 1.5, 2.5),
    "away_total": _over_under(lambda x, y: y, 0.5, 1.5, 2.5),
    "asian_handicap": Market(
        _for_either_side(lambda x, y, line: x + line - y),
        tuple(quarters / 4 for quarters in range(-6, 7)),
    ),
    "european_handicap": Market(
        {
            "home": lambda x, y, line: x + line > y,
            "draw": lambda x, y, line: x + line == y,  # on the home side's line
            "away": lambda x, y, line: y + line > x,
        },
        (-1.0, 1.0),
        step=1,
    ),
    "btts": Market({"yes": lambda x, y, _: x * y > 0, "no": lambda x, y, _: x * y == 0}),
    "correct_score": Market(
        {f"{x}-{y}": _exactly(x, y) for x in range(5) for y in range(5)} | {"other": lambda x, y, _: (x > 4) | (y > 4)}
    ),
    "clean_sheet": Market(_for_either_side(lambda x, y, _: y == 0), winners=None),
    "win_to_nil": Market(_for_either_side(lambda x, y, _: (x > 0) & (y == 0)), winners=None),
    "winning_margin": Market(
        {
            "home_by_4_or_more": _margin(4, np.inf),
            **{f"home_by_{goals}": _margin(goals, goals) for goals in (3, 2, 1)},
            "draw": DRAW,
            **{f"away_by_{goals}": _margin(-goals, -goals) for goals in (1, 2, 3)},
            "away_by_4_or_more": _margin(-np.inf, -4),
        }
    ),
    "odd_even": Market({"odd": lambda x, y, _: (x + y) % 2 == 1, "even": lambda x, y, _: (x + y) % 2 == 0}),
    # Bookmakers' ranges overlap, so they are never taken for a book.
    "goal_range": Market(
        {"0-1": _goals_from(0, 1), "2-3": _goals_from(2, 3), "4-6": _goals_from(4, 6), "7+": _goals_from(7, np.inf)},
        winners=None,
    ),
}
HALVES: dict[str, Reading] = {
    "first_half": lambda course: (course.x_ht, course.y_ht),
    "second_half": lambda course: (course.x - course.x_ht, course.y - course.y_ht),
}
_LEADER = {"home": 1, "draw": 0, "away": -1}
MARKETS = {
    **FULL_TIME,
    **{
        f"{half}:{name}": replace(market, reads=reading, needs=HALF_TIME_SCORE)
        for half, reading in HALVES.items()
        for name, market in FULL_TIME.items()
    },
    "half_time_full_time": Market(
        {f"{early}/{late}": _exactly(_LEADER[early], _LEADER[late]) for early in _LEADER for late in _LEADER},
        reads=lambda course: (np.sign(course.x_ht - course.y_ht), np.sign(course.x - course.y)),
        needs=HALF_TIME_SCORE,
    ),
    "win_either_half": _halves_won(1),
    "win_both_halves": _halves_won(2),
    "first_goal": _scorer(lambda course: (course.first_scorer, 0)),
    "next_goal": _scorer(lambda course: (course.next_scorer, 0)),
}
SHORT_NAMES = {
    "ah": "asian_handicap",
    "eh": "european_handicap",
    "dnb": "draw_no_bet",
    "dc": "double_chance",
    "cs": "correct_score",
    "htft": "half_time_full_time",
}


def parse_markets(markets: str | Iterable[str]) -> tuple[Bet, ...]:
    """The bets in markets such as "1x2", "total:2.5", "ah:-0.25", "cs:2-1", "first_half:1x2" or "all".

    A handicap is the home side's. A market named without a line gives its usual lines. One selection is
    named last, as in "1x2:home" or "total:2.5:over". Markets joined by "&" must all win.
    """
    texts = as_list(markets)
    if not texts:
        raise BayesDCError("Name at least one market, such as '1x2', or 'all'.")
    return tuple(dict.fromkeys(bet for text in texts for bet in _parse(str(text))))


def _parse(text: str) -> list[Bet]:
    if "&" in text:
        return combine([_parse(part) for part in text.split("&")])
    words = [word.strip() for word in text.lower().split(":")]
    half = f"{words.pop(0)}:" if words[0] in HALVES and len(words) > 1 else ""
    name, details = SHORT_NAMES.get(words[0], words[0]), words[1:]
    if name == "all":
        return [bet for market in FULL_TIME for bet in _parse(half + market)]
    check_choice("market", name, FULL_TIME if half else [market for market in MARKETS if ":" not in market])
    name = half + name
    market = MARKETS[name]
    lines = [_read_line(name, details.pop(0))] if market.lines and details else market.lines
    selections = [":".join(details)] if details else market.rules
    for selection in selections:
        _rule(name, selection)
    return [Bet(name, selection, _other_view(selection, line)) for line in lines or (None,) for selection in selections]


def _read_line(market: str, text: str) -> float:
    line = float(pd.to_numeric(text, errors="coerce"))
    if not valid_lines(market, line):
        raise BayesDCError(
            f"A {market} line must be a multiple of {MARKETS[market].step:g}, and only a handicap's can be negative; "
            f"got {text!r}."
        )
    return line + 0.0  # which clears -0.0


def _other_view(selection: str, line: float | None) -> float | None:
    """A selection's own line from the home side's, or the reverse."""
    return -line if line and selection == "away" else line


def combine(choices: list[list[Bet]]) -> list[Bet]:
    """Every way of taking one bet from each list. The lines go in the market's name."""
    check_limit("selections in a combination", prod(map(len, choices)), MOST_COMBINATIONS)
    for bet in chain(*choices):
        check_cannot_push(bet)
    return [
        Bet("&".join(map(market_with_line, bets)), "&".join(bet.selection for bet in bets))
        for bets in product(*choices)
    ]


def market_with_line(bet: Bet) -> str:
    """The name that `parse_markets` takes for a bet's market and line, such as "asian_handicap:-0.5"."""
    return bet.market if bet.line is None else f"{bet.market}:{_other_view(bet.selection, bet.line):g}"


def legs(bet: Bet) -> list[Bet]:
    """The single bets that make up a combination, or else the bet itself."""
    if "&" not in bet.market:
        return [bet]
    parts = zip(bet.market.split("&"), bet.selection.split("&"), strict=True)
    return [_parse(f"{market}:{selection}")[0] for market, selection in parts]


@lru_cache(maxsize=4096)
def can_push(bet: Bet) -> bool:
    """Whether some of a bet's stake can come back. That of a combination never can."""
    if "&" in bet.market:
        return False
    clearance = _rule(bet.market, bet.selection)(0, 0, bet.line)
    return not isinstance(clearance, bool | np.bool_) and clearance % 1 != 0.5


def check_cannot_push(bet: Bet) -> None:
    """Refuse a leg whose stake can come back, because what the rest then pays depends on that leg's own odds."""
    for leg in filter(can_push, legs(bet)):
        raise BayesDCError(
            f"{market_with_line(leg)} can return the stake, so it cannot be combined with other bets. "
            "Use a line that ends in .5."
        )


@lru_cache(maxsize=4096)
def needs(bet: Bet) -> frozenset[str]:
    """What a bet is settled on beside the final score: `HALF_TIME_SCORE`, `ORDER_OF_GOALS`, both or neither."""
    return frozenset(MARKETS[leg.market].needs for leg in legs(bet)) - {""}


def mirror(bet: Bet) -> Bet:
    """The same bet, in a listing that names the two teams the other way round."""
    if "&" in bet.market and is_bet(bet.market, bet.selection):
        return combine([[mirror(leg)] for leg in legs(bet)])[0]
    other = {"home": "away", "away": "home"}
    market, selection = (re.sub("home|away", lambda side: other[side[0]], name) for name in bet[:2])
    if market.endswith(("correct_score", "double_chance")):
        selection = re.sub(r"(\w+)(-|_or_)(\w+)", r"\3\2\1", selection)
    return Bet(market, selection, -bet.line if bet.line and selection == "draw" else bet.line)


def _rule(market: str, selection: str) -> Rule:
    """A correct score may be any score, and a range of goals any such as "1-3", "4+" or "2"."""
    if market.endswith("correct_score") and (score := re.fullmatch(r"(\d{1,3})-(\d{1,3})", selection)):
        return _exactly(int(score[1]), int(score[2]))
    if market.endswith("goal_range") and (ends := re.fullmatch(r"(\d\d?)(?:-(\d\d?)|(\+))?", selection)):
        least, most = int(ends[1]), np.inf if ends[3] else int(ends[2] or ends[1])
        if least <= most:
            return _goals_from(least, most)
    check_choice(f"{market} selection", selection, MARKETS[market].rules)
    return MARKETS[market].rules[selection]


@lru_cache(maxsize=4096)
def is_bet(market: str, selection: str) -> bool:
    """Whether these name a bet on a match, single or combined, just as `parse_markets` would."""
    try:
        if "&" in market:
            return combine([[leg] for leg in legs(Bet(market, selection))]) == [Bet(market, selection)]
        return market in MARKETS and bool(_rule(market, selection))
    except ValueError:
        return False


def valid_lines(market: str, lines: Tensor) -> Tensor:
    """Which of these lines the market can settle."""
    steps = lines / MARKETS[market].step
    return np.isfinite(steps) & (steps == np.round(steps)) & ((lines >= 0) | market.endswith("handicap"))


def settle(market: str, selection: str, line: Tensor, *course: ArrayLike) -> Floats:
    """The result of a bet whose line is one of `valid_lines`, from the fields of a `Course`. All of them broadcast.

    It is NaN where the bet needs something that is not known.
    """
    if "&" in market:
        return np.array([settle(*leg, *course) for leg in legs(Bet(market, selection))]).min(axis=0)
    x, y = MARKETS[market].reads(Course(*np.broadcast_arrays(*Course(*course))))
    outcome = _rule(market, selection)(x, y, line)
    # Clearing the line by a quarter of a goal wins half the stake, and by a half wins it all.
    result = np.where(outcome, 1.0, -1.0) if outcome.dtype == bool else np.clip(2.0 * outcome, -1, 1)
    return np.where(np.isnan(x + y), np.nan, result)


def first_scorer(x: Tensor, y: Tensor, x_ht: Tensor = np.nan, y_ht: Tensor = np.nan) -> Floats:
    """Who scored first, where a score or its half-time score shows it, and otherwise NaN."""
    by_half_time = np.where((x_ht * y_ht == 0) & (x_ht != y_ht), np.sign(x_ht - y_ht), np.nan)
    return np.where(x * y == 0, np.sign(x - y), by_half_time)


def profit(result: Floats, odds: Tensor) -> Floats:
    """The profit on a stake of 1, from a bet's result and its decimal odds."""
    return np.where(result > 0, result * (odds - 1), result)
