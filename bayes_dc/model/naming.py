"""Each covariate, and team home advantage, as a variable with its own name and labels."""

from collections import defaultdict
from itertools import product

from bayes_dc.maths.scores import Tensor
from bayes_dc.model import formulas
from bayes_dc.model.terms import Terms

BY_TEAM = "team_home_advantage"
# Our variables, data and dimensions, and then the dimensions that ArviZ makes.
TAKEN = {*formulas.NAMED_VARIABLES, *formulas.SCALES, *formulas.BY_MATCH_FREE_VARIABLES, BY_TEAM} | set(
    "strength style team team_term match_term match side goals weight home_index away_index at_home days_ago "  # noqa: SIM905
    "further_term other_evidence counted_twice chain draw sample summary ci_bound component group".split()
)


def variable_name(covariate: str) -> str:
    """A covariate's own name, or `effect_of_` and its name where that is taken or netCDF would refuse it."""
    # A saved file spells the labels of a dimension along `<dimension>_letter`.
    is_free = covariate[:1].isalnum() and covariate not in TAKEN and not covariate.endswith(("_effect_on", "_letter"))
    return covariate if is_free else f"effect_of_{covariate}"


def named_effects(terms: Terms, effects: Tensor) -> tuple[dict[str, tuple[Tensor, str]], dict[str, list[str]]]:
    """The variables, each with its dimension, and the labels along those dimensions.

    `effects` is `match_effect`, `attack_effect` and `defence_effect`, joined on the first axis, in NumPy or PyTensor.
    A covariate `wet` lies along `wet_effect_on`, whose labels are what follows "wet: " in `Fit.effects`.
    """
    rows = defaultdict[str, dict[str, int]](dict)  # by variable and label
    for row, effect in enumerate(terms.effects, start=2):  # after the intercept and home advantage
        if effect.scope == "host":
            rows[BY_TEAM][effect.label] = row
        elif effect.scope == "covariate":
            rows[variable_name(effect.label)][effect.name.removeprefix(f"{effect.label}: ")] = row
    labels = terms.labels()
    for row, (rating, term) in enumerate(
        product(["attack", "defence"], labels["team_term"]), len(labels["match_term"])
    ):
        if term in terms.team_spreads:
            covariate, label = f"{term}: {rating}".split(": ", 1)  # a text column has a term for each category
            rows[variable_name(covariate)][label] = row

    variables = {}
    for name, row_of in rows.items():
        dim = "team" if name == BY_TEAM else f"{name}_effect_on"
        variables[name], labels[dim] = (effects[list(row_of.values())], dim), list(row_of)
    return variables, labels
