"""Bringing a site and its record up to date."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from bayes_dc.days import DateLike, read_date
from bayes_dc.display import Summarised, View
from bayes_dc.errors import BayesDCError, BayesDCWarning, listing, warn
from bayes_dc.files import PathLike
from bayes_dc.publishing.folder import SiteFolder
from bayes_dc.publishing.pages import Files, Published, page, with_status
from bayes_dc.publishing.record import COLUMNS, Record, checksum
from bayes_dc.reports.rendering import render
from bayes_dc.settings.open_data import Downloads
from bayes_dc.settings.reading import CompetitionSettings, Settings, read_settings

STATE = "state.json"
RECORD_PAGE = "record.html", "record/"  # and its files


class State(BaseModel):
    """What a site remembers of itself.

    `record` is a checksum of all that the record's page was made from.
    """

    competitions: dict[str, Published] = {}
    record: str = ""


@dataclass(frozen=True, repr=False)
class Update(Summarised):
    """What `update` returns.

    Attributes
    ----------
    site, record
        The two folders.
    notes
        A sentence on what was done for each competition.
    """

    site: Path
    record: Path
    notes: list[str]

    def _view(self) -> View:
        return View(f"The site is at {self.site / 'index.html'}", self.notes)


def update(settings: PathLike = "forecasts.toml", as_of: DateLike | None = None) -> Update:
    """Refresh the data, forecast each competition that has anything new, add to the record, and write the site.

    Parameters
    ----------
    settings
        A TOML file, such as `bayes-dc init` writes.
    as_of
        Only results from earlier days count. By default, today.

    Raises
    ------
    BayesDCError
        If a competition failed. By then the others are published, and its last pages are marked as old.
    """
    stated = read_settings(settings)
    day = read_date(pd.Timestamp.today() if as_of is None else as_of)
    site, record = stated.folder(stated.keys.site), stated.folder(stated.keys.record)
    if record.is_relative_to(site) or stated.path.resolve().is_relative_to(site) or site.is_file():
        raise BayesDCError(
            f"The site, {site}, is replaced whole, so it must be a folder without the settings and the record."
        )
    site.parent.mkdir(parents=True, exist_ok=True)
    kept = Record(record, {each.slug: each.aliases for each in stated.competitions})
    try:
        with FileLock(site.with_name(f".{site.name}.lock"), blocking=False):
            notes, failed = _Updater(stated, day, SiteFolder(site), kept).run()
    except Timeout:
        raise BayesDCError(f"Another update of {site} is running.") from None
    done = Update(site, record, notes)
    if failed:
        raise BayesDCError(f"{listing(list(failed))} could not be updated.\n{done}") from next(iter(failed.values()))
    return done


def _without_flags(message: object) -> str:
    """A message with "start= (--start)" cut to "start=": the settings have that key, but `update` has no such flag."""
    return re.sub(r" \(--[^)]*\)", "", str(message))


class _Updater:
    """One update. It gathers the new site's files, and writes them at the very end."""

    def __init__(self, settings: Settings, day: pd.Timestamp, folder: SiteFolder, kept: Record) -> None:
        self.settings, self.day, self.folder, self.kept = settings, day, folder, kept
        self.title, self.downloads = settings.keys.title, Downloads(day, must_be_current=True)
        self.before = State()
        with suppress(ValidationError):  # it is then all made again
            self.before = State.model_validate_json(folder.files.get(STATE, b"{}"))

    def run(self) -> tuple[list[str], dict[str, Exception]]:
        """A note on each competition, and by its title the error of each that failed."""
        files: Files = {}
        notes, unavailable, failed, competitions, statuses = [], [], {}, {}, {}
        for competition in self.settings.competitions:
            slug, title, has_failed = competition.slug, competition.keys.title or competition.keys.name, False
            own, published = self.folder.under(f"{slug}/"), self.before.competitions.get(slug)
            try:
                title = competition.keys.title or competition.rules.name
                own, published, note = self._competition(competition, own, published)
            except Exception as error:  # whatever it is, the others must go on
                failed[title], has_failed = error, True
                note = "failed, so its last pages stay, marked as old." if published else "failed."
                note += f" {_without_flags(error)}" if isinstance(error, BayesDCError | OSError) else f" {error!r}"
            notes.append(f"{title}: {note}")
            if published:
                status = render("publishing/status", published=published, day=self.day.date(), has_failed=has_failed)
                competitions[slug], statuses[slug] = published, status
                files |= with_status(own, status)
            else:
                unavailable.append(title)

        credits = list(dict.fromkeys(credit for each in competitions.values() for credit in each.credits))
        runs = self.settings.keys.runs
        shared = {"site_title": self.title, "credits": credits, "competitions": competitions, "runs": runs}
        files |= page("index", "index.html", title=self.title, statuses=statuses, unavailable=unavailable, **shared)
        files |= page("about", "about.html", title="How it works", **shared)

        titles = {slug: each.title for slug, each in competitions.items()}
        record = checksum(self.title, titles, credits, self.kept.aliases, *map(self.kept.content, COLUMNS))
        if record == self.before.record and self.folder.is_whole:
            files |= self.folder.under(*RECORD_PAGE)
        else:
            from bayes_dc.publishing.record_page import record_files

            files |= record_files(self.kept, titles, **shared)
        files[STATE] = State(competitions=competitions, record=record).model_dump_json(indent=1).encode()
        self.folder.replace(files)
        return notes, failed

    def _competition(
        self, competition: CompetitionSettings, old: Files, published: Published | None
    ) -> tuple[Files, Published, str]:
        """Its files, which are the old ones if nothing is new; what to remember of it; and what was done."""
        files, runs = competition.files(self.downloads), self.settings.keys.runs
        keys, rules = competition.keys.model_dump(), competition.rules.model_dump()
        data = map(Path.read_bytes, chain(*files))
        sources = checksum(self.title, runs, keys, rules, competition.aliases, competition.model_keys, *data)
        if (
            published
            and published.sources == sources
            and published.as_of <= self.day.date() <= published.valid_until
            and published.inputs.encode() in self.kept.content("seasons")
            and self.folder.is_whole
        ):
            return old, published, f"nothing is new since {published.as_of}."

        # These load the model and the plots, which an update with nothing new should not wait for.
        from bayes_dc.publishing.competition_pages import publish
        from bayes_dc.publishing.forecasting import Forecaster

        try:
            with warnings.catch_warnings(record=True, action="always", category=BayesDCWarning) as caught:
                forecaster = Forecaster.of(competition, files, self.day, runs)
                added = forecaster.add_to(self.kept)
                own, published = publish(forecaster, self.kept, old, self.title, sources)
        finally:
            for message in dict.fromkeys(str(each.message) for each in caught):
                warn(f"{competition.slug}: {_without_flags(message)}")
        note = f"forecast from the results to {published.last_result}, with {added:,} new rows in the record."
        if published.alarms:
            note += f" These checks failed: {listing(published.alarms)}."
        return own, published, note
