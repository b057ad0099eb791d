"""A design's arrays in one block of memory, so that a call of the compiled density passes one pointer, not two dozen.

Read as 64-bit integers, the block starts with a header: its own length, the length of a point, the same again if
the block is whitened or else 0, and for each array where it starts, where it ends and its number of columns. The
arrays follow.
"""

import numpy as np
from numpy.typing import NDArray

from bayes_dc.maths.scores import Arrays, Floats, Tensor

FIRST_ENTRY, ENTRIES = 3, 3  # of the header: where the arrays' entries start, and how many each has

type ArrayTypes = tuple[tuple[str, str, int], ...]


def types_of(arrays: Arrays) -> ArrayTypes:
    """The name, kind ("f" or "u") and number of dimensions of each array: all that compiled code depends on."""
    return tuple((name, array.dtype.kind, array.ndim) for name, array in arrays.items())


def pack(arrays: Arrays, point_size: int) -> Floats:
    """One block that holds these arrays, each of float64 or uint64 and with at most two dimensions."""
    entries, end = [], FIRST_ENTRY + ENTRIES * len(arrays)
    for array in arrays.values():
        entries += [end, end + array.size, array.shape[1] if array.ndim == 2 else 1]
        end += array.size
    header = np.array([end, point_size, 0, *entries], np.int64)
    return np.concatenate([array.ravel().view(float) for array in (header, *arrays.values())])


def whiten(block: Floats, mean: Floats, scale: Floats) -> NDArray[np.float32]:
    """The block of the same density as a function of `z`, where the point is `mean + scale @ z`. Both follow it.

    The scale must be upper triangular. Single precision halves the memory that each gradient reads, and the scale
    is only a preconditioner.
    """
    whitened = np.concatenate([part.view(np.float32) for part in (block, mean, scale.astype(np.float32).ravel())])
    whitened[: 2 * FIRST_ENTRY].view(np.int64)[-1] = len(mean)
    return whitened


def unpack(header: Tensor, floats: Tensor, indices: Tensor, types: ArrayTypes) -> dict[str, Tensor]:
    """The arrays in a block, which is given as int64, float64 and uint64. NumPy and PyTensor both run these lines."""
    arrays = {}
    for position, (name, kind, ndim) in enumerate(types):
        first, end, columns = (header[FIRST_ENTRY + ENTRIES * position + entry] for entry in range(ENTRIES))
        source = floats if kind == "f" else indices
        arrays[name] = source[first:end] if ndim else source[first]
        if ndim == 2:
            arrays[name] = arrays[name].reshape(((end - first) // columns, columns))
    return arrays
