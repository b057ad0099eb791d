"""Whether the priors fight the data, and how much the answers lean on them."""

import math

import numpy as np
import pandas as pd

from bayes_dc.diagnostics.checks import Check, grade
from bayes_dc.errors import listing
from bayes_dc.fits import collapse
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.recipe import Recipe
from bayes_dc.maths.scores import Floats

SURPRISE_NOTE, SURPRISE_ALARM = 3.0, 4.0  # in standard deviations
LEAST_CONTRACTION = 0.05  # a smaller fall in variance is lost in Monte Carlo noise
SENSITIVE = 0.2
FLOOR = 100  # how far a draw's log-likelihood may lie below the median
MOST_TEAMS = 40  # enough for a median


def check_conflict(fit: Fit, recipe: Recipe) -> Check:
    """How far the data moved each prior's mean, against how far data drawn from that prior would.

    A free variable starts with mean 0 and variance 1. If the prior is right, the square of its posterior mean is on
    average its contraction, `1 - posterior variance`. The column `pull` is the root of the ratio of their sums, and
    `surprise` is the z-score of that.
    """
    rows = []
    for name, z, _, _ in recipe.prior_blocks(fit._data):
        contraction = (1 - z.var(axis=1)).clip(0)
        expected = contraction + LEAST_CONTRACTION + 4 / z.shape[1]
        pull = np.sqrt((z.mean(axis=1) ** 2).sum() / expected.sum())
        # The root of a chi-squared variable is near normal. For one parameter this is its z-score.
        terms = expected.sum() ** 2 / (expected @ expected)
        surprise = pull if len(z) == 1 else max((pull - 1) * np.sqrt(2 * terms), 0)
        rows.append((name, contraction.mean(), pull, surprise))
    table = pd.DataFrame(rows, columns=["prior", "contraction", "pull", "surprise"])
    worst = table.loc[table["surprise"].idxmax()]
    # With hundreds of teams, a prior that is only slightly too narrow is already surprising.
    fought = table[(table["surprise"] > SURPRISE_NOTE) & (table["pull"] > 1.5)]
    finding = "No prior is at odds with the data. The most stretched is"
    if len(fought):
        finding = f"The data fight the prior on {listing(fought['prior'].tolist())}. The worst is"
    return Check(
        "prior_conflict",
        "Priors against the data",
        grade(alarm=(fought["surprise"] > SURPRISE_ALARM).any(), note=len(fought)),
        worst["surprise"],
        f"{finding} {worst['prior']}, at {worst['surprise']:.1f} standard deviations.",
        "Widen or move that prior, in your structure or in dc.Priors (attack_sd and defence_sd set strength; "
        "correlation sets style), or leave it at its default.",
        table,
    )


def _sensitivity(draws: Floats, log_density: Floats) -> float:
    """The power-scaling sensitivity of Kallioinen and others (2024), as a median over the rows of `draws`.

    It is the slope, in `log2(alpha)` at 1, of the cumulative Jensen-Shannon distance between the posterior and the
    posterior with this density raised to the power alpha. For a distribution function P that moves at the rate D, the
    slope is `sqrt(log(2) / 8 * integral(D ** 2 / P) / integral(P))`. As in ArviZ, the larger of its two sides counts.
    """
    draws = draws[:: math.ceil(len(draws) / MOST_TEAMS)]
    widths, rank = np.diff(np.sort(draws)), np.arange(1, len(log_density))
    moves = np.cumsum(log_density[np.argsort(draws)] - log_density.mean(), axis=1)[:, :-1]
    sides = [(widths * moves**2) @ (1 / below) / (widths @ below) for below in (rank, rank[::-1])]
    return np.median(np.sqrt(np.log(2) / 8 * np.max(sides, axis=0)))


def check_sensitivity(fit: Fit, recipe: Recipe) -> Check:
    """Power scaling. Each prior is scaled alone, since the others would only add noise."""
    likelihood = recipe.log_likelihood(fit._data)
    # A normal approximation can stray where the likelihood is nil, and one such draw would swamp the rest.
    likelihood = np.fmax(likelihood, np.nanmedian(likelihood) - FLOOR)
    table = pd.DataFrame(
        [
            (name, _sensitivity(draws, log_prior), _sensitivity(draws, likelihood))
            for name, _, draws, log_prior in recipe.prior_blocks(fit._data)
        ],
        columns=["prior", "to_prior", "to_likelihood"],
    )
    worst = table.loc[table["to_prior"].idxmax()]
    return Check(
        "prior_sensitivity",
        "Sensitivity to the priors",
        grade(note=worst["to_prior"] > SENSITIVE),
        worst["to_prior"],
        f"Under power scaling, the prior that matters most is that on {worst['prior']}, with a sensitivity of "
        f"{worst['to_prior']:.2f}. These priors are meant to inform, so up to {SENSITIVE} passes.",
        "Make sure that you believe this prior: fit again with a wider one, and compare the prices.",
        table,
    )


def check_scale(spread: collapse.Spread) -> Check:
    """Whether a learnt scale has left the teams as far apart as the results show them to be."""
    verdict = grade(alarm=spread.has_collapsed, note=spread.has_shrunk)
    advice = f"A learnt scale can collapse under time decay. {collapse.ADVICE}"
    return Check("rating_scale", "Scale of the ratings", verdict, spread.fitted, str(spread), advice)
