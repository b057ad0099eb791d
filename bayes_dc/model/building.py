"""From a structure and some results to a PyMC model, with the checks on what the structure returned."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import ancestors, graph_replace

from bayes_dc.data.matches import Source
from bayes_dc.days import DateLike, to_day
from bayes_dc.errors import BayesDCError, DataError, listing, needs_poisson_rates
from bayes_dc.maths.scores import Tensor
from bayes_dc.model import structures
from bayes_dc.model.design import Design
from bayes_dc.model.dixon_coles import DixonColes, dixon_coles, observe
from bayes_dc.model.evidence import Evidence
from bayes_dc.model.leagues import Leagues
from bayes_dc.model.match_tensors import Column, MatchTensors, as_data
from bayes_dc.model.spec import Model, as_model
from bayes_dc.model.training import TrainingData

FOR_STANDARD_RATES = ("priors", "team_covariates", "match_covariates", "team_home_advantage")
SHAPE = (
    "A structure must return the distribution of each match's home and away goals, with the shape (n_matches, 2), "
    "such as dc.DixonColes.dist(home_rate, away_rate, rho) or pm.Poisson.dist(pm.math.stack([home, away], axis=-1)). "
    'A pm.CustomDist of the pair needs a signature, such as "(),()->(2)" for two parameters.'
)


@dataclass(frozen=True, eq=False)
class BuiltModel:
    """A PyMC model with a term for each match, the tensors that its structure took, and the distribution it gave."""

    design: Design
    pymc: pm.Model
    m: MatchTensors
    scores: Tensor

    @classmethod
    def of(
        cls, design: Design, table: pd.DataFrame, as_of: int, columns: dict[str, Column] | None = None
    ) -> "BuiltModel":
        """Call the design's structure, and observe its results, which are rows of `table`."""
        structure = design.model.structure or dixon_coles
        function = getattr(structures, structure) if isinstance(structure, str) else structure
        coords = design.terms.labels() | {"match": np.arange(len(design.history)), "side": ("home", "away")}
        with pm.Model(coords=coords, model=None) as model:
            m = MatchTensors(design, table, as_of, columns or {})
            scores = function(m)
            _check_returned(scores, model)
            _refuse_text_as_numbers(m, model)
            if isinstance(scores.owner.op, DixonColes):
                observe(scores, design)
            else:
                design = _of_scores_alone(design, name_of(scores))
                _observe_any(scores, design, model)
        if not m._standard_rates:
            _refuse_unused_settings(design.model.requested or Model(), m)
        return cls(design, model, m, scores)

    @property
    def is_dixon_coles(self) -> bool:
        return isinstance(self.scores.owner.op, DixonColes)

    @cached_property
    def variables(self) -> list[Tensor]:
        """The model's free and deterministic variables, in order. Our rho is left out if the structure dropped it."""
        dropped = []
        if self.m._standard_rates and not self.reads([self.pymc["rho"]]):
            dropped = [self.pymc["rho"], self.pymc["rho_z"]]
        unobserved = set(self.pymc.unobserved_RVs).difference(dropped)
        return [variable for variable in self.pymc.named_vars.values() if variable in unobserved]

    @property
    def free_variables(self) -> list[Tensor]:
        return [variable for variable in self.variables if variable in self.pymc.rvs_to_values]

    def reads(self, tensors: list[Tensor], apart_from: list[Tensor] | None = None) -> bool:
        """Whether the scores depend on any of these tensors, other than through those named `apart_from`."""
        return not set(tensors).isdisjoint(ancestors([self.scores], apart_from))

    def with_new_teams(self, teams: tuple[str, ...], leagues: Leagues) -> "BuiltModel":
        """The same model, with some newcomers after its teams."""
        terms = replace(self.design.terms, teams=[*self.design.terms.teams, *teams], leagues=leagues)
        design = replace(self.design, terms=terms, newcomer=np.append(self.design.newcomer, [True] * len(teams)))
        return self.of(design, self.m._table, to_day(self.m._as_of), self.m._columns)


def name_of(scores: Tensor) -> str:
    """What to call a distribution, such as "NegativeBinomial"."""
    op = scores.owner.op
    return type(op).__name__.removesuffix("RV") if hasattr(op, "dist_params") else "not Dixon-Coles"


def log_probability(scores: Tensor, goals: Tensor, variables: list[Tensor]) -> Tensor:
    """The log probability of these goals given the model's variables: a term for each match, or for each side."""
    # PyMC would take the variables for a part of the distribution, as it does with two that are stacked.
    given = {variable: variable.type() for variable in ancestors([scores], variables) if variable in set(variables)}
    terms = pm.logp(graph_replace(scores, given), goals)
    return graph_replace(terms, {stand_in: variable for variable, stand_in in given.items()}, strict=False)


def _observe_any(scores: Tensor, design: Design, model: pm.Model) -> None:
    """Observe the goals under a distribution other than Dixon-Coles, each match with its weight."""
    try:
        terms = log_probability(scores, as_data("scored", design.history.goals.astype(int)), model.unobserved_RVs)
    except NotImplementedError:
        raise BayesDCError(f"{SHAPE} PyMC finds no probability in what this one returned.") from None
    weight = pm.Data("weight", design.evidence.score_weight, dims="match")
    pm.Potential("goals", weight * (terms.sum(axis=-1) if terms.ndim == 2 else terms), dims="match")


def _check_returned(scores: object, model: pm.Model) -> None:
    if not isinstance(scores, pt.TensorVariable) or scores.owner is None:
        raise BayesDCError(f"{SHAPE} This one returned {type(scores).__name__}.")
    if model.observed_RVs or scores in model.basic_RVs:
        raise BayesDCError(
            "A structure observes nothing, and its scores have no name: the goals are observed for you. "
            "Return the distribution from .dist(...), such as dc.DixonColes.dist(home_rate, away_rate, rho)."
        )
    if scores.ndim != 2 or scores.type.shape[1] not in (2, None):
        shape = str(scores.type.shape).replace("None", "n_matches")
        raise BayesDCError(f"{SHAPE} This one has the shape {shape}.")
    if isinstance(scores.owner.op, pm.Continuous):
        raise BayesDCError(f"Goals are whole numbers, and {name_of(scores)} is a continuous distribution.")
    if isinstance(scores.owner.op, DixonColes) and not _is_one(scores.owner.op.dist_params(scores.owner)[3]):
        raise BayesDCError(
            "A structure gives no weight, as decay is applied for you. Give the matches a weight column."
        )
    if not model.free_RVs:
        raise BayesDCError('The structure has no parameter to learn. Give each a name, as in pm.Normal("effect").')
    if discrete := [variable.name for variable in model.free_RVs if not variable.dtype.startswith("float")]:
        raise BayesDCError(f"NUTS cannot sample the discrete {listing(discrete)}. Sum it out, as pm.Mixture does.")


def _refuse_text_as_numbers(m: MatchTensors, model: pm.Model) -> None:
    """One stray word makes a column text, and its positions in the alphabet would then pass for its values."""
    dims = set(chain(*model.named_vars_to_dims.values()))
    for name, column in m._columns.items():
        if column.labels and name not in dims:
            raise DataError(
                f"The column {name!r} holds text, such as {listing([*map(repr, column.labels[::-1])], 3)}, and no "
                f'variable has dims="{name}". Give each label an effect in that way, or make the column numbers, with '
                "unknown values left empty."
            )


def _is_one(tensor: Tensor) -> bool:
    return bool(pt.get_underlying_scalar_constant_value(tensor, raise_not_constant=False) == 1)


def _of_scores_alone(design: Design, name: str) -> Design:
    """The design without what rests on Poisson rates. That is refused if it was asked for, and otherwise turned off."""
    model = design.model
    requested = model.requested or Model()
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
    return BuiltModel.of(data.design(model, day), data.table, day).pymc
