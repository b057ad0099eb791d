"""The random variables that `dixon_coles.py` builds on. Each is non-centred: a function of a standard normal `_z`."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from bayes_dc.maths.scores import Floats, Tensor
from bayes_dc.model import formulas
from bayes_dc.model.families import Normal, Prior, as_table, simplest
from bayes_dc.model.match_tensors import MatchTensors, as_data
from bayes_dc.model.naming import named_effects
from bayes_dc.model.quantiles import look_up


def prior(name: str, distribution: Normal | Prior | float) -> Tensor:
    """A named parameter: `mean + sd * z`, or for another family its quantile at the probability of z."""
    z = pm.Normal(f"{name}_z")
    if isinstance(distribution, Normal):
        return pm.Deterministic(name, distribution.mean + distribution.sd * z)
    return pm.Deterministic(name, look_up(pt.as_tensor(as_table(simplest(distribution))), z))


def team_ratings(m: MatchTensors) -> tuple[Tensor, Tensor]:
    """Attack and defence, shape (n_teams,), each summing to zero.

    attack = team_columns @ attack_effect + strength + style, and defence likewise with style subtracted.
    The columns say whether a team is a newcomer, which league it is in, and what its covariates are.
    """
    arrays = m._prior_arrays
    # A transform can hold no data, so with one a structure would be compiled again for each day.
    reflection = None if m._design.model.structure else _Reflection(m._design.prior)
    strength = pm.Normal("strength_z", dims="team", default_transform=reflection)
    style = pm.Normal("style_z", dims="team")
    if "quantiles" in arrays:  # some prior is not normal, so the scales may be learnt and the ratings of any shape
        attack_sd, defence_sd = (prior(name, getattr(m._priors, name)) for name in formulas.SCALES)
        shape = arrays["quantiles"][-1]
        strength, style = look_up(shape, strength), look_up(shape, style)
        arrays = arrays | formulas.spreads(attack_sd, defence_sd, arrays)

    effects = formulas.team_effects(
        pm.Normal("attack_effect_z", dims="team_term"), pm.Normal("defence_effect_z", dims="team_term"), arrays
    )

    def rating(name: str, effect: Tensor, deviation: Tensor) -> Tensor:
        effect = pm.Deterministic(f"{name}_effect", effect, dims="team_term")
        raw = formulas.linear(arrays["team_columns"], effect) + deviation
        return pm.Deterministic(name, raw + pm.Deterministic(f"{name}_base", -raw.mean()), dims="team")

    attack, defence = map(rating, ("attack", "defence"), effects, formulas.deviations(strength, style, arrays))
    pm.Deterministic("strength", (attack + defence) / 2, dims="team")
    return attack, defence


def match_effects(m: MatchTensors, intercept: Tensor, home_advantage: Tensor) -> tuple[Tensor, Tensor]:
    """What competitions, regions, home grounds and covariates add to each side's log rate, shape (n_matches,)."""
    arrays, terms = m._prior_arrays, m._design.terms
    if not terms.effects:
        pm.Deterministic("match_effect", pt.stack([intercept, home_advantage]), dims="match_term")
        return 0.0, 0.0
    pm.modelcontext(None).add_coord("further_term", terms.labels()["match_term"][2:])
    z = pm.Normal("further_effect_z", dims="further_term")
    further = arrays["match_effect_mean"][2:] + arrays["match_effect_sd"][2:] * z
    if m._priors.home_advantage != Normal(0, 0):
        # These are differences from the common home advantage, so `pm.do` removes them when it removes that.
        further = pt.switch(pt.eq(home_advantage, 0) & as_data("only_at_home", terms.only_at_home[2:]), 0, further)
    effect = pm.Deterministic("match_effect", pt.concatenate([[intercept, home_advantage], further]), dims="match_term")
    return m._tensors["home_terms"] @ effect[2:], m._tensors["away_terms"] @ effect[2:]


def name_effects(m: MatchTensors) -> None:
    """Show each covariate's effects, and team home advantage, as a variable of its own."""
    model = pm.modelcontext(None)
    effects = pt.concatenate([model[f"{name}_effect"] for name in ("match", "attack", "defence")])
    variables, labels = named_effects(m._design.terms, effects)
    m._steps = [*variables, *formulas.NAMED_VARIABLES]
    for name, (values, dim) in variables.items():
        # A newcomer that is added later has no home advantage of its own.
        if dim != "team" or len(labels[dim]) == len(m._design.terms.teams):
            model.add_coord(dim, labels[dim])
            pm.Deterministic(name, values, dims=dim)


class _Reflection(Transform):
    """A Householder reflection of `strength_z`, in which PyMC's samplers mix well. The distribution does not change.

    Results say nothing about raising every team alike, so the posterior is long in that direction, which runs
    across all the axes. A sampler that scales each axis crawls along it. This turns it into the first axis.
    """

    name = "reflected"

    def __init__(self, arrays: dict[str, Floats]) -> None:
        sd = arrays.get("strength_sd", np.ones(len(arrays["team_columns"])))
        alike = np.divide(1, sd, out=np.ones_like(sd), where=sd > 0)
        mirror = alike / np.linalg.norm(alike)
        mirror[0] += 1
        self.mirror = mirror / np.linalg.norm(mirror)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value - 2 * (value * self.mirror).sum(axis=-1, keepdims=True) * self.mirror

    backward = forward

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.zeros_like(value)
