"""Where downloads are kept, and the short names by which the readers find them."""

import os
from pathlib import Path

from bayes_dc.errors import DataError
from bayes_dc.files import PathLike

SUFFIXES = {"internationals": ".csv", "openfootball": ".json"}


def cache_folder() -> Path:
    """The user's cache, unless BAYES_DC_CACHE names another folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("BAYES_DC_CACHE") or user_cache_path("bayes-dc", appauthor=False)).expanduser()


def cached(name: str) -> Path:
    """The file behind a short name, such as "internationals" or "openfootball/2025-26/en.1"."""
    return cache_folder() / f"{name}{SUFFIXES[Path(name).parts[0]]}"


def locate(source: PathLike) -> Path:
    """The file at this path or, if there is none, the download with this short name."""
    path = Path(source).expanduser()
    if path.exists() and not path.is_dir():
        return path
    if path.parts and path.parts[0] in SUFFIXES and cached(str(path)).is_file():
        return cached(str(path))
    if path.is_dir():
        raise DataError(f"{source} is a folder. Name the files in it.")
    if "://" in str(source):
        raise DataError(f"{source} is an address. Download the file, and give its path.")
    fetchable = path.parts[0] in SUFFIXES and path.suffix not in SUFFIXES.values()
    raise DataError(f"There is no file {source}." + f" Run `bayes-dc fetch {path.parts[0]}` first." * fetchable)
