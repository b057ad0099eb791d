"""The file that holds a fit or a backtest: netCDF groups of named arrays, with the settings as one JSON attribute."""

import io
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayes_dc import __version__, limits
from bayes_dc.errors import BayesDCError, DataError
from bayes_dc.files import Kind, PathLike, check_replaceable, write_atomically
from bayes_dc.fits import migration
from bayes_dc.fits.encoding import add_variable, arrays_to_table, decode, table_to_dataset
from bayes_dc.fits.labelled import Datasets, Groups, Settings, Tables

FORMAT_VERSION = 4
VERSION, SETTINGS, CHECKSUM = "bayes_dc_format_version", "bayes_dc_settings", "bayes_dc_checksum"
MOST_BYTES = 16 * limits.STORED_VALUES


def _checksum(settings: str, stored: Groups) -> str:
    total = zlib.crc32(settings.encode())
    for _, group in sorted(stored.items()):
        for _, values in sorted(group.items()):
            content = json.dumps(values.tolist()).encode() if values.dtype == object else np.ascontiguousarray(values)
            total = zlib.crc32(content, total)
    return f"{total:08x}"


def write(
    path: PathLike, kind: Kind, settings: Settings, tables: Tables, groups: Datasets, force: bool = False
) -> Path:
    """Save a fit or a backtest. The file is built in memory, so a full disk cannot leave half of one."""
    import h5netcdf

    check_replaceable(path, kind, force)
    groups = groups | {name: table_to_dataset(table) for name, table in tables.items()}
    columns = {name: [(str(key), dtype) for key, dtype in table.dtypes.items()] for name, table in tables.items()}
    contents, stored, buffer = {}, {}, io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        for name, group in groups.items():
            node, variables = file.create_group(name), group.variables.items()
            contents[name] = {key: [each.dims, each.values.dtype.str] for key, each in variables}
            stored[name] = {str(key): add_variable(node, key, each) for key, each in variables}
        layout = {"kind": kind, "saved_by": __version__, "contents": contents, "columns": columns}
        text = json.dumps(settings | layout, default=str)
        file.attrs.update({VERSION: FORMAT_VERSION, SETTINGS: text, CHECKSUM: _checksum(text, stored)})
    return write_atomically(path, buffer.getbuffer())


def _stored(file: Any, contents: Settings) -> Groups:
    """The arrays that `contents` lists for each group, as they are stored."""
    size = sum(file[name][key].nbytes for name in contents for key in contents[name])
    limits.check_limit("bytes in the file, once unpacked", size, MOST_BYTES)
    return {name: {key: _values(file[name][key]) for key in keys} for name, keys in contents.items()}


def _values(array: Any) -> NDArray[Any]:
    return np.asarray(array.asstr()[()] if array.dtype == object else array[()], array.dtype)


def read(path: PathLike, kind: str) -> tuple[Settings, Tables, Groups]:
    """The settings, tables and groups that `write` saved. `settings["format"]` is the version that it saved them in.

    Plain HDF5 calls spare a price the import of xarray.
    """
    import h5py

    location = Path(path).expanduser()
    if not location.is_file():
        raise DataError(f"There is no saved {kind} at {path}.")
    # Through a Python file, HDF5 takes no lock, and so has no quarrel with ArviZ over a file that both have open.
    with location.open("rb") as source:
        try:
            with h5py.File(source) as file:
                if (version := np.ravel(file.attrs[VERSION]).item()) > FORMAT_VERSION:
                    raise DataError(
                        f"{path} was saved in format {version} by a newer bayes_dc, and this one reads up to "
                        f"format {FORMAT_VERSION}. Upgrade bayes_dc to open it."
                    )
                settings = json.loads(file.attrs[SETTINGS])
                groups = _stored(file, settings["contents"])
                if _checksum(file.attrs[SETTINGS], groups) != file.attrs[CHECKSUM]:
                    raise ValueError("The checksum differs.")
        except BayesDCError:
            raise
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise DataError(
                f"{path} is damaged, or is not a {kind} saved by bayes_dc. Restore it from a copy, or run it again."
            ) from error
    if settings["kind"] != kind:
        raise DataError(f"{path} holds a {settings['kind']}, and a {kind} is needed here.")
    if version > 1:
        for name, variables in settings["contents"].items():
            groups[name] = {key: decode(groups[name][key], dtype) for key, (_, dtype) in variables.items()}
    to_table = arrays_to_table if version > 1 else migration.format_1_table
    tables = {name: to_table(groups.pop(name), columns) for name, columns in settings["columns"].items()}
    return settings | {"format": version}, tables, groups
