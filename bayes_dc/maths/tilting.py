"""Making a distribution agree with some prices, while changing it as little as can be."""

import numpy as np

from bayes_dc.maths.pricing import Stakes
from bayes_dc.maths.scores import Floats

MOST_STEPS, CONVERGED = 50, 1e-10
LONGEST_STEP = 2.0  # in the log of any two outcomes' ratio


def tilt(chances: Floats, bets: Stakes, fair: Floats, tolerance: Floats) -> Floats:
    """The distribution nearest to `chances` in relative entropy, under which each bet has its `fair` probability.

    It is the exponential tilt `chances * exp(theta @ gain)`, normalised. A bet's `gain` is
    `won * (1 - fair) - lost * fair`, which has mean 0 at its fair price. Prices may contradict each other, so Newton's
    method minimises `log(sum(chances * exp(theta @ gain))) + sum((tolerance * theta) ** 2) / 2`, in which the price
    with the larger tolerance gives way.

    `chances` is (n_outcomes,), the shares of each stake in `bets` are (n_bets, n_outcomes), and the rest are (n_bets,).
    """
    gain = bets.won * (1 - fair[:, None]) - bets.lost * fair[:, None]
    theta, ridge, tilted = np.zeros(len(fair)), tolerance**2, chances / chances.sum()
    for _ in range(MOST_STEPS):
        mean = gain @ tilted
        gradient = mean + ridge * theta
        if np.abs(gradient).max() < CONVERGED:
            break
        covariance = (gain * tilted) @ gain.T - np.outer(mean, mean)
        step = -np.linalg.solve(covariance + np.diag(ridge), gradient)
        step /= max(np.ptp(step @ gain) / LONGEST_STEP, 1)
        change = step @ gain
        theta, tilted = theta + step, tilted * np.exp(change - change.max())
        tilted /= tilted.sum()
    return tilted
