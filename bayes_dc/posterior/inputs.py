"""Checking a model against the tables that it is to be fitted on."""

from typing import NamedTuple

import pandas as pd

from bayes_dc.data.covariates import read_covariates
from bayes_dc.data.matches import Source, as_matches
from bayes_dc.data.odds import as_odds
from bayes_dc.errors import BayesDCError, DataError, warn
from bayes_dc.model.history import History
from bayes_dc.model.market_rates import add_market_rates
from bayes_dc.model.spec import Model


class Inputs(NamedTuple):
    """A model, its matches both as a table and as arrays, and its team covariates."""

    model: Model
    matches: pd.DataFrame
    history: History
    covariates: pd.DataFrame | None

    @classmethod
    def of(cls, matches: Source, model: Model | None, odds: Source | None, covariates: Source | None) -> "Inputs":
        """Read and check what a caller gave. Odds become each match's market rates."""
        if model is not None and not isinstance(model, Model):
            raise BayesDCError(f"model must be a Model, such as Model(half_life_days=365); got {type(model).__name__}.")
        model, table = model or Model(), as_matches(matches)
        if "odds" in model.evidence and odds is not None:
            table = add_market_rates(table, as_odds(odds))
        history = History.of(table, model.match_covariates)
        if not len(history):
            raise DataError("There are no results to fit: no match has a score.")
        if lacking := [kind for kind in model.evidence if kind not in history.evidence_held()]:
            raise DataError(f"The model's evidence includes {lacking[0]}, but no result has any. {_NEEDS[lacking[0]]}")
        if covariates is not None:
            if not model.team_covariates:
                warn("The covariates are not used by a model that names none in team_covariates.")
            covariates = read_covariates(covariates)
        return cls(model, table, history, covariates)


_NEEDS = {
    "shots": "Add the columns home_shots and away_shots, or the same with _on_target.",
    "xg": "Add the columns home_xg and away_xg.",
    "odds": "Pass odds=read_odds(...), with 1X2 prices under the same dates and team names as the results.",
}
