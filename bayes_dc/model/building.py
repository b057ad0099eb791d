"""From a structure and some results to a PyMC model, with the checks on what the structure returned."""

from dataclasses import replace
from itertools import chain

import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import ancestors, graph_replace

from bayes_dc.data.columns import SIDES
from bayes_dc.data.matches import Source
from bayes_dc.days import DateLike
from bayes_dc.errors import BayesDCError, DataError, listing, needs_poisson_rates
from bayes_dc.maths.scores import Tensor
from bayes_dc.model import structures
from bayes_dc.model.design import Design
from bayes_dc.model.dixon_coles import DixonColes, dixon_coles, observe
from bayes_dc.model.evidence import Evidence
from bayes_dc.model.match_tensors import Columns, MatchTensors, as_data
from bayes_dc.model.spec import Model, as_model
from bayes_dc.model.training import TrainingData

FOR_STANDARD_RATES = ("priors", "team_covariates", "match_covariates", "team_home_advantage")
SHAPE = (
    "A structure must return the distribution of each match's home and away goals, with the shape (n_matches, 2), "
    "such as dc.DixonColes.dist(home_rate, away_rate, rho) or pm.Poisson.dist(pm.math.stack([home, away], axis=-1)). "
    'A pm.CustomDist of the pair needs a signature, such as "(),()->(2)" for two parameters.'
)


class BuiltModel:
    """The PyMC model that a design's structure gives, observing the design's results, which are rows of `table`.

    Attributes
    ----------
    m, scores
        The structure's argument, and the distribution that it returned.
    name
        What to call that distribution, such as "NegativeBinomial".
    by_side
        For scores that are not Dixon-Coles: whether their log probability has a term for each side, or one for both.
    variables
        The free and deterministic variables, each after its parents.
    """

    def __init__(self, design: Design, table: pd.DataFrame, as_of: int, columns: Columns) -> None:
        structure = design.model.structure or dixon_coles
        function = getattr(structures, structure) if isinstance(structure, str) else structure
        requested = design.model.requested or Model()
        with pm.Model(
            coords=design.terms.labels() | {"match": range(len(design.history)), "side": SIDES}, model=None
        ) as model:
            self.m = m = MatchTensors(design, table, as_of, columns)
            self.scores = function(m)
            _check_returned(self.scores, model)
            op = self.scores.owner.op
            self.name = type(op).__name__.removesuffix("RV") if hasattr(op, "dist_params") else "not Dixon-Coles"
            self.is_dixon_coles = isinstance(op, DixonColes)
            if self.is_dixon_coles:
                observe(self.scores, design)
            else:
                design = _of_scores_alone(design, requested, self.name)
                terms = log_probability(self.scores, as_data("scored", design.history.goals.astype(int)), model)
                self.by_side = terms.ndim == 2
                weight = pm.Data("weight", design.weights, dims="match")
                pm.Potential("goals", weight * (terms.sum(axis=-1) if self.by_side else terms), dims="match")
        _refuse_text_as_numbers(m, model)
        if not m._standard_rates:
            _refuse_unused_settings(requested, m)

        self.design, self.pymc = design, model
        self.variables = [each for each in model.named_vars.values() if each in model.unobserved_RVs]
        if m._standard_rates and not self.reads(model["rho"]):  # the structure threw our rho away
            self.variables = [each for each in self.variables if each.name not in ("rho", "rho_z")]
        self.free_variables = [each for each in self.variables if each in model.free_RVs]

    def reads(self, *tensors: Tensor, apart_from: list[Tensor] | None = None) -> bool:
        """Whether the scores depend on any of these tensors, other than through those listed in `apart_from`."""
        return not set(tensors).isdisjoint(ancestors([self.scores], apart_from))


def log_probability(scores: Tensor, goals: Tensor, model: pm.Model) -> Tensor:
    """The log probability of these goals given the model's variables: a term for each match, or for each side."""
    # Without stand-ins, PyMC would take the variables for a part of the distribution, as it does two that are stacked.
    stand_ins = {variable: variable.type() for variable in model.unobserved_RVs}
    try:
        terms = pm.logp(graph_replace(scores, stand_ins, strict=False), goals)
    except NotImplementedError:
        raise BayesDCError(f"{SHAPE} PyMC finds no probability in what this one returned.") from None
    return graph_replace(terms, {stand_in: variable for variable, stand_in in stand_ins.items()}, strict=False)


def _check_returned(scores: object, model: pm.Model) -> None:
    if not isinstance(scores, pt.TensorVariable) or scores.owner is None:
        raise BayesDCError(f"{SHAPE} This one returned {type(scores).__name__}.")
    if model.observed_RVs or scores in model.free_RVs:
        raise BayesDCError(
            "A structure observes nothing, and its scores have no name: the goals are observed for you. "
            "Return the distribution from .dist(...), such as dc.DixonColes.dist(home_rate, away_rate, rho)."
        )
    shape, op = scores.type.shape, scores.owner.op
    if shape[1:] not in [(2,), (None,)]:
        raise BayesDCError(f"{SHAPE} This one has the shape {str(shape).replace('None', 'n_matches')}.")
    if isinstance(op, pm.Continuous):
        raise BayesDCError(f"Goals are whole numbers, and {op.name} is a continuous distribution.")
    if isinstance(op, DixonColes):
        weight = op.dist_params(scores.owner)[3]
        if pt.get_underlying_scalar_constant_value(weight, raise_not_constant=False) != 1:
            raise BayesDCError(
                "A structure gives no weight, as decay is applied for you. Give the matches a weight column."
            )
    if not model.free_RVs:
        raise BayesDCError('The structure has no parameter to learn. Give each a name, as in pm.Normal("effect").')
    if discrete := model.discrete_value_vars:
        raise BayesDCError(f"NUTS cannot sample the discrete {listing(discrete)}. Sum it out, as pm.Mixture does.")


def _refuse_text_as_numbers(m: MatchTensors, model: pm.Model) -> None:
    """One stray word makes a column text, and its positions in the alphabet would then pass for its values."""
    for name, column in m._columns.items():
        if column.labels and name not in chain(*model.named_vars_to_dims.values()):
            raise DataError(
                f"The column {name!r} holds text, such as {column.labels[-1]!r}, and no variable has "
                f'dims="{name}". Give each label an effect in that way, or make the column numbers, with unknown '
                "values left empty."
            )


def _of_scores_alone(design: Design, requested: Model, name: str) -> Design:
    """The design without what needs Poisson rates. That is refused if it was asked for, and otherwise turned off."""
    model = design.model
    asked_for = {
        "Evidence other than goals": model._kinds,
        "Game state": requested.game_state,
        "A win bonus": requested.win_bonus,
    }
    for what, setting in asked_for.items():
        if setting:
            raise needs_poisson_rates(what, name)
    plain = model.of(model.settings() | {"game_state": False, "win_bonus": 0.0}, model.requested)
    weights = design.evidence.score_weight  # 0 for a score that includes extra time
    return replace(design, model=plain, weights=weights, evidence=Evidence.of_scores(weights, design.history.goals))


def _refuse_unused_settings(model: Model, m: MatchTensors) -> None:
    """Refuse the settings that only `standard_rates` reads. A covariate that the structure reads itself is in use."""
    unread = [name for name in model.match_covariates if m._columns.keys().isdisjoint([name, f"home_{name}"])]
    model = replace(model, match_covariates=tuple(unread))
    if unused := [name for name in FOR_STANDARD_RATES if getattr(model, name) != getattr(Model(), name)]:
        raise BayesDCError(
            f"The model sets {listing(unused)} for dc.standard_rates, which this structure does not call. "
            "Write that in the structure, or leave it out."
        )


def build_model(
    matches: Source,
    model: Model | None = None,
    *,
    as_of: DateLike | None = None,
    odds: Source | None = None,
    covariates: Source | None = None,
) -> pm.Model:
    """The model that `fit` fits, as a PyMC model to inspect, change or pass to `pm.sample`.

    The arguments are those of `fit`, and `Fit.from_idata` takes the draws back, unless it has a structure.

    It observes `goals`, by `match` and `side`, with the matches in date order and each weighted by its
    decay. The free variables, whose names end in `_z`, are standard normal. `attack`, `defence`,
    `intercept`, `home_advantage` and `rho` follow from them, and `pm.do` can replace any of these.
    Shots, xG, odds and a win bonus enter through the potential `other_evidence`, which the
    predictives leave out. PyMC warns of that, but here they are still right.
    """
    model = as_model(model)
    data = TrainingData.read(matches, model, odds, covariates)
    day = data.day_of_fit(as_of)
    return BuiltModel(data.design(model, day), data.table, day, {}).pymc
