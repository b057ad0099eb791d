"""The goal rates that a market's fair probabilities imply.

Rho changes neither the chance of over 2.5 goals nor the gap between the chances of a home and an away win.
So those two prices fix the two rates, and the draw then fixes rho. With no total, rho takes its usual
value and the draw fixes the number of goals.
"""

import numpy as np

from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.scores import Bools, Floats, limit_rho, main_chances

BETS = parse_markets(["1x2", "total:2.5"])
USUAL_RHO = -0.06  # of results
MARKET_RHO = -0.085  # on average, in Pinnacle's closing prices on five leagues, 2019/20 to 2021/22
LARGEST_MISS = 0.05  # in any probability; beyond it, no Dixon-Coles match looks like these prices
LOG_RATES = np.log([0.005, 25.0])
NUDGE, LONGEST_STEP, CONVERGED, MOST_STEPS = 1e-6, 0.7, 1e-7, 60  # for Newton's method, in log rates
NUDGES = NUDGE * np.eye(3, 2, -1)[..., None]  # to neither log rate, to the home side's and to the away side's


def _chances(rates: Floats, rho: float) -> Floats:
    home, away = rates
    return main_chances(home, away, limit_rho(home, away, rho))


def _log_odds(chances: Floats, has_total: Bools) -> Floats:
    """The two figures to match. In log odds, long prices count as much as short ones."""
    home, draw, away, over, under = chances
    with_total = (2 * home + draw) / (2 * away + draw), over / under
    return np.log(np.where(has_total, with_total, (home / draw, away / draw)))


@np.errstate(divide="ignore", invalid="ignore")
def _solve(probabilities: Floats, rho: float) -> tuple[Floats, Floats]:
    """The rates of `n` matches by Newton's method, (2, n), and how far each probability lies from theirs, (5, n)."""
    chances = np.where(probabilities > 0, probabilities, np.nan).T
    has_total = ~np.isnan(chances[3:]).any(axis=0)
    wanted = _log_odds(chances, has_total)
    log_rates = np.where(np.isfinite(wanted).all(axis=0), [[0.2], [0.2]], np.nan)
    moving = np.arange(len(has_total))
    for _ in range(MOST_STEPS):
        before = log_rates[:, moving]
        here, *nudged = (_log_odds(_chances(rates, rho), has_total[moving]) for rates in np.exp(before + NUDGES))
        (a, c), (b, d) = (nudged - here) / NUDGE
        first, second = wanted[:, moving] - here
        step = np.array([d * first - b * second, a * second - c * first]) / (a * d - b * c)
        step /= np.maximum(np.abs(step).max(axis=0) / LONGEST_STEP, 1)
        log_rates[:, moving] = (before + np.nan_to_num(step)).clip(*LOG_RATES)
        moving = moving[np.abs(log_rates[:, moving] - before).max(axis=0) > CONVERGED]
        if not moving.size:
            break
    rates = np.exp(log_rates)
    return rates, chances - _chances(rates, rho)


def implied_rates(probabilities: Floats) -> Floats:
    """Home and away rates for each row of probabilities of `BETS`, in which the totals may be NaN.

    A row gives NaN if it has no 1X2, or if its rates do not give its prices back to within `LARGEST_MISS`.
    """
    rates, misses = _solve(probabilities, USUAL_RHO)
    rates[:, (np.abs(misses) > LARGEST_MISS).any(axis=0)] = np.nan
    # The tables' size depends on the other rows, and so do the last digits. A later match must change nothing.
    return rates.T.round(6)


def matching_rates(probabilities: Floats) -> tuple[Floats, Floats, Floats]:
    """Home rates, away rates and the rho that matches the draw too, which may lie outside its valid range.

    A row with no total has `MARKET_RHO`.
    """
    (home, away), misses = _solve(probabilities, MARKET_RHO)
    one_all = home * away * np.exp(-home - away)
    return home, away, limit_rho(home, away, MARKET_RHO) - misses[1] / (2 * one_all)
