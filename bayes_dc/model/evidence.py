"""Time decay, and the one mechanism by which goals, shots, xG and odds enter the likelihood.

Each is an estimate of a side's goal rate with a weight. A weighted Poisson term is linear in its
count, so a match needs only the sum of its weights and the weighted sum of its estimates.
"""

from typing import NamedTuple

import numpy as np

from bayes_dc.maths.scores import Floats
from bayes_dc.model.history import History
from bayes_dc.model.spec import Model

LONG_MEMORY_FACTOR = 7
OFF_SEASON_GAP = 45  # days without any match
ON_TARGET_SHARE = 0.6
SHOTS_GAIN = 1.7  # good teams also take better shots, so counts understate the gaps between teams
RESULT_SHARE = 0.06  # a match's odds were set before it, so they miss the news in its result
ODDS_LONG_MEMORY = 0.02
ODDS_OFF_SEASON_SHARE = 0.3


class Evidence(NamedTuple):
    """What each match adds to the likelihood."""

    score_weight: Floats  # on the real score, tau included
    weight: Floats  # over every kind of evidence
    goals: Floats  # weight times estimated goals, for each side


def _fade(history: History, as_of: int, half_life: float, long_memory: float, off_season_days: float) -> Floats:
    breaks = np.diff(history.day, append=as_of) > OFF_SEASON_GAP
    half_lives = (as_of - history.day + off_season_days * breaks[::-1].cumsum()[::-1]) / half_life
    fast, slow = np.exp2(-half_lives), np.exp2(-half_lives / LONG_MEMORY_FACTOR)
    return history.weight * (fast + long_memory * (slow - fast))


def decay(history: History, model: Model, as_of: int) -> Floats:
    """Each match's own weight times its time decay. Never rescaled: the sum sets every band's width."""
    assert model.half_life_days is not None
    return _fade(history, as_of, model.half_life_days, model.long_memory or 0, model.off_season_days or 0)


def _on_goal_scale(counts: Floats, history: History, weight: Floats, gain: float = 1.0) -> Floats:
    """Counts turned into goals, with the same mean as goals in each competition and on each side."""
    known = ~np.isnan(counts).any(axis=1)
    group = history.competition + 1
    share = weight * known
    with np.errstate(invalid="ignore", divide="ignore"):
        share = share / np.bincount(group, share)[group]
        mean_goals, mean_count = (
            np.column_stack([np.bincount(group, share * side)[group] for side in values.T])
            for values in (history.goals, np.nan_to_num(counts))
        )
        conversion = mean_goals.sum(axis=1, keepdims=True) / mean_count.sum(axis=1, keepdims=True)
        return np.asarray(mean_goals + gain * conversion * (counts - mean_count))


def _shots_as_goals(history: History, weight: Floats) -> Floats:
    on_target = _on_goal_scale(history.shots_on_target, history, weight, SHOTS_GAIN)
    every = _on_goal_scale(history.shots, history, weight, SHOTS_GAIN)
    mixed = ON_TARGET_SHARE * on_target + (1 - ON_TARGET_SHARE) * every
    return np.where(np.isnan(mixed), np.fmax(on_target, every), mixed).clip(0)


def _with_win_bonus(goals: Floats, bonus: float, weight: Floats) -> Floats:
    """Wins made a little wider, with no more goals in all."""
    if not bonus:
        return goals
    wider = (goals + bonus * np.sign(goals - goals[:, ::-1])).clip(0)
    return np.asarray(wider * (weight @ goals).sum() / ((weight @ wider).sum() or 1))


def _known(estimates: Floats) -> Floats:
    return np.isfinite(estimates).all(axis=1).astype(float)


def weigh(history: History, model: Model, as_of: int) -> Evidence:
    """Combine the kinds of evidence that the model asks for and each match has."""
    decayed = decay(history, model, as_of)
    weight, goals = np.zeros(len(history)), np.zeros((len(history), 2))

    def add(estimates: Floats, weights: Floats) -> None:
        weights = weights * _known(estimates)
        weight[:] += weights
        goals[:] += weights[:, None] * np.nan_to_num(estimates, posinf=0)

    if "xg" in model.evidence:
        add(_on_goal_scale(history.xg, history, decayed), model.xg_weight * decayed)
    if "shots" in model.evidence:
        # xG is made from the same shots, so a match counts one or the other.
        add(_shots_as_goals(history, decayed), model.shots_weight * decayed * (weight == 0))
    has_odds = _known(history.market_rate) * ("odds" in model.evidence)
    score_weight = decayed if "goals" in model.evidence else decayed * (weight + has_odds == 0)
    add(_with_win_bonus(history.goals, model.win_bonus or 0, decayed), score_weight)
    if "odds" in model.evidence:
        assert model.odds_half_life_days is not None
        played = np.divide(goals, weight[:, None], out=history.market_rate.copy(), where=weight[:, None] > 0)
        off_season = ODDS_OFF_SEASON_SHARE * (model.off_season_days or 0)
        fresh = _fade(history, as_of, model.odds_half_life_days, ODDS_LONG_MEMORY, off_season)
        add((1 - RESULT_SHARE) * history.market_rate + RESULT_SHARE * played, model.odds_weight * fresh)
    return Evidence(score_weight, weight, goals)
