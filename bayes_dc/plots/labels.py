"""Naming the points of a scatter plot, so that no name covers anything or seems to belong to another point."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox

from bayes_dc.maths.scores import Floats
from bayes_dc.plots.style import text_width

SIZE, HEIGHT = 8.0, 10.5  # points
GAP = 5.0  # from a point to its own name
CLEARANCE = 4.5  # from a point to any name
# Where a name may go, best first: right, left, above, below, then the corners.
SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 0.7), (1, -0.7), (-1, 0.7), (-1, -0.7)])


def name_points(figure: Figure, ax: Axes, points: Floats, names: Sequence[str], most: int) -> list[int]:
    """Name up to `most` points greedily, as there is room and earlier ones first, and return their positions."""
    ConstrainedLayoutEngine().execute(figure)  # so that distances are final
    scale = 72 / figure.dpi
    centres, frame = scale * ax.transData.transform(points), Bbox(scale * ax.bbox.get_points())
    taken = [Bbox([centre - CLEARANCE, centre + CLEARANCE]) for centre in centres]
    named: list[int] = []
    for row, name in enumerate(names):
        half = np.array([text_width(name, SIZE) + 2, HEIGHT]) / 2
        for side in SIDES:
            offset = side * (half + GAP)
            box = Bbox(centres[row] + offset + [-half, half])
            if frame.count_contains(box.get_points()) == 2 and not box.count_overlaps(taken):
                text = ax.annotate(name, points[row], offset, textcoords="offset points")
                text.set(size=SIZE, ha="center", va="center_baseline", in_layout=False)
                taken.append(box)
                named.append(row)
                break
        if len(named) == most:
            break
    return named
