"""Estimating the constants of game state from a league's own goal minutes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_dc.backtesting.running import backtest
from bayes_dc.bookmakers.market_rates import add_market_rates
from bayes_dc.data.columns import MATCH, has_90_minute_score
from bayes_dc.data.matches import Source, as_matches
from bayes_dc.data.odds import as_odds
from bayes_dc.display import Summarised, View, plain_table
from bayes_dc.errors import DataError, warn
from bayes_dc.game_state.goal_times import goals_by_state, has_every_minute
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.game_state import ALLOWED, GameState
from bayes_dc.maths.scores import Floats
from bayes_dc.model.spec import Model
from bayes_dc.runtime import choose_seed

if TYPE_CHECKING:
    import xarray as xr

FEWEST_MATCHES = 200
ENOUGH_MATCHES = 3_000  # with fewer, the error in a lead's factor is as large as leagues' differences
HIGHEST_RHAT = 1.01
RED_CARDS = ("man_down", "man_up")


@dataclass(frozen=True, repr=False, eq=False)
class GameStateEstimate(Summarised):
    """What `estimate_game_state` returns.

    Attributes
    ----------
    idata
        The posterior, as ArviZ takes it.
    estimated
        The fields of `GameState` that were estimated. The rest keep their usual values.
    notes
        What was used, and what was left out.
    """

    idata: "xr.DataTree"
    estimated: tuple[str, ...]
    notes: list[str]

    @property
    def game_state(self) -> GameState:
        """The posterior means, for `Model(game_state=...)`."""
        means = self.idata.posterior.dataset.mean(("chain", "draw"))
        return GameState(**{name: means[name].to_numpy().round(6).tolist() for name in self.estimated})

    def table(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """Each constant, with its band."""
        from arviz import summary

        tails(ci_prob)
        stats = summary(self.idata, list(self.estimated), kind="stats", ci_prob=ci_prob, ci_kind="eti", round_to="none")
        stats.columns = ["mean", "sd", "lower", "upper"]
        labels = stats.index.str.extract(r"(?P<constant>\w+)\[?(?P<when>[^]]*)")  # from "lead[first half, -2]"
        table = labels.set_index(stats.index).join(stats.drop(columns="sd"))
        return table[table["lower"] < table["upper"]].reset_index(drop=True)  # a level score's factor is 1

    def _view(self) -> View:
        return View(f"Game state, with {CI_PROB:.0%} bands", self.notes, [plain_table(self.table(), "Constants")])


def _expected_goals(matches: pd.DataFrame, odds: Source | None, seed: int) -> Floats:
    """The goals expected before kick-off, as (2, n_matches). With hindsight, a leading side would seem to slow down."""
    if odds is not None:
        return add_market_rates(matches, as_odds(odds))[["home_market_rate", "away_market_rate"]].to_numpy(float).T
    record = backtest(matches, Model(game_state=False), every="MS", seed=seed, progress=False).predictions
    rates = matches[MATCH].merge(record.drop_duplicates(MATCH), how="left")
    return rates[["home_rate", "away_rate"]].to_numpy(float).T


def estimate_game_state(matches: Source, odds: Source | None = None, *, seed: int | None = 1) -> GameStateEstimate:
    """Estimate how the clock, the score and red cards change scoring in your own league.

    Parameters
    ----------
    matches
        Results with `home_goal_minutes` and `away_goal_minutes`, as lists such as `17;45+2;90+4`. An own goal
        is listed under the side that it counted for. `home_red_card_minutes` and `away_red_card_minutes` are
        optional.
    odds
        Prices on those matches, which say how many goals each side was expected to score. Without them a
        backtest says that, and the first year of results serves only to start it.
    """
    from arviz import rhat

    from bayes_dc.game_state.regression import sample_game_state

    seed, table = choose_seed(seed), as_matches(matches)
    table = table[has_90_minute_score(table)].reset_index(drop=True)
    timed = has_every_minute(table)
    rates = _expected_goals(table, odds, seed)
    used = timed & ~np.isnan(rates[0])
    count = used.sum()
    notes = [
        f"From {count:,} of {len(table):,} results. {np.sum(~timed):,} do not list a minute for each goal, "
        f"and {timed.sum() - count:,} more have no {'forecast' if odds is None else 'usable odds'}."
    ]
    if count < FEWEST_MATCHES:
        raise DataError(f"Game state takes at least {FEWEST_MATCHES} matches to estimate. {notes[0]}")
    if count < ENOUGH_MATCHES:
        warn(f"{count:,} matches leave game state uncertain. Add seasons, or keep the usual constants.")

    states = goals_by_state(table[used], rates[:, used])
    estimated = list(ALLOWED)
    if not states["spare_men"].any():
        estimated = [name for name in estimated if name not in RED_CARDS]
        notes.append("No red card is listed, so their factors keep the usual values.")
    idata = sample_game_state(states, seed)
    worst = max(float(each.max()) for each in rhat(idata, var_names=["log_clock", "period_lead"]).values())
    if worst > HIGHEST_RHAT or idata.sample_stats["diverging"].any():
        warn(f"The sampler had trouble with game state (R-hat {worst:.3f}). Try another seed, or more matches.")
    return GameStateEstimate(idata, tuple(estimated), notes)
