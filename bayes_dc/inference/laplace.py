"""The Laplace approximation: a normal at the posterior mode, from the log density's gradient alone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from bayes_dc.errors import BayesDCError
from bayes_dc.inference.density import Density
from bayes_dc.inference.lbfgs import maximise
from bayes_dc.maths.scores import Floats

HESSIAN_STEP = 1e-7
BESIDE = 1e-5  # how far from the mode the Hessian is taken, on every axis
SKEW_STEP = 0.25  # in posterior standard deviations
TOLERANCE = 1e-3  # the same; a last Newton step squares it
ON_A_KINK = 2.0  # the same; at a mode on a kink the gradient never vanishes, and a Newton step can be about 1
CHEAP_HESSIAN = 100  # variables, below which a Hessian at the start costs less than the steps that it saves
MOST_RESTARTS = 8
LEAST_ITERATIONS = 100  # that L-BFGS may take before it is restarted


@dataclass(frozen=True)
class Gaussian:
    """A normal approximation with covariance `scale @ scale.T`. The scale is upper triangular."""

    mode: Floats
    mean: Floats
    scale: Floats
    found_mode: bool  # if not, `mode` is where the search gave up

    def points(self, z: Floats) -> Floats:
        """The point that each column of standard normal numbers stands for. Both are `(size, n_points)`."""
        return self.mean[:, None] + self.scale @ z

    def residuals(self, z: Floats, gradients: Floats) -> Floats:
        """The true gradients at `points(z)` less this approximation's, `-z`, in the coordinates of `z`."""
        return self.scale.T @ gradients + z

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Draws, `(size, count)`, in antithetic pairs, which takes the noise out of their mean."""
        z, points = rng.standard_normal((len(self.mean), (count + 1) // 2)), np.empty((len(self.mean), count))
        first, second = np.split(points, [z.shape[1]], axis=1)  # filled in place, as the draws are most of a fit
        np.matmul(self.scale, z, out=first)
        np.negative(first[:, : count // 2], out=second)
        points += self.mean[:, None]
        return points


def antithetic_normals(size: int, count: int, rng: np.random.Generator) -> Floats:
    """Standard normal numbers, `(size, count)`, whose later columns are minus the earlier."""
    half = rng.standard_normal((size, (count + 1) // 2))
    return np.hstack([half, -half])[:, :count]


class Optimum(NamedTuple):
    """The mode of a density, and its value, gradient and curvature at a `point` just beside it.

    Where the last variables were fixed, `mode` and `point` include them, and the gradient and the matrices do not.
    """

    mode: Floats
    point: Floats
    value: float
    gradient: Floats
    precision: Floats  # minus the Hessian
    scale: Floats  # a root of the inverse of the precision
    converged: bool = False


def fit_gaussian(density: Density, warm_start: Gaussian | None = None) -> Gaussian:
    """Find the mode and the curvature there, and move the mean to allow for skew.

    The search starts from `warm_start` if that has as many variables. The curvature is always measured afresh.
    """
    if warm_start is not None and len(warm_start.mode) == density.size:
        optimum = optimise(density, warm_start.mode, warm_start.scale)
    else:
        optimum = optimise(density, density.start)
    return Gaussian(optimum.mode, optimum.mode + skew_shift(density, optimum), optimum.scale, optimum.converged)


def optimise(density: Density, start: Floats, scale: Floats | None = None, n_fixed: int = 0) -> Optimum:
    """Find the mode by L-BFGS, restarted with the latest Hessian as its preconditioner until a Newton step is tiny.

    `scale @ scale.T` is a first guess at the covariance. The last `n_fixed` variables stay where they start.
    """
    n_free, value = density.size - n_fixed, -np.inf
    free, fixed = start[:n_free], start[n_free:]
    if scale is None and n_free < CHEAP_HESSIAN:
        scale = _measure(density, start, n_free).scale

    def given_fixed(free: Floats) -> tuple[float, Floats]:
        value, gradient = density(np.concatenate([free, fixed]))
        return value, gradient[:n_free]

    for _ in range(MOST_RESTARTS):
        with np.errstate(all="ignore"):  # a trial step may overflow, and is then shortened
            free = maximise(given_fixed, free, scale, TOLERANCE, max(n_free, LEAST_ITERATIONS))
        optimum = _measure(density, np.concatenate([free, fixed]), n_free)
        newton_step = optimum.gradient @ optimum.scale  # in standard deviations
        if (distance := np.abs(newton_step).max()) < 20 * TOLERANCE:
            optimum.mode[:n_free] = optimum.point[:n_free] + optimum.scale @ newton_step
            return optimum._replace(converged=True)
        if optimum.value - value < TOLERANCE:  # no more progress: either a kink, or a failure
            return optimum._replace(converged=distance < ON_A_KINK)
        scale, value = optimum.scale, optimum.value
    return optimum


def _measure(density: Density, mode: Floats, n_free: int) -> Optimum:
    """The precision, by forward differences of the gradient."""
    # The mode can sit on the kink where rho meets a fixture's limit. Differences across it would
    # show a vast curvature, so they are taken just beside it.
    point = mode.copy()
    point[:n_free] += BESIDE
    values, gradients = density.evaluate(point + HESSIAN_STEP * np.eye(n_free + 1, density.size, -1))
    gradient = gradients[0, :n_free].copy()
    precision = (gradient - gradients[1:, :n_free]) / HESSIAN_STEP
    if not np.isfinite(precision).all():
        raise BayesDCError("No posterior mode was found. Use tighter priors, or check the scores and weights.")
    precision = (precision + precision.T) / 2
    return Optimum(mode, point, values[0], gradient, precision, root_of_inverse(precision))


def root_of_inverse(precision: Floats) -> Floats:
    """An upper triangular root of the covariance: the inverse of the precision's Cholesky factor."""
    root, failed = lapack.dpotrf(precision)
    if failed:
        # Tau can make the log density convex in some direction. The prior alone has precision 1 in all of them.
        values, vectors = np.linalg.eigh(precision)
        root, _ = lapack.dpotrf(vectors * values.clip(1) @ vectors.T)
    return np.ascontiguousarray(lapack.dtrtri(root)[0])


def skew_shift(density: Density, optimum: Optimum) -> Floats:
    """How far the mean lies from the mode, in the variables that were not fixed.

    The gradient averages to 0 over the true posterior. Over the normal, its average is the sum of its
    second-order terms along the columns of `scale`, and one Newton step on that sum corrects the mean.
    """
    n_free, steps = len(optimum.scale), SKEW_STEP * optimum.scale.T
    points = np.tile(optimum.point, (n_free, 1))
    points[:, :n_free] += steps
    _, gradients = density.evaluate(points)
    linear_part = n_free * optimum.gradient - steps.sum(axis=0) @ optimum.precision
    mean_gradient = (gradients[:, :n_free].sum(axis=0) - linear_part) / SKEW_STEP**2
    return optimum.scale @ np.nan_to_num(mean_gradient @ optimum.scale).clip(-1.5, 1.5)
