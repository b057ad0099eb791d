"""Whether scores simulated from the fit look like the real ones."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.diagnostics.checks import Check, grade
from bayes_dc.diagnostics.pointwise import rates_by_block, replicate, shares, thin
from bayes_dc.fits.fit import Fit
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.rates import Rates
from bayes_dc.maths.bands import band
from bayes_dc.maths.game_state import Setting
from bayes_dc.maths.scores import Floats, limit_rho

DRAWS = 500
RECENT_DAYS = 365
NEGLIGIBLE_SHARE = 1e-9  # of all the weight; the oldest matches that add up to less are not replayed
Z_NOTE, Z_ALARM = 3.0, 4.0
Z_ALARM_WITH_ODDS = 6.0  # such a fit follows the market, and is meant to sit out a run of odd results
MATERIAL = 0.15  # with thousands of matches, a gap too small to matter is still many standard deviations
LIMITED_NOTE, LIMITED_ALARM = 0.02, 0.25
SPREAD = "spread of teams"
LOW_SCORES = {"0-0": (0, 0), "1-0": (1, 0), "0-1": (0, 1), "1-1": (1, 1)}

# Each check's title, its statistics, and the likeliest remedy.
GROUPS = {
    "goals": (
        "Goals",
        ["home goals", "away goals", "over 2.5"],
        "Look at the priors on the intercept and home advantage, and for mistyped scores.",
    ),
    "spread": (
        "Gaps between teams",
        [SPREAD],
        "The teams' goal differences are not spread as the ratings are. Look at attack_sd and defence_sd.",
    ),
    "results": (
        "Home wins and draws",
        ["home wins", "draws", "away wins"],
        "Prices will lean the same way. Look at the priors on home advantage and rho, and at which venues are neutral.",
    ),
    "low_scores": (
        "The four low scores",
        list(LOW_SCORES),
        "Let a rho vary, or widen its prior. If the gap stays, do not rely on correct-score prices for these.",
    ),
}
STATISTICS = ["home goals", "away goals", "over 2.5", "home wins", "draws", "away wins", *LOW_SCORES]


def _statistics(x: Floats, y: Floats) -> list[Any]:
    """The `STATISTICS` of each score x-y."""
    low_scores = [(x == home) & (y == away) for home, away in LOW_SCORES.values()]
    return [x, y, x + y > 2.5, x > y, x == y, x < y, *low_scores]


def _game_state_shift(rates: Rates, share: Floats, game_state: Setting) -> Floats:
    """How far game state moves each statistic at the posterior mean of the rates, summed over matches by `share`."""
    plain = ScoreDistribution.of(Rates(*(draws.mean(axis=-1, keepdims=True) for draws in rates)))
    grids = (np.tensordot(share, scores.grids(), 1) for scores in (plain, replace(plain, game_state=game_state)))
    before, after = (np.tensordot(_statistics(*np.indices(grid.shape)), grid) for grid in grids)
    return after - before


def _replay(fit: Fit, share: Floats) -> tuple[Floats, float | None]:
    """`STATISTICS` and `SPREAD` as `(n_statistics, 1 + n_draws)`, and the share of draws in which rho was limited.

    The real scores come first, as if they were one more draw. The share is None unless they are Dixon-Coles.
    """
    history, rng = fit._history, np.random.default_rng(fit.posterior.seed)
    totals, limited = np.zeros((len(STATISTICS), 1 + fit.draws)), []
    goal_difference, team = 0, np.arange(len(history.teams))[:, None]
    for rows, rates in rates_by_block(fit, int(np.argmax(share.cumsum() > NEGLIGIBLE_SHARE))):
        x, y = np.dstack([history.goals[rows].T, replicate(fit, rows, rates, rng)])
        weight = share[rows]
        totals += [weight @ values for values in _statistics(x, y)]
        sides = weight * (history.home[rows] == team) - weight * (history.away[rows] == team)
        goal_difference += sides @ (x - y)
        if isinstance(rates, Rates):
            # Replays are plain Dixon-Coles. Moved as far as game state moves each statistic, they follow the prices.
            totals[:, 1:] += _game_state_shift(rates, weight, fit.game_state)[:, None]
            limited.append(weight @ (limit_rho(*rates) != rates.rho).mean(axis=1))
    # The root mean square of the teams' goal differences per match, each team counted by its weight.
    spread = np.sqrt((0.5 / history.by_team(share, share)) @ goal_difference**2)
    return np.vstack([totals, spread]), sum(limited) if limited else None


def check_predictions(fit: Fit) -> Iterator[Check]:
    """Posterior predictive checks on the fit's own matches, weighted as it weights them, and on rho's range."""
    # Without the weights, only recent matches can be expected to look like the ratings of today.
    day = fit._history.day
    share = shares(fit.weights if fit._data.weights_known else 1.0 * (day > day[-1] - RECENT_DAYS))
    totals, limited = _replay(thin(fit, DRAWS), share)
    observed, simulated = totals[:, 0], totals[:, 1:]
    expected, (lower, upper) = simulated.mean(axis=1), band(simulated)
    z = (observed - expected) / simulated.std(axis=1).clip(1e-3)
    # Replays add their own luck to the ratings' uncertainty, so they overstate the spread: only too little counts.
    surprise = np.abs([*z[:-1], max(z[-1], 0)])
    columns = {"observed": observed, "expected": expected, "lower": lower, "upper": upper, "z": z, "surprise": surprise}
    table = pd.DataFrame({"statistic": [*STATISTICS, SPREAD], **columns})
    z_alarm = Z_ALARM_WITH_ODDS if fit.model and "odds" in fit.model.evidence else Z_ALARM
    for name in GROUPS:
        yield _check_group(name, table, z_alarm)
    if limited is not None:
        yield Check(
            "rho_limited",
            "Rho within its range",
            grade(alarm=limited > LIMITED_ALARM, note=limited > LIMITED_NOTE),
            limited,
            f"Rho had to be held inside a match's valid range in {limited:.1%} of draws.",
            "That is expected in very lopsided matches. If these are not, bring rho's prior nearer to 0.",
        )


def shown(statistic: str, value: float) -> str:
    """A statistic's value: goals for each match, or a share of matches."""
    return format(value, ".2f" if statistic in ("home goals", "away goals", SPREAD) else ".1%")


def _check_group(name: str, table: pd.DataFrame, z_alarm: float) -> Check:
    title, statistics, advice = GROUPS[name]
    table = table[table["statistic"].isin(statistics)].reset_index(drop=True)
    size, gap = table["surprise"], (table["observed"] - table["expected"]).abs()
    worst = table.loc[size.idxmax()]
    observed, expected, lower, upper = (shown(worst["statistic"], value) for value in worst["observed":"upper"])
    return Check(
        name,
        title,
        grade(alarm=((size > z_alarm) & (gap > MATERIAL * table["expected"])).any(), note=size.max() > Z_NOTE),
        size.max(),
        f"The largest gap is in {worst['statistic']}: {observed} in the data and {expected} in the model "
        f"({lower} to {upper}). It counts as {size.max():.1f} standard deviations.",
        advice,
        table,
    )
