"""Loops over draws that are written once, and run by either NumPy or Numba.

Numba is several times as fast, but takes half a second to load, which would double the time of `bayes-dc price`. So
NumPy runs them until Numba has been imported or would have paid for itself. A loop may add, subtract, multiply and
divide, and then the two agree to the last digit.
"""

import sys
import time
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

PATIENCE = 0.3  # CPU seconds of these loops in NumPy, in a process

_seconds_in_numpy = 0.0


def every_draw(values: Any) -> Any:
    """The indices of a loop over an array's last axis: one slice of it all for NumPy, and each position for Numba."""
    return [slice(None)]


def loop(function: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function whose inner loop is over `every_draw`. Its arrays should be contiguous."""

    @wraps(function)
    def run(*args: Any) -> Any:
        global _seconds_in_numpy
        if "numba" in sys.modules or _seconds_in_numpy > PATIENCE:
            return _compiled(function)(*args)
        start = time.thread_time()
        result = function(*args)
        _seconds_in_numpy += time.thread_time() - start
        return result

    return run


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    from numba.extending import overload

    from bayes_dc.maths.compiled import compiled

    overload(every_draw, inline="always")(lambda values: lambda values: range(values.shape[-1]))
    return compiled(function)
