"""From a path, a pattern or the short name of a download, to bytes and text."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import inf
from pathlib import Path

import pandas as pd
from platformdirs import user_cache_path

from bayes_dc import limits
from bayes_dc.errors import BayesDCError, DataError, count
from bayes_dc.files import PathLike

type Source = PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame]

DOWNLOAD_ENDINGS = "/results.csv", ".json", ".txt"  # after the short name of a data set


def expand(source: PathLike) -> Sequence[PathLike]:
    """The paths that fit a pattern such as `*.csv`, in order, as Windows shells leave that to the program.

    Any other name, and that of a file which exists, stands for itself.
    """
    path = Path(source).expanduser()
    if not re.search(r"[*?[]", str(source)) or path.exists() or "://" in str(source):
        return [source]
    if not (paths := sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))))):
        raise DataError(f"No file fits the pattern {source}.")
    return paths


def each_source(sources: Iterable[Source]) -> Iterator[PathLike | pd.DataFrame]:
    """Paths and DataFrames, out of any lists and patterns that hold them."""
    for source in sources:
        if isinstance(source, pd.DataFrame):
            yield source
        elif isinstance(source, str | os.PathLike):
            yield from expand(source)
        elif isinstance(source, list | tuple | Iterator) and not isinstance(source, io.IOBase):
            yield from each_source(source)
        else:
            raise BayesDCError(f"Give a path or a pandas DataFrame, or a list of them; got {type(source).__name__}.")


def cache_folder() -> Path:
    """Where downloads are kept: the user's cache, unless BAYES_DC_CACHE names another folder."""
    return Path(os.environ.get("BAYES_DC_CACHE") or user_cache_path("bayes-dc", appauthor=False)).expanduser()


def age_of(download: Path) -> str:
    """When a file was downloaded, as in "2026-03-02 (9 days ago)"."""
    day = date.fromtimestamp(download.stat().st_mtime)
    return f"{day} ({count((date.today() - day).days, 'day')} ago)"


def locate(source: PathLike) -> Path:
    """The file at this path or, if there is none, the download with this short name. Nothing is downloaded."""
    path = Path(source).expanduser()
    downloads = [] if path.is_absolute() else [cache_folder() / f"{path}{end}" for end in DOWNLOAD_ENDINGS]
    for place in (path, *downloads):
        if place.exists() and not place.is_dir():
            return place
    raise DataError(
        f"There is no file {source}. Give the path of one on this computer, or a pattern such as folder/*.csv. "
        "The short name of an open data set needs `bayes-dc fetch` first."
    )


def read_bytes(source: PathLike) -> bytes:
    """A file's content, unpacked if it is gzip."""
    try:
        path = locate(source)
        limits.check_limit(f"bytes in {source}", path.stat().st_size, limits.FILE_BYTES)
        with path.open("rb") as file:
            raw = file.read(limits.FILE_BYTES + 1)  # a pipe has no size to check beforehand
        if raw.startswith(b"\x1f\x8b"):
            # Seeking unpacks without keeping anything, so a file past the limit never fills the memory.
            check_unpacked(source, gzip.GzipFile(fileobj=io.BytesIO(raw)).seek(limits.FILE_BYTES + 1))
            raw = gzip.decompress(raw)
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"Could not read {source}: {getattr(error, 'strerror', None) or error}.") from None
    check_unpacked(source, len(raw))
    return raw


def check_unpacked(name: PathLike, size: float) -> None:
    """Refuse a file that would take this many bytes, if they are past the limit."""
    limits.check_limit(f"bytes in {name}, unpacked", size, limits.FILE_BYTES)


def decode(name: str, raw: bytes) -> str:
    """Bytes as text."""
    from charset_normalizer import from_bytes

    # Sampling one character leaves the choice to what decodes. Judged on more, valid UTF-8 can lose to Windows-1252.
    best = from_bytes(raw, steps=1, chunk_size=1, threshold=inf, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise DataError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return str(best)
