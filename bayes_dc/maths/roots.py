"""Solving many equations in one unknown at once. SciPy can too, but it is slow to import and on long arrays."""

from collections.abc import Callable

import numpy as np

from bayes_dc.maths.scores import Floats, Tensor

MOST_STEPS = 100
TOLERANCE = 1e-9  # one more step is taken after this is met, which leaves about 1e-14


def find_root(increasing: Callable[[Floats], Floats], start: Tensor, low: Tensor, high: Tensor) -> Floats:
    """Where an increasing, elementwise function is 0, between `low` and `high`.

    This is the secant method, which takes the first slope to be 1, and bisects where a step would leave the bracket.
    Each element stops by itself, so that none depends on the others. One that has no root, or meets a NaN, stops
    somewhere in the bracket.
    """
    x = start
    slope: Tensor = 1
    unsolved: Tensor = True
    with np.errstate(all="ignore"):
        value = increasing(x)
        for _ in range(MOST_STEPS):
            low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
            secant = x - value / slope
            proposal = np.where((low <= secant) & (secant <= high), secant, (low + high) / 2)
            last_x, last_value = x, value
            x = np.where(unsolved, proposal, x)
            unsolved &= (np.abs(value) > TOLERANCE) & (high - low > TOLERANCE)
            if not unsolved.any():
                break
            value = increasing(x)
            slope = (value - last_value) / (x - last_x)
    return x
