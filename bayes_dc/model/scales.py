"""How far apart teams are, measured from results without decay. That sets the priors on their ratings.

Learnt from the decayed likelihood the scale would collapse, because decay thins the data while the
prior keeps its force. For the same reason each team's is widened as decay thins its results.
"""

import math
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model.families import Prior
from bayes_dc.model.history import History
from bayes_dc.model.leagues import NO_LEAGUES
from bayes_dc.model.priors import Normal, Priors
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


def rough_strengths(history: History) -> tuple[Floats, Floats]:
    """Each team's strength by ridge regression on goal margins without decay, and the variance of that estimate."""
    size, weight, at_home = len(history.teams), history.weight, history.at_home
    margin = history.goals @ [1, -1] / max(2 * history.goals.mean(), 1)
    margin -= at_home * ((weight * margin) @ at_home / (weight @ at_home + 1))
    meetings = history.meetings(weight)
    played = meetings.sum(axis=1) + 0.5
    strength = np.linalg.solve(np.diag(played) - meetings, history.by_team(weight * margin, -weight * margin))
    residuals = margin - strength[history.home] + strength[history.away]
    # A few matches fit too well, so each team lends one match of the usual noise.
    return strength, (weight @ residuals**2 + 0.4 * size) / (weight.sum() + size) / played


class Scales(NamedTuple):
    """What the results, taken without decay, say about how far apart teams are."""

    strength_sd: float  # of the median team, widened as decay has thinned its results
    style_sd: float
    newcomer: Normal
    measured_sd: float  # of an attack or a defence over all teams, not widened
    widths: Floats  # by team: its own sd of strength, over `strength_sd` or the newcomers'
    newcomer_shares: dict[str, float]  # by lower division: what its newcomers take of the mean of `newcomer`


def thinning(history: History, weights: Floats) -> Floats:
    """Each team's weight before decay, over its weight after."""
    before, after = history.by_team(history.weight, history.weight), history.by_team(weights, weights)
    return (before / after.clip(LEAST_WEIGHT)).clip(1, MOST_THINNING)


def measure_scales(
    rough: tuple[Floats, Floats], newcomer: Bools, terms: Terms, typical: Bools, thinned: Floats
) -> Scales:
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

    def measure(teams: Bools, usual_spread: float = USUAL_SPREAD) -> tuple[float, float, float]:
        """Some teams' sd without noise, shrunk towards the usual one; their mean; and their effective number."""
        usual = usual_spread**2
        reliability = np.where(teams & typical, usual / (usual + noise), 0)
        count, weights = reliability.sum(), reliability**2
        mean = float(reliability @ strength) / max(count, 1e-9)
        variance = (weights @ ((strength - mean) ** 2 - noise) + USUAL_TEAMS * usual) / (weights.sum() + USUAL_TEAMS)
        return math.sqrt(max(variance, usual / 4)), mean, count

    lower = leagues.lower_share(terms.teams)
    if lower[typical].min() > 0.99999:  # there is no top division to measure
        spread, usual_gap = LOWER_SPREAD, CAME_DOWN.mean
        prior = CAME_DOWN if leagues.above else CAME_UP_OR_DOWN
    else:
        spread, mean, count = measure(~newcomer)
        new_spread, new_mean, new_count = measure(newcomer & (lower < 0.5), USUAL_NEWCOMER.sd * spread)
        # The newcomers' gap is shrunk towards the usual one. Their spread is over years, in which each of them changed.
        seen, usual_gap = min(new_count, count * USUAL_TEAMS), USUAL_NEWCOMER.mean * USUAL_SPREAD
        gap = (seen * (new_mean - mean) + USUAL_TEAMS * USUAL_NEWCOMER.mean * spread) / (seen + USUAL_TEAMS)
        sd = new_spread * median(thinned[typical]) ** NEWCOMER_BY_THINNING
        prior = Normal(round(min(max(gap, -5), 5), 3), round(min(max(sd, NARROWEST_NEWCOMER), NEWCOMER_WIDEST), 3))

    own_spread = np.full(len(strength), spread)
    for name, share in zip(leagues.members, leagues.memberships(terms.teams).T, strict=True):
        own = LOWER_SPREAD if leagues.is_lower(name) else measure(~newcomer & (share > 0.5))[0]
        own_spread += share * (own - spread)
    own_spread[leagues.has_moved(terms.teams)] *= CHANGED_DIVISION
    power = BY_THINNING + lower * (LOWER_BY_THINNING - BY_THINNING)
    own_sd = np.minimum(WIDENING * own_spread * thinned**power, WIDEST)
    strength_sd, style_sd = median(own_sd[typical]), STYLE_SCALE * math.sqrt(spread)
    newcomer_width = np.minimum(thinned**NEWCOMER_BY_THINNING, NEWCOMER_WIDEST / prior.sd)

    # A lower division's newcomers come from whichever of its neighbours the fit lacks.
    gaps = {name: CAME_DOWN.mean if name in leagues.above.values() else CAME_UP_OR_DOWN.mean for name in leagues.lower}
    gaps |= dict.fromkeys(leagues.above, CAME_UP_MEAN)
    return Scales(
        strength_sd,
        style_sd,
        prior,
        measured_sd=math.hypot(measure(typical)[0], style_sd),
        widths=np.where(newcomer, newcomer_width, own_sd / strength_sd),
        newcomer_shares={name: gap / usual_gap for name, gap in gaps.items()},
    )


def resolve_priors(priors: Priors, scales: Scales) -> Priors:
    """Fill in the priors on ratings that were left as None. Priors that are already complete come back the same."""
    priors._check_families()
    scale_is_set = priors.attack_sd or priors.defence_sd
    usual = round(math.hypot(scales.strength_sd, scales.style_sd), 3)
    attack_sd, defence_sd = priors.attack_sd or usual, priors.defence_sd or usual
    sd = sum(scales.measured_sd if isinstance(scale, Prior) else scale for scale in (attack_sd, defence_sd)) / 2

    correlation, scale_by_team, newcomer = priors.correlation, priors.scale_by_team, scales.newcomer
    if correlation is None:  # style keeps its narrow prior at whatever scale the user has set
        correlation = round(max(1 - 2 * (scales.style_sd / sd) ** 2, 0), 5)
    if scale_by_team is None:
        scale_by_team = not (scale_is_set or priors.newcomer)
    if scale_is_set:  # newcomers are then like the rest. An sd of 0 leaves them a learnt scale
        newcomer = Normal(0, 0 if priors._learnt_scales else sd * math.sqrt((1 + correlation) / 2))
    return replace(
        priors,
        attack_sd=attack_sd,
        defence_sd=defence_sd,
        correlation=correlation,
        newcomer=priors.newcomer or newcomer,
        scale_by_team=scale_by_team,
    )
