"""From score grids to the price of each bet.

A bet is a table over the final score, of the chance of each of `RESULTS` given that score. For a market of the whole
match each chance is 0 or 1. For one that needs the half-time score or the order of the goals, it is an average over
the ways that can lead there. A price is the sum over scores of that table times the grid.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.maths import process
from bayes_dc.maths.bands import band
from bayes_dc.maths.game_state import GameState
from bayes_dc.maths.grids import ScoreGrids
from bayes_dc.maths.markets import HALF_TIME_SCORE, RESULTS, Bet, needs, parse_markets, settle
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.maths.states import KICK_OFF, State

STAKE_COLUMNS = ("probability", "lower", "upper", "won", "lost")
PRICE_COLUMNS = (*STAKE_COLUMNS, *RESULTS)
ROUNDING = 1e-9  # the end of a band that is this close to the price differs by rounding alone
VALUES = np.array(list(RESULTS.values()))
SHARES = np.array([VALUES, -VALUES]).clip(0)  # (2, n_results): the share of the stake that is won, and that is lost
MOST_SPLIT = 48  # a side with more further goals than this is split between the halves as if it had this many

# The bets that `main_events` settle, and so need no grid. Each has its result at one score of each event, and NaN
# at the events that it does not read.
ON_RESULT = parse_markets(["1x2", "dc", "dnb", "ah:-0.5", "ah:-0.25", "ah:0", "ah:0.25", "ah:0.5"])
MAIN_BETS = {bet: [*settle(*bet, [1, 0, 0], [0, 0, 1]), np.nan, np.nan] for bet in ON_RESULT}
MAIN_BETS |= {bet: [np.nan, np.nan, np.nan, *settle(*bet, [3, 0], 0)] for bet in parse_markets("total:2.5")}


class Stakes(NamedTuple):
    """The expected shares of a stake that are won and lost. What is left is returned."""

    won: Floats
    lost: Floats

    def probability(self) -> Floats:
        """The break-even probability, `won / (won + lost)`. Without a push it is the chance of winning."""
        return self.won / (self.won + self.lost + np.finfo(float).tiny)

    def expected_return(self, odds: Floats) -> Floats:
        """The expected profit on a stake of 1 at decimal odds."""
        return self.won * (odds - 1) - self.lost


@lru_cache(maxsize=512)
def _over_courses(bet: Bet, constants: GameState, state: State, size: int) -> Floats:
    """The chance of each result given the further goals of each side, as (n_results, size, size)."""
    score, course, chance = process.courses(constants, state, size, needs(bet))
    results = settle(*bet, *course)
    if np.isnan(results).any():
        if HALF_TIME_SCORE in needs(bet) and np.isnan(course.x_ht).any():
            why = "needs the half-time score. Give home_goals_ht and away_goals_ht (--half-time)"
        else:
            why = "is decided, and the score does not show how. For the goals to come, ask for next_goal"
        raise BayesDCError(f"At minute {state.moment}, {bet.market} {why}.")
    return np.reshape([np.bincount(score, chance * (results == value)) for value in VALUES], (-1, size, size))


def _result_table(bet: Bet, size: int, constants: GameState, state: State, split: int) -> Floats:
    """The chance of each result given the final score, as (n_results, size, size)."""
    x, y = np.indices((size, size))
    if needs(bet):
        further = (x - state.home_goals).clip(0, split - 1), (y - state.away_goals).clip(0, split - 1)
        return _over_courses(bet, constants, state, split)[:, *further]
    return 1.0 * (settle(*bet, x, y) == VALUES[:, None, None])


class Payoffs:
    """The tables of some bets, over the final scores with fewer than `size` goals a side.

    A band needs a sum under every draw, which is most of the work. But many bets are the same, or opposites, as over
    and under are. So each bet is reduced to one of a few propositions, or to the opposite of one.
    """

    def __init__(self, bets: tuple[Bet, ...], size: int, constants: GameState, state: State, split: int) -> None:
        self._results = chances = np.array([_result_table(bet, size, constants, state, split) for bet in bets])
        self.shares = np.tensordot(SHARES, chances, (1, 1))  # (2, n_bets, size, size): of a stake, won and lost

        # Of two opposites, take the one that wins on fewer scores: it misses less when rare scores are left out.
        won, lost = np.count_nonzero(self.shares, axis=(2, 3))
        self._opposite: Bools = lost < won
        shares = np.where(self._opposite[:, None, None], self.shares[::-1], self.shares)
        keys = [tables.tobytes() for tables in shares.swapaxes(0, 1)]
        _, first, self._proposition_of = np.unique(keys, return_index=True, return_inverse=True)
        self._pushes: Bools = chances[first, 1:-1].any(axis=(1, 2, 3))
        # What each proposition wins, and then what is lost by each that can push.
        self._propositions = np.vstack([shares[0, first], shares[1, first[self._pushes]]])

    def chances(self, grids: ScoreGrids) -> Floats:
        """The chance of each result under the mean grids, as (n_bets, n_results, n_fixtures)."""
        rows, columns = grids.shape
        return np.tensordot(self._results[..., :rows, :columns], grids.mean, ((2, 3), (1, 2)))

    def bands(self, grids: ScoreGrids, ci_prob: float) -> Floats:
        """Both ends of the band of each bet's break-even probability, as (2, n_bets, n_fixtures)."""
        draws, lost = np.split(grids.expectation(self._propositions), [len(self._pushes)])
        draws[self._pushes] = Stakes(draws[self._pushes], lost).probability()
        ends = np.array(band(draws, ci_prob))[:, self._proposition_of]
        return np.where(self._opposite[:, None], 1 - ends[::-1], ends).clip(0, 1)


_cached_payoffs = lru_cache(maxsize=64)(Payoffs)  # no more, as the tables of all markets run to megabytes


def _payoffs(grids: ScoreGrids, bets: tuple[Bet, ...]) -> Payoffs:
    """The tables of some bets, large enough for these grids."""
    state, split = KICK_OFF, 0  # bets on the whole match have the same tables in every state
    if any(map(needs, bets)):
        state, split = grids.state, min(process.rounded_size(grids.goals_to_split() + 1), MOST_SPLIT)
    return _cached_payoffs(bets, process.rounded_size(max(grids.shape)), grids.constants, state, split)


@lru_cache(maxsize=256)
def _main_payoffs(bets: tuple[Bet, ...]) -> Floats | None:
    """Whether each of `main_events` gives each result, as (n_bets, n_results, 5). None if some bet needs a grid."""
    if not all(bet in MAIN_BETS for bet in bets):
        return None
    return 1.0 * (np.array([MAIN_BETS[bet] for bet in bets])[:, None] == VALUES[:, None])


def stakes(grids: ScoreGrids, bets: tuple[Bet, ...]) -> Stakes:
    """What each bet wins and loses under each draw, as (n_bets, *grids.batch)."""
    if (main := _main_payoffs(bets)) is not None:
        return Stakes(*np.tensordot((SHARES @ main).swapaxes(0, 1), grids.main, 1))
    return Stakes(*grids.expectation(_payoffs(grids, bets).shares))


def price(grids: ScoreGrids, bets: tuple[Bet, ...], ci_prob: float, draws: Stakes | None = None) -> Floats:
    """`PRICE_COLUMNS` as (n_fixtures, n_bets, n_columns), from grids whose batch is (n_fixtures, n_draws).

    The price is that of the mean grid, and the band is of the draws' own prices. A sure push has neither.
    `draws` are the bets' `stakes`, from a caller that needs them anyway.
    """
    if (main := _main_payoffs(bets)) is not None:
        chances, draws = main @ grids.main.mean(axis=-1), draws or stakes(grids, bets)
    else:
        chances = _payoffs(grids, bets).chances(grids)
    ends = band(draws.probability(), ci_prob) if draws else _payoffs(grids, bets).bands(grids, ci_prob)
    chances = chances.swapaxes(0, 1)  # (n_results, n_bets, n_fixtures)
    mean = Stakes(*np.tensordot(SHARES, chances, 1))
    probability = np.where(mean.won + mean.lost > 0, mean.probability(), np.nan)
    has_width = (grids.batch[-1] > 1) & (np.abs(ends - probability) > ROUNDING)
    return np.array([probability, *np.where(has_width, ends, probability), *mean, *chances]).T
