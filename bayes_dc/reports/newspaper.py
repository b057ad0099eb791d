"""Figures and dates as a newspaper prints them."""

from typing import Any

import pandas as pd

from bayes_dc.display import Cell, as_chance
from bayes_dc.errors import count as count


def signed(value: float, style: str = "+z.0f") -> str:
    """A number with a real minus sign, and no sign on zero."""
    text = format(value, style)
    return text.lstrip("+-") if float(text) == 0 else text.replace("-", "−")


def percent(share: float) -> str:
    """A round share, as on an axis."""
    return f"{round(100 * share, 6):g}%"


def ordinal(number: int) -> str:
    """Such as "1st" or "12th"."""
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def long_date(day: Any) -> str:
    """Such as "3 January 2026"."""
    return f"{pd.Timestamp(day).day} {pd.Timestamp(day):%B %Y}"


def short_date(day: pd.Timestamp) -> str:
    """Such as "3 Jan"."""
    return f"{day.day} {day:%b}"


def match_day(day: pd.Timestamp) -> str:
    """Such as "Sat 3 Jan", or nothing if it is not known."""
    return "" if pd.isna(day) else f"{day:%a} {short_date(day)}"


def chance(probability: float, status: str = "open", event: str = "") -> Cell:
    """A chance in whole percent, shaded by its size."""
    if pd.isna(probability):
        return Cell("")
    text = as_chance(probability, status, event, decimals=0)
    return Cell(text, shade=probability, tone="faint" if status == "out" or text == "<1%" else "", value=probability)


def chances(table: pd.DataFrame) -> list[Cell]:
    """The `chance` in each row, from its `probability`, `status` and `event`."""
    return list(map(chance, table["probability"], table["status"], table["event"]))


def number(value: float, style: str = "z.0f", detail: str = "") -> Cell:
    """A figure that sorts by its value."""
    return Cell("") if pd.isna(value) else Cell(signed(value, style), detail, value=value)
