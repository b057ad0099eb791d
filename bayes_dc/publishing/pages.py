"""Rendering a site's pages, and the line on each that says how fresh it is."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup
from pydantic import BaseModel

from bayes_dc import __version__
from bayes_dc.display import templates
from bayes_dc.reports import newspaper

type Files = dict[str, bytes]  # by their paths in the site

_STATUS = re.compile(rb"<!--status-->.*?<!--/status-->", re.DOTALL)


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
    as_of: str
    valid_until: str
    last_result: str
    overdue: int
    progress: str
    leaders: dict[str, list[Leader]]
    alarms: list[str]
    credits: list[str]


@cache
def _script() -> tuple[Markup, str]:
    """The site's one script, and the hash by which a page allows it and no other."""
    text = files("bayes_dc").joinpath("publishing/site.js").read_text("utf-8")
    return Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def render(template: str, path: str, site_title: str, title: str, sections: Sequence[Any] = (), **values: Any) -> Files:
    """The page at a path in the site."""
    script, script_hash = _script()
    values |= {"root": "../" * path.count("/"), "script": script, "script_hash": script_hash, "words": newspaper}
    page = templates().get_template(f"publishing/{template}.html.jinja")
    text = page.render(values, site_title=site_title, title=title, sections=sections, version=__version__)
    return {path: text.encode()}


def status(published: Published, day: pd.Timestamp, has_failed: bool) -> Markup:
    """How late a competition's data is on this day."""
    days_late = (day - pd.Timestamp(published.last_result)).days
    macros: Any = templates().get_template("publishing/status.html.jinja").module
    return macros.status(published, day, days_late, has_failed, newspaper)


def with_status(own: Files, line: Markup) -> Files:
    """A competition's files, with this line on each of its reader's pages."""
    marked = f"<!--status-->{line}<!--/status-->".encode()
    return {
        path: _STATUS.sub(lambda _: marked, content) if path.endswith(".html") else content
        for path, content in own.items()
    }
