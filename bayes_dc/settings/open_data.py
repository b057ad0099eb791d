"""Bringing the open data sets that some settings name up to date."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bayes_dc.data.matches import read_aliases
from bayes_dc.data.sources.downloads import NotFoundError, fetch
from bayes_dc.data.tables.dates import SECONDS_A_DAY
from bayes_dc.data.tables.opening import locate
from bayes_dc.errors import BayesDCError, DataError, warn

OPEN_SET = re.compile(r"internationals|openfootball/(?P<season>\*|\d{4}(-\d\d)?)/(?P<league>[\w.]+)")
BY_CALENDAR_YEAR = ("mls",)
FIRST_MONTH = 7  # of any other league's season
UNLISTED_MONTHS = 2  # at the start of a season, in which its file may not be there yet
TIMEOUT, AT_ONCE = 60, 8


def with_open_names(aliases: dict[str, str]) -> dict[str, str]:
    """The user's aliases, and where those are silent, the ones that give each of openfootball's clubs one name."""
    ours = read_aliases(Path(__file__).with_name("openfootball_names.toml"))
    return {alias: aliases.get(team, team) for alias, team in ours.items() if alias not in aliases.values()} | aliases


def _season(league: str, day: pd.Timestamp, back: int = 0) -> str:
    """The name of the season that is in play on a day, or of the one that is `back` years earlier."""
    if league in BY_CALENDAR_YEAR:
        return str(day.year - back)
    year = day.year - (day.month < FIRST_MONTH) - back
    return f"{year}-{(year + 1) % 100:02}"


class Downloads:
    """The files of the open sets, as of a day. Each is fetched at most once, however many competitions use it.

    With `must_be_current`, a season in play is downloaded again however new its copy is, and a failure is an error.
    """

    def __init__(self, day: pd.Timestamp, must_be_current: bool) -> None:
        self._day, self._must_be_current = day, must_be_current
        self._done: dict[tuple[str, str], Path] = {}

    def files(self, names: list[str], seasons: int) -> list[Path]:
        """The files for some short names, in which * stands for the last few seasons.

        The open sets have gaps. So of those seasons, only the first name's latest has to exist.
        """
        is_needed: dict[tuple[str, str], bool] = {}
        for name in names:
            season, league = re.findall(r"/([^/]+)", name) or ("", "")
            if season != "*":
                is_needed[league, season] = True
                continue
            has_begun = _season(league, self._day) == _season(league, self._day - pd.DateOffset(months=UNLISTED_MONTHS))
            for back in reversed(range(seasons)):
                is_needed.setdefault(
                    (league, _season(league, self._day, back)), name == names[0] and not back and has_begun
                )
        with ThreadPoolExecutor(AT_ONCE) as pool:
            paths = [path for path in pool.map(self._file, is_needed, is_needed.values()) if path]
        if names and not paths:
            raise DataError(f"No season of {names[0]} could be downloaded.")
        return paths

    def _file(self, key: tuple[str, str], is_needed: bool) -> Path | None:
        league, season = key
        copy, saved = None, 0.0
        with suppress(DataError):
            copy = locate(f"openfootball/{season}/{league}" if league else "internationals")
            saved = copy.stat().st_mtime
        is_over = league and season < min(_season(league, day) for day in (self._day, pd.Timestamp(saved, unit="s")))
        if key in self._done or is_over:  # and the copy was made after that
            return self._done.get(key, copy)
        data_set = ("openfootball", league, season) if league else ("internationals",)
        try:
            path = fetch(*data_set, refresh=self._must_be_current, timeout=TIMEOUT, progress=False)
        except BayesDCError as error:
            # A new copy that came by `fetch` or by hand is as current as can be, where there is no network.
            is_supplied = copy and saved > max(time.time() - SECONDS_A_DAY, _last_renewed(copy))
            if is_needed and not is_supplied:
                raise
            if not (is_supplied or isinstance(error, NotFoundError)):
                cause = str(error).partition(" Any earlier copy")[0]
                warn(f"{cause} {'An older copy is used' if copy else 'That season is left out'}.")
            return copy
        if self._must_be_current:
            path.with_suffix(".renewed").touch()
        self._done[key] = path
        return path


def _last_renewed(copy: Path) -> float:
    """When an update last downloaded a file itself."""
    mark = copy.with_suffix(".renewed")
    return mark.stat().st_mtime if mark.exists() else 0
