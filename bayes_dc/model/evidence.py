"""The one mechanism by which goals, shots, xG and odds enter the likelihood.

Each is an estimate of a side's goal rate with a weight. A weighted Poisson term is linear in its
count, so a match needs only the sum of its weights and the weighted sum of its estimates.
"""

from typing import NamedTuple

import numpy as np

from bayes_dc.maths.scores import Floats
from bayes_dc.model.decay import time_decay
from bayes_dc.model.evidence_kinds import GOALS
from bayes_dc.model.history import History
from bayes_dc.model.pseudo_counts import estimate_goals, with_win_bonus
from bayes_dc.model.resolved import ResolvedModel

# Odds were set before their match, so they move towards what happened: by this share for each unit
# of weight that the match's other evidence has, and at most by the second.
NEWS_SHARE, MOST_NEWS = 0.04, 0.09
FORECAST_LONG_MEMORY = 0.008, 15  # this share of their weight decays this many times more slowly
SHORT_HALF_LIFE = 60  # days. With less, as for shots, a summer's own length ages a match enough


class Evidence(NamedTuple):
    """What each match adds to the likelihood."""

    score_weight: Floats  # on the real score, tau included
    weight: Floats  # over every kind of evidence
    goals: Floats  # weight times estimated goals, for each side

    @classmethod
    def of_scores(cls, weights: Floats, goals: Floats) -> "Evidence":
        """The evidence of scores alone."""
        return cls(weights, weights, weights[:, None] * goals)


class _PseudoCounts(NamedTuple):
    """One kind of evidence, by match."""

    goals: Floats  # shape (n_matches, 2); 0 where unknown
    weight: Floats  # on the day of the match, where real goals have 1; 0 where unknown
    decay: Floats  # the match's own weight times its time decay

    @classmethod
    def of(cls, goals: Floats, weight: Floats | float, decay: Floats) -> "_PseudoCounts":
        known = ~np.isnan(goals[:, 0] + goals[:, 1])
        return cls(goals if known.all() else np.where(known[:, None], goals, 0), weight * known, decay)


def sum_evidence(
    history: History, model: ResolvedModel, as_of: int, age: Floats, weights: Floats, strength: Floats
) -> Evidence:
    """Add up the kinds of evidence that the model asks for and each match has.

    `age` is in days with the off-seasons added, `weights` are those of the goals, and `strength` is a rough rating.
    """
    uses_score = np.ones(len(history))
    if GOALS not in model.evidence:
        uses_score[np.any([history.has(kind) for kind in model._kinds], axis=0)] = 0
    # A score that covers extra time is a longer look at the same rates.
    scored = with_win_bonus(history, model.win_bonus, weights, strength)
    played, forecasts = [_PseudoCounts(scored, uses_score * history.length, weights)], []
    for kind in sorted(model._kinds, key=lambda kind: kind.forecast):
        goals, half_life = estimate_goals(kind, history, weights), model._half_life_of(kind)
        own_age = as_of - history.day if kind.forecast or half_life < SHORT_HALF_LIFE else age
        if kind.forecast:
            decay = history.weight * time_decay(own_age, half_life, *FORECAST_LONG_MEMORY)
            forecasts.append(_PseudoCounts.of(_towards_result(goals, played), kind.weight, decay))
        else:
            decay = history.weight * time_decay(own_age, half_life, model.long_memory)
            played.append(_PseudoCounts.of(goals, kind.weight * history.length, decay))

    weight, goals = np.zeros(len(history)), np.zeros((len(history), 2))
    for counts in played + forecasts:
        weight += counts.weight * counts.decay
        goals += (counts.weight * counts.decay)[:, None] * counts.goals
    # Tau describes scores after 90 minutes only.
    return Evidence(weights * uses_score * (history.length == 1), weight, goals)


def _towards_result(expected: Floats, played: list[_PseudoCounts]) -> Floats:
    """A forecast, moved a little towards the weighted mean of what the match then showed."""
    weight = np.sum([counts.weight for counts in played], axis=0)[:, None]
    shown = np.sum([counts.weight[:, None] * counts.goals for counts in played], axis=0) / weight.clip(1e-9)
    return expected + (NEWS_SHARE * weight).clip(max=MOST_NEWS) * (shown - expected)
