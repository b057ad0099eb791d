"""Match markets, each a payoff table over the score grid.

A bet's *result* at a score is 1 (win), 0.5 (half win), 0 (push), -0.5 (half loss) or -1 (loss).
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayes_dc.errors import BayesDCError, check_choice
from bayes_dc.maths.scores import Floats, Tensor

RESULTS = {"p_win": 1.0, "p_half_win": 0.5, "p_push": 0.0, "p_half_loss": -0.5, "p_loss": -1.0}

# From home goals, away goals and the line: whether the bet wins or, if it can push, by how many goals.
type Rule = Callable[[Tensor, Tensor, Tensor], Tensor]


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


def _over_under(goals: Callable[[Tensor, Tensor], Tensor], *lines: float) -> Market:
    return Market(
        {"over": lambda x, y, line: goals(x, y) - line, "under": lambda x, y, line: line - goals(x, y)}, lines
    )


def _exactly(home_goals: int, away_goals: int) -> Rule:
    return lambda x, y, _: (x == home_goals) & (y == away_goals)


def _margin(least: float, most: float) -> Rule:
    return lambda x, y, _: (least <= x - y) & (x - y <= most)


MARKETS = {
    "1x2": Market({"home": _margin(1, np.inf), "draw": _margin(0, 0), "away": _margin(-np.inf, -1)}),
    "double_chance": Market(
        {
            "home_or_draw": _margin(0, np.inf),
            "home_or_away": lambda x, y, _: x != y,
            "draw_or_away": _margin(-np.inf, 0),
        },
        winners=2,
    ),
    "draw_no_bet": Market({"home": lambda x, y, _: x - y, "away": lambda x, y, _: y - x}),
    "total": _over_under(lambda x, y: x + y, 0.5, 1.5, 2.5, 3.5, 4.5),
    "home_total": _over_under(lambda x, y: x, 0.5, 1.5, 2.5),
    "away_total": _over_under(lambda x, y: y, 0.5, 1.5, 2.5),
    "asian_handicap": Market(
        {"home": lambda x, y, line: x + line - y, "away": lambda x, y, line: y + line - x},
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
    "clean_sheet": Market({"home": lambda x, y, _: y == 0, "away": lambda x, y, _: x == 0}, winners=None),
    "win_to_nil": Market(
        {"home": lambda x, y, _: (x > 0) & (y == 0), "away": lambda x, y, _: (x == 0) & (y > 0)}, winners=None
    ),
    "winning_margin": Market(
        {
            "home_by_4_or_more": _margin(4, np.inf),
            **{f"home_by_{goals}": _margin(goals, goals) for goals in (3, 2, 1)},
            "draw": _margin(0, 0),
            **{f"away_by_{goals}": _margin(-goals, -goals) for goals in (1, 2, 3)},
            "away_by_4_or_more": _margin(-np.inf, -4),
        }
    ),
}
SHORT_NAMES = {
    "ah": "asian_handicap",
    "eh": "european_handicap",
    "dnb": "draw_no_bet",
    "dc": "double_chance",
    "cs": "correct_score",
}


def parse_markets(markets: str | Iterable[str]) -> tuple[Bet, ...]:
    """The bets in markets such as "1x2", "total:2.5", "ah:-0.25", "cs:2-1" or "all".

    A handicap is the home side's. A market named without a line gives its usual lines.
    """
    texts = list(markets) if isinstance(markets, Iterable) and not isinstance(markets, str) else [str(markets)]
    if not texts:
        raise BayesDCError("Name at least one market, such as '1x2', or 'all'.")
    return tuple(dict.fromkeys(bet for text in texts for bet in _parse(str(text))))


def _parse(text: str) -> list[Bet]:
    name, _, detail = (part.strip() for part in text.lower().partition(":"))
    if name == "all":
        return [bet for market in MARKETS for bet in _parse(market)]
    name = SHORT_NAMES.get(name, name)
    check_choice("market", name, MARKETS)
    market = MARKETS[name]
    if not market.lines:
        if detail:
            _rule(name, detail)
        return [Bet(name, selection) for selection in ([detail] if detail else market.rules)]
    try:
        lines = [float(detail)] if detail else list(market.lines)
    except ValueError:
        raise BayesDCError(
            f"The line in {text!r} is not a number. Write it like '{name}:{market.lines[-1]:g}'."
        ) from None
    _check_lines(name, lines)
    return [
        Bet(name, selection, (-line if selection == "away" else line) + 0.0)  # adding 0 clears -0.0
        for line in lines
        for selection in market.rules
    ]


def mirror(bet: Bet) -> Bet:
    """The same bet, in a listing that names the two teams the other way round."""
    other = {"home": "away", "away": "home"}
    market, selection = (re.sub("home|away", lambda side: other[side[0]], name) for name in bet[:2])
    if market == "correct_score":
        selection = "-".join(selection.split("-")[::-1])
    elif market == "double_chance":
        selection = "_or_".join(selection.split("_or_")[::-1])
    return Bet(market, selection, 0.0 - bet.line if bet.line and selection == "draw" else bet.line)


def _rule(market: str, selection: str) -> Rule:
    check_choice("market", market, MARKETS)
    if market == "correct_score" and (score := re.fullmatch(r"(\d{1,3})-(\d{1,3})", selection)):
        return _exactly(int(score[1]), int(score[2]))
    check_choice(f"{market} selection", selection, MARKETS[market].rules)
    return MARKETS[market].rules[selection]


def valid_lines(market: str, lines: ArrayLike) -> Tensor:
    """Which of these lines the market can settle."""
    values = np.asarray(lines, dtype=float)
    steps = values / MARKETS[market].step
    return np.isfinite(steps) & (steps == steps.round()) & ((values >= 0) | market.endswith("handicap"))


def _check_lines(market: str, lines: ArrayLike) -> None:
    bad = np.asarray(lines, dtype=float)[~valid_lines(market, lines)]
    if bad.size:
        sign = "" if market.endswith("handicap") else " and not negative"
        raise BayesDCError(f"A {market} line must be a multiple of {MARKETS[market].step:g}{sign}; got {bad[0]:g}.")


def settle(market: str, selection: str, line: Tensor, home_goals: ArrayLike, away_goals: ArrayLike) -> Floats:
    """The result of a bet at each score. Lines and goals broadcast."""
    rule = _rule(market, selection)
    if MARKETS[market].lines:
        _check_lines(market, line)
    x, y = np.broadcast_arrays(home_goals, away_goals)
    outcome = np.asarray(rule(x, y, line))
    # Clearing the line by a quarter of a goal wins half the stake, and by a half wins it all.
    return np.where(outcome, 1.0, -1.0) if outcome.dtype == bool else np.clip(2.0 * outcome, -1, 1)


def profit(result: Floats, odds: Tensor) -> Floats:
    """The profit on a stake of 1, from a bet's result and its decimal odds."""
    return np.where(result > 0, result * (odds - 1), result)


@lru_cache(maxsize=4096)
def payoff_table(bet: Bet, shape: tuple[int, int]) -> Floats:
    """The bet's result at every cell of a score grid, flattened."""
    return settle(*bet, *np.indices(shape).reshape(2, -1))
