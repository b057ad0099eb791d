"""Bringing the open data sets that some settings name up to date."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from bayes_dc.data.matches import read_aliases
from bayes_dc.data.sources.downloads import NotFoundError, fetch, saved_at
from bayes_dc.data.tables.dates import SECONDS_A_DAY
from bayes_dc.data.tables.opening import locate
from bayes_dc.errors import BayesDCError, DataError, warn

OPEN_SET = re.compile(r"internationals|openfootball/(\*|\d{4}(-\d\d)?)/[\w.]+")
BY_CALENDAR_YEAR = "/mls"
FIRST_MONTH = 7  # of any other league's season
UNLISTED_MONTHS = 2  # at the start of a season, in which its file may not be there yet
TIMEOUT, AT_ONCE = 60, 8


def with_open_names(aliases: dict[str, str]) -> dict[str, str]:
    """The user's aliases, and where those are silent, the ones that give each of openfootball's clubs one name."""
    ours = read_aliases(Path(__file__).with_name("openfootball_names.toml"))
    return {alias: aliases.get(team, team) for alias, team in ours.items() if alias not in aliases.values()} | aliases


def _season(name: str, day: pd.Timestamp, back: int = 0) -> str:
    """The season of an open set that is in play on a day, or the one that is `back` years earlier."""
    if name.endswith(BY_CALENDAR_YEAR):
        return str(day.year - back)
    year = day.year - (day.month < FIRST_MONTH) - back
    return f"{year}-{(year + 1) % 100:02}"


@dataclass
class Downloads:
    """The files of the open sets, as of a day.

    With `must_be_current`, a season in play is downloaded again however new its copy is, and a failure is an error.
    """

    day: pd.Timestamp
    must_be_current: bool

    def files(self, names: list[str], seasons: int) -> list[Path]:
        """The files for some short names, in which * stands for the last few seasons.

        The open sets have gaps. So of those seasons, only the first name's latest has to exist.
        """
        needed, wanted = set(names), []
        for name in names:
            wanted += [name.replace("*", _season(name, self.day, back)) for back in reversed(range(seasons))]
            has_begun = _season(name, self.day) == _season(name, self.day - pd.DateOffset(months=UNLISTED_MONTHS))
            if name == names[0] and has_begun:
                needed.add(wanted[-1])
        with ThreadPoolExecutor(AT_ONCE) as pool:
            paths = list(filter(None, pool.map(lambda name: self._file(name, name in needed), dict.fromkeys(wanted))))
        if names and not paths:
            raise DataError(f"No season of {names[0]} could be downloaded.")
        return paths

    def _file(self, name: str, is_needed: bool) -> Path | None:
        """A current copy. Failing that, one that is not needed gives an older copy or None."""
        data_set, season, league = [*name.split("/"), "", ""][:3]
        copy, saved = None, 0.0
        with suppress(DataError):
            saved = saved_at(copy := locate(name))
        if season and season < _season(name, min(self.day, pd.Timestamp(saved, unit="s"))):
            return copy  # which was saved after that season's end
        try:
            path = fetch(data_set, league, season, refresh=self.must_be_current, timeout=TIMEOUT, progress=False)
        except BayesDCError as error:
            # A new copy that came by `fetch` or by hand is as current as can be, where there is no network.
            if copy and saved > max(time.time() - SECONDS_A_DAY, saved_at(copy.with_suffix(".renewed"))):
                return copy
            if is_needed:
                raise
            if not isinstance(error, NotFoundError):
                cause = str(error).partition(" Any earlier copy")[0]
                warn(f"{cause} {'An older copy is used' if copy else 'That season is left out'}.")
            return copy
        if self.must_be_current:
            path.with_suffix(".renewed").touch()  # this copy came by an update, and not by hand
        return path
