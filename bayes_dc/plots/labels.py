"""Naming the points of a scatter plot, so that no name covers anything or seems to belong to another point."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from bayes_dc.maths.scores import Floats
from bayes_dc.plots.style import GREY, text_width

SIZE, HEIGHT, DOT = 8.0, 10.5, 2.5  # points
GAP = np.array([4.5, 3.0])  # from a point to its own name
CLEARANCE = np.array([8.0, 6.5])  # from a point to any other name
LEADERS = (0, 9, 18, 30, 45)  # lengths of a line from a point to its name
# Where a name may go, best first: right, left, above, below, then the corners.
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 0.7), (1, -0.7), (-1, 0.7), (-1, -0.7)])


def _touches(middles: Floats, half: Floats | float, boxes: Floats) -> bool:
    """Whether a box of this half size, at any of the middles, meets one of `boxes`: rows of middle and half size."""
    return bool((np.abs(boxes[:, :2] - np.reshape(middles, (-1, 1, 2))) < boxes[:, 2:] + half).all(axis=2).any())


def _boxes(middles: Floats, half: Floats | float) -> Floats:
    return np.hstack(np.broadcast_arrays(np.reshape(middles, (-1, 2)), half))


def name_points(ax: Axes, points: Floats, names: Sequence[str], most: int) -> Floats:
    """Name up to `most` points, as there is room and earlier ones first, and return those named."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()  # settles the layout, so that distances are final
    scale = 72 / figure.dpi
    centres, (low, high) = scale * ax.transData.transform(points), scale * ax.bbox.get_points()
    drawn = np.empty((0, 4))
    named: list[int] = []
    # Every point is tried with its name beside it, before any is tried with a line. A crowd gets no lines.
    for leader, row in product(LEADERS if len(names) <= most else LEADERS[:1], range(len(names))):
        if row in named or len(named) == most:
            continue
        width = text_width(names[row], SIZE)
        half, others = np.array([width + 2, HEIGHT]) / 2, np.delete(centres, row, axis=0)
        for side in SIDES:
            offset = side * (half + GAP + leader)
            middle, end = centres[row] + offset, offset - np.sign(side) * half
            line = centres[row] + end * np.linspace(0.3, 1, leader // 2)[:, None]
            if (
                (middle - half < low).any()
                or (middle + half > high).any()
                or _touches(middle, half, np.vstack([drawn, _boxes(others, CLEARANCE)]))
                or _touches(line, 0, np.vstack([drawn, _boxes(others, DOT)]))
            ):
                continue
            _draw(ax, points[row], names[row], side, offset - [side[0] * width / 2, 0], end if leader else None)
            drawn = np.vstack([drawn, _boxes(middle, half), _boxes(line, 1)])
            named.append(row)
            break
    return points[named]


def _draw(ax: Axes, point: Floats, name: str, side: Floats, anchor: Floats, line_end: Floats | None) -> None:
    # Anchored at the end nearest its point, a name stays beside it in any font.
    text = ax.annotate(name, tuple(point), tuple(anchor), textcoords="offset points", size=SIZE, in_layout=False)
    text.set(ha=("center", "left", "right")[int(side[0])], va="center_baseline")
    if line_end is not None:
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": DOT}
        ax.annotate("", tuple(point), tuple(line_end), textcoords="offset points", arrowprops=line)
