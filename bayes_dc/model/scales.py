"""How far apart teams are, measured from results without decay. That sets the priors on their ratings.

Learnt from the decayed likelihood the scale would collapse, because decay thins the data while the
prior keeps its force. For the same reason each team's is widened as decay thins its results.
"""

import math
from typing import NamedTuple

import numpy as np

from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model.history import History
from bayes_dc.model.leagues import NO_LEAGUES, Leagues
from bayes_dc.model.priors import Normal, Scales
from bayes_dc.model.terms import Terms

USUAL_SPREAD = 0.22  # of strength in a league
USUAL_NEWCOMER = Normal(-0.75, 0.5)  # in units of the established teams' spread
NARROWEST_NEWCOMER = 0.13  # about what a season's results leave unknown of an established club
USUAL_TEAMS = 10  # how many teams' worth of belief the usual values carry
WIDENING = 1.1  # of the measured spread, before any decay
BY_THINNING, NEWCOMER_BY_THINNING = 0.8, 0.2  # powers of a team's weight before decay, over its weight after
MOST_THINNING = 25
LEAST_WEIGHT = 5  # matches. With odds, a summer leaves the goals next to none, and that says nothing of the spread
WIDEST, NEWCOMER_WIDEST = 2.5, 0.8  # wider gains nothing, and leaves teams with few matches hard to sample
STYLE_SCALE = 0.21

# A lower division's spread is not measured. Its best and worst clubs leave, so little of what sets clubs apart lasts.
LOWER_SPREAD, LOWER_BY_THINNING = 0.12, 0.6
# A newcomer's strength there, against the other clubs'. Where it came from depends on which neighbours the fit lacks.
CAME_UP_OR_DOWN, CAME_DOWN, CAME_UP_MEAN = Normal(0, 0.18), Normal(0.11, 0.15), -0.04
CHANGED_DIVISION = 0.8  # of the spread. A club that went up or down was picked partly for its luck


class Strengths(NamedTuple):
    """Each team's strength by least squares on goal margins, and the variance of that estimate."""

    strength: Floats
    noise: Floats


def rough_strengths(history: History) -> Strengths:
    """Strengths from all of these results alike, with no decay."""
    size, weight = len(history.teams), history.weight
    home_goals, away_goals = history.goals.T
    margin = (home_goals - away_goals) / max(history.goals.sum() / len(history), 1)
    at_home = history.at_home.astype(float)
    margin -= at_home * ((weight * margin) @ at_home / (weight @ at_home + 1))
    meetings = history.meetings(weight)
    played = meetings.sum(axis=1) + 0.5
    strength = np.linalg.solve(np.diag(played) - meetings, history.by_team(weight * margin, -weight * margin))
    misses = margin - strength[history.home] + strength[history.away]
    # A few matches fit too well, so each team lends one match of the usual noise.
    noise = (weight @ misses**2 + 0.4 * size) / (weight.sum() + size)
    return Strengths(strength, noise / played)


class _Group(NamedTuple):
    mean: float
    spread: float
    teams: float  # counting each by how well it is known


def _describe(strength: Floats, noise: Floats, usual_spread: float) -> _Group:
    """The mean and the noise-free spread of some teams, leaning on the usual spread when they are few."""
    usual = usual_spread**2
    trust = usual / (usual + noise)
    mean = trust @ strength / max(trust.sum(), 1e-9)
    variance = (trust**2 @ ((strength - mean) ** 2 - noise) + USUAL_TEAMS * usual) / (trust @ trust + USUAL_TEAMS)
    return _Group(float(mean), math.sqrt(max(float(variance), usual / 4)), float(trust.sum()))


def thinning(history: History, weights: Floats) -> Floats:
    """Each team's weight before decay, over its weight after."""
    before, after = history.by_team(history.weight, history.weight), history.by_team(weights, weights)
    return (before / after.clip(LEAST_WEIGHT)).clip(1, MOST_THINNING)


def measure_scales(rough: Strengths, newcomer: Bools, terms: Terms, typical: Bools, thinned: Floats) -> Scales:
    """The spread of established teams and of newcomers, beyond what their leagues and covariates explain.

    Only the `typical` teams are measured. An established team's prior sd is then
    `WIDENING * its league's spread * thinned ** BY_THINNING`. A lower division has a spread and a power of its own.
    """
    leagues, columns = terms.leagues, terms.team_columns(terms.teams, newcomer)[:, 1:]
    if not typical.any():  # cups alone, where a country may have one club and so explain all of its strength
        typical, columns, leagues = ~typical, columns[:, len(leagues.members) :], NO_LEAGUES
    strength, noise = rough
    if columns.size:
        explained = np.linalg.lstsq(np.column_stack([columns, newcomer, ~newcomer])[typical], strength[typical])[0]
        strength = strength - columns @ explained[:-2]

    def describe(teams: Bools, usual_spread: float = USUAL_SPREAD) -> _Group:
        return _describe(strength[teams & typical], noise[teams & typical], usual_spread)

    lower = leagues.lower_share(terms.teams)
    if np.allclose(lower[typical], 1):  # there is no top division to measure
        common_spread, newcomer_prior = LOWER_SPREAD, CAME_DOWN if leagues.above else CAME_UP_OR_DOWN
        usual_gap = CAME_DOWN.mean
    else:
        established = describe(~newcomer)
        newcomers = describe(newcomer & (lower < 0.5), USUAL_NEWCOMER.sd * established.spread)
        common_spread, usual_gap = established.spread, USUAL_NEWCOMER.mean * USUAL_SPREAD
        newcomer_prior = _newcomer_prior(established, newcomers, float(np.median(thinned[typical])))

    spread = np.full(len(strength), common_spread)
    for name, share in zip(leagues.members, leagues.memberships(terms.teams).T, strict=True):
        own = LOWER_SPREAD if leagues.is_lower(name) else describe(~newcomer & (share > 0.5)).spread
        spread += share * (own - common_spread)
    power = BY_THINNING + lower * (LOWER_BY_THINNING - BY_THINNING)
    spread *= np.where(np.isin(terms.teams, list(leagues.shares)), CHANGED_DIVISION, 1)
    own_sd = np.minimum(WIDENING * spread * thinned**power, WIDEST)
    own_newcomer_sd = np.minimum(newcomer_prior.sd * thinned**NEWCOMER_BY_THINNING, NEWCOMER_WIDEST)
    strength_sd, style_sd = float(np.median(own_sd[typical])), STYLE_SCALE * math.sqrt(common_spread)
    return Scales(
        strength_sd=strength_sd,
        style_sd=style_sd,
        newcomer=newcomer_prior,
        measured_sd=math.hypot(describe(typical).spread, style_sd),
        widths=np.where(newcomer, own_newcomer_sd / newcomer_prior.sd, own_sd / strength_sd),
        newcomer_shares={name: gap / usual_gap for name, gap in _lower_gaps(leagues).items()},
    )


def _newcomer_prior(established: _Group, newcomers: _Group, thinned: float) -> Normal:
    """A newcomer's strength against an established team's, leaning on the usual gap when they are few."""
    seen = min(newcomers.teams, established.teams * USUAL_TEAMS)
    measured, usual = newcomers.mean - established.mean, USUAL_NEWCOMER.mean * established.spread
    gap = (seen * measured + USUAL_TEAMS * usual) / (seen + USUAL_TEAMS)
    # The newcomers' spread is an average over years, in which each of them changed.
    sd = newcomers.spread * thinned**NEWCOMER_BY_THINNING
    return Normal(round(min(max(gap, -5), 5), 3), round(min(max(sd, NARROWEST_NEWCOMER), NEWCOMER_WIDEST), 3))


def _lower_gaps(leagues: Leagues) -> dict[str, float]:
    """The usual mean of a newcomer to each lower division. A club from a neighbour in the fit is no newcomer."""
    gaps = {name: CAME_DOWN.mean if name in leagues.above.values() else CAME_UP_OR_DOWN.mean for name in leagues.lower}
    return gaps | dict.fromkeys(leagues.above, CAME_UP_MEAN)
