"""Looking for the phrases of `phrases.toml` in cells and headers."""

import re
from functools import lru_cache
from pathlib import Path
from string import Template

from bayes_dc.data.layouts.words import load
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet

PHRASES: dict[str, str] = {}  # regular expressions, by name
for _name, _lines in load(Path(__file__).with_name("phrases.toml")).items():
    PHRASES[_name] = Template(_lines.replace("\n", "")).safe_substitute(PHRASES)


@lru_cache(maxsize=16384)
def says(text: str, phrase: str) -> re.Match[str] | None:
    """Search a text for the phrase of this name, whatever its case, accents and punctuation."""
    return re.search(PHRASES[phrase], cells.words(text))


def rows_saying(sheet: Sheet, column: str | int, phrase: str) -> Array:
    """Which rows have the phrase of this name in a column."""
    return sheet.parse(column, lambda text: says(text, phrase), bool)
