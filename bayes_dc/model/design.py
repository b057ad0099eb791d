"""A model and its results, boiled down to the arrays that the graph takes as inputs."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayes_dc import limits
from bayes_dc.errors import DataError
from bayes_dc.maths.scores import Bools, Floats
from bayes_dc.model import formulas
from bayes_dc.model.choices import choose_memory, choose_priors, find_newcomers, strength_and_style_sd
from bayes_dc.model.evidence import Evidence, decay, weigh
from bayes_dc.model.history import History, to_date
from bayes_dc.model.spec import Model, Priors
from bayes_dc.model.terms import Terms

type Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Design:
    """Everything that a sampler needs, and that a posterior needs in order to be read."""

    model: Model  # with every choice made
    as_of: int
    history: History
    terms: Terms
    evidence: Evidence
    prior: Arrays
    sums: Arrays

    @classmethod
    def of(cls, history: History, model: Model, as_of: int, covariates: pd.DataFrame | None = None) -> "Design":
        """Make the model's choices from the days before `as_of`, and sum their evidence."""
        history = history.between(-math.inf, as_of)
        if not history.weight.any():
            raise DataError(f"There are no results to fit before {to_date(as_of):%Y-%m-%d}.")
        model = choose_memory(history, model)
        history = history.between(history.day[-1] - (model.history_days or math.inf), as_of)
        limits.check_limit("teams", len(history.teams), limits.TEAMS)

        decayed = decay(history, model, as_of)
        newcomer = find_newcomers(history, decayed)
        terms = Terms.of(history, model, as_of, decayed, covariates)
        priors = choose_priors(history, model.priors, decayed, newcomer, terms.team_columns(terms.teams))
        model = replace(model, priors=priors)
        evidence = weigh(history, model, as_of)
        prior = prior_arrays(priors, terms, terms.teams, newcomer)
        return cls(model, as_of, history, terms, evidence, prior, _sums(history, terms, evidence))

    @property
    def size(self) -> int:
        """The number of free variables."""
        return 2 * sum(self.prior["team_columns"].shape) + len(self.prior["match_effect_mean"]) + 1

    def parameters(self, points: Floats) -> formulas.Parameters:
        """The parameters at each column of `points`."""
        free = formulas.split(points, *self.prior["team_columns"].shape)
        return formulas.parameters(free, over_draws(self.prior))


def over_draws(prior: Arrays) -> Arrays:
    """Give the prior's vectors a last axis, so that they broadcast over draws."""
    return {name: values[:, None] if values.ndim == 1 else values for name, values in prior.items()}


def prior_arrays(priors: Priors, terms: Terms, teams: list[str], newcomer: Bools) -> Arrays:
    """The prior's means and scales for these teams."""
    assert priors.attack_sd and priors.defence_sd and priors.newcomer is not None
    strength_sd, style_sd = strength_and_style_sd(priors)
    team_effects = np.array(list(terms.team_priors(priors).values())).T
    match_effects = np.array(list(terms.match_priors(priors).values())).T
    arrays: dict[str, Any] = {
        "strength_sd": np.where(newcomer, priors.newcomer.sd, strength_sd),
        "style_sd": style_sd,
        "attack_share": 2 * priors.attack_sd / (priors.attack_sd + priors.defence_sd),
        "team_columns": np.column_stack([newcomer, terms.team_columns(teams)]),
        "team_effect_mean": team_effects[0],
        "team_effect_sd": team_effects[1],
        "match_effect_mean": match_effects[0],
        "match_effect_sd": match_effects[1],
        "rho_mean": priors.rho.mean,
        "rho_sd": priors.rho.sd,
    }
    return {name: np.array(values, dtype=float, order="C") for name, values in arrays.items()}


def _sums(history: History, terms: Terms, evidence: Evidence) -> Arrays:
    """The likelihood's sufficient statistics. A *cell* holds all meetings of two teams in one context."""
    contexts = terms.contexts(history)
    teams, levels = len(history.teams), len(contexts.columns)
    # In this order neighbouring cells have different teams, so the gradient's additions need not queue.
    key = ((history.away - history.home) % teams * teams + history.home) * levels + contexts.home_row
    _, first, cell = np.unique(key, return_index=True, return_inverse=True)
    home_goals, away_goals = evidence.goals.T

    x, y = history.goals.T.astype(np.intp)
    low = (x < 2) & (y < 2)
    low_weight = np.bincount((4 * cell + 2 * x + y)[low], evidence.score_weight[low], 4 * len(first))
    entry = np.flatnonzero(low_weight)

    indices = {
        "home": history.home[first],
        "away": history.away[first],
        "home_level": contexts.home_row[first],
        "away_level": contexts.away_row[first],
        "low_cell": entry // 4,
    }
    values = {
        "level_columns": contexts.columns,
        "cell_weight": np.bincount(cell, evidence.weight),
        "goals_for": history.by_team(home_goals, away_goals),
        "goals_against": history.by_team(away_goals, home_goals),
        "level_goals": np.bincount(np.append(contexts.home_row, contexts.away_row), evidence.goals.T.ravel()),
        "low_home_goals": entry // 2 % 2,
        "low_away_goals": entry % 2,
        "low_weight": low_weight[entry],
    }
    return {name: np.array(index, dtype=np.uint32) for name, index in indices.items()} | {
        name: np.array(value, dtype=float, order="C") for name, value in values.items()
    }
