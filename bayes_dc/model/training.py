"""The tables that a model is fitted on, read and checked against it."""

from dataclasses import replace
from typing import NamedTuple, Self

import pandas as pd

from bayes_dc.bookmakers.market_rates import add_market_rates
from bayes_dc.data.matches import Source, as_matches, read_covariates
from bayes_dc.data.odds import as_odds
from bayes_dc.days import DateLike, to_day
from bayes_dc.errors import DataError, warn
from bayes_dc.maths.scores import Bools
from bayes_dc.model.data_checks import check_evidence, refuse_stray_dates, warn_of_hindsight
from bayes_dc.model.design import Design
from bayes_dc.model.history import History
from bayes_dc.model.spec import Model


class TrainingData(NamedTuple):
    """A table of results and fixtures, its results as arrays, and any team covariates."""

    table: pd.DataFrame
    history: History
    covariates: pd.DataFrame | None

    @classmethod
    def of(cls, table: pd.DataFrame, model: Model, covariates: pd.DataFrame | None) -> Self:
        """Encode the results of a table that `read_matches` has checked."""
        return cls(table, History.of(table, model.match_covariates, model._kinds), covariates)

    @classmethod
    def read(cls, matches: Source, model: Model, odds: Source | None = None, covariates: Source | None = None) -> Self:
        """Read and check what a caller gave. Odds become each match's market rates."""
        return cls.checked(as_matches(matches), model, odds, covariates)

    @classmethod
    def checked(cls, table: pd.DataFrame, model: Model, odds: Source | None, covariates: Source | None) -> Self:
        """The same, for matches that have been read already."""
        if "odds" in model.evidence and odds is not None:
            table = add_market_rates(table, as_odds(odds))
        if covariates is not None and not model.team_covariates:
            warn("The covariates are not used by a model that names none in team_covariates.")
        table = table.copy(deep=False)  # the user's later edits do not reach a copy
        data = cls.of(table, model, None if covariates is None else read_covariates(covariates))
        if not len(data.history):
            raise DataError("There are no results to fit: no match has a score.")
        for kind in model._kinds:
            check_evidence(data.history, kind)
        warn_of_hindsight(data.history)
        return data

    def take(self, rows: Bools) -> Self:
        """These rows of the table alone."""
        history = self.history.take(rows[self.history.row])
        history = replace(history, row=(rows.cumsum() - 1)[history.row])
        return self._replace(table=self.table[rows].reset_index(drop=True), history=history)

    def design(self, model: Model, as_of: int) -> Design:
        """The model's design on a day, from the earlier results alone."""
        return Design.of(self.history, model, as_of, self.covariates, self.table)

    def day_of_fit(self, as_of: DateLike | None) -> int:
        """The day that was asked for, which is by default the one after the last result."""
        day = int(self.history.day[-1]) + 1 if as_of is None else to_day(as_of)
        refuse_stray_dates(self.history, day)
        return day
