"""The prior of a fit, which is known only where the fit has its recipe."""

import numpy as np

from bayes_dc.diagnostics.pointwise import check_has_draws
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.recipe import Recipe

NO_PRIOR = "These draws are of a model that you wrote or changed, so its priors are not known. ArviZ can check them."


def recipe_of(fit: Fit) -> Recipe:
    """The recipe of a fit that has one, and has draws."""
    check_has_draws(fit)
    if fit._recipe is None:
        raise BayesDCError(NO_PRIOR)
    return fit._recipe


def prior_fit(fit: Fit, draws: int, rng: np.random.Generator) -> Fit:
    """The fit with draws from its prior in place of its own."""
    recipe = recipe_of(fit)
    return Fit(fit._data, recipe.at(recipe.prior_points(draws, rng), fit._data, fit.method, fit.posterior), None)
