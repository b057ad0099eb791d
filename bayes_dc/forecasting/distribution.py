"""From the goal rates of some fixtures under each draw, to their score grids and the prices of bets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain
from typing import Any, Self

import numpy as np

from bayes_dc import limits
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.maths.game_state import PLAIN, Setting, read_setting
from bayes_dc.maths.grids import Grids, ScoreGrids
from bayes_dc.maths.markets import Bet
from bayes_dc.maths.pricing import STAKE_COLUMNS, PricedBets, Stakes, stakes
from bayes_dc.maths.scores import Floats, limit_rho
from bayes_dc.maths.states import KICK_OFF, State
from bayes_dc.maths.ties import EXTRA_TIME
from bayes_dc.runtime import map_threads, single_threaded_blas

LEAST_RATE = 1e-9  # so that no result is impossible
BATCH = 8192  # fixtures times draws at a time: enough to hide NumPy's overhead, yet within the processor's cache


@dataclass(frozen=True, eq=False)
class ScoreDistribution:
    """The distribution of some fixtures' final scores under each posterior draw. Get one from `of`.

    Callers ask it for prices, stakes and grids, and need not know that the scores are Dixon-Coles. Those of any other
    likelihood are `tabulated.TabulatedScores`.

    Attributes
    ----------
    parameters
        The home rate, the away rate and rho, as (3, n_fixtures, n_draws). They are taken as they stand.
    game_state
        The `GameState` that shapes the grids, or False for plain Dixon-Coles.
    states
        Where each match stands in play, or None before kick-off.
    threaded
        Whether to work on all cores. A backtest does not: it has few fixtures a day, and workers of its own.
    rho_limited
        For each fixture that `of` was given, the share of draws in which it had to clip rho.
    game_states
        Each fixture's own `GameState`, in place of `game_state`, where their dates may call for different clocks.
    """

    parameters: Floats
    game_state: Setting = False
    states: list[State] | None = None
    threaded: bool = True
    rho_limited: Floats | float = 0.0
    game_states: list[Setting] | None = None

    @classmethod
    def of(cls, rates: Rates, game_state: Setting = False) -> Self:
        """From a posterior's rates, which are clipped to their limits, as rho is to each fixture's range."""
        parameters = np.array(np.broadcast_arrays(*rates), float)
        np.clip(parameters[:2], LEAST_RATE, limits.GOAL_RATE, out=parameters[:2])
        # A fixture at a time, as the whole of a season would not stay in the processor's cache.
        parameters[2] = list(map(limit_rho, *parameters))
        return cls(parameters, game_state, rho_limited=(parameters[2] != rates.rho).mean(axis=1))

    def __len__(self) -> int:
        return self.parameters.shape[1]

    @property
    def draws(self) -> int:
        """The number of draws."""
        return self.parameters.shape[2]

    @property
    def rates(self) -> Floats:
        """Each side's expected goals before kick-off, as (2, n_fixtures, n_draws)."""
        return self.parameters[:2]

    def check_poisson(self, what: str) -> None:
        """Refuse something that needs goals to arrive at Poisson rates, unless they do."""

    def can_price(self, bet: Bet) -> bool:
        """Whether these scores can price a bet."""
        return True

    def take(self, rows: Sequence[int]) -> Self:
        """The distribution of the fixtures at these positions."""
        states = self.states and [self.states[row] for row in rows]
        own = self.game_states and [self.game_states[row] for row in rows]
        return replace(self, parameters=self.parameters[:, rows], states=states, game_states=own)

    def thin(self, step: int) -> Self:
        """The distribution under every `step`th draw."""
        return replace(self, parameters=self.parameters[..., ::step])

    def extra_time(self) -> "ScoreDistribution":
        """The distribution of the goals in extra time: independent Poissons, with any red cards still counting."""
        constants = read_setting(self.game_state) or PLAIN
        factors = [state.card_factors(constants) for state in self.states or [KICK_OFF]]
        home, away = EXTRA_TIME * np.transpose(factors)[..., None] * self.rates
        return ScoreDistribution.of(Rates(home, away, np.zeros(1)))

    def prices(self, bets: tuple[Bet, ...], ci_prob: float = CI_PROB) -> Floats:
        """The `PRICE_COLUMNS` of the same bets on every fixture, as (n_fixtures, n_bets, n_columns)."""
        return np.array(self.map_grids(lambda grids: PricedBets(grids, bets).prices(ci_prob)))

    def own_prices(
        self,
        bets: Mapping[int, tuple[Bet, ...]],
        ci_prob: float,
        from_stakes: Callable[[int, Stakes], Floats] | None = None,
    ) -> Floats:
        """The `STAKE_COLUMNS` of each fixture's own bets, with a row for each bet, in the order given.

        `from_stakes` makes further columns from a fixture's position and its bets' stakes, of (n_bets, n_draws). It is
        a function because the stakes of a whole season would be too large to keep.
        """

        def price(row: int) -> Floats:
            priced = PricedBets(self._grids([row]), bets[row])
            columns = priced.prices(ci_prob)[0, :, : len(STAKE_COLUMNS)]
            if from_stakes is None:
                return columns
            won, lost = priced.stakes()
            return np.hstack([columns, from_stakes(row, Stakes(won[:, 0], lost[:, 0]))])

        return np.vstack(self._run(price, [row for row in bets if bets[row]]) or [np.empty((0, len(STAKE_COLUMNS)))])

    def stakes(self, bets: tuple[Bet, ...]) -> Stakes:
        """What each bet wins and loses under each draw, as (n_bets, n_fixtures, n_draws)."""
        return Stakes(*np.stack(self.map_grids(lambda grids: np.transpose(stakes(grids, bets), (2, 0, 1, 3))), axis=2))

    def expected_goals(self) -> Floats:
        """Each side's goal rate or, in play, the mean of its final goals, as (2, n_fixtures, n_draws)."""
        return self._mean_goals() if self.states else self.rates

    def _mean_goals(self) -> Floats:
        return np.stack(self.map_grids(ScoreGrids.mean_goals), axis=1)

    def grids(self, by_draw: bool = False) -> Floats:
        """The probability of each final score, as (n_fixtures, size, size), or with `by_draw` (..., n_draws)."""
        count = len(self) * (self.draws if by_draw else 1)

        def by_fixture(grids: ScoreGrids) -> Floats:
            limits.check_limit("grid cells", max(grids.shape) ** 2 * count, limits.STORED_VALUES)
            return np.moveaxis(grids.chances(*np.indices(grids.shape)), 2, 0) if by_draw else grids.mean

        each = self.map_grids(by_fixture)
        size = max(max(grid.shape[:2]) for grid in each)
        stacked = np.zeros((len(each), size, size, *each[0].shape[2:]))
        for square, grid in zip(stacked, each, strict=True):
            square[: len(grid), : grid.shape[1]] = grid
        return stacked

    def game_state_of(self, row: int) -> Setting:
        """The `GameState` of the fixture at this position, or False."""
        return self.game_states[row] if self.game_states else self.game_state

    def _setting(self, row: int) -> tuple[Setting, State]:
        return self.game_state_of(row), self.states[row] if self.states else KICK_OFF

    def _grids(self, rows: list[int]) -> ScoreGrids:
        """The grids of some fixtures that stand in one state."""
        home, away, rho = self.parameters[:, rows]
        return Grids(home, away, rho, *self._setting(rows[0]))

    def _run[T, R](self, function: Callable[[T], R], items: list[T]) -> list[R]:
        if not self.threaded:
            return list(map(function, items))
        with single_threaded_blas():
            return map_threads(function, items)

    def map_grids(self, function: Callable[[ScoreGrids], Iterable[Any]]) -> list[Any]:
        """Apply a function to the fixtures' grids, and return its result for each fixture in turn.

        Fixtures that stand in one state are batched, so the function's result must have the fixture on its first axis.
        """
        rows_in = defaultdict(list)
        for row in range(len(self)):
            rows_in[self._setting(row)].append(row)
        batches = [list(some) for rows in rows_in.values() for some in batched(rows, max(BATCH // self.draws, 1))]
        parts = dict(chain(*self._run(lambda rows: zip(rows, function(self._grids(rows)), strict=True), batches)))
        return [parts[row] for row in range(len(self))]
