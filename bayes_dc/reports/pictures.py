"""A plot as a page holds it."""

import io
import re

import matplotlib
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from bayes_dc.reports.sections import Picture

WIDTH = 4.5  # inches: legible on a phone as it is, and two to a row on a desk


def picture(figure: Figure, caption: str, wide: bool = False) -> Picture:
    """Draw a figure as SVG whose text stays text, to be searched and to be set in the reader's own fonts."""
    drawn = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": caption, "savefig.bbox": "standard"}):
        # Settle the layout as SVG measures it. Left to `savefig`, that would cost a second drawing of the figure.
        if engine := figure.get_layout_engine():
            figure.set_dpi(72)
            FigureCanvasSVG(figure)
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(drawn, format="svg")
    # The file's own header names outside addresses, and its groups have the same ids in every figure.
    body = re.sub(r'<g id="[^"]*"', "<g", drawn.getvalue().partition("</metadata>")[2])
    opening = Markup('<svg viewBox="0 0 {0:g} {1:g}" style="min-width: {0:g}px" role="img" aria-label="{2}">')
    return Picture(
        opening.format(*72 * figure.get_size_inches(), figure.texts[0].get_text()) + Markup(body), caption, wide
    )
