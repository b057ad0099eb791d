"""The Laplace approximation that suits a density, and a measure of its error."""

import numpy as np

from bayes_dc.errors import warn
from bayes_dc.inference.density import Density
from bayes_dc.inference.laplace import Gaussian, antithetic_normals, fit_gaussian
from bayes_dc.maths.scores import Floats

LONGEST_MOVE = 2.0  # in posterior standard deviations; far out, the gradient grows exponentially
LARGEST_ERROR = 0.2  # the same, in a typical draw of a rating; with normal ratings it is about 0.03
TRIAL_DRAWS = 100


def approximate(density: Density, warm_start: Gaussian | None = None) -> Gaussian:
    """The approximation. That of a like density, as `warm_start`, shortens the search for a single mode."""
    if not density.design.model.priors._learnt_scales:
        return fit_gaussian(density, warm_start)
    from bayes_dc.inference.nested import fit_nested  # it brings more of SciPy

    return fit_nested(density)


def warn_if_poor(density: Density, approximation: Gaussian) -> None:
    """Warn if the approximation missed the mode, or if the ratings' shape has put it far off, as heavy tails do."""
    if not approximation.found_mode:
        warn(
            "The search for the posterior mode did not converge, so the Laplace approximation's prices and bands "
            'may be off. Use method="nuts" or tighter priors, and check the scores and weights.'
        )
    if (shape := density.design.model.priors.rating_shape) is None:
        return
    with np.errstate(all="ignore"):
        trial = draws_and_corrected(density, approximation, TRIAL_DRAWS)
        before, after = (density.design.parameters(points).attack for points in trial)
        error = np.sqrt(np.mean(((after - before) / before.std(axis=1, keepdims=True)) ** 2))
    if not error < LARGEST_ERROR:
        warn(
            f"The Laplace approximation does not suit ratings shaped as {shape}, so its prices and bands are "
            'off. Use method="nuts", or a shape nearer the normal.'
        )


def draws_and_corrected(density: Density, approximation: Gaussian, count: int) -> tuple[Floats, Floats]:
    """Draws of the approximation, and the same draws moved towards the true posterior. Both are `(size, count)`.

    The gradient of the true log density is known at each draw. Where it differs from the approximation's,
    it says which way that draw should have gone.
    """
    z = antithetic_normals(density.size, count, np.random.default_rng(0))
    points = approximation.points(z)
    _, gradients = density.evaluate(points.T)
    residuals = np.nan_to_num(approximation.residuals(z, gradients.T))
    # To first order, a shift of the mean shows in the residual in full, and a change of scale twice over.
    move = (residuals + residuals.mean(axis=1, keepdims=True)) / 2
    return points, approximation.points(z + move.clip(-LONGEST_MOVE, LONGEST_MOVE))
