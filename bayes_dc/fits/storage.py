"""The file that holds a fit or a backtest: netCDF groups of named arrays, with the settings as one JSON attribute."""

import io
import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayes_dc import __version__, limits
from bayes_dc.errors import BayesDCError, DataError
from bayes_dc.files import Kind, PathLike, check_replaceable, write_atomically
from bayes_dc.fits import migration
from bayes_dc.fits.encoding import arrays_to_table, decode, encode, table_to_dataset
from bayes_dc.maths.scores import Arrays

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 4
VERSION, SETTINGS, CHECKSUM = "bayes_dc_format_version", "bayes_dc_settings", "bayes_dc_checksum"
MOST_BYTES = 16 * limits.STORED_VALUES
WORTH_COMPRESSING = 10_000  # bytes of text; below this, the index of the chunks is larger than the saving

type Tables = dict[str, pd.DataFrame]
type Groups = dict[str, Arrays]
type Datasets = dict[str, "xr.Dataset"]


def _checksum(settings: str, stored: Groups) -> str:
    total = zlib.crc32(settings.encode())
    for _, group in sorted(stored.items()):
        for _, values in sorted(group.items()):
            content = json.dumps(values.tolist()).encode() if values.dtype == object else np.ascontiguousarray(values)
            total = zlib.crc32(content, total)
    return f"{total:08x}"


def _write_variable(node: Any, name: Any, variable: "xr.Variable") -> NDArray[Any]:
    """Add a variable to a netCDF group, and return the array as it was stored."""
    import h5py

    values, attributes = encode(name, variable.values)
    dims, options = variable.dims, {}
    if values.dtype.kind == "S":
        dims = (*dims, f"{name}_letter")
        if values.nbytes > WORTH_COMPRESSING:
            options = {"compression": "gzip", "compression_opts": 1}
    for dim, size in zip(dims, values.shape, strict=True):
        if dim not in node.dimensions:
            node.dimensions[dim] = size
    dtype = h5py.string_dtype() if values.dtype == object else values.dtype
    node.create_variable(name, dims, dtype, values if values.size else None, **options).attrs.update(attributes)
    return values


def write(
    path: PathLike, kind: Kind, settings: dict[str, Any], tables: Tables, groups: Datasets, force: bool = False
) -> Path:
    """Save a fit or a backtest. The file is built in memory, so a full disk cannot leave half of one."""
    import h5netcdf

    check_replaceable(path, kind, force)
    groups = groups | {name: table_to_dataset(table) for name, table in tables.items()}
    layout = {
        "kind": kind,
        "saved_by": __version__,
        "contents": {
            name: {key: [variable.dims, variable.values.dtype.str] for key, variable in group.variables.items()}
            for name, group in groups.items()
        },
        "columns": {
            name: [(str(key), str(dtype)) for key, dtype in table.dtypes.items()] for name, table in tables.items()
        },
    }
    text, buffer = json.dumps(settings | layout, default=str), io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        stored: Groups = {}
        for name, group in groups.items():
            node = file.create_group(name)
            stored[name] = {str(key): _write_variable(node, key, each) for key, each in group.variables.items()}
        file.attrs.update({VERSION: FORMAT_VERSION, SETTINGS: text, CHECKSUM: _checksum(text, stored)})
    return write_atomically(path, buffer.getbuffer())


def _read_groups(file: Any, contents: dict[str, Any]) -> Groups:
    """The arrays that `contents` lists for each group, as they are stored."""
    stored: Groups = {name: {} for name in contents}
    size = 0
    for name, group in stored.items():
        for key in contents[name]:
            array = file[name][key]
            size += array.nbytes
            limits.check_limit("bytes in the file, once unpacked", size, MOST_BYTES)
            group[key] = np.asarray(array.asstr()[()] if array.dtype == object else array[()], array.dtype)
    return stored


def _read_stored(path: PathLike, kind: str) -> tuple[dict[str, Any], Groups]:
    """The settings and arrays of a file, checked against its checksum."""
    import h5py

    location = Path(path).expanduser()
    if not location.is_file():
        raise DataError(f"There is no saved {kind} at {path}.")
    damaged = f"{path} is damaged, or is not a {kind} saved by bayes_dc. Restore it from a copy, or run it again."
    # Through a Python file, HDF5 takes no lock, and so has no quarrel with ArviZ over a file that both have open.
    with location.open("rb") as source:
        try:
            with h5py.File(source) as file:
                if (version := int(np.ravel(file.attrs[VERSION])[0])) > FORMAT_VERSION:
                    raise DataError(
                        f"{path} was saved in format {version} by a newer bayes_dc, and this one reads up to "
                        f"format {FORMAT_VERSION}. Upgrade bayes_dc to open it."
                    )
                text, checksum = file.attrs[SETTINGS], file.attrs[CHECKSUM]
                settings = json.loads(text)
                stored = _read_groups(file, settings["contents"])
        except BayesDCError:
            raise
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise DataError(damaged) from error
    if _checksum(text, stored) != checksum:
        raise DataError(damaged)
    return settings | {"format": version}, stored


def read(path: PathLike, kind: str) -> tuple[dict[str, Any], Tables, Groups]:
    """The settings, tables and groups that `write` saved. `settings["format"]` is the version that it saved them in.

    Plain HDF5 calls spare a price the import of xarray.
    """
    settings, stored = _read_stored(path, kind)
    if settings["kind"] != kind:
        raise DataError(f"{path} holds a {settings['kind']}, and a {kind} is needed here.")
    if settings["format"] == 1:
        groups, to_table = stored, migration.format_1_table
    else:
        groups, to_table = {}, arrays_to_table
        for name, variables in settings["contents"].items():
            groups[name] = {key: decode(stored[name][key], dtype) for key, (_, dtype) in variables.items()}
    tables = {name: to_table(groups.pop(name), columns) for name, columns in settings["columns"].items()}
    return settings, tables, groups
