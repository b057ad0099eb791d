"""A result as a person sees it: a `View` of tables of cells, rendered as text or as HTML.

Each package builds the tables of its results in its own `views.py`. `repr`, Jupyter, the command line and the report
all render those. Cells hold plain text, which each renderer escapes for its own medium.

`bayes-dc --help` imports this module, so it loads no library until it renders.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import jinja2
    import pandas as pd

SUMMARY_ROWS = 24  # of each table, in `repr` and Jupyter
PAGE_ROWS = 400  # of a table of fixtures or prices, in a report
FORMULA = r"[=+\-@\t\r]"  # how one starts, in a spreadsheet
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-−+<>]?\d(?!x2)|(out|safe)?$")


class Cell(NamedTuple):
    """A figure or a name. Its `detail`, such as a band, is bracketed in text and is small print on a page.

    On a page, `shade` (from 0 to 1) tints its background, and `tone` is "faint", "pass", "note" or "alarm".
    """

    text: str
    detail: str = ""
    shade: float = 0
    tone: str = ""


type Columns = dict[str, Iterable[Cell | str]]


class CellTable(NamedTuple):
    """Rows of cells. Make one with `CellTable.of` or `plain_table`.

    Attributes
    ----------
    columns, numeric
        Each column's heading, and whether it holds figures, which are set to the right.
    total
        The number of rows before any were cut.
    groups
        Empty, or a heading for each row, which is shown wherever it changes.
    prominent
        Whether a page shows it unfolded, though it is long.
    """

    title: str
    caption: str
    columns: list[str]
    numeric: list[bool]
    rows: list[tuple[Cell, ...]]
    total: int
    groups: Sequence[str]
    prominent: bool

    @classmethod
    def of(
        cls, title: str, caption: str, *parts: Columns, groups: Iterable[str] = (), prominent: bool = False
    ) -> "CellTable":
        """Set columns side by side, leaving out any that is blank throughout. The first names the row.

        Columns that are headed by users' text go in a part of their own, so that none can displace one of ours.
        """
        headings, columns = [], []
        for part in parts:
            for heading, values in part.items():
                cells = [value if isinstance(value, Cell) else Cell(value) for value in values]
                if any(cell.text for cell in cells):
                    headings.append(heading)
                    columns.append(cells)
        numeric = [all(_FIGURE.match(cell.text) for cell in cells) for cells in columns]
        rows = list(zip(*columns, strict=True))
        return cls(title, caption, headings, numeric, rows, len(rows), list(groups), prominent)

    def lines(self, encoding: str) -> list[str]:
        """The table as aligned text. Nothing is cut or read as markup."""
        columns = []
        for heading, numeric, cells in zip(self.columns, self.numeric, zip(*self.rows, strict=True), strict=True):
            texts = [cell.text for cell in cells]
            details = [f" ({cell.detail})" if cell.detail else "" for cell in cells]
            if numeric:  # the figures line up, whatever the lengths of their bands
                details = _padded(details, encoding)
            heading, *texts = _padded([heading, *map(str.__add__, texts, details)], encoding, to_right=numeric)
            columns.append([heading, "-" * len(heading), *texts])
        header, rule, *rows = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))

        lines, group = [header, rule], None
        for position, row in enumerate(rows):
            if self.groups and self.groups[position] != group:
                group = self.groups[position]
                lines += ["", group]
            lines.append(row)
        if self.total > len(rows):
            lines.append(f"The first {len(rows)} of {self.total:,} rows.")
        return [*lines, self.caption] if self.caption else lines


class View(NamedTuple):
    """A title, the sentences to know before relying on a result, and its tables. One with no rows is not shown."""

    title: str
    notes: Sequence[str] = ()
    tables: Sequence[CellTable] = ()

    def head(self, rows: int) -> "View":
        """The view with only the first rows of each table."""
        return self._replace(tables=[table._replace(rows=table.rows[:rows]) for table in self.tables])

    def text(self, encoding: str = "utf-8") -> str:
        """For a terminal. The notes come last, where they stay in sight however long the tables are."""
        lines, tables = [self.title], [table for table in self.tables if table.rows]
        for table in tables:
            if table is not tables[0]:  # the first stands under the view's own title
                lines.append(table.title)
            lines += [*table.lines(encoding), ""]
        return printable("\n".join([*lines, *self.notes]).rstrip(), encoding)

    def html(self) -> str:
        """For Jupyter. A report sets the same tables in its own page."""
        return templates().get_template("view.html.jinja").render(view=self)


class Summarised:
    """Gives a result its `repr` and its Jupyter display, from its `View`."""

    def _view(self) -> View:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._view().head(SUMMARY_ROWS).text()

    def _repr_html_(self) -> str:
        return self._view().head(SUMMARY_ROWS).html()


@cache
def templates() -> "jinja2.Environment":
    """The package's HTML templates, which escape all that they are given."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("bayes_dc", "")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


def printable(text: str, encoding: str) -> str:
    """Text with an escape for each character that could drive a terminal, or that the encoding lacks."""
    text = _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
    if encoding == "ascii":
        text = text.replace("±", "+/-")
    return text.encode(encoding, "backslashreplace").decode(encoding)


def csv_text(table: "pd.DataFrame") -> str:
    """CSV in which no text can be taken for a formula."""
    text = table.select_dtypes(["str", "object", "category"])
    guarded = {name: text[name].astype("str").str.replace(f"^({FORMULA})", r"'\1", regex=True) for name in text}
    return str(table.assign(**guarded).to_csv(index=False, lineterminator="\n"))


def _padded(texts: list[str], encoding: str, to_right: bool = False) -> list[str]:
    """Texts made equally wide, as a terminal shows them: a Chinese character takes two cells."""
    from rich.cells import cell_len

    widths = [cell_len(printable(text, encoding)) for text in texts]
    widest = max(widths)
    spaces = [" " * (widest - width) for width in widths]
    return [space + text if to_right else text + space for text, space in zip(texts, spaces, strict=True)]


# Columns of cells, from the columns of a tidy table


def figures(values: "pd.Series", style: str = "") -> "pd.Series":
    """Values as text, in a style of `format`. A missing one is blank."""
    return values.astype(object).map(lambda value: format(value, style), na_action="ignore").astype("str").fillna("")


def banded(table: "pd.DataFrame", value: str, style: str = ".1%", prefix: str | None = None) -> list[Cell]:
    """A column of figures with their bands, which are in `{value}_lower` and `{value}_upper` or have this prefix."""
    prefix = f"{value}_" if prefix is None else prefix
    columns = (figures(table[name], style) for name in (value, f"{prefix}lower", f"{prefix}upper"))
    return [Cell(text, "" if low == high else f"{low} to {high}") for text, low, high in zip(*columns, strict=True)]


def plain_table(table: "pd.DataFrame", title: str = "", caption: str = "", style: str = ".3f") -> CellTable:
    """A tidy table as it stands, with its fractions in this style."""
    styles = {"M": "%Y-%m-%d", "f": style}  # by NumPy's kind of a dtype
    columns: Columns = {name: figures(values, styles.get(values.dtype.kind, "")) for name, values in table.items()}
    return CellTable.of(title, caption, columns)


def match_names(table: "pd.DataFrame") -> "pd.Series":
    """Each row's match, such as "Arsenal v Chelsea"."""
    return table["home_team"] + " v " + table["away_team"]


def match_cells(table: "pd.DataFrame") -> Iterable[Cell]:
    """Each row's match, with its date."""
    return map(Cell, match_names(table), figures(table["date"], "%Y-%m-%d"))


def match_headings(table: "pd.DataFrame") -> "pd.Series":
    """Each row's match as a heading, such as "2025-03-01 Arsenal v Chelsea"."""
    return figures(table["date"], "%Y-%m-%d ") + match_names(table)


def with_line(table: "pd.DataFrame") -> "pd.Series":
    """Each row's selection and line, such as "over 2.5" or "draw"."""
    return (table["selection"] + " " + figures(table["line"], "g")).str.rstrip()


def event_name(event: str) -> str:
    """An event or round as a heading: "semi_final" is "Semi-final"."""
    words = event.replace("_", " ").capitalize().replace(" league", " League")
    return re.sub(r"(?i)\b(semi|quarter|play) (final|off)", r"\1-\2", words).replace("Mls", "MLS")


def as_chance(probability: float, status: str = "open", event: str = "", decimals: int = 1) -> str:
    """A chance as a percentage. Only what results have settled is called out or certain, whatever the runs say."""
    if status == "out":
        return "safe" if re.search("relegat|^last$", event) else "out"
    if status == "certain":
        return "100%"
    least = 10.0**-decimals
    if 100 * probability < least:
        return f"<{least:g}%"
    if 100 * probability > 100 - least:
        return f">{100 - least:g}%"
    return f"{probability:.{decimals}%}"
