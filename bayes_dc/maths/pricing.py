"""From score grids to the price of each bet.

A bet is a table over the final score, of the chance of each of `RESULTS` given that score. For a market of the whole
match each chance is 0 or 1. For one that needs the half-time score or the order of the goals, it is an average over
the ways that can lead there. A price is the sum over scores of that table times the grid.

Scores that no bet tells apart form a class, and are added up first. All the usual markets have under 60 classes.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.maths import process
from bayes_dc.maths.bands import band
from bayes_dc.maths.game_state import GameState
from bayes_dc.maths.grids import Grids, ScoreGrids, score_kinds
from bayes_dc.maths.markets import HALF_TIME_SCORE, RESULTS, Bet, needs, parse_markets, settle
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.maths.states import KICK_OFF, State

STAKE_COLUMNS = ("probability", "lower", "upper", "won", "lost")
PRICE_COLUMNS = (*STAKE_COLUMNS, *RESULTS)
ROUNDING = 1e-9  # the end of a band that is this close to the price differs by rounding alone
TINY = np.finfo(float).tiny  # keeps a sure push from dividing by 0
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
        return self.won / (self.won + self.lost + TINY)

    def expected_return(self, odds: Floats) -> Floats:
        """The expected profit on a stake of 1 at decimal odds."""
        return self.won * (odds - 1) - self.lost


def _distinct(arrays: Floats, ranks: Ints) -> tuple[Ints, Ints]:
    """Along the first axis: where each distinct array first stands, and which of those each array equals.

    They are in the order of their `ranks`, and arrays of different ranks count as distinct.
    """
    keys = [bytes([rank]) + array.tobytes() for rank, array in zip(ranks, arrays, strict=True)]
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


class Payoffs:
    """What some bets pay on each of some events. `results` is the chance of each result, (n_results, n_bets, n_events).

    A band needs a sum under every draw and its quantiles, which is most of the work. But many bets are the same, or
    opposites, as over and under are. So each bet is reduced to one of a few propositions, or to the opposite of one.
    """

    def __init__(self, results: Floats) -> None:
        self.results = results
        self.shares = np.tensordot(SHARES, results, 1)  # (2, n_bets, n_events): of a stake, won and lost

        # Of two opposites, take the one that wins on fewer events, so that a small chance keeps its digits.
        won, lost = np.count_nonzero(self.shares, axis=2)
        self._opposite = (lost < won)[:, None]
        shares = np.where(self._opposite, self.shares[::-1], self.shares)
        pushes = results[1:-1].any(axis=(0, 2))
        is_one_event = ~pushes & (shares[0].sum(axis=1) == 1) & (shares[0].max(axis=1) == 1)
        # Those that can push come first. Those that are one event, such as correct scores, need no sum and come last.
        first, self._proposition_of = _distinct(shares.swapaxes(0, 1), ~pushes + 2 * is_one_event)
        summed, pushing = first[~is_one_event[first]], first[pushes[first]]
        self._sums = np.vstack([shares[0, summed], shares.sum(axis=0)[pushing]])
        self._summed, self._events = len(summed), shares[0, first[len(summed) :]].argmax(axis=1)

    def bands(self, chances: Floats, ci_prob: float) -> Floats:
        """Both ends of the band of each bet's break-even probability, as (2, n_bets, n_fixtures)."""
        won, at_stake = np.split(np.tensordot(self._sums, chances, 1), [self._summed])
        won[: len(at_stake)] /= at_stake + TINY
        ends = np.hstack([band(draws, ci_prob, overwrite=True) for draws in (won, chances[self._events])])
        ends = ends[:, self._proposition_of]
        return np.where(self._opposite, 1 - ends[::-1], ends).clip(0, 1)


@lru_cache(maxsize=512)
def _result_table(bet: Bet, size: int, constants: GameState, state: State, split: int) -> Floats:
    """The chance of each result given the final score, as (n_results, size, size).

    The course of the match is followed for fewer than `split` further goals a side.
    """
    x, y = np.indices((size, size))
    if not needs(bet):
        return np.equal.outer(VALUES, settle(*bet, x, y))
    score, course, chance = process.courses(constants, state, split, needs(bet))
    results = settle(*bet, *course)
    if np.isnan(results).any():
        if HALF_TIME_SCORE in needs(bet) and np.isnan(course.x_ht).any():
            why = "needs the half-time score. Give home_goals_ht and away_goals_ht (--half-time)"
        else:
            why = "is decided, and the score does not show how. For the goals to come, ask for next_goal"
        raise BayesDCError(f"At minute {state.moment}, {bet.market} {why}.")
    further = np.ravel_multi_index((x - state.home_goals, y - state.away_goals), (split, split), mode="clip")
    return np.array([np.bincount(score, chance * (results == value))[further] for value in VALUES])


@lru_cache(maxsize=64)  # no more, as the tables of many bets on halves run to megabytes
def _payoffs_by_class(
    bets: tuple[Bet, ...], size: int, constants: GameState, state: State, split: int
) -> tuple[Payoffs, Ints]:
    """The payoffs on each class of scores, and the class of each score with fewer than `size` goals a side."""
    tables = np.stack([_result_table(bet, size, constants, state, split) for bet in bets], axis=1)
    by_score = tables.reshape(len(VALUES), len(bets), -1)
    first, classes = _distinct(by_score.T, score_kinds((size, size)).ravel())
    return Payoffs(1.0 * by_score[..., first]), classes.reshape(size, size)


@lru_cache(maxsize=256)
def _main_payoffs(bets: tuple[Bet, ...]) -> Payoffs:
    return Payoffs(1.0 * np.equal.outer(VALUES, [MAIN_BETS[bet] for bet in bets]))


class PricedBets:
    """Some bets on some grids."""

    def __init__(self, grids: ScoreGrids, bets: tuple[Bet, ...]) -> None:
        if isinstance(grids, Grids) and grids.state == KICK_OFF and MAIN_BETS.keys() >= set(bets):
            self._payoffs, chances = _main_payoffs(bets), grids.main_chances()
        else:
            state, split = KICK_OFF, 0  # bets on the whole match have the same tables in every state
            if any(map(needs, bets)):
                state, split = grids.state, min(process.rounded_size(grids.most_further_goals() + 1), MOST_SPLIT)
            size = process.rounded_size(max(grids.shape))
            self._payoffs, classes = _payoffs_by_class(bets, size, grids.constants, state, split)
            chances = grids.class_chances(classes)
        self._chances = chances.reshape(-1, *grids.batch)

    def stakes(self) -> Stakes:
        """What each bet wins and loses under each draw, as (n_bets, *grids.batch)."""
        return Stakes(*np.tensordot(self._payoffs.shares, self._chances, 1))

    def prices(self, ci_prob: float) -> Floats:
        """`PRICE_COLUMNS` as (n_fixtures, n_bets, n_columns), from grids whose batch is (n_fixtures, n_draws).

        The price is that of the mean grid, and the band is of the draws' own prices. A sure push has neither.
        """
        chances, ends = self._chances.mean(axis=-1), self._payoffs.bands(self._chances, ci_prob)
        mean = Stakes(*self._payoffs.shares @ chances)
        probability = np.where(mean.won + mean.lost > 0, mean.probability(), np.nan)
        ends = np.where(np.abs(ends - probability) > ROUNDING, ends, probability)
        return np.array([probability, *ends, *mean, *self._payoffs.results @ chances]).T


def stakes(grids: ScoreGrids, bets: tuple[Bet, ...]) -> Stakes:
    """What each bet wins and loses under each draw, as (n_bets, *grids.batch)."""
    return PricedBets(grids, bets).stakes()
