"""Whether the Laplace approximation is close enough, judged by what it does to prices.

Importance ratios cannot tell: with hundreds of ratings, tiny errors add up to a hopeless Pareto k
while every price is right. But the gradient of the true log density is known at each draw, and
where it differs from the normal's it says which way that draw should have gone. So move the draws,
price the latest matches again, and see what changes.
"""

import numpy as np

from bayes_dc.diagnostics.chains import check_ess
from bayes_dc.diagnostics.checks import Check, grade
from bayes_dc.diagnostics.prior_draws import recipe_of
from bayes_dc.fits.fit import Fit
from bayes_dc.inference.approximation import draws_and_corrected
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.scores import Floats
from bayes_dc.runtime import PYTENSOR_LOCK, single_threaded_blas

DRAWS, MATCHES = 1000, 100
PRICE_NOTE, PRICE_ALARM = 0.005, 0.015
BAND_NOTE, BAND_ALARM = 0.01, 0.03


def check_laplace(fit: Fit) -> list[Check]:
    """The number of draws, and the estimated error in 1X2 probabilities and in the ends of their bands."""
    recipe = recipe_of(fit)
    with single_threaded_blas():
        with PYTENSOR_LOCK:
            drawn = draws_and_corrected(*recipe.approximation(fit._data), DRAWS)
        posteriors = (recipe.at(points, fit._data, fit.method, fit.posterior) for points in drawn)
        before, after = (each.scores(fit.matches.tail(MATCHES)).prices(parse_markets("1x2")) for each in posteriors)
    change = np.abs(after - before)  # (n_matches, 3 selections, n_columns): the probability, and the ends of its band
    return [
        check_ess("draws", "Enough draws", "The number of draws", fit.draws),
        _check_error("price", "a 1X2 probability", change[..., 0].max(axis=1), PRICE_NOTE, PRICE_ALARM),
        _check_error("band", "the end of a band", change[..., 1:3].max(axis=(1, 2)), BAND_NOTE, BAND_ALARM),
    ]


def _check_error(what: str, subject: str, errors: Floats, note: float, alarm: float) -> Check:
    typical = errors.mean()
    return Check(
        f"laplace_{what}s",
        f"Approximation: {what}s",
        grade(alarm=not typical <= alarm, note=typical > note),
        typical,
        f"Correcting the approximation moves {subject} by {100 * typical:.2f} percentage points on average "
        f"over the last {len(errors)} matches.",
        'Fit again with method="nuts".',
    )
