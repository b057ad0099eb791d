"""Line-ups and motivation in a forecast: the values that the fit already knows, and what each of them changed."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.pairings import both_sides
from bayes_dc.days import WEEK
from bayes_dc.fits.fitted_data import FittedData, covariate_columns
from bayes_dc.fits.hindsight import our_columns
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.forecasting.views import change_columns
from bayes_dc.maths.scores import Floats
from bayes_dc.model.informed import INFORMED

DRAWS = 1000  # enough for a difference, as both prices use the same ones


def with_known_values(fixtures: pd.DataFrame, data: FittedData) -> pd.DataFrame:
    """The fixtures, with any line-ups or motivation that they have no columns for, as the fit's own fixtures have them.

    A fixture with no date is the fit's own between those teams in its next week of play, unless its competition
    is another.
    """
    absent = [name for name in INFORMED if set(covariate_columns([name])).isdisjoint(fixtures)]
    if not (columns := [column for name in absent for column in our_columns(data.fixtures, name, data.table)]):
        return fixtures
    same, stated = [*TEAMS, "neutral"], ["date", "competition"]
    asked = fixtures.reindex(columns=[*same, *stated]).assign(row=range(len(fixtures)))
    pairs = asked.merge(data.fixtures.reindex(columns=[*same, *stated, *columns]), on=same, suffixes=("", "_own"))
    is_elsewhere = pairs["competition"].notna() & (pairs["competition"] != pairs["competition_own"])
    next_day = data.fixtures["date"].min()
    is_next = pairs["date"].isna() & ~(pairs["date_own"] >= next_day + WEEK) & ~is_elsewhere
    found = pairs[is_next | (pairs["date"] == pairs["date_own"])].drop_duplicates("row").set_index("row")
    if found.empty:
        return fixtures
    return fixtures.assign(**found[columns].reindex(asked["row"]).set_axis(fixtures.index))


def with_changes(
    forecast: Forecast, price: Callable[[pd.DataFrame], Forecast], covariates: Collection[str]
) -> Forecast:
    """The forecast with `change_columns` among its fixtures, from pricing them again without each covariate.

    They are NaN where neither side's value is known.
    """
    for name in INFORMED:
        if {name, f"home_{name}"}.isdisjoint(covariates):
            continue
        changes = np.full((3, len(forecast)), np.nan)
        if (known := np.flatnonzero(~np.isnan(both_sides(forecast.fixtures, name)).all(axis=1))).size:
            informed = forecast.take(known)
            usual = price(informed.fixtures.assign(**{f"home_{name}": np.nan, f"away_{name}": np.nan}))
            changes[:, known] = _figures(informed) - _figures(usual)
        columns = dict(zip(change_columns(name), changes, strict=True))
        forecast = replace(forecast, fixtures=forecast.fixtures.assign(**columns))
    return forecast


def _figures(forecast: Forecast) -> Floats:
    """The chances of a home and an away win, and the goals expected in all, as (3, n_fixtures)."""
    forecast = forecast.thin(DRAWS)
    home, _, away = forecast.prices("1x2")["probability"].to_numpy().reshape(-1, 3).T
    return np.array([home, away, forecast.expected_goals()["total_rate"]])
