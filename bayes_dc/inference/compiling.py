"""From the summed PyMC model to code for its log density and gradient, made once for all designs of a kind.

The usual code is one C function, which is kept on disk. A process that finds it there imports neither PyMC nor
PyTensor. If a private interface that this needs has changed, a plain PyTensor function takes its place.
"""

import ctypes
import logging
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.types import int64, voidptr

from bayes_dc import private_apis
from bayes_dc.errors import BayesDCError
from bayes_dc.inference.packing import FIRST_ENTRY, ArrayTypes, unpack
from bayes_dc.inference.summed import summed_model
from bayes_dc.maths.compiled import c_function, sources
from bayes_dc.maths.scores import Floats
from bayes_dc.model import formulas
from bayes_dc.runtime import PYTENSOR_LOCK

COMPILING = "Compiling the model, which takes a quarter of a minute. It is kept on disk, so later fits do not wait."


class DensityCode(NamedTuple):
    """The log density of any design whose arrays have the same types.

    `evaluate(points, gradients, values, block)` fills in the `(n_points, size)` gradients and `(n_points,)` values,
    for the design that was packed into the block.
    """

    evaluate: Callable[[Floats, Floats, Floats, Floats], None]
    address: int = 0  # of the C function
    failure: str = ""  # why there is no C function


def density_code(types: ArrayTypes) -> DensityCode:
    """The code for designs whose arrays have these types, from memory, from disk or compiled now."""
    with PYTENSOR_LOCK:
        return _density_code(types)


@cache
def _density_code(types: ArrayTypes) -> DensityCode:
    key = sources(__name__), version("pymc"), version("pytensor"), types
    try:
        address = c_function(key, lambda: _compile(types))
    except private_apis.PrivateAPIError as error:
        return DensityCode(_plain_function(types), failure=str(error))
    function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, *[ctypes.c_void_p] * 4)(address)

    def evaluate(*arrays: Floats) -> None:
        function(arrays[0].size, *[array.ctypes.data for array in arrays])

    return DensityCode(evaluate, address)


def graph(types: ArrayTypes) -> tuple[list[Any], list[Any]]:
    """The inputs, a point and the three views of a packed block, and the outputs, its log density and gradient."""
    import pytensor
    import pytensor.tensor as pt
    from pytensor.graph import graph_replace

    # The samplers work in double precision, whatever the user's own models do.
    with pytensor.config.change_flags(floatX="float64"):
        point, header, floats, indices = pt.dvector(), pt.lvector(), pt.dvector(), pt.vector(dtype="uint64")
        data = unpack(header, floats, indices, types)
        model = summed_model(data)
        free = {model.rvs_to_values[model[name]]: value for name, value in formulas.blocks(point, data).items()}
        logp = graph_replace(model.logp(), free)
        return [point, header, floats, indices], [logp, pytensor.grad(logp, point)]


@numba.njit(fastmath={"reassoc", "contract"}, no_cpython_wrapper=True)
def _dot(left: Any, right: Any) -> float:
    """A dot product that may be summed in any order, which lets the processor take eight terms at once."""
    total = np.float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return float(total)


def _compile(types: ArrayTypes) -> bytes:
    logging.getLogger("bayes_dc").warning(COMPILING)
    value_and_gradient = private_apis.graph_to_numba(*graph(types))

    def log_density(n_numbers: int, points_at: Any, gradients_at: Any, values_at: Any, block_at: Any) -> int:
        """These are the arguments that nutpie gives, for one point. We may give several, one after another."""
        length, size, n_whitened = numba.carray(block_at, FIRST_ENTRY, np.int64)
        header, indices = numba.carray(block_at, length, np.int64), numba.carray(block_at, length, np.uint64)
        floats = numba.carray(block_at, length + n_whitened, np.float64)
        singles = numba.carray(block_at, 2 * len(floats) + n_whitened**2, np.float32)
        mean, scale = floats[length:], singles[2 * len(floats) :].reshape(n_whitened, n_whitened)

        shape = n_numbers // size, size
        points, gradients = numba.carray(points_at, shape, np.float64), numba.carray(gradients_at, shape, np.float64)
        values = numba.carray(values_at, len(points), np.float64)
        for row in range(len(points)):
            # For NUTS the point is `mean + scale @ z`. The scale is upper triangular, so half of it need not be read.
            point, z = points[row].copy(), points[row].astype(np.float32)
            for i in range(n_whitened):
                point[i] = mean[i] + _dot(scale[i, i:], z[i:])
            try:
                value, gradient = value_and_gradient(point, header, floats, indices)
            except Exception:  # C has no exceptions
                value, gradient = np.array(np.nan), point
            values[row] = value.item()
            in_z = np.zeros(n_whitened, np.float32)  # by the chain rule, `gradient @ scale`
            for i in range(n_whitened):
                slope, sums, scale_row = np.float32(gradient[i]), in_z[i:], scale[i, i:]
                for j in range(len(sums)):
                    sums[j] += slope * scale_row[j]
            for i in range(size):
                gradients[row, i] = in_z[i] if n_whitened else gradient[i]
        return 0 if np.isfinite(values[0] + gradients[0].sum()) else private_apis.NUTPIE_DIVERGENCE

    return private_apis.compile_c_function(log_density, int64(int64, voidptr, voidptr, voidptr, voidptr))


def _plain_function(types: ArrayTypes) -> Callable[[Floats, Floats, Floats, Floats], None]:
    """The same graph through PyTensor's public interface, called from Python for each point."""
    import pytensor

    try:
        function = pytensor.function(*graph(types))
    except OSError as error:
        raise BayesDCError(
            f"PyTensor needs a folder that it can write to: {error}. Name one with "
            "PYTENSOR_FLAGS=base_compiledir=FOLDER."
        ) from error

    def evaluate(points: Floats, gradients: Floats, values: Floats, block: Floats) -> None:
        with PYTENSOR_LOCK:
            for row, point in enumerate(points):
                values[row], gradients[row] = function(point, block.view(np.int64), block, block.view(np.uint64))

    return evaluate
