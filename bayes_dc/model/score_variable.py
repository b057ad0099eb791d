"""What PyMC needs behind the distribution `DixonColes`: random scores, and a check on observed ones."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import implicit_size_from_params, rv_size_is_none
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.utils import normalize_size_param

from bayes_dc.errors import BayesDCError
from bayes_dc.maths.scores import Tensor, limit_rho, tau


class DixonColesRV(SymbolicRandomVariable):
    """Random scores, written as a graph so that every backend can compile them."""

    name = "dixon_coles"
    extended_signature = "[rng],[size],(),(),(),()->[rng],(2)"
    _print_name = ("DixonColes", "\\operatorname{DixonColes}")

    @classmethod
    def rv_op(
        cls, home_rate: Tensor, away_rate: Tensor, rho: Tensor, weight: Tensor, *, size: Any = None, rng: Any = None
    ) -> Tensor:
        settings = home_rate, away_rate, rho, weight  # `DixonColes.dist` has made them tensors
        rng, size = normalize_rng_param(rng), normalize_size_param(size)
        if rv_size_is_none(size):
            size = implicit_size_from_params(*settings, ndims_params=cls.ndims_params)

        next_rng, x = pt.random.poisson(home_rate, size=size, rng=rng, return_next_rng=True)
        next_rng, y = pt.random.poisson(away_rate, size=size, rng=next_rng, return_next_rng=True)
        next_rng, chance = pt.random.uniform(size=size, rng=next_rng, return_next_rng=True)
        # A score that tau lowers hands the difference to its neighbour: 0-0 and 0-1 are a pair, as are 1-0 and 1-1.
        moved = chance > tau(x, y, home_rate, away_rate, limit_rho(home_rate, away_rate, rho))
        scores = pt.stack([x, pt.switch(moved, 1 - y, y)], axis=-1)
        inputs = [rng, size, *settings]
        return cls(inputs, [next_rng, scores])(*inputs)


def checked_scores(observed: Any) -> Any:
    """The scores as PyMC takes them. Any that it would round, impute or read along the wrong axis are refused."""
    if observed is None or isinstance(observed, pt.TensorVariable):
        return observed
    if hasattr(observed, "columns"):  # pandas' nullable integers would reach PyMC as objects
        observed = observed.astype(float)
    scores = np.asarray(observed, float)
    if scores.shape[-1:] != (2,):
        raise BayesDCError(
            f"The observed scores must have the shape (matches, 2), home goals first; got {scores.shape}."
        )
    if unplayed := np.isnan(scores).any(axis=-1).sum():
        raise BayesDCError(f"{unplayed:,} of the observed matches have no score. Leave out those not yet played.")
    if (scores != abs(scores.round())).any():
        raise BayesDCError("The observed scores must be whole numbers of goals, none below 0.")
    return scores.astype(int)
