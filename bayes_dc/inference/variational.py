"""The normal nearest to a posterior whose mode misleads, as it does where a scale is learnt.

The Laplace approximation takes the gradient and the curvature at one point. This takes their means over the normal
itself, which maximises the evidence lower bound, or ELBO (Opper and Archambeau, 2009). By Stein's lemma the mean
curvature is the regression of the gradients on the draws, so gradients are all that it needs.
"""

import numpy as np

from bayes_dc.inference.density import Density
from bayes_dc.inference.laplace import Gaussian, antithetic_normals
from bayes_dc.maths.scores import Floats

FIRST_SD = 0.05
DRAWS_PER_VARIABLE = 4
LONGEST_STEP = 0.6  # as a share of a Newton step
LEAST_CURVATURE = 0.01  # which limits how fast the normal widens
SETTLED = 0.05  # the gain in the ELBO that a whole step would bring
MOST_TRIALS = 40


def fit_variational(density: Density, warm_start: Gaussian | None) -> Gaussian | None:
    """The normal, by Newton steps on one set of draws, each halved until it gains. None if they do not settle."""
    size = density.size
    z = antithetic_normals(size, DRAWS_PER_VARIABLE * size, np.random.default_rng(0))
    z = np.linalg.solve(np.linalg.cholesky(z @ z.T / z.shape[1]), z)  # with a covariance of exactly 1

    def measure(normal: Gaussian) -> tuple[float, Floats]:
        """The ELBO, and the gradients in the coordinates of `z`."""
        values, gradients = density.evaluate(normal.points(z).T)
        return values.mean() + np.linalg.slogdet(normal.scale)[1], normal.scale.T @ gradients.T

    normal = Gaussian(density.start, density.start, FIRST_SD * np.eye(size), found_mode=False)
    if warm_start and len(warm_start.mean) == size:
        normal = warm_start
    (elbo, gradients), step = measure(normal), LONGEST_STEP
    if not np.isfinite(gradients).all():
        return None
    for _ in range(MOST_TRIALS):
        curvature, axes = np.linalg.eigh(-(gradients @ z.T + z @ gradients.T) / (2 * z.shape[1]))
        curvature = curvature.clip(LEAST_CURVATURE)
        move = step * axes @ (gradients.mean(axis=1) @ axes / np.maximum(curvature, curvature**step))
        mean, scale = normal.mean + normal.scale @ move, normal.scale @ (axes * curvature ** (-step / 2)) @ axes.T
        new_elbo, new_gradients = measure(trial := Gaussian(mean, mean, scale, found_mode=False))
        if abs(new_elbo - elbo) < SETTLED * step:
            return trial
        if new_elbo > elbo and np.isfinite(new_gradients).all():
            normal, elbo, gradients, step = trial, new_elbo, new_gradients, min(1.5 * step, LONGEST_STEP)
        else:
            step /= 2
    return None
