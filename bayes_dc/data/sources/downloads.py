"""Downloading the open data sets into the user's cache."""

import os
import re
import time
from pathlib import Path

import pandas as pd

from bayes_dc import __version__, limits
from bayes_dc.data.layouts.finding import MATCHES, Shape, sheets_in
from bayes_dc.data.layouts.known import INTERNATIONALS, OPENFOOTBALL
from bayes_dc.data.matches import internationals
from bayes_dc.data.tables.dates import SECONDS_A_DAY
from bayes_dc.data.tables.opening import age_of, cache_folder, read_bytes
from bayes_dc.data.tables.sheets import Reading, Sheet
from bayes_dc.errors import BayesDCError, DataError, check_choice, check_switches, warn
from bayes_dc.files import write_atomically
from bayes_dc.runtime import progress_bar

CREDITS = {"internationals": INTERNATIONALS.credit, "openfootball": OPENFOOTBALL.credit}
ADDRESS = "https://raw.githubusercontent.com/{}/master"
CUPS = {"champions-league": "cl", "europa-league": "el", "conference-league": "conf"}


class NotFoundError(DataError):
    """A data set has no such file."""


def short_name(data_set: str, league: str | None = None, season: str | int | None = None) -> str:
    """The name by which every reader finds a download, such as "openfootball/2025-26/en.1"."""
    check_choice("data set", data_set, CREDITS)
    if data_set == "internationals":
        if league or season:
            raise BayesDCError("The internationals are one set, with no league or season to choose.")
        return data_set
    league = str(league).lower()
    league = CUPS.get(league, league)
    if not re.fullmatch(r"cl|el|conf|mls|[a-z]{2,8}(\.[a-z0-9]{1,8}){1,2}", league):
        raise BayesDCError(
            "Give the league as openfootball does, by country and tier: league='en.1' (--league en.1). "
            "Major League Soccer is mls, and the Champions, Europa and Conference Leagues are cl, el and conf."
        )
    if not (years := re.fullmatch(r"(\d{4})(?:[-/](?:\d\d)?(\d\d))?", str(season), re.ASCII)):
        raise BayesDCError("Give the season as season='2025-26' (--season 2025-26), or as one year such as 2025.")
    return f"{data_set}/{'-'.join(filter(None, years.groups()))}/{league}"


def fetch(
    data_set: str,
    league: str | None = None,
    season: str | int | None = None,
    *,
    refresh: bool = False,
    timeout: float = 120,
    base_url: str | None = None,
    progress: bool = True,
) -> Path:
    """Download an open data set unless the cache has a copy under a day old, and return a file to read.

    If an older copy cannot be renewed, it serves, with a warning that gives its age.

    Parameters
    ----------
    data_set
        "internationals" (Mart Jürisoo, CC0) or "openfootball" (CC0).
    league, season
        For openfootball, such as "en.1" and "2025-26", or "mls" and 2025. The Champions, Europa and Conference
        Leagues are "cl", "el" and "conf".
    refresh
        Download it however new the copy is. A failure is then an error, and the old copy stays whole.
    timeout
        The seconds to allow for each file.
    base_url
        A mirror's folder that holds the data set's files. By default BAYES_DC_BASE_URL, or else the set's own home.
    progress
        Show a bar in a terminal or notebook.
    """
    name = short_name(data_set, league, season).partition("/")[2]
    check_switches(refresh=refresh)
    if not (isinstance(timeout, int | float) and 0 < timeout <= SECONDS_A_DAY):
        raise BayesDCError(f"timeout must be from above 0 to {SECONDS_A_DAY:,} seconds; got {timeout!r}.")
    if data_set == "internationals":
        repository, files = "martj42/international_results", {"results.csv": MATCHES, **internationals.SHAPES}
    elif Path(name).name in CUPS.values():  # UEFA's club cups are kept apart from the leagues, and as text
        repository, files = "openfootball/champions-league", {f"{name}.txt": MATCHES}
    else:
        repository, files = "openfootball/football.json", {f"{name}.json": MATCHES}
    base = (base_url or os.environ.get("BAYES_DC_BASE_URL") or ADDRESS.format(repository)).rstrip("/")
    if not base.startswith(("http://", "https://")):
        raise BayesDCError(f"base_url must start with https:// or http://; got {base!r}.")

    folder = cache_folder() / data_set
    paths = [folder / file for file in files]
    oldest = min(paths, key=_saved_at)
    if refresh or time.time() - _saved_at(oldest) > SECONDS_A_DAY:
        try:
            # Nothing is written until everything has arrived and makes sense.
            contents = [_download(f"{base}/{file}", shape, timeout, progress) for file, shape in files.items()]
        except BayesDCError as error:
            if refresh or not oldest.is_file():
                by_hand = "".join(f"\n  {base}/{file}\n    as {folder / file}" for file in files)
                raise type(error)(f"{error} Any earlier copy is unchanged. To do it by hand, save{by_hand}") from None
            warn(f"{error} The copy that was downloaded on {age_of(oldest)} is used instead.")
        else:
            for path, content in zip(paths, contents, strict=True):
                _save(path, content)
    if data_set != "internationals":
        return oldest
    joined, newest = folder.with_suffix(".csv"), max(map(_saved_at, paths))
    if abs(_saved_at(joined) - newest) > 1e-3:
        _save(
            joined, _join({file: _sheets(str(folder / file), read_bytes(folder / file), files[file]) for file in files})
        )
        os.utime(joined, (newest, newest))  # it is only as new as what it was made from
    return joined


def _saved_at(path: Path) -> float:
    return path.stat().st_mtime if path.is_file() else 0


def _save(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BayesDCError(f"Could not make {path.parent}: {error.strerror}. Set BAYES_DC_CACHE.") from None
    write_atomically(path, content)


def _download(url: str, shape: Shape, timeout: float, progress: bool) -> bytes:
    """A file that has arrived whole and in time, and that holds a table of this shape."""
    import requests

    content, deadline = bytearray(), time.monotonic() + timeout
    try:
        response = requests.get(url, headers={"User-Agent": f"bayes-dc/{__version__}"}, stream=True, timeout=timeout)
        size = int(response.headers.get("Content-Length", 0))
        with response, progress_bar(Path(url).name, size, progress) as advance:
            answer = f"the server said {response.status_code} {response.reason}"
            if response.status_code == 404:
                raise NotFoundError(f"Could not download {url}: {answer}. Check the name, and for a league its season.")
            if not response.ok:
                raise OSError(answer)
            if not size and "Transfer-Encoding" not in response.headers:
                raise OSError("the server gave no length, so a cut could not be noticed")
            for piece in response.iter_content(4096):
                content += piece
                limits.check_limit(f"bytes at {url}", max(size, len(content)), limits.FILE_BYTES)
                if time.monotonic() > deadline:
                    raise OSError(f"timed out after {timeout:g} seconds")
                advance(response.raw.tell())
    except requests.exceptions.ChunkedEncodingError:
        raise DataError(f"Could not download {url}: it was cut off.") from None
    except OSError as error:
        cause: BaseException = error
        while cause.__context__:
            cause = cause.__context__
        raise DataError(f"Could not download {url}: {cause}.") from None
    _sheets(url, bytes(content), shape)
    return bytes(content)


def _sheets(name: str, content: bytes, shape: Shape) -> list[Sheet]:
    sheets = sheets_in(name, content, [shape], Reading())
    if shape is MATCHES and (not len(sheets[0]) or (name.endswith(".csv") and "away_goals" not in sheets[0])):
        raise DataError(f"{name} is not the table expected, as it lists no results.")
    return sheets


def _join(sheets: dict[str, list[Sheet]]) -> bytes:
    """The international results with what the other two files add, so that each later reading needs only one file."""
    results = sheets.pop("results.csv")[0]
    internationals.add_columns(results, sheets)
    table = pd.DataFrame(results.texts[results.codes], columns=results.header)
    return str(table.to_csv(index=False, lineterminator="\n")).encode()
