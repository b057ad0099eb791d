"""Whether a rating scale that the model learns has collapsed under time decay.

Decay thins the data while a prior keeps its force. A learnt scale then shrinks, most of all where teams mainly meet
their equals, and every team looks too much like the rest.
"""

from typing import NamedTuple

import numpy as np

from bayes_dc.fits.posterior import Posterior
from bayes_dc.model.history import History
from bayes_dc.model.scales import USUAL_SPREAD, rough_strengths

SHRUNK, COLLAPSED = 0.8, 0.75  # the ratings' spread, as a share of what the results show
LIKELY, CERTAIN = 1.65, 3.0  # the shortfall, in standard errors
DRAWS = 250  # enough for a mean and a variance. Under a user's model, each takes the prices of many fixtures
ADVICE = "Set the ratings' prior sd yourself, or leave it to Model(), or lengthen the half-life."


class Spread(NamedTuple):
    """The standard deviation of the teams' strengths in a fit, and as measured from its results without decay."""

    fitted: float
    measured: float
    shortfall: float  # in standard errors

    @classmethod
    def of(cls, posterior: Posterior, history: History) -> "Spread | None":
        """Both variances weigh each team by the precision of its rough strength. None where no scale can be learnt."""
        if posterior.model and posterior.has_standard_rates and not posterior.model.priors._learnt_scales:
            return None
        rough, noise = rough_strengths(history)
        weight = 1 / (USUAL_SPREAD**2 + noise)
        weight /= weight.sum()
        squares = (rough - weight @ rough) ** 2 - noise
        measured = max(float(weight @ squares), 0)
        measured_variance = weight**2 @ (4 * squares.clip(0) * noise + 2 * noise**2)

        thinned = posterior.take(slice(None, None, 1 + len(posterior) // DRAWS))
        strength = thinned.ratings(history.teams.tolist()).mean(axis=0)
        fitted = weight @ (strength - weight @ strength) ** 2  # by draw
        shortfall = (measured - fitted.mean()) / np.sqrt(measured_variance + fitted.var())
        return cls(np.sqrt(fitted.mean()), np.sqrt(measured), shortfall)

    @property
    def has_shrunk(self) -> bool:
        """Whether the fit's teams are much more alike than the results show."""
        return self.fitted < SHRUNK * self.measured and self.shortfall > LIKELY

    @property
    def has_collapsed(self) -> bool:
        """Whether that is beyond doubt."""
        return self.fitted < COLLAPSED * self.measured and self.shortfall > CERTAIN

    def __str__(self) -> str:
        return f"The strengths have an sd of {self.fitted:.2f}, and the results without decay show {self.measured:.2f}."
