"""What each kind of evidence says that the two sides of a match deserved, in goals per 90 minutes.

Every array of both sides has the shape (2, n_matches), with NaN where a value is unknown.
"""

import numpy as np

from bayes_dc.maths.scores import Floats
from bayes_dc.model.evidence_kinds import EvidenceKind
from bayes_dc.model.history import History

HALF_TIME_LEAD = 0.27  # what each goal of it, up to two, says of time spent ahead, where a win says 1
FEWEST_MATCHES = 5  # whose goals set the scale of a count. After a lone 0-0, every shot would be worth nothing


def _lead(by_side: Floats) -> Floats:
    """Each side's value less its opponent's, or 0 where unknown."""
    return np.nan_to_num(by_side - by_side[::-1])


@np.errstate(invalid="ignore", divide="ignore")
def estimate_goals(kind: EvidenceKind, history: History, weights: Floats) -> Floats:
    """The goals that each side deserved by this kind of evidence: the mean, by their shares, of the counts it has.

    `weights` says how much each match counts towards the means that put a count on the scale of goals.
    """
    estimates = np.array([history.counts[count].T for count in kind.counts])
    if not kind.forecast:
        # A side that is ahead or a man down sits back, so its counts understate it.
        ahead = np.sign(_lead(history.goals.T)) + HALF_TIME_LEAD * _lead(history.counts["goals_ht"].T).clip(-2, 2)
        credit = kind.ahead * ahead + kind.red_card * np.sign(_lead(history.counts["red_cards"].T))
        estimates = np.array([_on_goal_scale(counts, history, weights, kind.stretch, credit) for counts in estimates])
    known, shares = np.isfinite(estimates), list(kind.counts.values())
    mixed = np.tensordot(shares, np.where(known, estimates, 0), 1) / np.tensordot(shares, known, 1)
    if kind.forecast:
        mixed += (kind.stretch - 1) / 2 * _lead(mixed)
    return mixed.clip(0)


def _on_goal_scale(counts: Floats, history: History, weights: Floats, stretch: float, credit: Floats) -> Floats:
    """`mean goals + stretch * goals per count * (count - its mean) + credit - its mean`, by competition and side."""
    known, group = np.isfinite(counts).all(axis=0), history.competition + 1
    shares = weights * known
    shares /= np.bincount(group, shares)[group]

    def mean(by_side: Floats) -> Floats:
        return np.array([np.bincount(group, shares * side)[group] for side in by_side])

    per_90 = np.where(known, counts, 0) / history.length
    mean_goals, mean_count = mean(history.goals.T / history.length), mean(per_90)
    conversion = mean_goals.sum(axis=0) / mean_count.sum(axis=0)
    estimates = mean_goals + stretch * conversion * (per_90 - mean_count) + credit - mean(credit)
    return np.where(known & (known.sum() >= FEWEST_MATCHES), estimates, np.nan)


def with_win_bonus(history: History, bonus: float, weights: Floats, strength: Floats) -> Floats:
    """The scores, with who won counting for more and by how much for less.

    Every win is widened by the bonus. All margins are then narrowed until stronger teams are as far
    ahead as they really were, so forecasts expect no wider margins and no more goals than before.
    """
    goals = history.goals.T / history.length
    if not bonus:
        return goals
    wider = (goals + bonus * np.sign(_lead(goals))).clip(0)
    wider *= (goals @ weights).sum() / ((wider @ weights).sum() or 1)
    favoured = weights * _lead(strength[history.sides.T])
    real, widened = np.vdot(favoured, goals), np.vdot(favoured, wider)
    narrowing = real / widened if 0 < real < widened else 1
    return (wider + (narrowing - 1) / 2 * _lead(wider)).clip(0)
