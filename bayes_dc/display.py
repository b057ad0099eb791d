"""The one way that results summarise themselves, as text and in Jupyter."""

from html import escape

import pandas as pd

MOST_ROWS = 24


def with_line(table: pd.DataFrame) -> pd.Series:
    """Each row's selection and line, such as "over 2.5" or "draw"."""
    return table["selection"] + ["" if pd.isna(line) else f" {line:g}" for line in table["line"]]


class Summarised:
    """Gives a result its `repr` and its Jupyter display, from one method."""

    def _summary(self) -> tuple[str, list[str], pd.DataFrame]:
        """A title, a few sentences, and the table most worth seeing."""
        raise NotImplementedError

    def _shown(self) -> tuple[str, list[str], pd.DataFrame]:
        title, notes, table = self._summary()
        if len(table) > MOST_ROWS:
            notes = [*notes, f"The first {MOST_ROWS} of {len(table):,} rows:"]
        return title, notes, table.head(MOST_ROWS)

    def __repr__(self) -> str:
        title, notes, table = self._shown()
        return "\n".join([title, *notes, table.to_string(index=False, float_format="{:.3f}".format, na_rep="")])

    def _repr_html_(self) -> str:
        title, notes, table = self._shown()
        lines = "<br>".join([f"<strong>{escape(title)}</strong>", *map(escape, notes)])
        rows = table.to_html(index=False, float_format="{:.3f}".format, na_rep="", border=0)
        # These classes stop MathJax from reading a name with dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{lines}</p>{rows}</div>'
