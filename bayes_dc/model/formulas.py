"""The formulas of `dixon_coles.py` on flat arrays: from standard normal variables to ratings, and on to goal rates.

PyTensor runs these lines on one point, in the summed model. NumPy runs them on all draws at once, along a last axis.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from bayes_dc.maths.scores import Tensor
from bayes_dc.model.quantiles import look_up

# The free variables, each standard normal before the data, and the dimension of each.
FREE_VARIABLES = {
    "strength_z": "team",
    "style_z": "team",
    "attack_effect_z": "team_term",
    "defence_effect_z": "team_term",
    "match_effect_z": "match_term",
    "rho_z": None,
}

# The same as `dixon_coles.py` names them, in the same order. It has a variable for each part of `match_effect_z`.
BY_MATCH_FREE_VARIABLES = (
    *("strength_z", "style_z", "attack_effect_z", "defence_effect_z"),
    *("match_effect_z", "intercept_z", "home_advantage_z", "further_effect_z", "rho_z", "attack_sd_z", "defence_sd_z"),
)
# The variables that every posterior shows.
NAMED_VARIABLES = {
    "attack": "team",
    "defence": "team",
    "intercept": None,
    "home_advantage": None,
    "rho": None,
    "match_effect": "match_term",
    "attack_effect": "team_term",
    "defence_effect": "team_term",
    "attack_base": None,
    "defence_base": None,
}

# Where any prior is not normal, these are the rows of `prior["quantiles"]`. The two scales are then named
# variables too, and their free variables come last in a point.
TABLES = ("intercept", "home_advantage", "rho", "attack_sd", "defence_sd", "rating_shape")
SCALES = {"attack_sd": "attack_sd_z", "defence_sd": "defence_sd_z"}


class Parameters(NamedTuple):
    """The model's parameters. Attack and defence each sum to zero, and higher is better in both."""

    attack: Tensor
    defence: Tensor
    attack_effect: Tensor
    defence_effect: Tensor
    attack_base: Tensor  # the prior mean of an established team with average covariates
    defence_base: Tensor
    match_effect: Tensor  # the intercept, home advantage, and then any further match terms
    rho: Tensor
    scales: Tensor  # one for each of SCALES, or none where all priors are normal


def named(values: Parameters) -> dict[str, tuple[Tensor, str | None]]:
    """The variables of a posterior, each with its dimension."""
    draws = values._asdict() | {"intercept": values.match_effect[0], "home_advantage": values.match_effect[1]}
    scales = {name: (scale, None) for name, scale in zip(SCALES, values.scales, strict=False)}
    return {name: (draws[name], dim) for name, dim in NAMED_VARIABLES.items()} | scales


def from_named(draws: Mapping[str, Tensor]) -> Parameters:
    """The parameters among the variables that `named` lists, each with its draws along the last axis."""
    scales = np.reshape([draws[name] for name in SCALES if name in draws], (-1, len(draws["rho"])))
    return Parameters._make([*(draws[name] for name in Parameters._fields[:-1]), scales])


def free_variables(prior: Mapping[str, Tensor]) -> dict[str, str | None]:
    """The free variables under these priors, in the order of a flat point, each with its dimension."""
    return FREE_VARIABLES | dict.fromkeys(SCALES.values()) if "quantiles" in prior else FREE_VARIABLES


def lengths(prior: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The length of each dimension."""
    columns = prior["team_columns"]
    return {"team": columns.shape[0], "team_term": columns.shape[1], "match_term": prior["match_effect_sd"].shape[0]}


def size(prior: Mapping[str, Tensor]) -> int:
    """The length of a flat point."""
    length = lengths(prior)
    return sum(length[dim] if dim else 1 for dim in free_variables(prior).values())


def blocks(point: Tensor, prior: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A flat point, or points of shape (n_free_variables, n_points), cut into the named free variables."""
    free, start, length = {}, 0, lengths(prior)
    for name, dim in free_variables(prior).items():
        free[name] = point[start : start + length[dim]] if dim else point[start]
        start = start + (length[dim] if dim else 1)
    return free


def spreads(attack_sd: Tensor, defence_sd: Tensor, prior: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The two scales as the sd of each team's strength, the sd of style, and attack's share of both."""
    sd = (attack_sd + defence_sd) / 2
    return {
        "strength_sd": prior["newcomer_sd"] + prior["strength_share"] * sd,
        "style_sd": prior["style_share"] * sd,
        "attack_share": attack_sd / sd,
    }


def deviations(strength_z: Tensor, style_z: Tensor, spread: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
    """How far attack and defence lie from their prior means."""
    strength, style = spread["strength_sd"] * strength_z, spread["style_sd"] * style_z
    return spread["attack_share"] * (strength + style), (2 - spread["attack_share"]) * (strength - style)


def linear(columns: Tensor, effects: Tensor) -> Tensor:
    """`columns @ effects`. For one point a plain sum is as quick, and leaves compiled code with no need of BLAS."""
    # With a single column, `dot` is four times as quick as `@`.
    return columns.dot(effects) if effects.ndim == 2 else (columns * effects).sum(axis=1)


def team_effects(attack_z: Tensor, defence_z: Tensor, prior: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
    """What each team term adds to attack and to defence: a bivariate normal pair, by its Cholesky factor."""
    mean, sd, correlation = prior["team_effect_mean"], prior["team_effect_sd"], prior["team_effect_correlation"]
    return mean + sd * attack_z, mean + sd * (correlation * attack_z + (1 - correlation**2) ** 0.5 * defence_z)


def parameters(free: Mapping[str, Tensor], prior: Mapping[str, Tensor]) -> Parameters:
    """Apply the priors to the free variables."""
    match_effect = prior["match_effect_mean"] + prior["match_effect_sd"] * free["match_effect_z"]
    if "quantiles" in prior:
        table = {name: prior["quantiles"][row] for row, name in enumerate(TABLES)}
        for position, name in enumerate(["intercept", "home_advantage"]):
            match_effect += prior[f"is_{name}"] * look_up(table[name], free["match_effect_z"][position])
        rho = look_up(table["rho"], free["rho_z"])
        scales = [look_up(table[name], free[z]) for name, z in SCALES.items()]
        strength, style = (look_up(table["rating_shape"], free[z]) for z in ("strength_z", "style_z"))
        attack, defence = deviations(strength, style, spreads(scales[0], scales[1], prior))
    else:
        rho, scales = prior["rho_mean"] + prior["rho_sd"] * free["rho_z"], []
        attack, defence = deviations(free["strength_z"], free["style_z"], prior)

    attack_effect, defence_effect = team_effects(free["attack_effect_z"], free["defence_effect_z"], prior)
    attack += linear(prior["team_columns"], attack_effect)
    defence += linear(prior["team_columns"], defence_effect)
    attack_base, defence_base = -attack.mean(axis=0), -defence.mean(axis=0)
    return Parameters(
        attack + attack_base,
        defence + defence_base,
        attack_effect,
        defence_effect,
        attack_base,
        defence_base,
        match_effect,
        rho,
        scales,
    )


def rate_factors(attack: Tensor, defence: Tensor, level: Tensor, exp: Callable[[Tensor], Tensor]) -> tuple[Tensor, ...]:
    """`exp(level)`, `exp(attack)` and `exp(-defence)`, whose product is a goal rate. That spares an `exp` a match."""
    return exp(level), exp(attack), exp(-defence)
