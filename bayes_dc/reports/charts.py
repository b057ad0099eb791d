"""Charts that answer to a pointer or a tap with no script. `charts.html.jinja` draws them.

Every position is a percentage of the chart's own box, and the labels are HTML, so one chart suits any width.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.maths.scores import Floats

MOST_POINTS = 48  # on a line; more could not be told apart by a finger
X_TICKS, Y_TICKS = 4, 4
LEAST_RANGE = 0.04  # of the y axis
type Label = Callable[[Any], str]


class Line(NamedTuple):
    """A line's name, and the points of its path and of its band, as SVG lists them."""

    name: str
    path: str
    band: str


class Slice(NamedTuple):
    """A strip of a chart, and what pointing at it shows: a heading, and the name, text and height of each value."""

    left: float
    width: float
    x: float
    heading: str
    values: Sequence[tuple[str, str, float]]


class Chart(NamedTuple):
    """Lines or, if it has none, a bar in each slice. A tick is a position and its label."""

    title: str
    caption: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    slices: Sequence[Slice]
    lines: Sequence[Line] = ()


def _y_axis(low: float, high: float, label: Label) -> tuple[Callable[[Any], Any], list[tuple[float, str]]]:
    """From a value to its height, and some round ticks that take in the range."""
    rough = max(high - low, LEAST_RANGE) / Y_TICKS
    steps = 10.0 ** math.floor(math.log10(rough)) * np.array([1, 2, 2.5, 5, 10])
    step = steps[steps >= rough][0]
    first = math.floor(low / step + 1e-9)
    ticks = step * np.arange(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)

    def height(value: Any) -> Any:
        return np.round(100 * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    return height, [(height(tick), label(round(tick, 9))) for tick in ticks]


def _points(across: Floats, height: Floats) -> str:
    return " ".join(f"{x:g},{100 - y:.4g}" for x, y in zip(across, height, strict=True) if not np.isnan(y))


def line_chart(
    title: str, caption: str, table: pd.DataFrame, x_label: Label, y_label: Label, tick_label: Label | None = None
) -> Chart:
    """From a table of `x`, `name`, `value` and the `text` for it. A line that has `lower` and `upper` gets a band."""
    xs, column = np.unique(table["x"].to_numpy(), return_inverse=True)
    row, names = pd.factorize(table["name"])
    values, texts = np.full((3, len(names), len(xs)), np.nan), np.full((len(names), len(xs)), "", object)
    values[:, row, column] = table.reindex(columns=["value", "lower", "upper"]).to_numpy(float).T
    texts[row, column] = table["text"]
    shown = np.unique(np.linspace(0, len(xs) - 1, MOST_POINTS).round().astype(int))
    xs, values, texts = xs[shown], values[..., shown], texts[:, shown]

    height, y_ticks = _y_axis(min(np.nanmin(values), 0), max(np.nanmax(values), 0), y_label)
    across, (middle, lower, upper) = np.round(100 * (xs - xs[0]) / (xs[-1] - xs[0]), 1), height(values)
    lines = [
        Line(name, _points(across, line), _points(np.append(across, across[::-1]), np.append(low, high[::-1])))
        for name, line, low, high in zip(names, middle, lower, upper, strict=True)
    ]
    ends, slices = [0, *(across[1:] + across[:-1]) / 2, 100], []
    for at, x in enumerate(pd.Index(xs)):
        readings = [reading for reading in zip(names, texts[:, at], middle[:, at], strict=True) if reading[1]]
        slices.append(Slice(ends[at], ends[at + 1] - ends[at], across[at], x_label(x), readings))
    shares = np.linspace(0, 1, X_TICKS)
    labels = map(tick_label or x_label, pd.Index(xs[0] + (xs[-1] - xs[0]) * shares))
    x_ticks = dict(zip(labels, 100 * shares, strict=True))  # a short span has fewer distinct labels
    return Chart(title, caption, [(at, label) for label, at in x_ticks.items()], y_ticks, slices, lines)


def bar_chart(title: str, caption: str, values: pd.Series, texts: Sequence[str], y_label: Label) -> Chart:
    """A bar for each value, under its label in the index."""
    height, y_ticks = _y_axis(0, values.max(), y_label)
    width, every = 100 / len(values), math.ceil(len(values) / 8)
    slices = [
        Slice(at * width, width, (at + 0.5) * width, label, [("", text, height(value))])
        for at, ((label, value), text) in enumerate(zip(values.items(), texts, strict=True))
    ]
    return Chart(title, caption, [(each.x, each.heading) for each in slices[::every]], y_ticks, slices)
