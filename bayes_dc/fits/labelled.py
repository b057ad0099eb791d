"""Between our arrays, which have the draws along their last axis, and xarray's, which are by chain and draw."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayes_dc.maths.scores import Floats

if TYPE_CHECKING:
    import xarray as xr

SAMPLE = ("chain", "draw")
NUMBERED = (*SAMPLE, "match")


def by_sample(draws: NDArray[Any], chains: int, dim: str | None = None) -> tuple[tuple[str, ...], NDArray[Any]]:
    """From `(n_draws,)` or `(n_labels, n_draws)` to the dimensions and values of a variable, as ArviZ takes it."""
    dims = SAMPLE if dim is None else (*SAMPLE, dim)
    return dims, draws.T.reshape(chains, draws.shape[-1] // chains, *draws.shape[:-1])


def draws_last(values: NDArray[Any]) -> NDArray[Any]:
    """The inverse of `by_sample`: chain after chain, along the last axis."""
    return np.ascontiguousarray(np.concatenate(values).T)


def by_variable(draws: "xr.Dataset") -> Floats:
    """Every number that was drawn, as `(n_variables, n_chains, n_draws)`. Any with missing draws is left out."""
    drawn = [each.to_numpy() for each in draws.values() if each.dtype.kind in "iuf"]
    rows = np.moveaxis(np.concatenate([each.reshape(*each.shape[:2], -1) for each in drawn], -1, dtype=float), -1, 0)
    return rows[np.isfinite(rows).all(axis=(1, 2))]


def to_dataset(variables: Mapping[str, Any], **labels: Any) -> "xr.Dataset":
    """Variables, each given as its dimensions and values, with these labels. Chains, draws and matches are numbered."""
    import xarray as xr  # slow to import, and needed neither to fit nor to price

    dataset = xr.Dataset(variables, labels)
    return dataset.assign_coords({dim: dataset[dim] for dim in NUMBERED if dim in dataset.dims})


def labelled(named: Mapping[str, tuple[Floats, str | None]], chains: int, labels: dict[str, list[str]]) -> "xr.Dataset":
    """Variables, each given as its draws and its dimension if it has one, with the labels along those dimensions."""
    variables = {name: by_sample(draws, chains, dim) for name, (draws, dim) in named.items()}
    return to_dataset(variables, **{dim: np.array(names, object) for dim, names in labels.items()})
