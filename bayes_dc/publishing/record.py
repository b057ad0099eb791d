"""The record: CSV files to which each update adds rows, and in which no line ever changes."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from bayes_dc import __version__
from bayes_dc.data.columns import DATE_TYPE, TEAMS
from bayes_dc.display import FORMULA, csv_text
from bayes_dc.errors import DataError
from bayes_dc.files import has_content, write_atomically

FORMAT = 1
# What every row of a forecast starts with. `inputs` is a checksum of the data and settings that it came from.
STAMP = ["format", "written_at", "competition", "as_of", "late", "model", "inputs"]
MATCH = ["date", "kick_off", "home_team", "away_team", "neutral"]
COLUMNS = {
    "matches": [*STAMP, *MATCH, "p_home", "p_draw", "p_away"],
    "seasons": [*STAMP, "played", "team", "event", "status", "probability", "lower", "upper"],
    "ratings": [*STAMP, "team", "rating", "lower", "upper"],
    "results": [*STAMP[:3], *MATCH, "home_goals", "away_goals", "base_home", "base_draw", "base_away", "market_rps"],
}
FORECASTS = ("matches", "seasons", "ratings")
DAYS, MOMENTS = ("as_of", "date"), ("written_at", "kick_off")  # moments are in UTC
TEXTS = ("competition", "model", "inputs", "home_team", "away_team", "team", "event", "status")
COUNTS = ("format", "played", "home_goals", "away_goals")
TYPES = (
    dict.fromkeys([*DAYS, *MOMENTS, *TEXTS], "str")
    | dict.fromkeys(COUNTS, "Int64")
    | {"late": "bool", "neutral": "bool"}
)
DECIMALS = 5

type Tables = dict[str, pd.DataFrame]


def checksum(*parts: object) -> str:
    """A short hash of this release and of some bytes or settings."""
    total = hashlib.sha256(__version__.encode())
    for part in parts:
        total.update(part if isinstance(part, bytes) else json.dumps(part, default=str).encode())
    return total.hexdigest()[:12]


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its fractions as every file of a site has them."""
    return table.round(dict.fromkeys(table.select_dtypes(float), DECIMALS))


def as_text(name: str, table: pd.DataFrame) -> str:
    """Some rows of one of the files, under its header."""
    table = table.assign(format=FORMAT)[COLUMNS[name]]
    times = {column: table[column].dt.strftime("%Y-%m-%dT%H:%M:%SZ") for column in table.filter(MOMENTS)}
    return csv_text(rounded(table).assign(**times))


def parse(name: str, content: bytes, source: object = "") -> pd.DataFrame:
    """The rows in the content of one of the files. `source` names it in an error."""
    restore = "It is left as it is. Restore it from a copy, or name another folder under record."
    try:
        types = {column: TYPES.get(column, float) for column in COLUMNS[name]}
        table = pd.read_csv(io.BytesIO(content), dtype=types, keep_default_na=False, na_values="")
        for column in table.filter(DAYS + MOMENTS):
            table[column] = pd.to_datetime(table[column], format="ISO8601", utc=True).dt.tz_localize(None)
            table[column] = table[column].astype(DATE_TYPE)
    except (ValueError, TypeError) as error:
        raise DataError(f"{source} cannot be read as a record: {str(error).splitlines()[0]} {restore}") from None
    if "format" in table and (table["format"] > FORMAT).any():
        raise DataError(f"{source} was written by a later release of bayes_dc. Upgrade, to add to it.")
    if list(table) != COLUMNS[name]:
        raise DataError(f"{source} does not have the columns of a record. {restore}")
    for column in table.filter(TEXTS):
        table[column] = table[column].str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return table


class Record:
    """The files in one folder. Teams are read under today's names, by each competition's `aliases`."""

    def __init__(self, folder: Path, aliases: Mapping[str, Mapping[str, str]] | None = None) -> None:
        self.folder, self.aliases = folder, aliases or {}
        self._tables: Tables = {}

    def content(self, name: str) -> bytes:
        """A file as it stands, or before its first row its header."""
        path = self.folder / f"{name}.csv"
        return path.read_bytes() if has_content(path) else ",".join(COLUMNS[name]).encode()

    def read(self, name: str, competition: str | None = None) -> pd.DataFrame:
        """A file's rows, or those of one competition, in the order in which they were written."""
        if name not in self._tables:
            table = self._tables[name] = parse(name, self.content(name), self.folder / f"{name}.csv")
            for slug, aliases in self.aliases.items():
                own = table.loc[table["competition"] == slug].filter(["team", *TEAMS])
                table.update(own.map(aliases.get))
        table = self._tables[name]
        return table if competition is None else table[table["competition"] == competition]

    def append(self, name: str, rows: pd.DataFrame) -> None:
        """Add rows after the file's own bytes. The file is replaced whole, so a kill cannot leave half a line."""
        known, path = self.read(name), self.folder / f"{name}.csv"
        if len(rows) or not path.exists():
            text = as_text(name, rows).encode()
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(path, self.content(name).removesuffix(b"\n") + b"\n" + text.partition(b"\n")[2])
            self._tables[name] = pd.concat([known, parse(name, text)], ignore_index=True)
