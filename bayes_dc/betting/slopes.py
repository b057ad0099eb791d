"""Weighted least squares through the origin, fitted for each row to the earlier days of a betting record."""

import numpy as np
import pandas as pd

from bayes_dc.bookmakers.earlier import sums_before

KEYS = ["model", "bookmaker", "timing", "market"]  # each has a record of its own
CAUTION = 2.5  # standard errors; several markets are tried, and again on each day, so luck gets many chances
LEAST_MATCHES = 100


def slopes_before(
    targets: pd.DataFrame, terms: pd.DataFrame, keys: list[str], half_life_days: float = np.inf
) -> pd.DataFrame:
    """For each target: the `slope` `sum(xy) / sum(xx)` of earlier `terms`, its standard `error`, and the `matches`.

    The error is the sandwich estimate, clustered by match, since a match's selections are not independent.
    """
    sums = terms.groupby([*keys, "date", "fixture"], as_index=False, sort=False)[["xy", "xx"]].sum()
    xy, xx = sums["xy"], sums["xx"]
    half_lives = dict.fromkeys(["xy_xy", "xy_xx", "xx_xx"], half_life_days / 2)  # a product decays twice as fast
    half_lives.update(xy=half_life_days, xx=half_life_days, matches=np.inf)
    total = sums_before(targets, sums.assign(xy_xy=xy**2, xy_xx=xy * xx, xx_xx=xx**2, matches=1), keys, half_lives)
    slope = total["xy"] / total["xx"]
    squares = total["xy_xy"] - 2 * slope * total["xy_xx"] + slope**2 * total["xx_xx"]
    return total[["matches"]].astype(int).assign(slope=slope, error=np.sqrt(squares.clip(0)) / total["xx"])


def latest(quotes: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A target for each value of the keys, with no date, so that it comes after every quote."""
    return quotes[keys].drop_duplicates().sort_values(keys, ignore_index=True).assign(date=pd.NaT)
