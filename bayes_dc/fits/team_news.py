"""What line-ups and motivation changed in a forecast, found by pricing its fixtures again without each of them."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import both_sides
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.forecasting.views import change_columns
from bayes_dc.maths.scores import Floats
from bayes_dc.model.informed import INFORMED

DRAWS = 1000  # enough for a difference, as both prices use the same ones


def with_changes(
    forecast: Forecast, price: Callable[[pd.DataFrame], Forecast], covariates: Collection[str]
) -> Forecast:
    """The forecast with `change_columns` among its fixtures. They are NaN where neither side's value is known."""
    for name in INFORMED:
        if {name, f"home_{name}"}.isdisjoint(covariates):
            continue
        changes = np.full((3, len(forecast)), np.nan)
        if (known := np.flatnonzero(~np.isnan(both_sides(forecast.fixtures, name)).all(axis=1))).size:
            informed = forecast.take(known)
            usual = price(informed.fixtures.assign(**{f"home_{name}": np.nan, f"away_{name}": np.nan}))
            changes[:, known] = _figures(informed.thin(DRAWS)) - _figures(usual.thin(DRAWS))
        columns = dict(zip(change_columns(name), changes, strict=True))
        forecast = replace(forecast, fixtures=forecast.fixtures.assign(**columns))
    return forecast


def _figures(forecast: Forecast) -> Floats:
    """The chances of a home and an away win, and the goals expected in all, as (3, n_fixtures)."""
    home, _, away = forecast.prices("1x2")["probability"].to_numpy().reshape(-1, 3).T
    return np.array([home, away, forecast.expected_goals()["total_rate"]])
