"""The geometry of the charts on a reader's pages, which answer to a pointer or a tap with no script.

`chart.html.jinja` draws them. Every position is a percentage of the chart's own box, and the labels are HTML, so one
chart suits any width.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from bayes_dc.plots.style import ROUND_STEPS
from bayes_dc.reports import newspaper as words

MOST_POINTS = 48  # on a line; more could not be told apart by a finger
X_TICKS = 0, 1 / 3, 2 / 3, 1  # of a chart of lines, as shares of the axis
MOST_BAR_LABELS, MOST_Y_STEPS = 8, 5
LEAST_RANGE = 0.04  # of the y axis
type Label = Callable[[Any], str]
type Rows = Iterable[Any]  # from `DataFrame.itertuples`


class Point(NamedTuple):
    """A value with its text, on the line of this `name` or else as a bar, and perhaps the two ends of its band."""

    x: Any
    value: float
    text: str
    name: str = ""
    band: tuple[float, ...] = ()


class Chart:
    """Lines, or if their points have no names, bars at whole values of x.

    Attributes
    ----------
    names, points
        The lines' names, and the points that are shown.
    strips
        For each x, the left and right ends of the part of the chart that shows its values when it is pointed at.
    x_ticks, y_ticks
        The position of each tick, by its label.
    """

    def __init__(self, points: list[Point], x_label: Label, y_label: Label) -> None:
        self.names, self.x_label = list(dict.fromkeys(point.name for point in points if point.name)), x_label
        xs = sorted({point.x for point in points})
        if self.names:
            xs = [xs[at] for at in np.unique(np.linspace(0, len(xs) - 1, MOST_POINTS).round().astype(int))]
            self._left, self._width = xs[0], xs[-1] - xs[0]
            ticks = [self._left + share * self._width for share in X_TICKS]
        else:
            self._left, self._width = xs[0] - 0.5, xs[-1] - xs[0] + 1
            ticks = xs[:: (len(xs) - 1) // MOST_BAR_LABELS + 1]
        self.x_ticks = {x_label(x): self.across(x) for x in ticks}
        middles = [self.across(x + (following - x) / 2) for x, following in pairwise(xs)]
        self.strips = dict(zip(xs, pairwise([0, *middles, 100]), strict=True))
        self.points = [point for point in points if point.x in self.strips]

        values = [0, *(value for point in self.points for value in (point.value, *point.band))]
        low, high = min(values), max(*values, min(values) + LEAST_RANGE)
        levels = np.round(MaxNLocator(MOST_Y_STEPS, steps=ROUND_STEPS).tick_values(low, high), 9).tolist()
        self._bottom, self._height = levels[0], levels[-1] - levels[0]
        self.y_ticks = {y_label(level): self.up(level) for level in levels}

    def across(self, x: Any) -> float:
        """How far from the left an x lies."""
        return round(100 * ((x - self._left) / self._width), 2)

    def up(self, value: float) -> float:
        """How far from the bottom a value lies."""
        return round(100 * (value - self._bottom) / self._height, 1)


def chances(history: Rows) -> Chart:
    """A line for each team, from one event's rows of `Outlook.history`."""
    points = [
        Point(row.as_of, row.probability, words.chance(row.probability, row.status, row.event), row.team)
        for row in history
    ]
    return Chart(points, words.short_date, words.percent)


def positions(places: Rows) -> Chart:
    """A bar for each place, from one team's rows of `Simulation.positions`."""
    # A place that no run gave may be out of reach, which "<1%" would deny.
    points = [
        Point(row.position, row.probability, words.chance(row.probability) if row.probability else "–")
        for row in places
    ]
    return Chart(points, words.ordinal, words.percent)


def ratings(days: Rows) -> Chart:
    """A line with its band, from one team's `rating` in goals on each day."""
    points = [
        Point(row.as_of, row.rating, words.signed(row.rating, "+z.1f"), row.team, (row.lower, row.upper))
        for row in days
    ]
    return Chart(points, words.short_date, partial(words.signed, style="+zg"))


def calibration(bins: Rows) -> Chart:
    """How often things were `observed`, with its band, and as a second line the `forecast` itself."""
    points = []
    for row in bins:
        points += [
            Point(row.forecast, row.observed, f"{row.observed:.0%}", "How often it happened", (row.lower, row.upper)),
            Point(row.forecast, row.forecast, f"{row.forecast:.0%}", "What we said"),
        ]
    return Chart(points, "{:.0%}".format, words.percent)
