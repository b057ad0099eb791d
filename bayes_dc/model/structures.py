"""The shipped structures, which `Model(structure=...)` takes by name. Each is also an example to copy."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayes_dc.maths.scores import Tensor
from bayes_dc.model.dixon_coles import DixonColes, standard_rates
from bayes_dc.model.match_tensors import MatchTensors

STRENGTH_STEP, LEVEL_STEP = 0.08, 0.03  # the sd of a year's change in a team's strength, and in log goals overall
KNOTS = 20.0 * np.arange(13) ** 2  # in days ago: close together lately, and eight years in all
MOST_SHARED = 10  # goals that the two sides have in common; the prior leaves more than that a chance below 1e-12


def negative_binomial(m: MatchTensors) -> Tensor:
    """Goals that vary more than Poisson counts do: `variance = mean + mean ** 2 / alpha`, for each side apart."""
    home_rate, away_rate, _ = standard_rates(m)
    alpha = pm.LogNormal("alpha", np.log(30), 1)
    return pm.NegativeBinomial.dist(mu=pt.stack([home_rate, away_rate], axis=-1), alpha=alpha)


def bivariate_poisson(m: MatchTensors) -> Tensor:
    """Each side's goals are a Poisson count of its own plus one that both share (Karlis and Ntzoufras, 2003)."""
    home_rate, away_rate, _ = standard_rates(m)
    shared_rate = pm.Gamma("shared_rate", mu=0.08, sigma=0.05)
    return pm.CustomDist.dist(
        home_rate,
        away_rate,
        shared_rate,
        logp=_bivariate_poisson_logp,
        signature="(),(),()->(2)",
        dtype="int64",
        class_name="BivariatePoisson",
    )


def _bivariate_poisson_logp(goals: Tensor, home_rate: Tensor, away_rate: Tensor, shared_rate: Tensor) -> Tensor:
    """`P(x, y) = Poisson(x) Poisson(y) exp(-shared_rate) * sum over k of C(x, k) C(y, k) k! ratio ** k`."""
    x, y = goals[..., 0], goals[..., 1]
    ratio, total = shared_rate / (home_rate * away_rate), 1.0
    for k in range(MOST_SHARED, 0, -1):  # Horner's rule
        total = 1 + (x - k + 1) * (y - k + 1) / k * ratio * total
    apart = pm.logp(pm.Poisson.dist(home_rate), x) + pm.logp(pm.Poisson.dist(away_rate), y)
    return apart - shared_rate + pt.log(total)


def random_walk(m: MatchTensors) -> Tensor:
    """In place of time decay, each strength and the level of goals follow random walks back from today's values."""
    home_rate, away_rate, rho = standard_rates(m)
    pm.modelcontext(None).add_coord("days_back", KNOTS[1:])
    strength_steps = STRENGTH_STEP * pm.Normal("strength_step_z", dims=("team", "days_back"))
    level_steps = LEVEL_STEP * pm.Normal("level_step_z", dims="days_back")

    # How much of each step lies between a match and today. A step's sd grows as the root of its length in years.
    lengths = np.diff(KNOTS)
    taken = pt.clip((m.days_ago[:, None] - KNOTS[:-1]) / lengths, 0, 1) * np.sqrt(lengths / 365)
    lead = (taken * (strength_steps[m.home] - strength_steps[m.away])).sum(axis=-1)
    level = (taken * level_steps).sum(axis=-1)
    return DixonColes.dist(home_rate * pt.exp(level + lead), away_rate * pt.exp(level - lead), rho)
