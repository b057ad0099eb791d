"""Between our arrays, which have the draws along their last axis, and xarray's, which are by chain and draw."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from bayes_dc.maths.scores import Arrays, Floats

if TYPE_CHECKING:
    import xarray as xr

type Settings = dict[str, Any]  # what a saved file holds as JSON
type Tables = dict[str, pd.DataFrame]
type Groups = dict[str, Arrays]  # the groups of a saved file, as they are read
type Datasets = dict[str, "xr.Dataset"]  # the same as they are written, or those of a `DataTree`

SAMPLE = ("chain", "draw")
NUMBERED = (*SAMPLE, "match")


def by_sample(draws: NDArray[Any], chains: int, dim: str | None = None) -> tuple[tuple[str, ...], Any]:
    """From `(draws,)` or `(labels, draws)` to the dimensions and values of a variable, as ArviZ takes it."""
    return (*SAMPLE, dim) if dim else SAMPLE, np.array(np.split(draws.T, chains))


def draws_last(values: ArrayLike) -> Floats:
    """From `(chains, draws, labels)` to `(labels, chains * draws)`, chain after chain."""
    return np.ascontiguousarray(np.concatenate(np.asarray(values, float)).T)


def by_variable(draws: "xr.Dataset") -> Floats:
    """Every number that was drawn, as `(variables, chains, draws)`. Any with missing draws is left out."""
    drawn = [each.to_numpy().reshape(*each.shape[:2], -1) for each in draws.values() if each.dtype.kind in "iuf"]
    rows = np.concatenate(drawn, -1, dtype=float).transpose(2, 0, 1)
    return rows[np.isfinite(rows).all(axis=(1, 2))]


def to_dataset(variables: Mapping[str, Any], **labels: Any) -> "xr.Dataset":
    """Variables, each given as its dimensions and values, with these labels. Chains, draws and matches are numbered."""
    import xarray as xr  # slow to import, and needed neither to fit nor to price

    dataset = xr.Dataset(variables, labels)
    return dataset.assign_coords({dim: dataset[dim] for dim in NUMBERED if dim in dataset.dims})


def labelled(named: Mapping[str, Any], chains: int, labels: dict[str, list[str]]) -> "xr.Dataset":
    """Variables, each given as its draws and its dimension or None, with the labels along those dimensions."""
    variables = {name: by_sample(draws, chains, dim) for name, (draws, dim) in named.items()}
    return to_dataset(variables, **{dim: np.array(names, object) for dim, names in labels.items()})
