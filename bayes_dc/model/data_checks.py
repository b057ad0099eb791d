"""Signs that a fit's data is not what its user thinks, raised before any sampling."""

import numpy as np

from bayes_dc.days import to_date
from bayes_dc.errors import DataError, listing, warn
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.model.choices import days_between_matches, is_international
from bayes_dc.model.evidence_kinds import MARKET_RATE, EvidenceKind
from bayes_dc.model.history import History
from bayes_dc.model.informed import informed_prior
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.scales import rough_strengths
from bayes_dc.model.terms import Terms

LONG_SILENCE = 730  # days
HALF_A_SEASON, TWO_SEASONS = 150, 600  # days of results; benchmarks/shapes.py measures what more would gain
STRAYS, BULK = 5, 100  # matches
STRANDED = 0.05  # the share of all weight, in groups apart from the main one, that is worth a warning
MOST_EXPECTED = 10  # goals, beyond those that the side scored
LEAST_EXPECTED, USUAL_GOALS = 0.3, 2.7  # of both sides in a typical match
TOO_GOOD, BEYOND_LUCK = 0.25, 4.5  # a correlation with what the teams' strengths leave unexplained, and its z


def refuse_stray_dates(history: History, as_of: int) -> None:
    """A mistyped year would make every other result ancient, and be fitted alone."""
    days = history.day[history.day < as_of]
    if len(days) >= BULK and (gaps := np.flatnonzero(np.diff(days[-STRAYS - 1 :]) > LONG_SILENCE)).size:
        row = len(days) - STRAYS + gaps[0]
        raise DataError(
            f"{history.teams[history.home[row]]} v {history.teams[history.away[row]]} is dated "
            f"{to_date(days[row]):%Y-%m-%d}, years after the other results. Mend it, or set an earlier as_of."
        )


def check_evidence(history: History, kind: EvidenceKind) -> None:
    """Refuse a kind of evidence that no result has, or whose values cannot be what it expects."""
    if not history.has(kind).any():
        remedy = f"Add the columns {', or '.join(f'home_{count} and away_{count}' for count in kind.counts)}."
        if MARKET_RATE in kind.counts:
            remedy = "Pass odds=read_odds(...), with 1X2 prices under the same dates and team names as the results."
        raise DataError(f"The model's evidence includes {kind.name}, but no result has any. {remedy}")
    for count in kind.counts:
        values, columns = history.counts[count], f"home_{count} and away_{count}"
        if (values < 0).any():
            raise DataError(f"{columns} cannot be negative; found {np.nanmin(values):g}. Leave an unknown value empty.")
        if kind.in_goals and count != MARKET_RATE and (known := np.isfinite(values).all(axis=1)).any():
            _check_expected_goals(f"{columns} cannot be expected goals", values[known], history.goals[known])


def _check_expected_goals(fault: str, expected: Floats, goals: Floats) -> None:
    """Refuse values, (n_matches, 2), that are not on the scale of goals or are swapped, with the likely cause."""
    total = expected.sum(axis=1)
    if not total.any():
        raise DataError(f"{fault}. All of them are 0. Leave an unknown value empty.")
    if len(total) > 2 and np.ptp(total) < 0.022 * total.mean() and round(total.mean()) in (1, 100):
        raise DataError(f"{fault}. They add up to {total.mean():.0f} in every match, like each side's share.")
    high = (expected > goals + MOST_EXPECTED).any(axis=1)
    typical = np.median(total[high if high.any() else total > 0])
    times = 10 ** abs(round(np.log10(typical / USUAL_GOALS)))
    if high.any():
        raise DataError(
            f"{fault}. {high.sum():,} of {len(high):,} matches have totals such as {typical:g}, "
            f"which look multiplied by {times:,}. Divide them by that."
        )
    if typical < LEAST_EXPECTED:
        raise DataError(
            f"{fault}. A typical match has {typical:.2g} in all, so they look divided by {times:,}, "
            "or given for each shot."
        )
    agreement = np.sign(np.diff(expected) * np.diff(goals))
    if agreement.sum() < -BEYOND_LUCK * np.linalg.norm(agreement):
        raise DataError(f"{fault}. They are higher for the side that loses, so they look swapped. Swap them back.")


def warn_of_hindsight(history: History) -> None:
    """Warn of a match covariate that foretells scores better than anything known before kick-off does.

    Even closing odds explain little of what the teams' strengths leave over.
    """
    if not history.covariates:
        return
    strength, _ = rough_strengths(history)
    margin, gap = history.goals @ [1, -1], strength[history.home] - strength[history.away]
    outcomes = np.column_stack([margin, history.goals.sum(axis=1), margin == 0])
    known_before = np.column_stack([np.ones(len(history)), history.at_home, gap, np.abs(gap)])
    for name, values in history.covariates.items():
        rows = np.isfinite(values).all(axis=1)
        before = _unexplained(outcomes[rows], known_before[rows])
        after = _unexplained(outcomes[rows], np.hstack([known_before, values])[rows])
        correlation = np.sqrt(np.max((before - after) / before.clip(1e-6), initial=0))
        is_ours = informed_prior(name, values)  # and so made of what was known before kick-off
        if correlation > TOO_GOOD and correlation * np.sqrt(rows.sum()) > BEYOND_LUCK and not is_ours:
            warn(
                f"The match covariate {name!r} predicts the score implausibly well: its correlation with "
                f"what the teams' strengths leave unexplained is {correlation:.2f}. If it is known only "
                "after kick-off, remove it, since real forecasts cannot use it and a backtest will flatter it."
            )


def _unexplained(outcomes: Floats, columns: Floats) -> Floats:
    """Each outcome's residual sum of squares, after least squares on the columns."""
    return np.square(outcomes - columns @ np.linalg.lstsq(columns, outcomes)[0]).sum(axis=0)


def unlinked_groups(history: History, weights: Floats) -> tuple[Ints, np.bool, str]:
    """Each team's group of linked teams; whether over 5% of the weight is outside the main one; and a sentence."""
    group = history.linked_groups()
    by_group = np.bincount(group[history.home], weights)
    members = sorted((history.teams[group == label].tolist() for label in np.unique(group)), key=len)
    names = listing([f"({listing(teams, 3)})" for teams in members], 4)
    sentence = f"No result links these {len(members)} groups of teams, so only the prior compares them: {names}."
    return group, by_group.max() < (1 - STRANDED) * by_group.sum(), sentence


def short_history(history: History) -> list[str]:
    """A sentence on what more seasons would gain, where the results of clubs cover too few."""
    days = history.day[-1] - history.day[0]
    if days > TWO_SEASONS or is_international(days_between_matches(history)):
        return []
    gain = "by half or more" if days < HALF_A_SEASON else "by a tenth to a third"
    return [f"The history is short. Five seasons would cut the forecasts' distance from the market {gain}."]


def warn_of_gaps(history: History, weights: Floats, model: ResolvedModel, terms: Terms, as_of: int) -> None:
    """Warn of stale results, unlinked teams, and teams that the odds or covariates miss."""
    if (silence := as_of - history.day[-1]) > LONG_SILENCE and model.half_life_days != np.inf:
        warn(f"The last result is {silence / 365:.0f} years before as_of, so little but the prior is left.")

    # A few teams that only play each other harm no other rating, and a price across groups has its own warning.
    _, matters, sentence = unlinked_groups(history, weights)
    if matters:
        warn(sentence)

    if "odds" in model.evidence:
        recent = history.between(history.day[-1] - 365, as_of)
        priced = 1.0 * np.isfinite(recent.counts[MARKET_RATE][:, 0])
        if unpriced := recent.teams[recent.by_team(priced, priced) == 0].tolist():
            warn(f"No odds from the last year were found for {listing(unpriced)}. Do the odds spell them alike?")

    if model.team_covariates:
        lacking = [team for team in terms.teams if team not in terms.team_values]
        if len(lacking) == len(history.teams):
            raise DataError(
                f"The covariates name none of the teams, such as {lacking[0]!r}, in rows dated before as_of."
            )
        if lacking:
            warn(f"These teams have no covariates, and count as average: {listing(lacking)}.")
