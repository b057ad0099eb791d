"""The one style, and the pieces that several plots share.

Figures are made without pyplot, so none is left open, and the style holds only while one is drawn.
"""

import io
import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.textpath import text_to_path

from bayes_dc.errors import BayesDCError
from bayes_dc.maths.scores import Floats

# From Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
INK, GREY, LIGHT, FAINT, STRIPE = "#1F2933", "#66737F", "#B8C1C9", "#E6EAEE", "#F4F6F8"
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE)
SHADES = LinearSegmentedColormap.from_list("shades", ["#FFFFFF", "#A9D0E8", BLUE, "#003A5C"])

WIDTH, NARROWEST = 6.4, 4.0  # inches
DPI = 125
ROW, TITLES = 0.22, 0.6  # inches for a line of a list, and for a figure's title and subtitle
MARGIN = 0.012  # of the width, before a title
NAME, SMALL = 9.0, 8.5  # points
BAND_ALPHA = 0.38
ROUND_STEPS = [1, 2, 2.5, 5, 10]  # between ticks
LONGEST_NAME = 32
KEY_SYMBOL = 36  # points that an entry of the key takes, beside its label

STYLE = {
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.06,
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.edgecolor": LIGHT,
    "axes.labelcolor": GREY,
    "axes.labelsize": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "legend.handletextpad": 0.5,
    "legend.handlelength": 1.4,
    "legend.columnspacing": 1.3,
}


class Plot(Figure):
    """A figure that Jupyter shows whether or not pyplot is in use."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


@contextmanager
def canvas(
    title: str, subtitle: str = "", width: float = WIDTH, height: float = 3.2, **grid: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a figure and a flat list of its axes, in our style. `grid` goes to `Figure.subplots`."""
    if width < NARROWEST:
        raise BayesDCError(f"width must be at least {NARROWEST:g} inches, to leave room for labels; got {width!r}.")
    with matplotlib.style.context(["default", STYLE]):  # type: ignore[list-item, unused-ignore]
        figure = Plot((width, height + TITLES), dpi=DPI, layout="constrained")
        figure.suptitle(textwrap.fill(title, int(9.2 * width)), x=MARGIN, ha="left", size=11, weight="bold")
        body: Any = figure.subfigures()  # which has a title of its own
        body.suptitle(textwrap.fill(subtitle, int(14 * width)), x=MARGIN, ha="left", size=SMALL, color=GREY)
        axes = list(body.subplots(squeeze=False, **grid).ravel())
        for ax in axes:
            # Ticks are made when the figure is shown, by which time the style no longer holds.
            ax.tick_params(which="both", length=0, pad=4, labelsize=SMALL, labelcolor=GREY)
            ax.grid(color=FAINT, linewidth=0.8)
            ax.locator_params(nbins=5, steps=ROUND_STEPS)
        yield figure, axes


@contextmanager
def rows_canvas(
    title: str, subtitle: str, labels: Sequence[str], width: float, panels: int = 1
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A `canvas` of panels side by side, with a striped row for each label, at y = 0, 1, 2 from the top, and a key."""
    lines = sum(1 + label.count("\n") for label in labels)
    with canvas(title, subtitle, width, 0.95 + ROW * lines, ncols=panels, sharey=True) as (figure, axes):
        label_rows(axes[0], labels)
        for ax in axes:
            ax.grid(False, axis="y")
            for row in range(0, len(labels), 2):
                ax.axhspan(row - 0.5, row + 0.5, color=STRIPE, linewidth=0, zorder=0)
        yield figure, axes
        add_key(figure)


@contextmanager
def panels_canvas(
    title: str, subtitle: str, names: Sequence[str], width: float, columns: int = 2, **grid: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A `canvas` with a titled panel for each name, and a key."""
    rows = math.ceil(len(names) / columns)
    with canvas(title, subtitle, width, 0.3 + 1.7 * rows, nrows=rows, ncols=columns, **grid) as (figure, axes):
        for name, ax in zip(names, axes, strict=False):
            title_panel(ax, name, width / columns)
        for ax in axes[len(names) :]:
            ax.set_visible(False)
        yield figure, axes[: len(names)]
        add_key(figure)


def short(name: object, most: int = LONGEST_NAME) -> str:
    """A name on one line, cut to at `most` so many letters."""
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def text_width(text: str, size: float) -> float:
    """In points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def room_beside(labels: Iterable[str], width: float) -> float:
    """The inches that are left for the plot, once its rows are named."""
    return max(width - 0.25 - max(text_width(label, NAME) for label in labels) / 72, 1)


def title_panel(ax: Axes, title: str, inches: float) -> None:
    """Head one of several panels, within its share of the figure's width."""
    ax.set_title(textwrap.fill(title, int(10 * inches)), pad=4, y=1)  # left to Matplotlib, y is slow to find


def label_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Name the rows 0, 1, 2 and so on, from the top down."""
    ax.tick_params(axis="y", labelcolor=INK, labelsize=NAME)
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)


def draw_bands(ax: Axes, table: pd.DataFrame, value: str = "probability", colour: str = BLUE, **point: Any) -> None:
    """A point on a bar from `lower` to `upper`, at the height of each row's index. `point` styles the points."""
    ax.hlines(table.index, table["lower"], table["upper"], color=colour, alpha=BAND_ALPHA, linewidth=6)
    ax.plot(table[value], table.index, "o", markersize=4.5, color=colour, clip_on=False)[0].set(**point)


def draw_curve(ax: Axes, table: pd.DataFrame, value: str = "probability", colour: str = BLUE, **line: Any) -> None:
    """A line in a ribbon from `lower` to `upper`, along the table's index. `line` styles the line."""
    ax.fill_between(table.index, table["lower"], table["upper"], color=colour, alpha=0.16, linewidth=0)
    ax.plot(table[value], color=colour, clip_on=False, **line)


def draw_marks(ax: Axes, values: pd.Series, label: str, filled: bool) -> None:
    """Diamonds at the heights of the index, to compare with bands: prices, observations or true values."""
    face = INK if filled else "white"
    ax.plot(
        values, values.index, "D", markersize=4.2, color=INK, markerfacecolor=face, label=label, zorder=3, clip_on=False
    )


def draw_cells(ax: Axes, chances: Floats, size: float, style: str, least: float) -> None:
    """Shade a table of probabilities, and write in it, as percentages, those above `least`."""
    shade = PowerNorm(0.75, 0, chances.max())
    edges = [np.arange(count + 1) - 0.5 for count in chances.shape[::-1]]
    ax.pcolormesh(*edges, chances, cmap=SHADES, norm=shade, edgecolors="white", linewidth=0.6)
    for row, column in np.argwhere(chances > least):
        chance = chances[row, column]
        colour = "white" if shade(chance) > 0.55 else INK
        text = f"{100 * chance:{style}}"
        ax.text(column, row, text, ha="center", va="center_baseline", size=size, color=colour, in_layout=False)
    ax.grid(False)
    ax.spines["bottom"].set_visible(False)


def as_percent(axis: Axis, sign: str = "") -> None:
    """Show shares as percentages."""
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):{sign}g}%" if share else "0%")


def as_dates(ax: Axes, days: pd.Series | pd.Index, inches: float) -> None:
    """Mark evenly spaced days along the x axis, as many as there is room for."""
    ticks = pd.date_range(days.min(), days.max(), max(int(inches), 2)).normalize().unique()
    ax.set_xticks(ticks, ticks.strftime("%d %b" if (ticks[-1] - ticks[0]).days < 330 else "%b %Y"))


def add_key(figure: Figure) -> None:
    """One legend under the plot, for everything that was given a label, on as few lines as will hold it."""
    entries = {
        label: handle for ax in figure.axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if entries:
        lines = math.ceil(
            sum(text_width(label, SMALL) + KEY_SYMBOL for label in entries) / (72 * figure.get_figwidth())
        )
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=math.ceil(len(entries) / lines))
