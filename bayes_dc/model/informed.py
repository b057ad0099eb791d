"""Match covariates whose effects were measured over many seasons, so that they work from a user's first.

Under decay a fit holds too few matches to learn so small an effect, so it starts from these priors.
"""

from typing import NamedTuple

from bayes_dc.model.families import Normal


class InformedPrior(NamedTuple):
    """What one unit of a side's covariate adds to its own log goal rate, and to its opponents'. 0 is a usual match."""

    own: Normal
    opponent: Normal


INFORMED: dict[str, InformedPrior] = {}
