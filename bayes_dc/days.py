"""Dates as days since 1970, in which ages and cut-offs are whole numbers."""

from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayes_dc.errors import BayesDCError

type DateLike = str | date | np.datetime64

DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)


def to_day(when: DateLike, name: str = "as_of") -> int:
    """A date as days since 1970. Text must be in ISO order, since 01/02/2025 can be read two ways."""
    is_date_like = isinstance(when, str | date | np.datetime64)
    if not is_date_like or pd.isna(stamp := pd.to_datetime(when, format="ISO8601", errors="coerce")):
        raise BayesDCError(f"{name} must be a date such as '2025-03-01'; got {when!r}.")
    return int(np.datetime64(stamp.date(), "D").astype(int))


def to_date(day: int) -> pd.Timestamp:
    """The date that `to_day` numbers."""
    return pd.Timestamp(np.datetime64(int(day), "D").astype("datetime64[us]"))


def read_date(when: DateLike, name: str = "as_of") -> pd.Timestamp:
    """A user's date, checked as by `to_day`, without its time."""
    return to_date(to_day(when, name))


def days_of(table: pd.DataFrame) -> NDArray[np.intp]:
    """The `date` column as days since 1970."""
    return table["date"].to_numpy("datetime64[D]").astype(np.intp)
