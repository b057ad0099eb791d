"""`Forecast`: some fixtures, the distribution of their scores, and the tables of prices that follow."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayes_dc import limits
from bayes_dc.data.columns import MATCH
from bayes_dc.data.matches import Source
from bayes_dc.display import PAGE_ROWS, Summarised, View
from bayes_dc.errors import BayesDCError, check_switches, warn
from bayes_dc.forecasting import combinations, views
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.bands import CI_PROB, band
from bayes_dc.maths.game_state import Setting, read_setting
from bayes_dc.maths.margins import DEFAULT_METHOD
from bayes_dc.maths.markets import RESULTS, Bet, parse_markets
from bayes_dc.maths.pricing import PRICE_COLUMNS
from bayes_dc.maths.scores import Floats, rho_range
from bayes_dc.maths.states import State, read_state
from bayes_dc.model.spec import Model

if TYPE_CHECKING:
    import xarray as xr

type PerFixture = float | str | Iterable[float | str | None] | None

STATE_COLUMNS = ["minute", "home_goals", "away_goals", "home_red_cards", "away_red_cards"]
ASSUMED = ("neutral", "new_team", "adjusted")
UNMARKED = {"new_team": False, "hindsight": False, "rho_limited": 0.0}  # for fixtures that come from no fit


def _chance_columns(probability: Floats, lower: Floats, upper: Floats) -> dict[str, Floats]:
    with np.errstate(divide="ignore", over="ignore"):
        odds = {"fair_odds": 1 / probability, "fair_odds_lower": 1 / upper, "fair_odds_upper": 1 / lower}
    return {"probability": probability, "lower": lower, "upper": upper, **odds}


def _for_each(given: PerFixture, count: int) -> list[object]:
    """A value for each of `count` fixtures, with None for one that is missing."""
    values = np.asarray(given, dtype=object)
    if values.shape not in ((), (count,)):
        raise BayesDCError(f"In play, give one value, or one for each fixture ({count} here); got {values.size}.")
    return [None if pd.isna(value) else value for value in np.broadcast_to(values, count)]


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Summarised):
    """Fixtures with their posterior goal rates. Get one from `Fit.predict`, `from_odds` or `from_rates`.

    Attributes
    ----------
    fixtures
        A row for each fixture. `new_team` marks those with a team priced from the newcomer prior, and
        `hindsight` those already played. `rho_limited` is the share of draws in which rho had to be clipped
        to the fixture's range. `lineup_change_home`, `_away` and `_goals` are what known line-ups added before
        kick-off to each side's chance of winning and to the expected goals, and likewise for motivation.
    adjustments
        What `Fit.adjust` changed, in sentences.
    as_of, last_result, model
        The fit's date, the date of its last result and its model. Each is None where there is none.
    """

    fixtures: pd.DataFrame
    _scores: ScoreDistribution
    as_of: pd.Timestamp | None = None
    model: Model | None = None
    last_result: pd.Timestamp | None = None
    adjustments: list[str] = field(default_factory=list)
    _notes: Sequence[str] = ()
    _single: bool = False  # one match was named, so `grid` has no dimension for the fixture

    @classmethod
    def _of(cls, fixtures: pd.DataFrame, scores: ScoreDistribution, **about: Any) -> Self:
        """The forecast from a posterior's scores, which says where their rates or rho had to be clipped."""
        if capped := (scores.parameters[:2] >= limits.GOAL_RATE).any(axis=0).mean():
            warn(f"{capped:.2%} of the draws expect over {limits.GOAL_RATE} goals, and were held at that.")
        return cls(fixtures.reset_index(drop=True).assign(rho_limited=scores.rho_limited), scores, **about)

    @classmethod
    def from_rates(cls, home_rate: ArrayLike, away_rate: ArrayLike, rho: ArrayLike = 0.0) -> Self:
        """One fixture, from its expected goals and rho. Each is a number or an array of draws.

        Its scores are plain Dixon-Coles, with no game state.
        """
        try:
            values = np.array(np.broadcast_arrays(home_rate, away_rate, rho), float).reshape(3, -1)
        except (TypeError, ValueError):
            raise BayesDCError("The rates and rho must be numbers, or arrays of draws of one length.") from None
        home, away, rhos = values
        if not (home.size and values[:2].min() > 0 and values[:2].max() <= limits.GOAL_RATE):
            raise BayesDCError(f"Goal rates must be above 0 and at most {limits.GOAL_RATE}.")
        least, greatest = rho_range(home, away)
        if not ((least <= rhos) & (rhos <= greatest)).all():
            raise BayesDCError(
                "Rho would give a score a negative probability. "
                f"At these rates, keep it between {least.max():.8f} and {greatest.min():.8f}."
            )
        fixture = pd.DataFrame({"date": [pd.NaT], "home_team": "Home", "away_team": "Away", **UNMARKED})
        return cls(fixture, ScoreDistribution(values[:, None]), _single=True)

    @classmethod
    def from_odds(
        cls,
        odds: Source,
        bookmaker: str | None = None,
        timing: str | None = None,
        *,
        margin_method: str = DEFAULT_METHOD,
        game_state: Setting = True,
    ) -> Self:
        """The market's own forecast of every match that has a 1X2 book, from which any market can be priced.

        Each grid gives back the fair 1X2 prices, and those of the total nearest 2.5 where there is one. The
        bands have no width. `fixtures` lists the matches, each with its `bookmaker`, `timing` and `total_line`.

        Parameters
        ----------
        odds
            A table of odds, or anything that `read_odds` takes.
        bookmaker
            Whose prices to use. By default, that is chosen for each match as `compare` chooses.
        timing
            "early" or "closing". By default, the closing prices of each match that has them.
        margin_method
            How to remove the bookmaker's margin.
        game_state
            False for plain Dixon-Coles scores, or your own `GameState`. By default each match has the clock of its day.
        """
        from bayes_dc.bookmakers import books
        from bayes_dc.data.odds import as_odds
        from bayes_dc.forecasting.from_odds import market_rates

        setting = read_setting(game_state)
        fixtures, rates, notes = market_rates(as_odds(odds), books.Choice(bookmaker, timing, margin_method), game_state)
        own = fixtures.pop("game_state").tolist()
        table = fixtures.assign(**UNMARKED)
        if setting:  # rho then only sets the chance of a draw, so it needs no limit
            return cls(table, ScoreDistribution(rates, setting, game_states=own), _notes=notes)
        return cls._of(table, ScoreDistribution.of(Rates(*rates)), _notes=notes)

    @property
    def home_rate(self) -> Floats:
        """The home side's expected goals before kick-off, as (n_fixtures, n_draws)."""
        return self._scores.rates[0]

    @property
    def away_rate(self) -> Floats:
        """The away side's expected goals before kick-off, as (n_fixtures, n_draws)."""
        return self._scores.rates[1]

    @property
    def rho(self) -> Floats:
        """Rho within each fixture's range, as (n_fixtures, n_draws)."""
        self._scores.check_poisson("Rho")
        return self._scores.parameters[2]

    @property
    def game_state(self) -> Setting:
        """The `GameState` that shapes the grids, or False for plain Dixon-Coles. From odds, the last fixture's."""
        return self._scores.game_state_of(-1)

    @property
    def states(self) -> list[State] | None:
        """Where each match stands, after `in_play`; otherwise None."""
        return self._scores.states

    def __len__(self) -> int:
        return len(self.fixtures)

    def take(self, rows: Iterable[combinations.FixtureKey]) -> Self:
        """The forecast of some fixtures, each given by its position or as (home, away)."""
        positions = [combinations.position(self.fixtures, row) for row in rows]
        fixtures, single = self.fixtures.iloc[positions].reset_index(drop=True), self._single and len(positions) == 1
        return replace(self, fixtures=fixtures, _scores=self._scores.take(positions), _single=single)

    def head(self, count: int) -> Self:
        """The forecast of the first few fixtures alone."""
        return self.take(range(len(self))[:count])

    def thin(self, most: int) -> Self:
        """The forecast from at most this many draws, evenly spaced."""
        limits.check_count("most", most)
        return replace(self, _scores=self._scores.thin(math.ceil(self._scores.draws / most)))

    def in_play(
        self,
        minute: PerFixture,
        home_goals: PerFixture = 0,
        away_goals: PerFixture = 0,
        home_red_cards: PerFixture = 0,
        away_red_cards: PerFixture = 0,
        *,
        home_goals_ht: PerFixture = None,
        away_goals_ht: PerFixture = None,
        added_minutes: PerFixture = None,
    ) -> Self:
        """The forecast from a moment in the match. Its markets count the goals already scored.

        Each argument is one value, or one for each row of `fixtures`. The ratings are those before kick-off:
        the score does not change what is believed about the teams.

        Parameters
        ----------
        minute
            The minutes played, from 0 to 90; added time, such as "45+2" or "90+4"; "HT" or "FT". At 45 and at
            90, the added time is still to come.
        home_goals, away_goals, home_red_cards, away_red_cards
            The score, and the players sent off so far.
        home_goals_ht, away_goals_ht
            The half-time score, which the markets of halves need during the second half.
        added_minutes
            The added time announced for the half being played. By default it is of the usual length.
        """
        self._scores.check_poisson("A forecast in play")
        given = (
            minute,
            home_goals,
            away_goals,
            home_red_cards,
            away_red_cards,
            home_goals_ht,
            away_goals_ht,
            added_minutes,
        )
        states = list(map(read_state, *(_for_each(values, len(self)) for values in given)))
        table = pd.DataFrame(states).assign(minute=[str(state.moment) for state in states])
        fixtures = self.fixtures.assign(**table[STATE_COLUMNS])
        return replace(self, fixtures=fixtures, _scores=replace(self._scores, states=states))

    def _labels(self) -> list[str]:
        """The columns that tell the fixtures apart: the match and, in play, its state."""
        return [*MATCH, *STATE_COLUMNS] if self.states else MATCH

    def _table(self, bets: Sequence[Bet], figures: dict[str, Floats]) -> pd.DataFrame:
        """A row for each fixture and bet, with the figures given and what was assumed."""
        # The table is made in one step, as joining tables would take longer than pricing one match.
        row_of, bet_of = np.divmod(np.arange(len(self) * len(bets)), len(bets))
        markets, selections, lines = zip(*bets, strict=True)
        return pd.DataFrame(
            {
                **{name: self.fixtures[name].array[row_of] for name in self._labels()},
                "market": pd.array(markets, "str")[bet_of],
                "selection": pd.array(selections, "str")[bet_of],
                "line": np.array(lines, float)[bet_of],
                **figures,
                **{name: self.fixtures[name].array[row_of] for name in ASSUMED if name in self.fixtures},
            }
        )

    def prices(self, markets: str | Iterable[str] = "1x2", ci_prob: float = CI_PROB) -> pd.DataFrame:
        """A row for each fixture and selection, with its probability, fair odds and their bands.

        `markets` are names such as "1x2", "total:2.5", "ah:-0.25", "btts", "first_half:1x2", "1x2&total:2.5" or
        "all". `probability` is 1 / `fair_odds`: where a bet can push, it is the chance of winning among the stakes
        not returned. `p_win` to `p_loss` give the plain chance of each result.
        """
        bets = parse_markets(markets)
        priced = self._scores.prices(bets, ci_prob).reshape(-1, len(PRICE_COLUMNS))
        probability, lower, upper, _won, _lost, *results = priced.T
        figures = _chance_columns(probability, lower, upper) | dict(zip(RESULTS, results, strict=True))
        return self._table(bets, figures)

    def accumulator(self, legs: Mapping[combinations.FixtureKey, str], ci_prob: float = CI_PROB) -> pd.DataFrame:
        """One row, with the chance that every leg wins. It is priced draw by draw, so shared ratings count.

        `legs` maps each fixture, as its position or as (home, away), to one selection that cannot push:
        `{0: "1x2:home", ("Corvane", "Eskholt"): "btts:yes&total:2.5:over"}`.
        """
        draws = combinations.accumulate(self.fixtures, self._scores, legs)
        return pd.DataFrame(_chance_columns(draws.mean(axis=1), *band(draws, ci_prob)))

    def to_qualify(
        self,
        legs: int | None = None,
        first_leg: Mapping[str, int] | None = None,
        *,
        extra_time: bool = True,
        away_goals: bool = False,
        ci_prob: float = CI_PROB,
    ) -> pd.DataFrame:
        """Each side's chance of going through, with each tie listed under its last leg. It works in play too.

        Parameters
        ----------
        legs
            1 by default. With 2 and no `first_leg`, the forecast must hold both legs of each tie.
        first_leg
            Each team's goals in a first leg that has been played, such as `{"Corvane": 2, "Eskholt": 1}`.
            The fixtures are then the second legs.
        extra_time
            Whether a level tie has extra time, at a third of the goal rates, before an even shoot-out.
        away_goals
            Whether away goals settle a tie that is level on aggregate.
        """
        check_switches(extra_time=extra_time, away_goals=away_goals)
        hosts = combinations.qualify(self.fixtures, self._scores, legs, first_leg, extra_time, away_goals)
        draws = np.concatenate([[host, 1 - host] for host in hosts.values()]).clip(0, 1)
        bets = [Bet("to_qualify", "home"), Bet("to_qualify", "away")]
        return self.take(hosts)._table(bets, _chance_columns(draws.mean(axis=1), *band(draws, ci_prob)))

    def expected_goals(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each side's expected goals and their total, with bands. In play, they include those already scored."""
        home, away = self._scores.expected_goals()
        columns = {}
        for side, draws in {"home": home, "away": away, "total": home + away}.items():
            columns[f"{side}_rate"] = draws.mean(axis=1)
            columns[f"{side}_rate_lower"], columns[f"{side}_rate_upper"] = band(draws, ci_prob)
        return self.fixtures[self._labels()].assign(**columns, **self.fixtures.filter(["adjusted"]))

    def grid(self, draws: bool = False) -> "xr.DataArray":
        """The probability of every final score, averaged over draws unless `draws` is true.

        The dimensions are `fixture` (unless one match was named), `home_goals`, `away_goals` and `draw`.
        Each side runs until about 1e-18 of its probability is left out, or 1e-9 unless the scores are Dixon-Coles.
        """
        import xarray as xr

        values = self._scores.grids(draws)
        dims = ["fixture", "home_goals", "away_goals", "draw"][: values.ndim]
        coords: dict[str, Any] = {name: ("fixture", self.fixtures[name].to_numpy()) for name in MATCH}
        grid = xr.DataArray(values, coords | dict.fromkeys(dims[1:3], np.arange(values.shape[1])), dims, "probability")
        return grid.isel(fixture=0) if self._single else grid

    def notes(self) -> list[str]:
        """What to know before relying on these prices."""
        notes = [*self.adjustments, *self._notes, *views.changes(self.fixtures)]
        if new := self.fixtures["new_team"].sum():
            notes.append(f"{new} of {len(self)} fixtures have a new team, priced from the newcomer prior.")
        return notes

    def _view(self, ci_prob: float = CI_PROB) -> View:
        shown = self.head(PAGE_ROWS)
        prices, goals = shown.prices(views.MARKETS, ci_prob), shown.expected_goals(ci_prob)
        title = f"Forecast, with {ci_prob:.0%} bands" if self._scores.draws > 1 else "Forecast"
        return View(title, self.notes(), [views.by_fixture(self.fixtures, prices, goals, shown.states or ())])
