"""Match covariates whose effects were measured over many seasons, so that they work from a user's first.

Under decay a fit holds too few matches to learn so small an effect, so it starts from these priors.
"""

from typing import NamedTuple

import numpy as np

from bayes_dc.errors import warn
from bayes_dc.maths.scores import Floats
from bayes_dc.model.families import Normal

FEW = 20  # values other than 0, which may by chance have no fraction below 0 among them


class InformedPrior(NamedTuple):
    """What one unit of a side's covariate adds to its own log goal rate, and to its opponents'. 0 is a usual match."""

    own: Normal
    opponent: Normal
    limits: tuple[float, float]  # of the values that we make
    subject: str  # what a note calls it


INFORMED = {
    "lineup": InformedPrior(Normal(0.45, 0.1), Normal(-0.6, 0.1), (-1, 0.5), "Line-ups"),
    "motivation": InformedPrior(Normal(0.11, 0.03), Normal(-0.26, 0.03), (-1, 0), "Motivation"),
}


def informed_prior(name: str, values: Floats) -> InformedPrior | None:
    """The prior of a covariate, unless its values, of shape (n_matches, 2), show it to be a user's own of that name.

    Ours keep within their limits, and have fractions below 0. Flags, counts, shares, ratings and z-scores do not.
    """
    if name not in INFORMED or values.shape[1] != 2 or _beyond_limits(name, values).any():
        return None
    is_like_ours = ((values < 0) & (values > -1)).any() or np.count_nonzero(np.nan_to_num(values)) < FEW
    return INFORMED[name] if is_like_ours else None


def within_limits(name: str, values: Floats) -> Floats:
    """The values of some fixtures, with 0 for any on a scale that the informed prior was not measured on."""
    if (beyond := _beyond_limits(name, values)).any():
        least, most = INFORMED[name].limits
        warn(
            f"The covariate {name!r} has the prior for values from {least} to {most}, so {values[beyond][0]:g} counts "
            "as missing. If these columns are your own, give them another name."
        )
    return np.where(beyond, 0, values)


def describe_informed(name: str) -> str:
    """A sentence for a fit, since a user's own column may look like ours."""
    return f"The effects of {name!r} start from a measured prior. For a covariate of your own, use another name."


def _beyond_limits(name: str, values: Floats) -> np.ndarray:
    least, most = INFORMED[name].limits
    return (values < least) | (values > most)
