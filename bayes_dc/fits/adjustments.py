"""What a user knows and the results do not, such as an injury, as a shift in a team's ratings."""

import math
import zlib
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.matches import clean_name
from bayes_dc.data.pairings import number_names
from bayes_dc.errors import BayesDCError
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model.priors import Normal

type Shifts = Mapping[str, float | Normal]

RATINGS = ("attack", "defence")
LARGEST = 2.0  # in log goals, which is over seven times as many; a larger figure is likely a percentage


def _checked(rating: str, team: str, shift: object) -> Normal:
    parts = (shift, 0.0) if isinstance(shift, Real) else shift
    if isinstance(parts, tuple | list) and len(parts) == 2 and all(isinstance(part, Real) for part in parts):
        mean, sd = map(float, parts)
        if abs(mean) <= LARGEST and 0 <= sd <= LARGEST:
            return Normal(mean, sd)
    raise BayesDCError(
        f"The shift in {team}'s {rating} must be a number or Normal(mean, sd), in log goals and within "
        f"±{LARGEST:g}; got {shift!r}. For 10% fewer goals, say -0.1."
    )


class Shift(NamedTuple):
    """A change in one rating of one team, in log goals."""

    team: str
    rating: str
    mean: float
    sd: float
    until: str | None = None  # the last day on which it holds, as in 2025-03-01
    source: str = ""  # where it comes from, in words that follow "Ratings adjusted"; empty for the user's own

    def __str__(self) -> str:
        doubt, end = f" ± {self.sd:.2f}" if self.sd else "", f" until {self.until}" if self.until else ""
        return f"{self.team}'s {self.rating} {self.mean:+.2f}{doubt}{end}"

    def sample(self, draws: int, seed: int) -> Floats:
        """Its size under each draw. It is seeded by name, so a team has the same draws whatever it is priced with."""
        name = zlib.crc32(f"{self.team}{self.until or ''}".encode())
        noise = np.random.default_rng([seed, name, RATINGS.index(self.rating) + 1]).standard_normal(draws)
        return self.mean + self.sd * (noise - noise.mean())

    def holds(self, fixtures: pd.DataFrame) -> Bools:
        """Which fixtures are not after its last day. One with no date is on the fit's day, when every shift holds."""
        if self.until is None or "date" not in fixtures:
            return np.ones(len(fixtures), bool)
        return ~(fixtures["date"].to_numpy("datetime64[D]") > np.datetime64(self.until))


class Adjustments:
    """The shifts in a fit's ratings, which add up. `stated` is what a saved file holds."""

    def __init__(self, stated: Iterable[Any] = ()) -> None:
        if isinstance(stated, Mapping):  # as formats 2 and 3 have them: by rating, and then by team
            stated = [(team, rating, *shift) for rating in stated for team, shift in stated[rating].items()]
        self.stated = [Shift(*shift) for shift in stated]

    @property
    def teams(self) -> list[str]:
        """The teams that have been adjusted."""
        return list(dict.fromkeys(shift.team for shift in self.stated))

    def plus(self, rating: str, shifts: Shifts | None, until: str | None = None, source: str = "") -> "Adjustments":
        """These with more shifts in one rating. A second shift of a team, with the same end, is added to the first."""
        if not isinstance(shifts, Mapping | pd.Series | None):
            raise BayesDCError(f"{rating} must give each team its shift, such as {{'Corvane': -0.1}}; got {shifts!r}.")
        stated = {(old.team, old.rating, old.until, old.source): old for old in self.stated}
        for name, shift in () if shifts is None else shifts.items():
            team = clean_name(str(name))
            key, new = (team, rating, until, source), _checked(rating, team, shift)
            old = stated.get(key, Normal(0, 0))
            stated[key] = Shift(team, rating, old.mean + new.mean, math.hypot(old.sd, new.sd), until, source)
        return Adjustments(stated.values())

    def shifts(self, teams: list[str], draws: int, seed: int) -> Floats:
        """The shift in attack and in defence on the fit's day, as `(2, n_teams, n_draws)`."""
        shifts = np.zeros((2, len(teams), draws))
        for shift in self.stated:
            if shift.team in teams:
                shifts[RATINGS.index(shift.rating), teams.index(shift.team)] += shift.sample(draws, seed)
        return shifts

    def log_factors(self, fixtures: pd.DataFrame, draws: int, seed: int) -> Floats:
        """What is added to the log of the home and away sides' mean goals, as `(2, n_fixtures, n_draws)`.

        It is the shift in a side's attack less that in its opponent's defence, of those that hold on the fixture's day.
        """
        teams, (home, away) = number_names(fixtures, TEAMS)
        total = np.zeros((2, len(fixtures), draws))
        for until in dict.fromkeys(shift.until for shift in self.stated):
            ending = [shift for shift in self.stated if shift.until == until]
            attack, defence = Adjustments(ending).shifts(teams.tolist(), draws, seed)
            holds = ending[0].holds(fixtures)[:, None]
            total[0] += holds * (attack[home] - defence[away])
            total[1] += holds * (attack[away] - defence[home])
        return total

    def apply(self, rates: Rates, fixtures: pd.DataFrame, seed: int) -> Rates:
        """The rates of these fixtures, once adjusted."""
        return rates.scaled(self.log_factors(fixtures, rates.home.shape[1], seed)) if self.stated else rates

    def touches(self, fixtures: pd.DataFrame) -> Bools:
        """Which fixtures have a side with a shift that holds on their day."""
        sides = fixtures[TEAMS].to_numpy()
        return np.any([(sides == shift.team).any(axis=1) & shift.holds(fixtures) for shift in self.stated], axis=0)

    def sentences(self) -> list[str]:
        """What was adjusted, for every output to show. Empty if nothing was."""
        by_hand = [
            str(shift) for team in self.teams for shift in self.stated if shift.team == team and not shift.source
        ]
        sources = [shift.source for shift in self.stated if shift.source]
        if by_hand:
            sources.append(f"by hand, in log goals: {', '.join(by_hand)}")
        return [f"Ratings adjusted {source}." for source in dict.fromkeys(sources)]
