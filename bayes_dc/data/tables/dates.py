"""Dates in any usual spelling, as the day written or as a moment. A file has one order of day and month."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from math import nan

import numpy as np
import pandas as pd

from bayes_dc.data.tables import cells
from bayes_dc.data.tables.cells import DATE_TYPE
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Column, Sheet

type Readings = dict[str, date]  # the day that a text stands for, under each order

YEARS = range(1850, 2200)
CENTURY_TURNS = 50  # a two-digit year from here up is in the 1900s
SECONDS_A_DAY = 86_400

_SERIAL_EPOCH = datetime(1899, 12, 30)  # from which spreadsheets count days
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_WORDS_AROUND = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?,?|(?<=\d)(st|nd|rd|th)\b( of)?")
_TIME = re.compile(r"(?:t|,? (?:at |- )?)(?:\d{1,2}[:h]\d\d|\d{1,2}(?:\.\d\d)? ?[ap]m\b|(?<=\dt)\d{4}).*$")
_PARTS = re.compile(r"(\d{1,4}|[a-z]+)[-–/., 年]+(\d{1,2}|[a-z]+)[-–/., 月]+'?(\d{1,4})[.日]?(?: \d\d?\.\d\d)?")
_CLOCK = re.compile(
    r"(?:^|[t ])(?P<hour>[01]?\d|2[0-3])(?:[:h.](?P<minute>[0-5]\d)|(?= ?[ap]m))(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<half>[ap]m)? ?\(?(?P<utc>z|utc|gmt)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?![\d.])"
)
_ORDERS = {"day-first", "month-first"}
_ISO_DAYS = re.compile(r"(?:(?:19|20)\d\d-\d\d-\d\d|18[5-9]\d-\d\d-\d\d| )*+")  # a column's cells, with spaces between


def _spelt_out(text: str) -> str:
    """A cell in lower case, with a Unix time, a spreadsheet's serial or 20240322 written in ISO form."""
    text = cells.fold(text)
    if found := re.fullmatch(r"([1-3]?\d{9})(?:\d{3})?(?:\.\d+)?", text):  # in seconds or milliseconds
        return str(datetime.fromtimestamp(int(found[1]), UTC))
    if re.fullmatch(r"[1-7]\d{4}([.,]\d+)?", text):
        return str(_SERIAL_EPOCH + timedelta(minutes=round(float(text.replace(",", ".")) * 1440)))
    return re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?(?!\d)", r"\1-\2-\3", text)


def _day(year: str, month: str, day: str) -> date | None:
    """The date with these parts, if there is one."""
    with suppress(ValueError):
        full = int(year) if len(year) != 2 else int(year) + (1900 if int(year) >= CENTURY_TURNS else 2000)
        if full in YEARS:
            return date(full, MONTHS.get(month) or int(month), int(day))
    return None


@lru_cache(maxsize=4096)
def readings(text: str) -> Readings:
    """The day that a text stands for, under each order that makes a date of it. The order "" needs no choice."""
    if not (found := _PARTS.fullmatch(_TIME.sub("", _WORDS_AROUND.sub("", _spelt_out(text)).strip()))):
        return {}
    first, second, third = found.groups()
    if len(first) == 4:
        ways = {"": _day(first, second, third)}
    elif (first + second).isdecimal():
        ways = {"year-first": _day(first, second, third), "day-first": _day(third, second, first)}
        ways["month-first"] = _day(third, first, second)
    else:  # the month is a word
        ways = {"": _day(third, second, first) or _day(third, first, second)}
    return {order: day for order, day in ways.items() if day}


def _choose_order(sheet: Sheet, dates: list[Readings]) -> str:
    """The order of dates such as 02/03/2024, or "" if some need each. Raises `ValueError` if it cannot be told."""
    open_dates = [days for days in dates if days and "" not in days]
    possible = [_ORDERS.intersection(days) for days in open_dates]
    shown = {order for order in _ORDERS if {order} in possible}
    if not open_dates or shown == _ORDERS:
        return ""
    order = shown.pop() if shown else sheet.usual_order
    if not order and any(days.get("day-first") != days.get("month-first") for days in open_dates):
        raise ValueError(
            'the day or the month may come first, and no date in the file tells which; say date_order="day-first" or '
            '"month-first" (--date-order)'
        )
    order = order or "day-first"
    if not sheet.usual_order and all("year-first" in days for days in open_dates):
        # 24/03/02, 24/03/09 and 24/03/16 are a fortnight one way, and fourteen years the other.
        spans = [np.ptp([days.get(way, date.min) for days in open_dates]) for way in ("year-first", order)]
        if spans[0] < spans[1]:
            raise ValueError(
                f'the year may come first or last; say date_order="year-first" or "{order}" (--date-order)'
            )
    # A spreadsheet set to the other order makes wrong dates of the days up to 12, and leaves the rest as text.
    converted = [days[""].day for days in dates if "" in days]
    if not sheet.grid.delimiter and _ORDERS not in possible and len(converted) > 1 and max(converted) <= 12:
        raise ValueError("a spreadsheet left this as text and swapped day and month in others; import it anew")
    sheet.usual_order = order  # for its other columns
    return order


def _find_days(sheet: Sheet, name: Column) -> tuple[Array, Array]:
    """Each row's day, or NaT, and what is wrong with its cell, or ""."""
    texts, where = sheet.distinct(sheet.column(name))
    faults = np.full(len(texts), "", object)
    if _ISO_DAYS.fullmatch(" ".join(texts)):  # most files have these, which are read all at once
        with suppress(ValueError):
            return texts.astype(DATE_TYPE)[where], faults[where]
    dates, order = list(map(readings, texts)), ""
    try:
        order = sheet.reading.date_order or _choose_order(sheet, dates)
        faults[:] = [_why_not(ways, order) for ways in dates]
    except ValueError as doubt:  # the fault is the whole file's, so the most doubtful cell is example enough
        faults[np.argmax([0 if "" in ways else len({*ways.values()}) for ways in dates])] = str(doubt)
    return np.array([ways.get("", ways.get(order)) for ways in dates], DATE_TYPE)[where], faults[where]


def _why_not(days: Readings, order: str) -> str:
    """Why a cell with these readings is no date in this order. Empty if it is one, or if another cell is at fault."""
    if "" in days or order in days:
        return ""
    if not days:
        return "not a date from 1850 to 2199; write it like 2024-03-02"
    if order:
        return f"not a date when read {order}; mend it, or say another date_order (--date-order)"
    return "" if days.keys() >= _ORDERS else f"can only be {min(days)}, but others cannot; use one order"


def read_dates(sheet: Sheet, name: Column = "date", undated: Collection[str] = ()) -> Array:
    """A column of days, with NaT where it is empty or one of the words in `undated`. Any other text is refused."""
    days, faults = _find_days(sheet, name)
    if np.isnat(days).any():
        given = sheet.parse(name, lambda text: cells.label(text) and cells.fold(text) not in undated, bool)
        sheet.refuse(given & (faults != ""), [name], faults.__getitem__)
        days[given & np.isnat(days)] = 0  # a refused date is not a missing one, which would be reported again
    return days


def last_day(days: Array) -> np.datetime64:
    """The latest of some days, or NaT if none is known."""
    return np.fmax.reduce(days, initial=np.datetime64("NaT", "D"))


@lru_cache(maxsize=4096)
def _clock(text: str) -> tuple[float, float]:
    """The seconds since midnight that a cell shows, and those by which its zone is ahead of UTC. Either may be NaN."""
    if not (found := _CLOCK.search(_spelt_out(text))):
        return nan, nan
    hour, minute, second, hours, minutes = (
        int(part or 0) for part in found.group("hour", "minute", "second", "hours", "minutes")
    )
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    ahead = (hours * 3600 + minutes * 60) * (-1 if found["sign"] == "-" else 1)
    return hour * 3600 + minute * 60 + second, ahead if found["utc"] or found["sign"] else nan


def read_moments(sheet: Sheet, name: Column = "kick_off") -> tuple[Array, Array]:
    """Each row's moment, or NaT if it gives no time of day, and which of them are in UTC. The rest are as written.

    The zone is that of the cell, or else of a header such as "Time (UTC)", or else the source's usual one. A time
    alone takes its day from the `date` field, whose own time is the kick-off if that has no column. Nothing is refused.
    """
    if name == "kick_off" and name not in sheet:
        name = "date"
    none = np.full(len(sheet), "NaT", DATE_TYPE), np.zeros(len(sheet), bool)
    if _ISO_DAYS.fullmatch(" ".join(sheet.values(name))):
        return none
    seconds, ahead = sheet.parse(name, _clock).T
    title = sheet.keys[sheet.position(name)]
    # A program that keeps only the day writes it as midnight.
    if not (seconds > 0).any() and ("date" in title or np.isnan(ahead).all()):
        return none
    days = _find_days(sheet, name)[0]
    days = np.where(np.isnat(days), _find_days(sheet, "date")[0], days)
    written = pd.DatetimeIndex(days + seconds.astype("timedelta64[s]"))
    zone = "UTC" if re.search("utc|gmt", title) else sheet.usual_zone
    usual = written.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").tz_convert(None) if zone else written
    moments = np.where(np.isnan(ahead), usual, written - ahead.astype("timedelta64[s]"))
    return moments, ~np.isnat(moments) & (~np.isnan(ahead) | bool(zone))
