"""Who plays whom, as arrays of positions in lists of names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from bayes_dc.data.columns import TEAMS, marked
from bayes_dc.errors import DataError
from bayes_dc.maths.scores import Bools, Floats, Ints

type Names = NDArray[np.object_]

FEW_ROWS = 50  # which Python numbers in less time than it takes to call Arrow
_LISTS_OF_NAMES = ("teams", "competitions", "leagues", "countries")
_COUNTRIES = ["home_country", "away_country"]


def positions(names: Names | list[str], among: list[str]) -> Ints:
    """Where each name stands in a list, or -1."""
    index = {name: position for position, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], dtype=np.intp)


def numbers(table: pd.DataFrame, *columns: str) -> Floats:
    """Columns side by side, with NaN for those that the table lacks."""
    values = np.full((len(table), len(columns)), np.nan)
    for position, column in enumerate(columns):
        if column in table:
            try:
                values[:, position] = table[column].to_numpy(float, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise DataError(f"The column {column!r} must hold numbers: {error}.") from None
    if np.isinf(values).any():
        raise DataError(f"An infinite value stands in {' or '.join(map(repr, columns))}.")
    return values


def both_sides(table: pd.DataFrame, name: str) -> Floats:
    """The columns `home_<name>` and `away_<name>`, of shape `(matches, 2)`."""
    return numbers(table, f"home_{name}", f"away_{name}")


def number_names(table: pd.DataFrame, columns: list[str]) -> tuple[Names, Ints]:
    """The distinct names in some columns, sorted, and each cell's position among them, as `(columns, rows)`.

    A blank cell gives -1, and so does every cell if a column is missing.
    """
    if not all(column in table for column in columns):
        return np.empty(0, object), np.full((len(columns), len(table)), -1)
    texts = [table[column] for column in columns]
    arrays = [pa.array((text if text.dtype == "str" else text.astype("str")).array) for text in texts]
    if len(table) < FEW_ROWS:
        cells = [array.to_pylist() for array in arrays]
        names = sorted(filter(None, set().union(*cells)))
        return np.array(names, object), np.array([positions(column, names) for column in cells])
    chunks = [chunk for array in arrays for chunk in getattr(array, "chunks", [array])]
    coded = pa.chunked_array(chunks, pa.large_string()).combine_chunks().dictionary_encode(null_encoding="encode")
    found = coded.dictionary.to_pylist()
    names = sorted(filter(None, found))
    return np.array(names, object), positions(found, names)[coded.indices.to_numpy()].reshape(len(columns), -1)


def number_rows(first: Any, *others: Any) -> Ints:
    """A number for each row of some columns, shared by like rows. It is `groupby(...).ngroup()` in half the time."""
    number, _ = pd.factorize(first, use_na_sentinel=False)
    for column in others:
        codes, distinct = pd.factorize(column)
        number, _ = pd.factorize(number * (len(distinct) + 1) + codes)  # a missing value has the code -1
    return number


def linked(first: Ints, second: Ints, size: int) -> Ints:
    """The connected component of each of `size` nodes, named by its lowest node, in the graph with these edges.

    SciPy's `connected_components` is slow to import and to call, and this runs on every refit.
    """
    label, previous = np.arange(size), None
    while previous is None or not np.array_equal(label, previous):
        previous = label.copy()
        np.minimum.at(label, first, label[second])
        np.minimum.at(label, second, label[first])
        label = label[label]
    return label


@dataclass(frozen=True)
class Pairings:
    """Who plays whom, and where. Teams, competitions, leagues and countries are positions in the lists of names."""

    teams: Names
    competitions: Names
    leagues: Names
    countries: Names
    home: Ints
    away: Ints
    at_home: Bools
    competition: Ints  # -1 if not stated
    league: Ints  # the same
    country: Ints  # the same, with a column for each side
    covariates: dict[str, Floats]  # one column for the match, or one for each side

    @classmethod
    def of(cls, table: pd.DataFrame, covariates: Sequence[str] = ()) -> "Pairings":
        """Encode a table of matches or fixtures."""
        teams, (home, away) = number_names(table, TEAMS)
        competitions, (competition,) = number_names(table, ["competition"])
        leagues, (league,) = number_names(table, ["league"])
        countries, country = number_names(table, _COUNTRIES)
        values = {
            name: both_sides(table, name) if f"home_{name}" in table else numbers(table, name) for name in covariates
        }
        at_home = ~marked(table, "neutral")
        return Pairings(
            teams, competitions, leagues, countries, home, away, at_home, competition, league, country.T, values
        )

    def __len__(self) -> int:
        return len(self.home)

    @cached_property
    def sides(self) -> Ints:
        """The home and the away team, with shape `(matches, 2)`."""
        return np.column_stack([self.home, self.away])

    def latest(self, values: Ints, rows: Any) -> Ints:
        """For each team, the entry of `values` for its last match among these rows, or -1 if it has none."""
        found = np.full(len(self.teams), -1)
        found[self.sides[rows].ravel()] = values[rows].repeat(2)
        return found

    def take(self, rows: Any) -> Self:
        """These rows alone, listing only the teams in them."""
        taken: dict[str, Any] = {}
        for name in self.__dataclass_fields__:
            values = getattr(self, name)
            if isinstance(values, dict):
                taken[name] = {key: columns[rows] for key, columns in values.items()}
            else:
                taken[name] = values if name in _LISTS_OF_NAMES else values[rows]
        present = np.zeros(len(self.teams), bool)
        present[taken["home"]] = present[taken["away"]] = True
        position = present.cumsum() - 1
        taken.update(home=position[taken["home"]], away=position[taken["away"]], teams=self.teams[present])
        return type(self)(**taken)

    def by_team(self, home_values: Floats, away_values: Floats) -> Floats:
        """Each team's total, of one value in its home matches and another in its away matches."""
        size = len(self.teams)
        return np.bincount(self.home, home_values, size) + np.bincount(self.away, away_values, size)

    def linked_groups(self) -> Ints:
        """A label for each team, shared by the teams that some chain of matches links it to."""
        return linked(self.home, self.away, len(self.teams))

    def hosted(self, weight: Floats | None = None) -> Floats:
        """The number or total weight of the matches between each pair, with shape `(home teams, away teams)`."""
        size = len(self.teams)
        return np.asarray(np.bincount(self.home * size + self.away, weight, size * size).reshape(size, size))

    def meetings(self, weight: Floats | None = None) -> Floats:
        """The number or total weight of the matches between each pair at either ground, as `(teams, teams)`."""
        hosted = self.hosted(weight)
        return hosted + hosted.T
