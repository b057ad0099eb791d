"""How arrays and tables are put in netCDF, so that xarray shows their real values."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from bayes_dc.data.columns import DATE_TYPE
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.labelled import to_dataset
from bayes_dc.maths.scores import Arrays

if TYPE_CHECKING:
    import xarray as xr

ROW = "row"
WIDEST = 100  # letters; text is padded to its longest value, unless that is longer than this
WORTH_COMPRESSING = 10_000  # bytes of text; with fewer, the index of the chunks is larger than the saving
MISSING_TEXT = "<NA>"


def add_variable(node: Any, name: Hashable, variable: "xr.Variable") -> NDArray[Any]:
    """Add a variable to an h5netcdf group, in a type that netCDF has, and return the array as it was stored.

    Its attributes tell xarray what it was. `Dataset.to_netcdf` would write the same, in two or three times as long.
    """
    import h5py

    values, dims, attributes, options = variable.values, variable.dims, {}, {}
    if values.dtype.kind == "M":
        values = values.astype(DATE_TYPE).view(np.int64)
        attributes = {"units": "microseconds since 1970-01-01", "calendar": "proleptic_gregorian"}
    elif values.dtype == bool:
        values, attributes = values.astype(np.int8), {"dtype": "bool"}
    elif values.dtype.kind not in "iuf":
        values = _text(name, values)
    if values.dtype == "S1":
        dims, attributes = (*dims, f"{name}_letter"), {"_Encoding": "utf-8"}
        if values.size > WORTH_COMPRESSING:
            options = {"compression": "gzip", "compression_opts": 1}
    for dim, size in zip(dims, values.shape, strict=True):
        node.dimensions.setdefault(dim, size)
    dtype = h5py.string_dtype() if values.dtype == object else values.dtype
    node.create_variable(name, dims, dtype, values if values.size else None, **options).attrs.update(attributes)
    return values


def _text(name: Hashable, values: NDArray[Any]) -> NDArray[Any]:
    """Short text as rows of letters, which are many times quicker to write and read than netCDF's own strings."""
    codes, distinct = pd.factorize(values.ravel(), use_na_sentinel=False)
    if not all(isinstance(text, str) for text in distinct):
        raise BayesDCError(f"{name} cannot be saved: a file holds numbers, dates and text. Convert it to one of those.")
    if any(len(text) > WIDEST for text in distinct):
        return values.astype(object)
    padded = np.array([text.encode() for text in distinct], bytes)
    return padded[codes].view("S1").reshape(*values.shape, padded.itemsize)


def decode(stored: NDArray[Any], dtype: str) -> NDArray[Any]:
    """An array as it was before it was stored, given the type that it had."""
    if stored.dtype.kind == "S":
        texts = pa.array(stored.view(f"S{stored.shape[-1]}").ravel(), pa.binary()).cast(pa.string())
        stored = texts.to_numpy(zero_copy_only=False).reshape(stored.shape[:-1])
    elif np.dtype(dtype).kind == "M":
        stored = stored.view(DATE_TYPE)
    return stored.astype(dtype, copy=False)


def _variable_name(column: str) -> str:
    """A column's own name, unless netCDF would take that for a path or for the labels of the rows."""
    if column in (ROW, "", ".") or column.endswith("_letter") or "/" in column:
        return f"column {quote(column, safe='')}"
    return column


def table_to_dataset(table: pd.DataFrame) -> "xr.Dataset":
    """A variable for each column, under its own name."""
    variables = {}
    for name, column in table.items():
        if isinstance(column.dtype, np.dtype) and column.dtype != object:
            values = column.to_numpy()
        elif pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            codes, distinct = pd.factorize(column.astype("str"))
            # Text that happens to be the mark for a missing value gets a longer one, so that both come back.
            texts = [MISSING_TEXT + text if text.startswith(MISSING_TEXT) else text for text in distinct]
            values = np.array([*texts, MISSING_TEXT], dtype=object)[codes]
        variables[_variable_name(str(name))] = ROW, values
    return to_dataset(variables)


def arrays_to_table(arrays: Arrays, columns: list[tuple[str, str]]) -> pd.DataFrame:
    """The table that `table_to_dataset` was given, from its variables and each column's name and type."""
    table = {}
    for name, dtype in columns:
        column = pd.Series(arrays[_variable_name(name)])
        if pd.api.types.is_string_dtype(column):
            column = column.str.removeprefix(MISSING_TEXT).where(column != MISSING_TEXT)
        table[name] = column.astype(dtype)
    return pd.DataFrame(table)
