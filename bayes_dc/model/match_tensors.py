"""The argument `m` of a structure: what is known of some matches before kick-off, as tensors."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pymc as pm
import pytensor

from bayes_dc.data.pairings import Pairings, numbers, positions
from bayes_dc.data.tables import column_name
from bayes_dc.days import to_date
from bayes_dc.errors import BayesDCError, DataError, did_you_mean, listing
from bayes_dc.maths.scores import Arrays, Tensor
from bayes_dc.model.design import Design
from bayes_dc.model.spec import is_known_after_kick_off
from bayes_dc.model.terms import usual_value

ATTRIBUTES = {"home_team": "home", "away_team": "away", "date": "days_ago"}


class Column(NamedTuple):
    """How a column of the matches becomes a tensor. Saved with a fit."""

    usual: Any  # stands in for a missing value
    labels: list[str]  # of a column of text, whose tensor is a position among them

    @classmethod
    def of(cls, name: str, table: pd.DataFrame, results: pd.DataFrame) -> Self:
        """The usual value comes from the fitted results alone. A label may be one that only a fixture has."""
        if is_known_after_kick_off(name):
            raise BayesDCError(
                f"The structure asks for {name!r}, which is not known before kick-off. It never sees a score: return "
                "the distribution of the scores, and the goals are observed for you."
            )
        if name in ATTRIBUTES:
            raise BayesDCError(f"In place of m[{name!r}], use m.{ATTRIBUTES[name]}.")
        if name not in table:
            raise DataError(
                f"The structure reads {name!r}, and the matches have no such column{did_you_mean(name, table)}."
            )
        if not len(known := results[name].dropna().infer_objects()):
            raise DataError(f"The structure reads the column {name!r}, in which no result has a value.")
        if known.dtype.kind in "biuf":
            return cls(usual_value(known.to_numpy(float)), [])
        return cls(known.astype(str).mode()[0], sorted(set(table[name].dropna().astype(str))))

    def read(self, name: str, matches: pd.DataFrame) -> Any:
        """The value of each match."""
        if not self.labels:
            return np.nan_to_num(numbers(matches, name)[:, 0], nan=self.usual)
        texts = matches.reindex(columns=[name])[name].astype(str).fillna(self.usual)
        position = positions(texts.tolist(), self.labels)
        if unknown := sorted(set(texts[position < 0])):
            raise DataError(
                f"This fit has no {name} {listing(unknown)}. Mend it, or fit again with that fixture listed."
            )
        return position


type Columns = dict[str, Column]


class MatchTensors:
    """Who plays, where and when, and never the score. Each tensor has the shape (n_matches,).

    `m["name"]` is any other column that is known before kick-off. A missing value takes the usual one. A column of
    text gives positions along a dimension of the same name.

    Attributes
    ----------
    home, away
        Positions along the dimension `team`.
    at_home
        1, or 0 on neutral ground.
    days_ago
        Before the day of the fit. 0 for a fixture.
    """

    def __init__(self, design: Design, table: pd.DataFrame, as_of: int, columns: Columns) -> None:
        self._design, self._table, self._as_of, self._columns = design, table, to_date(as_of), dict(columns)
        self._results = table.take(design.history.row)
        self._tensors = {
            name: pm.Data(name, values, dims="match") if values.ndim == 1 else as_data(name, values)
            for name, values in self._arrays(self._results).items()
        }
        self.home, self.away = self._tensors["home_index"], self._tensors["away_index"]
        self.at_home, self.days_ago = self._tensors["at_home"], self._tensors["days_ago"]

        # What `standard_rates` needs. Whatever changes from day to day is data, so that one compiled graph serves all.
        self._priors, self._hosts_share = design.model.priors, as_data("hosts_share", design.terms.hosts_share)
        self._prior_arrays = {name: as_data(name, values) for name, values in design.prior.items()}
        self._standard_rates: list[Tensor] = []
        self._steps: list[str] = []  # its variables that `Fit.effects` shows under other names, or not at all

    def __getitem__(self, column: str) -> Tensor:
        name = column_name(str(column))
        key = f"{name}_column"
        if name not in self._columns:
            self._columns[name] = Column.of(name, self._table, self._results)
            self._tensors[key] = pm.Data(key, self._columns[name].read(name, self._results), dims="match")
        if labels := self._columns[name].labels:
            pm.modelcontext(None).add_coord(name, labels)
        return self._tensors[key]

    def __getattr__(self, name: str) -> Tensor:
        if is_known_after_kick_off(name):
            return self[name]  # which says why not
        raise AttributeError(f"m has home, away, at_home and days_ago. For a column, write m[{name!r}].")

    def _arrays(self, matches: pd.DataFrame) -> Arrays:
        """The value of each tensor for these results or fixtures."""
        terms, pairings = self._design.terms, Pairings.of(matches, self._design.model.match_covariates)
        team, contexts = positions(pairings.teams, terms.teams), terms.contexts(pairings)
        dates = pd.to_datetime(matches.reindex(columns=["date"])["date"])
        return {
            "home_index": team[pairings.home],
            "away_index": team[pairings.away],
            "at_home": pairings.at_home.astype(float),
            "days_ago": (self._as_of - dates).dt.days.fillna(0).clip(0).to_numpy(float),
            # What each side's log rate takes of each match effect beyond the intercept and home advantage.
            "home_terms": contexts.columns[contexts.home_row, 2:],
            "away_terms": contexts.columns[contexts.away_row, 2:],
            **{f"{name}_column": column.read(name, matches) for name, column in self._columns.items()},
        }


def as_data(name: str, values: Any) -> Tensor:
    """An input of the graph, like `pm.Data`, but left out of the model's diagram and of `constant_data`."""
    return pytensor.shared(np.array(values), name=name)
