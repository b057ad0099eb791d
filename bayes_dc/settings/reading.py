"""From a file of settings to each competition's rules, model and tables."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bayes_dc.competitions.rules.schema import Rules, built_in, read_rules
from bayes_dc.data.columns import MATCH
from bayes_dc.data.matches import read_aliases, read_covariates, read_matches, reader
from bayes_dc.data.odds import read_odds
from bayes_dc.data.sources.downloads import CREDITS
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.opening import expand, locate
from bayes_dc.errors import BayesDCError, DataError, NoOddsError, warn
from bayes_dc.files import PathLike
from bayes_dc.model.spec import Model
from bayes_dc.settings.open_data import OPEN_SET, Downloads, with_open_names
from bayes_dc.settings.schema import Aliases, CompetitionKeys, SettingsKeys
from bayes_dc.toml_files import read_toml, validate

LONGEST_SLUG = 60
_RESERVED = re.compile(r"|record|con|prn|aux|nul|(com|lpt)\d")  # our own folder, and Windows' devices


def slugs(names: Iterable[str]) -> dict[str, str]:
    """A safe file name for each name, such as "man-city". A checksum tells apart those that are alike."""
    plain = {name: "-".join(re.findall("[a-z0-9]+", cells.words(name)))[:LONGEST_SLUG] for name in names}
    uses = Counter(plain.values())
    return {
        name: f"{slug}-{zlib.crc32(name.encode()):08x}".strip("-")
        if uses[slug] > 1 or _RESERVED.fullmatch(slug)
        else slug
        for name, slug in plain.items()
    }


class Files(NamedTuple):
    """A competition's files, by the key that names them."""

    results: list[Path]
    fixtures: list[Path]
    odds: list[Path]
    starters: list[Path]
    covariates: list[Path]


@dataclass(frozen=True)
class CompetitionSettings:
    """One competition, with the file's own `aliases` and `model` merged in. `slug` is its name in the record."""

    keys: CompetitionKeys
    slug: str
    folder: Path
    aliases: dict[str, str]
    model_keys: dict[str, Any]
    model: Model

    @property
    def _rules_source(self) -> PathLike:
        path = self.folder / self.keys.name
        return path if self.keys.name not in built_in() and path.is_file() else self.keys.name

    @cached_property
    def rules(self) -> Rules:
        """The rules, as their file states them."""
        return read_rules(self._rules_source)

    @property
    def time_zone(self) -> str:
        """That of the kick-offs, once they are read. Only the open sets give local times."""
        is_open = all(map(OPEN_SET.fullmatch, self.keys.results + self.keys.fixtures))
        return self.keys.time_zone or (self.rules.time_zone if is_open else "UTC")

    @property
    def _results(self) -> list[str]:
        return self.keys.results or self.rules.open_data

    def credits(self, matches: pd.DataFrame) -> list[str]:
        """The stated credit, or else those that the sources of its `matches` are known to ask for."""
        if self.keys.credit:
            return [self.keys.credit]
        open_sets = [name.partition("/")[0] for name in self._results if OPEN_SET.fullmatch(name)]
        return sorted({*matches.attrs.get(reader.CREDITS, []), *(CREDITS[name] for name in open_sets)})

    def files(self, downloads: Downloads) -> Files:
        """Find the files, and bring those of the open sets up to date."""

        def find(names: list[str]) -> list[Path]:
            paths = downloads.files(list(filter(OPEN_SET.fullmatch, names)), self.keys.seasons)
            for name in filterfalse(OPEN_SET.fullmatch, names):
                paths += map(locate, expand(self.folder / Path(name).expanduser()))
            return list(dict.fromkeys(paths))

        keys = self.keys
        if not self._results:
            raise DataError(f'There is no open data for {keys.name}, so name its files, as in results = ["*.csv"].')
        return Files(*map(find, [self._results, keys.fixtures, keys.odds, keys.starters, keys.covariates]))

    @property
    def _reading(self) -> dict[str, Any]:
        return {"aliases": self.aliases, "date_order": self.keys.date_order, "decimal": self.keys.decimal}

    def matches(self, files: Files) -> pd.DataFrame:
        """The results and fixtures, with any line-ups or motivation that the model takes."""
        own = self.keys.model_dump(include={"columns", "statuses", "hosts"})
        table = read_matches(*files.results, *files.fixtures, **own, **self._reading)
        if files.starters:
            from bayes_dc.model.lineups import with_lineups

            table = with_lineups(table, files.starters, **self._reading)
        if "motivation" in self.model.match_covariates and "home_motivation" not in table:
            from bayes_dc.competitions.motivation import with_motivation

            table = with_motivation(table, self._rules_source, meetings=self.keys.meetings, deductions=self.deductions)
        return table

    def odds(self, files: Files) -> pd.DataFrame | None:
        """The odds that are named, or else any that stand beside the results."""
        if files.odds:
            return read_odds(*files.odds, **self._reading)
        try:
            return read_odds(*files.results, columns=self.keys.columns, **self._reading)
        except NoOddsError:
            return None

    def covariates(self, files: Files) -> pd.DataFrame | None:
        """The team covariates, if there are any."""
        return read_covariates(*files.covariates, **self._reading) if files.covariates else None

    @property
    def deductions(self) -> list[dict[str, Any]]:
        """As `simulate` takes them."""
        rows = [each.model_dump(mode="json", exclude_none=True) for each in self.keys.deductions]
        return [row | {"team": self.aliases.get(row["team"], row["team"])} for row in rows]


class Tables(NamedTuple):
    """All the competitions' data together, for a command that fits each league on its own."""

    matches: pd.DataFrame
    odds: pd.DataFrame | None
    covariates: pd.DataFrame | None
    model: Model | None  # None where the file states none
    aliases: dict[str, str]

    @property
    def by(self) -> str | None:
        """The column that tells the leagues apart."""
        return "competition" if "competition" in self.matches else None


@dataclass(frozen=True)
class Settings:
    """A file of settings, checked."""

    path: Path
    keys: SettingsKeys
    competitions: list[CompetitionSettings]

    def folder(self, name: str) -> Path:
        """A path from this file."""
        return (self.path.parent / Path(name).expanduser()).resolve()

    def tables(self) -> Tables:
        """Read every competition's data as it is today."""
        first, downloads = self.competitions[0], Downloads(pd.Timestamp.today(), must_be_current=False)
        if any(each.model_keys != first.model_keys for each in self.competitions):
            raise BayesDCError(f"The competitions in {self.path} have different models, and this needs one for all.")
        if any(each.keys.adjustments for each in self.competitions):
            warn("Adjustments are for the site alone, as no backtest can show what they are worth. They are left out.")
        matches, odds, covariates = [], [], []
        for each in self.competitions:
            files = each.files(downloads)
            table = each.matches(files)
            if len(self.competitions) > 1 and "competition" not in table:
                table["competition"] = each.slug
            matches.append(table)
            odds.append(each.odds(files))
            covariates.append(each.covariates(files))
        aliases = {alias: team for each in self.competitions for alias, team in each.aliases.items()}
        model = first.model if first.model_keys else None
        return Tables(_joined(matches, MATCH), _joined(odds), _joined(covariates), model, aliases)


def _joined(tables: list[pd.DataFrame | None], keys: list[str] | None = None) -> Any:
    """Some tables as one, or None if none is known. Two competitions may share a file, whose rows count once."""
    known = [table for table in tables if table is not None]
    return pd.concat(known).drop_duplicates(keys, ignore_index=True) if len(known) > 1 else next(iter(known), None)


def is_settings(source: object) -> bool:
    """Whether a source of matches is a file of settings."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml"


def read_settings(path: PathLike) -> Settings:
    """Read and check a file of settings. No data is read yet."""
    file = Path(path).expanduser().absolute()
    keys = validate(SettingsKeys, read_toml(file, path), path)

    def aliases(stated: Aliases) -> dict[str, str]:
        return read_aliases(file.parent / stated if isinstance(stated, str) else stated)

    # The record knows a competition by the name of its rules. Several can share the plain ones, so those go by title.
    stems = [Path(each.name).stem for each in keys.competition]
    names = [
        each.title if each.title and (stem == "league" or stem in stems[:at]) else stem
        for at, (each, stem) in enumerate(zip(keys.competition, stems, strict=True))
    ]
    if len(slug_of := slugs(names)) < len(names):
        raise DataError(f"In {path}: two competitions have the same name. Give each a title of its own.")
    competitions = []
    for each, name in zip(keys.competition, names, strict=True):
        model_keys = keys.model | each.model
        if each.starters:
            model_keys["match_covariates"] = [*Model.from_dict(model_keys).match_covariates, "lineup"]
        merged = aliases(keys.aliases) | aliases(each.aliases)
        if any(name.startswith("openfootball/") for name in each.results) or not each.results:
            merged = with_open_names(merged)
        model = Model.from_dict(model_keys)
        competitions.append(
            CompetitionSettings(each, slug_of[name], file.parent, read_aliases(merged), model_keys, model)
        )
    return Settings(file, keys, competitions)
