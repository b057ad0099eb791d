"""Removing a bookmaker's margin: from the decimal odds of a whole market to fair probabilities."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bayes_dc.errors import check_choice
from bayes_dc.maths.scores import Floats

DEFAULT_METHOD = "power"
ROUNDING = 1e-12  # a book this close to 1 has no margin

type Family = Callable[[Floats, Floats], Floats]


def _solve(family: Family, implied: Floats, low: float, high: float) -> Floats:
    """The member of a one-parameter family that sums to 1, by bisection on every book at once."""
    parameter, step = np.full((len(implied), 1), (low + high) / 2), (high - low) / 4
    for _ in range(44):
        parameter += np.where(family(implied, parameter).sum(axis=1, keepdims=True) > 1, step, -step)
        step /= 2
    return _proportional(family(implied, parameter))


def _proportional(implied: Floats) -> Floats:
    return implied / implied.sum(axis=1, keepdims=True)


def _additive(implied: Floats) -> Floats:
    fair = implied - (implied.sum(axis=1, keepdims=True) - 1) / implied.shape[1]
    return np.where((fair > 0).all(axis=1, keepdims=True), fair, np.nan)


def _power(implied: Floats) -> Floats:
    return _solve(lambda logs, log_k: np.exp(logs * np.exp(log_k)), np.log(implied), -8, 8)


def _odds_ratio(implied: Floats) -> Floats:
    return _solve(lambda against, log_c: 1 / (1 + against * np.exp(log_c)), 1 / implied - 1, -12, 12)


def _shin(implied: Floats) -> Floats:
    book = implied.sum(axis=1, keepdims=True)
    fair = _solve(lambda q, z: 2 * q / (np.sqrt(z * z + 4 * (1 - z) * q) + z), implied**2 / book, 0, 1)
    return np.where(book >= 1 - ROUNDING, fair, np.nan)  # z is a share of insiders, so not negative


METHODS = {
    "proportional": _proportional,
    "additive": _additive,
    "power": _power,
    "odds_ratio": _odds_ratio,
    "shin": _shin,
}
FAILURES = {
    "additive": "the additive method gives a negative probability",
    "shin": "Shin's method has no solution for a negative margin",
}


def remove_margin(odds: ArrayLike, method: str = DEFAULT_METHOD) -> Floats:
    """Fair probabilities from decimal odds, with a market's selections on the last axis.

    A market gives NaN if a price is missing or not above 1, or if the method has no solution for it.

    >>> remove_margin([2.0, 3.4, 3.8], "proportional").round(3)
    array([0.473, 0.278, 0.249])
    """
    check_choice("margin method", method, METHODS)
    prices = np.asarray(odds, dtype=float)
    books = prices.reshape(-1, prices.shape[-1])
    usable = (np.isfinite(books) & (books > 1)).all(axis=1)
    fair = np.full(books.shape, np.nan)
    # Column order makes the sum across each short row fast.
    fair[usable] = METHODS[method](np.asfortranarray(1 / books[usable]))
    return fair.reshape(prices.shape)
