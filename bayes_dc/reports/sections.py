"""A section of a page."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from bayes_dc.display import View
from bayes_dc.reports.charts import Chart


class Picture(NamedTuple):
    """A plot, and a sentence on how to read it. A `wide` one has a row to itself, and scrolls on a phone."""

    svg: Markup
    caption: str
    wide: bool


class Section(NamedTuple):
    """A view under a heading, with plots and charts between its notes and its tables."""

    heading: str
    view: View
    pictures: Sequence[Picture] = ()
    charts: Sequence[Chart] = ()
