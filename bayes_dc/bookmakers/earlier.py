"""Exponentially decayed sums over earlier days, so that what is learnt from a betting record never sees its own day."""

import numpy as np
import pandas as pd


def sums_before(
    targets: pd.DataFrame, past: pd.DataFrame, keys: list[str], half_lives: dict[str, float]
) -> pd.DataFrame:
    """For each target, the sums of some columns over the rows of `past` with its `keys` and an earlier `date`.

    `half_lives` names the columns, each with the age in days at which a row counts half. A target with no date comes
    after all the rows.
    """
    columns, rate = list(half_lives), np.log(2) / list(half_lives.values())
    past = past[[*keys, "date", *columns]].dropna(subset="date").sort_values("date", kind="stable")
    first = past["date"].min()
    day = (past["date"] - first).dt.days.to_numpy()
    target_day = (targets["date"] - first).dt.days.fillna(day.max(initial=0) + 1).clip(lower=0).to_numpy()
    # Later rows are scaled up, and each running total is scaled back to its target's day.
    scaled, rows_of = past[columns].to_numpy(float) * np.exp(rate * day[:, None]), past.groupby(keys).indices
    totals = np.zeros((len(targets), len(columns)))
    for key, wanted in targets.groupby(keys).indices.items():
        rows = rows_of.get(key, [])
        running = np.cumulative_sum(scaled[rows], axis=0, include_initial=True)
        totals[wanted] = running[np.searchsorted(day[rows], target_day[wanted])]
    return pd.DataFrame(totals * np.exp(-rate * target_day[:, None]), targets.index, columns)
