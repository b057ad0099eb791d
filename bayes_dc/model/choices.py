"""What `Model()` picks from the data: the time decay, and which teams are newcomers.

The constants were chosen by walk-forward score on seasons up to 2021/22; docs/model.md has the reasons.
"""

import math

import numpy as np

from bayes_dc.days import to_date
from bayes_dc.maths.game_state import read_setting
from bayes_dc.maths.scores import Bools, Floats, Ints
from bayes_dc.model.evidence_kinds import BUILT_IN
from bayes_dc.model.history import History
from bayes_dc.model.leagues import Grouping
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.spec import Model

WEEKLY_HALF_LIFE = 260  # days, for teams that play once a week
SHORTER_WITH_FORECASTS = 0.14  # odds hold the past already, if most of a team's `RECENT_MATCHES` have them
RECENT_MATCHES = 20
CUP_HALF_LIVES = 3  # a league's level outlasts a club's form, and few matches measure it
LONG_MEMORY = 0.12
OFF_SEASON_DAYS, LOWER_OFF_SEASON_DAYS = 120, 240  # a lower division's squads change more
CLUB_TO_NATION = 14, 28  # days between matches, from a club's calendar to a national team's
FEWEST_DAYS_BETWEEN = 7.0  # part of a season, or one tournament, says little about the year round
WIN_BONUS = 0.3
MATCHES_KEPT = 260  # for a typical team
HALF_LIVES_KEPT = 10
# For clubs and then for national teams, whose odds cover few matches and must not drown the rest.
ODDS_WEIGHT = BUILT_IN["odds"].weight, 10
ODDS_HALF_LIFE = 1.25, 5  # in matches

NEWCOMER_DAYS, LATE_START, LONG_GAP, DEPARTED = 1100, 120, 300, 200  # on a club's calendar
FRINGE = 0.2  # of a typical team's weight


def days_between_matches(history: History) -> float:
    """How long a typical team waits for its next match, the year round, over the last eight years."""
    team, day = history.between(history.day[-1] - 8 * 365, math.inf).appearances
    same_team = team[1:] == team[:-1]
    team, waits = team[1:][same_team], np.diff(day)[same_team]
    # The median over all waits, each taken at its team's mean, so that teams that hardly play hardly count.
    # It is the largest of the lower half.
    mean_waits = np.sort(np.bincount(team, waits)[team] / np.bincount(team)[team])
    return float(mean_waits[: (len(waits) + 1) // 2].max(initial=FEWEST_DAYS_BETWEEN))


def is_international(days_between: float) -> bool:
    """Whether teams that play this seldom keep a national team's calendar, and not a club's."""
    return days_between > sum(CLUB_TO_NATION) / 2


def resolve(history: History, model: Model, days_between: float, as_of: int) -> ResolvedModel:
    """Fill in every setting but the priors: how fast each kind of evidence decays, and how much history to keep."""
    national = float(np.interp(days_between, CLUB_TO_NATION, (0, 1)))  # 0 for clubs, and 1 for national teams

    half_life, history_days = model.half_life_days, round(MATCHES_KEPT * days_between, 0)
    if half_life is None:
        usual = WEEKLY_HALF_LIFE * (days_between / 7) ** (1 / 3)
        recent = np.searchsorted(history.day, history.day[-1] - RECENT_MATCHES * days_between)
        has_odds = any(history.has(kind)[recent:].mean() > 0.5 for kind in model._kinds if kind.forecast)
        half_life = round(usual * SHORTER_WITH_FORECASTS if has_odds else usual, 0)
        chosen = {
            "cup_half_life_days": round(usual * CUP_HALF_LIVES, 0),
            "long_memory": LONG_MEMORY,
            "off_season_days": round(OFF_SEASON_DAYS * (1 - national), 0),
            "lower_off_season_days": round(LOWER_OFF_SEASON_DAYS * (1 - national), 0),
            "win_bonus": round(WIN_BONUS * national, 2),
        }
    else:  # plain exponential decay, as in Dixon and Coles: the other parts keep their default of 0
        chosen, history_days = {"cup_half_life_days": half_life}, max(HALF_LIVES_KEPT * half_life, history_days)
    odds_weight, odds_waits = (club + national * (nation - club) for club, nation in (ODDS_WEIGHT, ODDS_HALF_LIFE))
    if model.off_season_days is not None:
        chosen["lower_off_season_days"] = model.off_season_days
    chosen |= {
        "half_life_days": half_life,
        "history_days": history_days,
        "odds_weight": round(odds_weight, 0),
        "odds_half_life_days": round(odds_waits * days_between, 0),
        **{f"{name}_half_life_days": max(round(BUILT_IN[name].memory * half_life, 0), 1.0) for name in ("shots", "xg")},
    }
    settings = chosen | {name: value for name, value in model.settings().items() if value is not None}
    if model.game_state in (None, True):
        settings["game_state"] = read_setting(True, to_date(as_of))
    return ResolvedModel.of(settings, model)


def find_newcomers(history: History, weights: Floats, days_between: float, grouping: Grouping) -> Bools:
    """The teams on the fringe of the data, which get a prior of their own.

    In a league, those that joined or came back in the last three years, or that have left. A club with results in
    two divisions is none, as those place it. Where long gaps are usual, as for national teams, those with hardly any
    weight.
    """
    league = grouping.leagues.positions(history.teams)
    if is_international(days_between):
        weight = history.by_team(weights, weights)
        newcomer = weight < FRINGE * (weight @ weight) / (weight.sum() or 1)
    else:
        moved = grouping.leagues.has_moved(history.teams)
        newcomer = _joined_or_left(history, np.where(moved, -1, league)) & ~moved
    # A club known only from cups stays near its country's level. With no country it could be anywhere.
    return np.where(grouping.plays_in_league, newcomer, league >= 0) if grouping.plays_in_league.any() else newcomer


def _joined_or_left(history: History, league: Ints) -> Bools:
    """Which teams began late or came back after a long gap, in the last three years, or stopped before their league."""
    team, day = history.appearances
    first = np.append(True, team[1:] != team[:-1])
    last = np.append(first[1:], True)
    # One league's results may start later than another's, or stop sooner.
    opening, closing = np.full(league.max() + 2, history.day[-1]), np.full(league.max() + 2, history.day[0])
    np.minimum.at(opening, league, day[first])
    np.maximum.at(closing, league, day[last])
    joins = np.append(False, np.diff(day) > LONG_GAP)
    joins[first] = day[first] - opening[league] > LATE_START
    joined_lately = np.bincount(team, joins & (day > history.day[-1] - NEWCOMER_DAYS)) > 0
    return joined_lately | (closing[league] - day[last] > DEPARTED)
