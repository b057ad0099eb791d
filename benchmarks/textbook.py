"""The model as tutorials write it: a likelihood term for each match, sampled with PyMC's defaults."""

import numpy as np
import pandas as pd
import pymc as pm


def sample_textbook(matches, as_of, seed=1):
    """Fit hierarchical, independent attack and defence ratings with the customary decay."""
    codes, teams = pd.factorize(pd.concat([matches.home_team, matches.away_team]))
    home, away = codes.reshape(2, -1)
    x, y = matches.home_goals.to_numpy(int), matches.away_goals.to_numpy(int)
    weight = np.exp(-0.0019 * (pd.Timestamp(as_of) - matches.date).dt.days.to_numpy())
    at_home = 1.0 - matches.neutral.to_numpy(float)
    with pm.Model(coords={"team": teams}):
        attack = pm.ZeroSumNormal("attack", pm.HalfNormal("attack_sd", 1), dims="team")
        defence = pm.ZeroSumNormal("defence", pm.HalfNormal("defence_sd", 1), dims="team")
        intercept = pm.Normal("intercept", 0, 1)
        advantage = pm.Normal("home_advantage", 0.25, 0.25)
        rho = pm.Normal("rho", 0, 0.1)
        home_rate = pm.math.exp(intercept + advantage * at_home + attack[home] - defence[away])
        away_rate = pm.math.exp(intercept + attack[away] - defence[home])
        tau = 1 + rho * (
            -home_rate * away_rate * ((x == 0) & (y == 0))
            + home_rate * ((x == 0) & (y == 1))
            + away_rate * ((x == 1) & (y == 0))
            - 1.0 * ((x == 1) & (y == 1))
        )
        goals = pm.logp(pm.Poisson.dist(home_rate), x) + pm.logp(pm.Poisson.dist(away_rate), y)
        pm.Potential("likelihood", (weight * (goals + pm.math.log(pm.math.maximum(tau, 1e-10)))).sum())
        return pm.sample(chains=4, random_seed=seed, quiet=True)
