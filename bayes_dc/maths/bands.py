"""Equal-tailed credible bands."""

from numbers import Real
from statistics import NormalDist

import numpy as np

from bayes_dc.errors import BayesDCError
from bayes_dc.maths.scores import Floats

CI_PROB = 0.9


def tails(ci_prob: float) -> tuple[float, float]:
    """The two quantiles that enclose `ci_prob`."""
    if not isinstance(ci_prob, Real) or not 0 < ci_prob < 1:
        raise BayesDCError(f"ci_prob must lie between 0 and 1, such as 0.9 for a 90% band; got {ci_prob!r}.")
    return (1 - ci_prob) / 2, (1 + ci_prob) / 2


def band(draws: Floats, ci_prob: float = CI_PROB) -> tuple[Floats, Floats]:
    """The lower and upper ends of the band, over the last axis. Equal to `np.quantile`, and faster."""
    ordered = np.sort(draws, axis=-1)
    position = np.array(tails(ci_prob)) * (ordered.shape[-1] - 1)
    below, above = ordered[..., np.floor(position).astype(int)], ordered[..., np.ceil(position).astype(int)]
    ends = below + (above - below) * (position % 1)
    return ends[..., 0], ends[..., 1]


def normal_reach(ci_prob: float) -> float:
    """How many standard errors an interval reaches to either side."""
    return NormalDist().inv_cdf(tails(ci_prob)[1])
