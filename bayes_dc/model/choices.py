"""What `Model()` picks from the data: the time decay, and which teams are newcomers.

The constants were chosen by walk-forward score on seasons up to 2021/22; docs/model.md has the reasons.
"""

import math
from typing import Any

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
SHORTER_WITH_FORECASTS = 0.14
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
    ends = np.flatnonzero(np.append(team[1:] != team[:-1], True))
    starts = np.append(0, ends[:-1] + 1)
    waits = ends - starts
    if not waits.any():
        return FEWEST_DAYS_BETWEEN
    # The median over all waits, each taken at its team's mean, so that teams that hardly play hardly count.
    mean_wait = (day[ends] - day[starts]) / np.maximum(waits, 1)
    order = np.argsort(mean_wait)
    middle = order[np.searchsorted(waits[order].cumsum(), waits.sum() / 2)]
    return max(float(mean_wait[middle]), FEWEST_DAYS_BETWEEN)


def is_international(days_between: float) -> bool:
    """Whether teams that play this seldom keep a national team's calendar, and not a club's."""
    return days_between > sum(CLUB_TO_NATION) / 2


def _by_calendar(days_between: float, values: tuple[float, float]) -> float:
    """The first value for clubs, the second for national teams, and one in between for a calendar in between."""
    return float(np.interp(days_between, CLUB_TO_NATION, values))


def resolve(history: History, model: Model, days_between: float, as_of: int) -> ResolvedModel:
    """Fill in every setting but the priors: how fast each kind of evidence decays, and how much history to keep."""
    chosen: dict[str, Any]
    if model.half_life_days is None:
        chosen = _default_decay(history, model, days_between)
    else:
        # A half-life that is set by hand is plain exponential decay, as in Dixon and Coles.
        chosen = dict.fromkeys(("half_life_days", "cup_half_life_days"), model.half_life_days)
        chosen |= dict.fromkeys(("long_memory", "off_season_days", "lower_off_season_days", "win_bonus"), 0)
        chosen["history_days"] = max(HALF_LIVES_KEPT * model.half_life_days, round(MATCHES_KEPT * days_between))
    if model.off_season_days is not None:
        chosen["lower_off_season_days"] = model.off_season_days
    for name in ("shots", "xg"):
        chosen[f"{name}_half_life_days"] = max(round(BUILT_IN[name].memory * chosen["half_life_days"], 0), 1)
    chosen["odds_weight"] = round(_by_calendar(days_between, ODDS_WEIGHT))
    chosen["odds_half_life_days"] = round(_by_calendar(days_between, ODDS_HALF_LIFE) * days_between)

    settings = model.settings()
    settings |= {name: float(value) for name, value in chosen.items() if settings[name] is None}
    if model.game_state is None or model.game_state is True:
        settings["game_state"] = read_setting(True, to_date(as_of))
    return ResolvedModel.of(settings, requested=model)


def _default_decay(history: History, model: Model, days_between: float) -> dict[str, float]:
    usual = WEEKLY_HALF_LIFE * (days_between / 7) ** (1 / 3)
    half_life = usual * SHORTER_WITH_FORECASTS if _has_recent_forecasts(history, model, days_between) else usual
    return {
        "half_life_days": round(half_life),
        "cup_half_life_days": round(usual * CUP_HALF_LIVES),
        "long_memory": LONG_MEMORY,
        "off_season_days": round(_by_calendar(days_between, (OFF_SEASON_DAYS, 0))),
        "lower_off_season_days": round(_by_calendar(days_between, (LOWER_OFF_SEASON_DAYS, 0))),
        "win_bonus": round(_by_calendar(days_between, (0, WIN_BONUS)), 2),
        "history_days": round(MATCHES_KEPT * days_between),
    }


def _has_recent_forecasts(history: History, model: Model, days_between: float) -> bool:
    """Whether most recent matches bring odds as evidence. Those hold the past already."""
    first = np.searchsorted(history.day, history.day[-1] - 20 * days_between)
    return any(history.has(kind)[first:].mean() > 0.5 for kind in model._kinds if kind.forecast)


def find_newcomers(history: History, weights: Floats, days_between: float, grouping: Grouping) -> Bools:
    """The teams on the fringe of the data, which get a prior of their own.

    In a league, those that joined or came back in the last three years, or that have left. A club with results in
    two divisions is none, as those place it. Where long gaps are usual, as for national teams, those with hardly any
    weight.
    """
    league = grouping.leagues.positions(history.teams.tolist())
    if is_international(days_between):
        weight = history.by_team(weights, weights)
        newcomer = weight < FRINGE * (weight @ weight) / (weight.sum() or 1)
    else:
        moved = np.isin(history.teams, list(grouping.leagues.shares))
        newcomer = _joined_or_left(history, np.where(moved, -1, league)) & ~moved
    if grouping.plays_in_league.any():
        # A club known only from cups stays near its country's level. With no country it could be anywhere.
        return np.where(grouping.plays_in_league, newcomer, league >= 0)
    return newcomer


def _joined_or_left(history: History, league: Ints) -> Bools:
    team, day = history.appearances
    first = np.append(True, team[1:] != team[:-1])
    last = np.append(first[1:], True)
    # One league's results may start later than another's, or stop sooner.
    opening, closing = np.full(league.max() + 2, history.day[-1]), np.full(league.max() + 2, history.day[0])
    np.minimum.at(opening, league, day[first])
    np.maximum.at(closing, league, day[last])
    joins = np.append(False, day[1:] - day[:-1] > LONG_GAP)
    joins[first] = day[first] - opening[league] > LATE_START
    joined_lately = np.bincount(team, joins & (day > history.day[-1] - NEWCOMER_DAYS)) > 0
    return joined_lately | (closing[league] - day[last] > DEPARTED)
