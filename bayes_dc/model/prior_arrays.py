"""Priors as the arrays that the formulas take, and the ratings that they give a team with no results."""

import math
import zlib
from typing import Any

import numpy as np

from bayes_dc.maths.scores import Arrays, Bools, Floats
from bayes_dc.model import formulas
from bayes_dc.model.families import Normal, as_table, simplest
from bayes_dc.model.priors import LOCATIONS, Priors
from bayes_dc.model.quantiles import Z, look_up
from bayes_dc.model.terms import Terms


def prior_arrays(priors: Priors, terms: Terms, newcomer: Bools) -> Arrays:
    """The prior's means and scales for the fitted teams. If any prior is not normal, its tables of quantiles too."""
    arrays: dict[str, Any] = _shares(priors, newcomer, np.array([terms.widths.get(team, 1) for team in terms.teams]))
    *locations, rho = (simplest(getattr(priors, name)) for name in LOCATIONS)
    if all(isinstance(simplest(prior), Normal) for prior in priors._families.values()) and not priors._learnt_scales:
        arrays = formulas.spreads(priors.attack_sd, priors.defence_sd, arrays)
        arrays["rho_mean"], arrays["rho_sd"] = rho
    else:
        # The intercept and home advantage are then read from their tables, and added in their places.
        locations = [Normal(0, 0)] * 2
        arrays["is_intercept"], arrays["is_home_advantage"] = np.eye(2, 2 + len(terms.effects))
        tables = [as_table(simplest(getattr(priors, name))) for name in formulas.TABLES[:-1]]
        arrays["quantiles"] = [*tables, terms.rating_quantiles or Z]
    arrays["match_effect_mean"] = [each.mean for each in (*locations, *terms.effects)]
    arrays["match_effect_sd"] = [each.sd for each in (*locations, *terms.effects)]
    arrays["team_columns"] = terms.team_columns(terms.teams, newcomer)
    arrays["team_effect_mean"], arrays["team_effect_sd"], arrays["team_effect_correlation"] = np.transpose(
        terms.team_priors(priors)
    )
    return {name: np.array(values, float, order="C") for name, values in arrays.items()}


def _shares(priors: Priors, newcomer: Bools, widths: Floats | float = 1.0) -> Arrays:
    """The factors that turn the ratings' scale into the sds of strength and style, and the newcomers' own sd."""
    assert priors.correlation is not None and priors.newcomer is not None
    own_scale = newcomer & (not priors._newcomers_share_scale)
    return {
        "newcomer_sd": widths * own_scale * priors.newcomer.sd,
        "strength_share": widths * ~own_scale * math.sqrt((1 + priors.correlation) / 2),
        "style_share": np.array(math.sqrt((1 - priors.correlation) / 2)),
    }


def over_draws(prior: Arrays) -> Arrays:
    """Give the prior's vectors a last axis, so that they broadcast over draws."""
    return {name: values[:, None] if values.ndim == 1 else values for name, values in prior.items()}


def draw_newcomers(
    priors: Priors, terms: Terms, teams: list[str], values: formulas.Parameters, seed: int
) -> tuple[Floats, Floats]:
    """The attack and defence of teams with no results, by team and draw, from the newcomer prior."""
    newcomer = np.ones(len(teams), bool)
    # Seeded by name, so that a team has the same draws whatever it is priced with.
    generators = [np.random.default_rng([seed, zlib.crc32(team.encode())]) for team in teams]
    z = np.stack([rng.standard_normal((2, len(values.rho))) for rng in generators], axis=1)
    z -= z.mean(axis=-1, keepdims=True)  # so that a lone draw is the prior's centre
    strength, style = look_up(np.array(terms.rating_quantiles), z) if terms.rating_quantiles else z
    attack_sd, defence_sd = values.scales if priors._learnt_scales else (priors.attack_sd, priors.defence_sd)
    spread = formulas.spreads(attack_sd, defence_sd, over_draws(_shares(priors, newcomer)))
    attack, defence = formulas.deviations(strength, style, spread)
    columns = terms.team_columns(teams, newcomer)
    return (
        values.attack_base + columns @ values.attack_effect + attack,
        values.defence_base + columns @ values.defence_effect + defence,
    )
