"""What each kind of evidence says that the two sides of a match deserved, in goals per 90 minutes."""

import numpy as np

from bayes_dc.maths.scores import Floats
from bayes_dc.model.evidence_kinds import HALF_TIME, RED_CARDS, EvidenceKind
from bayes_dc.model.history import History

HALF_TIME_LEAD = 0.27  # what each goal of it, up to two, says of time spent ahead, where a win says 1
FEWEST_MATCHES = 5  # whose goals set the scale of a count. After a lone 0-0, every shot would be worth nothing


def _difference(by_side: Floats) -> Floats:
    """The home side's value less the away side's, or 0 where unknown."""
    difference = by_side[:, 0] - by_side[:, 1]
    return np.where(np.isnan(difference), 0, difference)


def _shift(estimates: Floats, to_home: Floats) -> Floats:
    """Move goals from the away side to the home side."""
    return np.column_stack([estimates[:, 0] + to_home, estimates[:, 1] - to_home])


def estimate_goals(kind: EvidenceKind, history: History, weight: Floats) -> Floats:
    """The goals that each side deserved by this kind of evidence, or NaN. `weight` says which matches set the scale."""
    if kind.forecast:
        expected = _mix([history.counts[count] for count in kind.counts], kind)
        return _shift(expected, (kind.stretch - 1) / 2 * _difference(expected)).clip(0)

    # A side that is ahead or a man down sits back, so its counts understate it.
    allowance = np.zeros(len(history))
    if kind.ahead:
        half_time_lead = _difference(history.counts[HALF_TIME]).clip(-2, 2)
        allowance += kind.ahead * (np.sign(_difference(history.goals)) + HALF_TIME_LEAD * half_time_lead)
    if kind.red_card:
        allowance += kind.red_card * np.sign(_difference(history.counts[RED_CARDS]))
    estimates = [_on_goal_scale(history.counts[n], history, weight, kind.stretch, allowance) for n in kind.counts]
    return _mix(estimates, kind).clip(0)


def _on_goal_scale(counts: Floats, history: History, weight: Floats, stretch: float, allowance: Floats) -> Floats:
    """Counts turned into goals, with the same mean as goals in each competition and on each side."""
    known = ~np.isnan(counts[:, 0] + counts[:, 1])
    if known.sum() < FEWEST_MATCHES:
        return counts * np.nan
    per_90 = np.array([*history.goals.T, *np.where(known, counts.T, 0)]) / history.length
    means = _means_by_competition(np.vstack([per_90, allowance]), weight * known, history)
    mean_goals, mean_count, mean_allowance = means[:2], means[2:4], means[4]
    with np.errstate(invalid="ignore", divide="ignore"):
        conversion = mean_goals.sum(axis=0) / mean_count.sum(axis=0)
        estimates = mean_goals + stretch * conversion * (per_90[2:] - mean_count)
    return _shift(estimates.T, np.where(known, allowance - mean_allowance, np.nan))


def _means_by_competition(rows: Floats, weight: Floats, history: History) -> Floats:
    """The weighted mean of each row over each match's competition."""
    group = history.competition + 1
    with np.errstate(invalid="ignore", divide="ignore"):
        sums = np.array([np.bincount(group, weight * row) for row in rows])
        return (sums / np.bincount(group, weight))[:, group]


def _mix(estimates: list[Floats], kind: EvidenceKind) -> Floats:
    """The mean, by their shares, of those of a kind's estimates that each match has."""
    total, shares = np.zeros_like(estimates[0]), np.zeros_like(estimates[0])
    for estimate, share in zip(estimates, kind.counts.values(), strict=True):
        known = np.isfinite(estimate)
        total += share * np.where(known, estimate, 0)
        shares += share * known
    with np.errstate(invalid="ignore"):
        return total / shares


def with_win_bonus(history: History, bonus: float, weight: Floats, strength: Floats) -> Floats:
    """The scores, with who won counting for more and by how much for less.

    Every win is widened by the bonus. All margins are then narrowed until stronger teams are as far
    ahead as they really were, so forecasts expect no wider margins and no more goals than before.
    """
    goals = history.goals / history.length[:, None]
    if not bonus:
        return goals
    wider = _shift(goals, bonus * np.sign(_difference(goals))).clip(0)
    wider *= (weight @ goals).sum() / ((weight @ wider).sum() or 1)
    favoured = weight * (strength[history.home] - strength[history.away])
    real, widened = favoured @ _difference(goals), favoured @ _difference(wider)
    narrowing = real / widened if 0 < real < widened else 1
    return _shift(wider, (narrowing - 1) / 2 * _difference(wider)).clip(0)
