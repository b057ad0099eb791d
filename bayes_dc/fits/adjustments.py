"""What a user knows and the results do not, such as an injury, as a shift in a team's ratings."""

import math
import zlib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.matches import clean_name
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.posterior import Posterior
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model.priors import Normal

type Shifts = Mapping[str, float | Normal]

RATINGS = ("attack", "defence")
LARGEST = 2.0  # in log goals, which is over seven times as many; a larger figure is likely a percentage


def _checked(rating: str, team: str, shift: object) -> tuple[float, float]:
    """The mean and sd of a shift as the user gave it."""
    match (shift, 0) if isinstance(shift, Real) else shift:
        case (Real() as mean, Real() as sd) if abs(float(mean)) <= LARGEST and 0 <= float(sd) <= LARGEST:
            return float(mean), float(sd)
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
        sd, end = f" ± {self.sd:.2f}" if self.sd else "", f" until {self.until}" if self.until else ""
        return f"{self.team}'s {self.rating} {self.mean:+.2f}{sd}{end}"

    def sample(self, posterior: Posterior) -> Floats:
        """Its size under each draw. It is seeded by name, so a team has the same draws whatever it is priced with."""
        name = zlib.crc32(f"{self.team}{self.until or ''}".encode())
        noise = np.random.default_rng([posterior.seed, name, RATINGS.index(self.rating) + 1]).normal(
            size=len(posterior)
        )
        return self.mean + self.sd * (noise - noise.mean())


class Adjustments(NamedTuple):
    """The shifts in a fit's ratings, which add up."""

    stated: Sequence[Shift] = ()

    @property
    def teams(self) -> list[str]:
        """The teams that have been adjusted."""
        return list(dict.fromkeys(shift.team for shift in self.stated))

    def plus(self, rating: str, shifts: Shifts | None, until: str | None = None, source: str = "") -> "Adjustments":
        """These with more shifts in one rating. A second shift of a team, with the same end, is added to the first."""
        if shifts is None:
            return self
        if not isinstance(shifts, Mapping | pd.Series):
            raise BayesDCError(f"{rating} must give each team its shift, such as {{'Corvane': -0.1}}; got {shifts!r}.")
        stated = {(old.team, old.rating, old.until, old.source): old for old in self.stated}
        for name, shift in shifts.items():
            team = clean_name(str(name))
            key, (mean, sd) = (team, rating, until, source), _checked(rating, team, shift)
            old = stated.get(key, Normal(0, 0))
            stated[key] = Shift(team, rating, old.mean + mean, math.hypot(old.sd, sd), until, source)
        return Adjustments(list(stated.values()))

    def ratings(self, teams: list[str], posterior: Posterior) -> Floats:
        """A posterior's attack and defence, `(2, teams, draws)`, with every shift, as on the fit's day."""
        ratings = posterior.ratings(teams).copy()
        for shift in self.stated:
            if shift.team in teams:
                ratings[RATINGS.index(shift.rating), teams.index(shift.team)] += shift.sample(posterior)
        return ratings

    def sides(self, fixtures: pd.DataFrame) -> Bools:
        """Where each shift's team plays while it holds, `(shifts, 2, fixtures)`. With no date, it holds."""
        teams, days = fixtures[TEAMS].to_numpy().T, np.array(fixtures.get("date", "NaT"), "datetime64[D]")
        return np.array([(teams == shift.team) & ~(days > np.datetime64(shift.until, "D")) for shift in self.stated])

    def log_factors(self, fixtures: pd.DataFrame, posterior: Posterior) -> Floats | None:
        """What is added to the log of each side's mean goals, `(2, fixtures, draws)`, or None if there are no shifts.

        It is the shift in a side's attack less that in its opponent's defence, of those that hold on the fixture's day.
        """
        if not self.stated:
            return None
        total = np.zeros((2, len(fixtures), len(posterior)))
        for shift, sides in zip(self.stated, self.sides(fixtures), strict=True):
            if shift.rating == "attack":
                total[sides] += shift.sample(posterior)
            else:
                total[sides[::-1]] -= shift.sample(posterior)
        return total

    def sentences(self) -> list[str]:
        """What was adjusted, for every output to show. Empty if nothing was."""
        sources = [shift.source for shift in self.stated if shift.source]
        if by_hand := [shift for shift in self.stated if not shift.source]:
            by_hand.sort(key=lambda shift: self.teams.index(shift.team))
            sources.append(f"by hand, in log goals: {', '.join(map(str, by_hand))}")
        return [f"Ratings adjusted {source}." for source in dict.fromkeys(sources)]


NO_ADJUSTMENTS = Adjustments()
