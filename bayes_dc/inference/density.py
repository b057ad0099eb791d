"""The PyMC model's log density and gradient for one design, which both methods share."""

import numpy as np

from bayes_dc.inference.compiling import density_code
from bayes_dc.inference.packing import pack, types_of
from bayes_dc.inference.summed import sum_matches
from bayes_dc.maths.scores import Floats
from bayes_dc.model.design import Design
from bayes_dc.runtime import cores, map_threads

WORTH_THREADS = 2_000_000  # points times the length of the block: some milliseconds of work


class Density:
    """The log posterior of one design, up to a constant, as a function of its `size` free variables."""

    def __init__(self, design: Design) -> None:
        arrays = design.prior | sum_matches(design)
        self.design, self.size = design, design.size
        self.start = np.zeros(self.size)  # the middle of the prior
        self.code = density_code(types_of(arrays))
        self.block = pack(arrays, self.size)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """The log density and its gradient."""
        values, gradients = self.evaluate(point[None])
        return float(values[0]), gradients[0]

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        """The log densities, `(n_points,)`, and their gradients, `(n_points, size)`, at the rows of `points`."""
        points = np.ascontiguousarray(points, float)
        if points.shape[1:] != (self.size,):  # compiled code would read past the end
            raise ValueError(f"A point has {self.size} variables; got points of shape {points.shape}.")
        if len(points) * len(self.block) > WORTH_THREADS and len(points) > cores():
            values, gradients = zip(*map_threads(self._evaluate, np.array_split(points, cores())), strict=True)
            return np.concatenate(values), np.concatenate(gradients)
        return self._evaluate(points)

    def _evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        values, gradients = np.empty(len(points)), np.empty(points.shape)
        self.code.evaluate(points, gradients, values, self.block)
        return values, gradients
