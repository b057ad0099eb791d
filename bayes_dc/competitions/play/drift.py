"""How far ratings move during a run, and when each match is played.

A team's strength follows a random walk from the fit's date, by default with some noise at its start too. Each run
draws its own walk, so drift widens the forecast of what will happen, and adds nothing to the band on a chance.
"""

import math
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.days import DAY
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.random_scores import Singles
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.model.choices import days_between_matches, is_international

# Standard deviations of a club's strength, which `python -m benchmarks.seasons points` measures.
YEARLY_DRIFT = 0.05
# The error in today's rating that the posterior misses. It hardly shows in one match, but adds up over a season.
AT_START = 0.05
AT_START_WITH_MORE_EVIDENCE = 0.07  # larger, as evidence beyond goals makes the posterior narrower
MOST_DRIFT = 1.0
OFF_SEASON = pd.Timedelta(days=40)  # without a result
YEAR = 365
RECENT_DAYS = 140  # over which a kind of evidence must cover most matches to count
GOLDEN_RATIO = 0.618033988749895
USUAL_GAP = 7.0  # days between a team's matches, where neither the fixtures nor the rules say
# The walk is constant within steps that end at 10, 40, 90, 160 and 250 days. The last step has no end,
# as the drift was not measured beyond one season.
FIRST_STEP = 10
LAST_STEP = 5


def choose_drift(fit: Fit, drift: float | None) -> tuple[float, float]:
    """The walk's standard deviation over a year and at its start: as asked for, or else as past seasons show."""
    if drift is not None:
        if isinstance(drift, bool) or not isinstance(drift, Real) or not 0 <= drift <= MOST_DRIFT:
            raise BayesDCError(
                f"drift is the standard deviation of a team's change in strength over a year, from 0 to "
                f"{MOST_DRIFT:g}, such as 0.1; got {drift!r}."
            )
        return float(drift), 0.0
    history = fit._history
    if is_international(days_between_matches(history)):
        return 0.0, 0.0  # the amounts are measured on clubs, and say nothing of national teams
    kinds = fit.model._kinds if fit.model else []
    recent = history.between(history.day[-1] - RECENT_DAYS, math.inf)
    in_use = [kind.name for kind in kinds if recent.has(kind).mean() > 0.5]
    if "odds" in in_use and fit.as_of - fit.matches["date"].max() > OFF_SEASON:
        return 0.0, 0.0  # odds fade within weeks, which has left the ratings wide enough for a whole season
    return YEARLY_DRIFT, AT_START_WITH_MORE_EVIDENCE if in_use else AT_START


def match_days(competition: Competition, as_of: pd.Timestamp, first_day: pd.Timestamp | None) -> dict[str, Floats]:
    """For each stage, the days from `as_of` to each of its `dates`. Unknown ones are spread evenly."""
    now = 0.0 if first_day is None else max((first_day - as_of) / DAY, 0)
    gap = USUAL_GAP
    if last_day := competition.rules.end:
        rounds = sum(stage.rounds_left() for stage in competition.stages)
        gap = max((pd.Timestamp(last_day) - as_of) / DAY - now, 0) / max(rounds, 1)
    by_stage = {}
    for stage in competition.stages:
        days = by_stage[stage.name] = np.array((pd.DatetimeIndex(stage.dates()) - as_of) / DAY)
        undated = np.isnan(days)
        # Steps of the golden ratio scatter each team's fixtures over the time that the dated ones leave.
        share = 1 - undated.sum() / max(len(days), 1) * (np.arange(undated.sum()) * GOLDEN_RATIO % 1)
        days[undated] = now + share * gap * stage.rounds_left()
        now = days.max(initial=now)
    return by_stage


class Drift(NamedTuple):
    """A random walk in every team's strength, constant within a few steps that grow longer."""

    yearly: float  # its standard deviation over a year
    at_start: float  # and on the fit's date; 0 if `yearly` is
    days: dict[str, Floats]  # as `match_days` gives them

    def step(self, days: Floats) -> Ints:
        """The step that each of these days falls in."""
        return np.sqrt(days.clip(0) / FIRST_STEP).astype(np.intp).clip(max=LAST_STEP if self.yearly else 0)

    def sample(self, n_teams: int, n_runs: int, rng: Generator) -> tuple[Singles, Singles]:
        """`exp(change in strength)`, as (n_steps, n_teams, n_runs); and by step the mean ratio of two of those.

        A side's goal rate is multiplied by its own factor over its opponent's, and divided by that mean.
        """
        if not self.yearly:
            return np.ones((1, n_teams, n_runs), np.float32), np.ones(1, np.float32)
        step = np.arange(self.step(np.concatenate([[0], *self.days.values()])).max() + 1, dtype=np.float32)
        middle = FIRST_STEP * (step**2 + step + 0.5)  # of each step, in days
        variance = self.at_start**2 + self.yearly**2 * middle / YEAR
        # A season adds up several changes, so each needs only the right variance. Uniform ones are the fastest to draw.
        walk = rng.integers(-(2**15), 2**15, (len(step), n_teams, n_runs), np.int16).astype(np.float32)
        walk *= np.sqrt(3 * np.diff(variance, prepend=0), dtype=np.float32)[:, None, None] / 2**15
        for earlier, later in pairwise(walk):  # much faster than `cumsum` along a first axis
            later += earlier
        return np.exp(walk), np.exp(variance)
