"""Naming the points of a scatter plot without overlap."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from bayes_dc.maths.scores import Floats
from bayes_dc.plots.style import GREY

SIZE, HEIGHT, GAP, DOT = 8.0, 10.5, 4.5, 2.5  # points
LEADERS = (0, 10, 20, 32)
# Where a name may go, best first: right, left, above, below, then the corners.
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 0.7), (1, -0.7), (-1, 0.7), (-1, -0.7)])


def name_points(ax: Axes, points: Floats, names: Sequence[str], most: int) -> Floats:
    """Name up to `most` points, as there is room and earlier ones first, and return those named."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()  # settles the layout, so that distances are final
    scale = 72 / figure.dpi
    centres, frame = scale * ax.transData.transform(points), scale * ax.bbox.get_points()
    # What is in the way, as the middles and half sizes of boxes.
    middles, halves, named = centres, np.full_like(centres, DOT), []
    # Where every point could be named, one in a crowd is named from further off, with a line.
    leaders = LEADERS if len(names) <= most else LEADERS[:1]
    for name, point, centre in zip(names, points, centres, strict=True):
        width = text_to_path.get_text_width_height_descent(name, FontProperties(size=SIZE), ismath=False)[0]
        half = np.array([width + 2, HEIGHT]) / 2
        for leader, side in product(leaders, SIDES):
            offset = side * (half + np.array([GAP, DOT + 0.5]) + leader)
            inside = (frame[0] <= centre + offset - half).all() and (centre + offset + half <= frame[1]).all()
            if inside and not (np.abs(middles - centre - offset) < halves + half).all(axis=1).any():
                # Anchored at the end nearest its point, a name stays beside it in any font.
                anchor, align = offset - [side[0] * width / 2, 0], ("center", "left", "right")[int(side[0])]
                place = {"xytext": anchor, "textcoords": "offset points", "ha": align, "va": "center_baseline"}
                ax.annotate(name, tuple(point), size=SIZE, in_layout=False, **place)
                if leader:
                    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": DOT}
                    end = offset - np.sign(side) * half
                    ax.annotate("", tuple(point), end, textcoords="offset points", arrowprops=line)
                middles, halves = np.vstack([middles, centre + offset]), np.vstack([halves, half])
                named.append(point)
                break
        if len(named) == most:
            break
    return np.reshape(named, (-1, 2))
