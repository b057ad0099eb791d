"""Rendering a site's pages, and the line on each that says how fresh it is."""

import base64
import hashlib
import re
from datetime import date
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from bayes_dc.display import csv_text
from bayes_dc.publishing.record import rounded
from bayes_dc.reports.rendering import render

type Files = dict[str, bytes]  # by their paths in the site

_STATUS = re.compile(rb"<!--status-->.*?<!--/status-->", re.DOTALL)
# The site's one script, and the hash by which a page allows it and no other.
_SCRIPT = Path(__file__).with_name("site.js").read_text("utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()


class Leader(BaseModel):
    """A team on the index, with its chance of an event."""

    team: str
    link: str
    chance: str
    probability: float


class Published(BaseModel):
    """What a site remembers of a competition: enough to tell whether anything is new, and to write the index.

    `sources` is a checksum of its settings and files, and `inputs` that of its rows in the record. `overdue` counts the
    matches whose day has passed without a result.
    """

    title: str
    sources: str
    inputs: str
    as_of: date
    valid_until: date
    last_result: date
    overdue: int
    leaders: dict[str, list[Leader]]
    alarms: list[str]
    credits: list[str]


def page(template: str, path: str, **values: object) -> Files:
    """The page at a path in the site. Every template needs a `site_title`, a `title` and the `credits`."""
    root = "../" * path.count("/")
    text = render(f"publishing/{template}", root=root, script=_SCRIPT, script_hash=_SCRIPT_HASH, **values)
    return {path: text.encode()}


def csv_files(start: str, tables: dict[str, pd.DataFrame | None]) -> Files:
    """A file for each table that there is, at the path that `start` and its name make."""
    return {
        f"{start}{name}.csv": csv_text(rounded(table)).encode() for name, table in tables.items() if table is not None
    }


def with_status(own: Files, status: str) -> Files:
    """A competition's files, with this line on each of its reader's pages."""
    marked = f"<!--status-->{status}<!--/status-->".encode()
    return {
        path: _STATUS.sub(lambda _: marked, content) if path.endswith(".html") else content
        for path, content in own.items()
    }
