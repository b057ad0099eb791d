"""The model. For a match in which team h is at home to team a, and the score is x-y:

    log home_rate = intercept + home_advantage + attack[h] - defence[a]
    log away_rate = intercept                  + attack[a] - defence[h]

    P(x, y) = Poisson(x | home_rate) * Poisson(y | away_rate) * tau(x, y)

    tau(0, 0) = 1 - home_rate * away_rate * rho       tau(0, 1) = 1 + home_rate * rho
    tau(1, 0) = 1 + away_rate * rho                   tau(1, 1) = 1 - rho               and 1 elsewhere

    log-likelihood = sum over matches of weight * log P(x, y)
    weight = (1 - long_memory) * 0.5 ** (age / half_life) + long_memory * 0.5 ** (age / (7 * half_life))

For clubs, by default, the half-life is about 280 days, long_memory is 0.12, and each off-season adds 120 days of age.

The default priors, which `Priors` changes:

    intercept       ~ Normal(0.15, 0.5)
    home_advantage  ~ Normal(0.25, 0.12)
    rho             ~ Normal(-0.11, 0.045)
    attack, defence = strength + style, strength - style, each normal with an sd measured from the results

`fit` samples `inference/summed.py`, which is this model with like matches summed first. A test holds the two equal.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.dist_math import check_parameters

from bayes_dc.maths.scores import Tensor, limit_rho, tau
from bayes_dc.model.design import Design
from bayes_dc.model.match_tensors import MatchTensors, as_data
from bayes_dc.model.score_variable import DixonColesRV, checked_scores
from bayes_dc.model.variables import match_effects, name_effects, prior, team_ratings


def dixon_coles(m: MatchTensors) -> Tensor:
    """The distribution of the scores of some matches, shape (n_matches, 2)."""
    home_rate, away_rate, rho = standard_rates(m)
    return DixonColes.dist(home_rate, away_rate, rho)


def standard_rates(m: MatchTensors) -> tuple[Tensor, Tensor, Tensor]:
    """The default model's priors, and from them each side's expected goals, shape (n_matches,), and rho.

    Call it once in a structure of your own. It follows the `Model`'s priors, covariates and team home advantage.
    """
    intercept = prior("intercept", m._priors.intercept)
    home_advantage = prior("home_advantage", m._priors.home_advantage)
    rho = prior("rho", m._priors.rho)
    attack, defence = team_ratings(m)  # centred on a team's league and covariates, and lower for a newcomer
    home_effects, away_effects = match_effects(m, intercept, home_advantage)  # of competitions and covariates
    name_effects(m)

    # Where neutral matches can tell the two apart, half of the advantage comes off the visitors' goals.
    for_hosts = home_advantage * m.at_home * m._hosts_share
    against_visitors = home_advantage * m.at_home * (1 - m._hosts_share)

    home_rate = pt.exp(intercept + for_hosts + attack[m.home] - defence[m.away] + home_effects)
    away_rate = pt.exp(intercept - against_visitors + attack[m.away] - defence[m.home] + away_effects)
    m._standard_rates = [home_rate, away_rate]
    return home_rate, away_rate, rho


def observe(scores: Tensor, design: Design) -> None:
    """Observe the goals under Dixon-Coles scores, each match with its weight, and add any other evidence."""
    history, evidence = design.history, design.evidence
    home_rate, away_rate, rho, _ = scores.owner.op.dist_params(scores.owner)
    length = as_data("match_length", history.length)  # 4/3 after extra time
    home_rate, away_rate = home_rate * length, away_rate * length

    weight, goals = pm.Data("weight", evidence.score_weight, dims="match"), as_data("scored", history.goals.astype(int))
    DixonColes("goals", home_rate, away_rate, rho, weight, observed=goals, dims=("match", "side"))

    # Shots, xG and odds are weighted Poisson pseudo-counts of the same rates.
    counts, exposure = evidence.beyond_scores(history)
    if counts.any() or exposure.any():
        rates = pt.stack([home_rate, away_rate], axis=-1)
        terms = as_data("other_counts", counts) * pt.log(rates) - as_data("other_exposure", exposure)[:, None] * rates
        pm.Potential("other_evidence", terms.sum(axis=-1), dims="match")


class DixonColes(pm.Discrete):
    """The distribution of a match's score, for use in any PyMC model.

    A value is a pair, home goals then away goals, so the observed scores have the shape (n_matches, 2).
    Its log probability is `weight * log(Poisson(x | home_rate) * Poisson(y | away_rate) * tau(x, y))`.

    Parameters
    ----------
    home_rate, away_rate
        The goals that each side is expected to score.
    rho
        The dependence between low scores. It is clipped to its valid range match by match, as it is in
        prices, so its prior needs no bounds. 0 gives independent Poisson goals.
    weight
        What each match counts for in the likelihood, such as `decay_weights` gives. Random draws ignore it.

    Examples
    --------
    >>> with pm.Model():
    ...     rate = pm.LogNormal("rate", shape=2)
    ...     goals = dc.DixonColes("goals", rate[0], rate[1], pm.Normal("rho", 0, 0.1), observed=[[2, 1], [0, 0]])
    """

    rv_type = DixonColesRV
    rv_op = DixonColesRV.rv_op

    # PyMC calls this and `support_point` as plain functions, with the value or the variable first.
    def logp(value: Tensor, home_rate: Tensor, away_rate: Tensor, rho: Tensor, weight: Tensor) -> Tensor:
        x, y = value[..., 0], value[..., 1]
        poisson = pm.logp(pm.Poisson.dist(home_rate), x) + pm.logp(pm.Poisson.dist(away_rate), y)
        log_tau = pt.log(tau(x, y, home_rate, away_rate, limit_rho(home_rate, away_rate, rho)))
        unweighted = pt.switch((x < 0) | (y < 0), -np.inf, poisson + log_tau)
        weighted = pt.switch(pt.eq(weight, 0), 0, weight * unweighted)
        return check_parameters(weighted, home_rate >= 0, away_rate >= 0, weight >= 0, msg="rates >= 0, weight >= 0")

    def support_point(rv: Tensor, size: Tensor, home_rate: Tensor, away_rate: Tensor, *_: Tensor) -> Tensor:
        likeliest = pt.floor(pt.stack(pt.broadcast_arrays(home_rate, away_rate), axis=-1))
        return pt.broadcast_to(likeliest, rv.shape)

    def __new__(cls, name: str, *args: Any, observed: Any = None, **kwargs: Any) -> Tensor:
        return super().__new__(cls, name, *args, observed=checked_scores(observed), **kwargs)

    @classmethod
    def dist(
        cls, home_rate: Tensor, away_rate: Tensor, rho: Tensor = 0.0, weight: Tensor = 1.0, **kwargs: Any
    ) -> Tensor:
        """The distribution outside any model, for `pm.draw` and `pm.logp`."""
        return super().dist([pt.as_tensor(value) for value in (home_rate, away_rate, rho, weight)], **kwargs)
