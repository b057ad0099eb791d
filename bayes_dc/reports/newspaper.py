"""Figures and dates as a newspaper prints them. Templates have this module as `words`."""

from datetime import date

import numpy as np
import pandas as pd

from bayes_dc.display import as_chance
from bayes_dc.display import event_name as event_name
from bayes_dc.errors import count as count


def chance(probability: float, status: str = "open", event: str = "") -> str:
    """A chance in whole percent."""
    return as_chance(probability, status, event, decimals=0)


def event_names(events: list[str]) -> list[str]:
    """Some events as headings."""
    return list(map(event_name, events))


def signed(value: float, style: str = "z.0f") -> str:
    """A number in a style of `format`, with a real minus sign, and no sign on zero."""
    text = format(value, style)
    return text.replace("-", "−") if text.strip("+-0.") else text.lstrip("+-")


def percent(share: float) -> str:
    """A round share, as on an axis."""
    return f"{round(100 * share, 6):g}%"


def more_or_fewer(log_factor: float) -> str:
    """Such as "18% fewer", for -0.2."""
    return f"{abs(np.expm1(log_factor)):.0%} {'more' if log_factor > 0 else 'fewer'}"


def ordinal(number: int) -> str:
    """Such as "1st" or "12th"."""
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def long_date(day: date) -> str:
    """Such as "3 January 2026"."""
    return f"{day.day} {day:%B %Y}"


def short_date(day: date) -> str:
    """Such as "3 Jan"."""
    return f"{day.day} {day:%b}"


def match_day(day: date) -> str:
    """Such as "Sat 3 Jan", or nothing if it is not known."""
    return "" if pd.isna(day) else f"{day:%a} {short_date(day)}"
