"""Downloading the open data sets into the user's cache."""

import os
import re
import time
from pathlib import Path

from bayes_dc import __version__, limits
from bayes_dc.data.layouts.finding import MATCHES, Shape, sheets_in
from bayes_dc.data.layouts.known import INTERNATIONALS, OPENFOOTBALL, layout_of
from bayes_dc.data.matches import internationals
from bayes_dc.data.tables.dates import SECONDS_A_DAY
from bayes_dc.data.tables.opening import age_of, cache_folder
from bayes_dc.data.tables.sheets import Reading
from bayes_dc.errors import BayesDCError, DataError, check_choice, check_switches, warn
from bayes_dc.files import write_atomically
from bayes_dc.runtime import progress_bar

CREDITS = {"internationals": INTERNATIONALS.credit, "openfootball": OPENFOOTBALL.credit}
ADDRESS = "https://raw.githubusercontent.com/{}/master"
CUPS = "cl", "el", "conf"


class NotFoundError(DataError):
    """A data set has no such file."""


def _locate(data_set: str, league: str | None, season: str | int | None) -> tuple[str, dict[str, Shape]]:
    """The repository that holds a data set, and the shape of each file to take from it, the matches first."""
    check_choice("data set", data_set, CREDITS)
    if data_set == "internationals":
        if league or season:
            raise BayesDCError("The internationals are one set, with no league or season to choose.")
        return "martj42/international_results", {"results.csv": MATCHES, **internationals.SHAPES}
    if not (years := re.fullmatch(r"(\d{4})(?:[-/](?:\d\d)?(\d\d))?", str(season), re.ASCII)):
        raise BayesDCError("Give the season as season='2025-26' (--season 2025-26), or as one year such as 2025.")
    folder, league = "-".join(filter(None, years.groups())), str(league).lower()
    if league in CUPS:  # UEFA's club cups are kept apart from the leagues, and as text
        return "openfootball/champions-league", {f"{folder}/{league}.txt": MATCHES}
    if not re.fullmatch(r"mls|[a-z]{2,8}(\.[a-z0-9]{1,8}){1,2}", league):
        raise BayesDCError(
            "Give the league as openfootball does, by country and tier: league='en.1' (--league en.1). "
            "Major League Soccer is mls, and the Champions, Europa and Conference Leagues are cl, el and conf."
        )
    return "openfootball/football.json", {f"{folder}/{league}.json": MATCHES}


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
    repository, files = _locate(data_set, league, season)
    check_switches(refresh=refresh)
    if not timeout > 0:
        raise BayesDCError(f"timeout must be above 0 seconds; got {timeout!r}.")
    base = (base_url or os.environ.get("BAYES_DC_BASE_URL") or ADDRESS.format(repository)).rstrip("/")
    folder = cache_folder() / data_set
    oldest = min((folder / file for file in files), key=saved_at)
    if refresh or time.time() - saved_at(oldest) > SECONDS_A_DAY:
        try:
            # Nothing is written until everything has arrived and makes sense.
            contents = {file: _download(f"{base}/{file}", shape, timeout, progress) for file, shape in files.items()}
        except BayesDCError as error:
            if refresh or not oldest.is_file():
                by_hand = "".join(f"\n  {base}/{file}\n    as {folder / file}" for file in files)
                raise type(error)(f"{error} Any earlier copy is unchanged. To do it by hand, save{by_hand}") from None
            warn(f"{error} The copy that was downloaded on {age_of(oldest)} is used instead.")
        else:
            oldest.parent.mkdir(parents=True, exist_ok=True)
            for file, content in contents.items():
                write_atomically(folder / file, content)
    return folder / next(iter(files))


def saved_at(path: Path) -> float:
    """When a file was last written, as a Unix time, or 0 if there is none."""
    return path.stat().st_mtime if path.is_file() else 0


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
    sheet = sheets_in(url, bytes(content), [shape], Reading())[0]
    # In any other layout, the internationals would be read with their extra time left in.
    if shape is MATCHES and (not len(sheet) or (url.endswith(".csv") and layout_of(sheet) is not INTERNATIONALS)):
        raise DataError(f"{url} is not the table expected: it lists no match, or has other columns.")
    return bytes(content)
