"""The record: CSV files to which each update adds rows, and in which no line ever changes."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, TEAMS
from bayes_dc.display import FORMULA, csv_text
from bayes_dc.errors import DataError
from bayes_dc.files import write_atomically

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


def as_text(name: str, table: pd.DataFrame, header: bool = True) -> str:
    """Some rows of one of the files."""
    table = table.assign(format=FORMAT)[COLUMNS[name]]
    times = {column: table[column].dt.strftime("%Y-%m-%dT%H:%M:%SZ") for column in MOMENTS if column in table}
    return csv_text(table.round(dict.fromkeys(table.select_dtypes(float), DECIMALS)).assign(**times), header)


def parse(name: str, content: bytes, source: object) -> pd.DataFrame:
    """The rows in the content of one of the files, which may be empty."""
    columns = COLUMNS[name]
    restore = "It is left as it is. Restore it from a copy, or name another folder under record."
    try:
        content = content or ",".join(columns).encode()
        table = pd.read_csv(
            io.BytesIO(content),
            dtype={column: TYPES.get(column, float) for column in columns},
            keep_default_na=False,
            na_values="",
        )
        if "format" in table and (table["format"] > FORMAT).any():
            raise DataError(f"{source} was written by a later release of bayes_dc. Upgrade, to add to it.")
        if list(table) != columns:
            raise DataError(f"{source} does not have the columns of a record. {restore}")
        for column in {*DAYS, *MOMENTS} & {*columns}:
            times = pd.to_datetime(table[column], format="ISO8601", utc=True)
            table[column] = times.dt.tz_localize(None).astype(DATE_TYPE)
    except (ValueError, TypeError, csv.Error) as error:
        if isinstance(error, DataError):
            raise
        raise DataError(f"{source} cannot be read as a record: {str(error).splitlines()[0]} {restore}") from None
    unguarded = {
        column: table[column].str.replace(f"^'({FORMULA})", r"\1", regex=True) for column in TEXTS if column in table
    }
    return table.assign(**unguarded)


class Record:
    """The files in one folder. Teams are read under today's names, by each competition's `aliases`."""

    def __init__(self, folder: Path, aliases: Mapping[str, Mapping[str, str]] | None = None) -> None:
        self.folder, self.aliases = folder, aliases or {}
        self._tables: Tables = {}

    def path(self, name: str) -> Path:
        """Where one of the files is."""
        return self.folder / f"{name}.csv"

    def content(self, name: str) -> bytes:
        """A file as it stands, which is empty before its first row."""
        return self.path(name).read_bytes() if self.path(name).exists() else b""

    def read(self, name: str, competition: str | None = None) -> pd.DataFrame:
        """A file's rows, or those of one competition, in the order in which they were written."""
        if name not in self._tables:
            table = self._tables[name] = parse(name, self.content(name), self.path(name))
            for slug, aliases in self.aliases.items():
                own = table.loc[table["competition"] == slug].filter(["team", *TEAMS])
                table.update(own.map(aliases.get))
        table = self._tables[name]
        return table if competition is None else table[table["competition"] == competition]

    def append(self, name: str, rows: pd.DataFrame) -> None:
        """Add rows after the file's own bytes. The file is replaced whole, so a kill cannot leave half a line."""
        known, before = self.read(name), self.content(name)
        if before and not before.endswith(b"\n"):
            before += b"\n"
        if len(rows) or not before:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path(name), before + as_text(name, rows, header=not before).encode())
            self._tables[name] = pd.concat([known, parse(name, as_text(name, rows).encode(), name)], ignore_index=True)

    def add_forecast(self, tables: Tables) -> int:
        """Add a day's tables, but for any that the record has from the same day and inputs. Returns the rows added."""
        added = 0
        for name, rows in tables.items():
            key = ["competition", "as_of", "inputs"]
            new = rows[~pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(self.read(name)[key]))]
            self.append(name, new)
            added += len(new)
        return added
