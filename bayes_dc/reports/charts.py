"""The geometry of the charts on a reader's pages, which answer to a pointer or a tap with no script.

`chart.html.jinja` draws them. Every position is a percentage of the chart's own box, and the labels are HTML, so one
chart suits any width.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from bayes_dc.plots.style import ROUND_STEPS
from bayes_dc.reports import newspaper as words

MOST_POINTS = 48  # on a line; more could not be told apart by a finger
X_TICKS = 0, 1 / 3, 2 / 3, 1  # as shares of the axis
Y_STEPS = 5  # at most
LEAST_RANGE = 0.04  # of the y axis
HEIGHTS = ["value", "lower", "upper"]
type Label = Callable[[Any], str]


class Chart(NamedTuple):
    """A chart's points, the positions of its ticks by their labels, and the names of its lines. One of bars has none.

    Each point lies `across` the chart, with its `HEIGHTS` from the bottom. Pointing between `left` and `right` shows
    its `heading`, and its `text` beside the `name` of its line.
    """

    points: list[Any]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    names: list[str]


def _along(values: Any, axis: Any) -> Any:
    """Where some values lie, in percent, from the first of an axis's values to its last."""
    return np.round(100 * (values - axis[0]) / (axis[-1] - axis[0]), 1)


def _chart(table: pd.DataFrame, x_ticks: dict[str, float], y_label: Label, names: list[str]) -> Chart:
    """Scale the `HEIGHTS` of some points to an axis of round ticks that takes in zero."""
    heights = table.reindex(columns=HEIGHTS)
    low, high = min(heights.min(axis=None), 0), max(heights.max(axis=None), 0)
    ticks = np.round(MaxNLocator(Y_STEPS, steps=ROUND_STEPS).tick_values(low, max(high, low + LEAST_RANGE)), 9)
    points = table.assign(**_along(heights, ticks)).itertuples()
    return Chart(list(points), x_ticks, {y_label(tick): _along(tick, ticks) for tick in ticks}, names)


def line_chart(table: pd.DataFrame, x_label: Label, y_label: Label, tick_label: Label | None = None) -> Chart:
    """From a table of `x`, `name`, `value` and the `text` for it. A line that has `lower` and `upper` gets a band."""
    xs = pd.Index(table["x"]).sort_values().unique()
    xs = xs[np.linspace(0, len(xs) - 1, MOST_POINTS).round().astype(int)].unique()
    across = _along(xs, xs).to_numpy()
    ends = [0, *(across[1:] + across[:-1]) / 2, 100]
    strips = pd.DataFrame({"x": xs, "heading": xs.map(x_label), "across": across, "left": ends[:-1], "right": ends[1:]})
    label = tick_label or x_label
    x_ticks = {label(xs[0] + share * (xs[-1] - xs[0])): 100 * share for share in X_TICKS}
    return _chart(strips.merge(table), x_ticks, y_label, list(table["name"].unique()))


def chances_chart(history: pd.DataFrame) -> Chart:
    """A line for each team, from one event's rows of `Outlook.history`."""
    texts = list(map(words.chance, history["probability"], history["status"], history["event"]))
    table = history.rename(columns={"as_of": "x", "team": "name", "probability": "value"})
    return line_chart(table.assign(text=texts), words.short_date, words.percent)


def positions_chart(positions: pd.DataFrame) -> Chart:
    """A bar for each place, from one team's rows of `Simulation.positions`."""
    ends, places = np.linspace(0, 100, len(positions) + 1), positions["position"].map(words.ordinal)
    # A place that no run gave may be out of reach, which "<1%" would deny.
    texts = [words.chance(share) if share else "–" for share in positions["probability"]]
    bars = pd.DataFrame({"heading": places, "value": positions["probability"], "text": texts})
    bars = bars.assign(left=ends[:-1], across=(ends[:-1] + ends[1:]) / 2, right=ends[1:])
    labelled = bars[:: len(bars) // 9 + 1]
    return _chart(bars, labelled.set_index("heading")["across"].to_dict(), words.percent, [])


def ratings_chart(ratings: pd.DataFrame) -> Chart:
    """A line with its band, from one team's `rating` in goals on each day."""
    texts = [words.signed(rating, "+z.1f") for rating in ratings["rating"]]
    table = ratings.rename(columns={"as_of": "x", "team": "name", "rating": "value"}).assign(text=texts)
    return line_chart(table, words.long_date, partial(words.signed, style="+zg"), "{:%b %Y}".format)


def calibration_chart(bins: pd.DataFrame) -> Chart:
    """How often things were `observed`, with its band, and as a second line the `forecast` itself."""
    lines = pd.concat(
        [
            bins.assign(name="How often it happened", value=bins["observed"]),
            bins[["forecast"]].assign(name="What we said", value=bins["forecast"]),
        ]
    )
    whole_percent = "{:.0%}".format
    table = lines.assign(x=lines["forecast"], text=lines["value"].map(whole_percent))
    return line_chart(table, whole_percent, words.percent)
