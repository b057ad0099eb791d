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

    def beyond_scores(self, history: History) -> tuple[Floats, Floats]:
        """The part that is not the real score: weighted counts, (n_matches, 2), and their exposure, (n_matches,).

        They add `counts * log(rate) - exposure * rate` to the log-likelihood, for a rate over the match's whole length.
        """
        return self.goals - self.score_weight[:, None] * history.goals, self.weight / history.length - self.score_weight


def sum_evidence(
    history: History, model: ResolvedModel, as_of: int, age: Floats, weights: Floats, strength: Floats
) -> Evidence:
    """Add up the kinds of evidence that the model asks for and each match has.

    `age` is in days with the off-seasons added, `weights` are those of the goals, and `strength` is a rough rating.
    """
    kinds = sorted(model._kinds, key=lambda kind: kind.forecast)
    estimates = [estimate_goals(kind, history, weights) for kind in kinds]  # each (2, n_matches)
    uses_score = GOALS in model.evidence or np.isnan(estimates).any(axis=1).all(axis=0)
    # What the match itself showed, before decay. A score that covers extra time is a longer look at the same rates.
    shown_weight = uses_score * history.length
    shown_goals = shown_weight * with_win_bonus(history, model.win_bonus, weights, strength)

    weight, goals = shown_weight * weights, shown_goals * weights
    for kind, estimate in zip(kinds, estimates, strict=True):
        own_weight, half_life = kind.weight * np.isfinite(estimate).all(axis=0), model._half_life_of(kind)
        estimate = np.nan_to_num(estimate)
        if kind.forecast:
            estimate += np.minimum(NEWS_SHARE * shown_weight, MOST_NEWS) * (
                shown_goals / shown_weight.clip(1e-9) - estimate
            )
            decay = time_decay(as_of - history.day, half_life, *FORECAST_LONG_MEMORY)
        else:
            own_weight *= history.length
            shown_weight += own_weight
            shown_goals += own_weight * estimate
            decay = time_decay(
                age if half_life >= SHORT_HALF_LIFE else as_of - history.day, half_life, model.long_memory
            )
        own_weight *= history.weight * decay
        weight += own_weight
        goals += own_weight * estimate
    # Tau describes scores after 90 minutes only.
    return Evidence(weights * uses_score * (history.length == 1), weight, goals.T)
