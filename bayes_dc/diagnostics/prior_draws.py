"""The prior of a fit, which is known only where the fit has its recipe."""

import numpy as np

from bayes_dc.diagnostics.pointwise import check_has_draws
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.recipe import Recipe
from bayes_dc.maths.scores import Floats

NO_PRIOR = "These draws are of a model that you wrote or changed, so its priors are not known. ArviZ can check them."


def recipe_of(fit: Fit) -> Recipe:
    """The recipe of a fit that has one, and has draws."""
    check_has_draws(fit)
    if fit._recipe is None:
        raise BayesDCError(NO_PRIOR)
    return fit._recipe


def with_points(fit: Fit, free: Floats) -> Fit:
    """The fit with other values of the free variables, shape (n_free_variables, n_draws), in place of its draws."""
    return Fit(fit._data, recipe_of(fit).at(free, fit._data, fit.method, fit.posterior), None)


def prior_fit(fit: Fit, draws: int, rng: np.random.Generator) -> Fit:
    """The fit with draws from its prior in place of its own."""
    return with_points(fit, recipe_of(fit).prior_points(draws, rng))
