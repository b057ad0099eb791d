"""The two goal rates that a market's fair probabilities imply."""

import numpy as np

from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.pricing import Grids, stakes
from bayes_dc.maths.scores import Floats, limit_rho

BETS = parse_markets(["1x2", "total:2.5"])
USUAL_RHO = -0.06
STEP = 1e-5
LOG_RATES = -3.0, 2.3


def _probabilities(log_rates: Floats) -> Floats:
    home, away = np.exp(log_rates).T
    # Every match takes the place of a draw.
    return stakes(Grids(home, away, limit_rho(home, away, USUAL_RHO)), BETS).won.T


def implied_rates(probabilities: Floats) -> Floats:
    """Home and away rates for each row of probabilities of `BETS`, by Gauss-Newton least squares.

    Totals may be NaN; the chance of a draw then sets the number of goals. A row without 1X2 gives NaN.
    """
    known = ~np.isnan(probabilities)
    log_rates = np.where(known[:, :3].all(axis=1, keepdims=True), np.full(2, 0.2), np.nan)
    moving = np.flatnonzero(~np.isnan(log_rates[:, 0]))
    for _ in range(20):
        if not moving.size:
            break
        now = _probabilities(log_rates[moving])
        slopes = np.stack([(_probabilities(log_rates[moving] + STEP * axis) - now) / STEP for axis in np.eye(2)], 1)
        slopes *= known[moving, None]
        misses = np.nan_to_num(probabilities[moving] - now)[..., None]
        step = np.linalg.solve(slopes @ slopes.mT + 1e-8 * np.eye(2), slopes @ misses)[..., 0]
        log_rates[moving] = (log_rates[moving] + step.clip(-0.5, 0.5)).clip(*LOG_RATES)
        moving = moving[np.abs(step).max(axis=1) > 1e-3]
    # The grid's size depends on the other rows, and so do the last digits. A later match must change nothing.
    return np.exp(log_rates).round(4)
