"""Any continuous distribution as a function of a standard normal variable.

If z is standard normal, then the quantile of a distribution at Phi(z) follows that distribution. So a prior of
any family is a table of quantiles, one for each step of z. The table is data: one compiled graph serves every
family, the samplers always move standard normal variables, and reading a table needs no PyMC.
"""

import inspect
import math
from typing import Any

import numpy as np

from bayes_dc.errors import BayesDCError, check_choice, did_you_mean
from bayes_dc.maths.scores import Floats, Tensor

STEP, REACH = 1 / 32, 10  # of z
STRAIGHT = 3  # further steps at each end, in a straight line, so that the curve carries on straight for ever
Z = np.arange(-REACH / STEP - STRAIGHT, REACH / STEP + STRAIGHT + 1) * STEP
NODES = 20_000  # on each side, at which a density is evaluated
FINEST, FURTHEST = 1e-7, 1e24  # their distances from a typical value
MOST_LOST = 0.02  # of a distribution's probability, to overflow in its tails


def look_up(table: Tensor, z: Tensor) -> Tensor:
    """The quantile at `z`, by a cubic B-spline, which is smooth, never falls and stays inside the support.

    NumPy and PyTensor both run these lines.
    """
    position = (z - Z[1]) / STEP
    at = position.astype("int64").clip(0, len(Z) - 4)
    t = position - at
    a, b, c, d = (table[at + step] for step in range(4))
    rises = (b - a) * (5 + t * (3 + t * (t - 3))) + (c - b) * (1 + t * (3 + t * (3 - 2 * t))) + (d - c) * t * t * t
    return a + rises / 6


def at_z(table: Floats, z: float) -> float:
    """One entry of a table: the median at 0, and the ends of the middle 68% at -1 and 1."""
    return float(np.interp(z, Z, table))


def tabulate(family: str, settings: dict[str, Any]) -> Floats:
    """The quantiles of a PyMC distribution at `Z`, found by integrating its density, which every family has."""
    from scipy.special import log_ndtr

    values, log_mass = _masses(family, settings)
    # Each tail is summed from its own end, where the probabilities are far too small to subtract from 1.
    below, above = np.logaddexp.accumulate([log_mass, log_mass[::-1]], axis=1)
    if not abs(below[-1]) < MOST_LOST:
        raise BayesDCError(
            f"This {family} prior has no density that sums to 1. Check its settings; if it is flat or nearly so, "
            "give it a finite width."
        )
    tail = below[-1] + log_ndtr(Z[STRAIGHT : len(Z) // 2 + 1])
    table = np.append(np.interp(tail, below, values[1:]), np.interp(tail[-2::-1], above, values[-2::-1]))
    for _ in range(STRAIGHT):
        table = np.pad(table, 1, "reflect", reflect_type="odd")
    return table


def _masses(family: str, settings: dict[str, Any]) -> tuple[Floats, Floats]:
    """Values across the whole support, and the log probability between each and the next."""
    import pymc as pm
    import pytensor
    from pymc.distributions import continuous

    if family not in continuous.__all__:
        raise BayesDCError(
            f"{family!r}{did_you_mean(family, continuous.__all__)} is not one of PyMC's continuous distributions "
            f"of a single number. Choose from: {', '.join(continuous.__all__)}."
        )
    distribution, arguments = getattr(continuous, family), dict[str, Any]()
    takes = [name for name in inspect.signature(distribution.dist).parameters if name not in ("args", "kwargs", "size")]
    for name, value in settings.items():
        check_choice(f"{family} setting", name, takes)
        arguments[name] = np.array(value)
    if family == "VonMises":  # PyMC would wrap the angle round and round, and so repeat its density
        arguments["default_transform"] = None

    # Ever wider steps away from a typical value, on the unbounded scale on which PyMC would sample the variable.
    offsets = FINEST * np.sinh(np.linspace(-1, 1, 2 * NODES + 1) * math.asinh(FURTHEST / FINEST))
    try:
        with pytensor.config.change_flags(floatX="float64", mode="FAST_COMPILE"), np.errstate(all="ignore"):
            with pm.Model(model=None) as model:
                variable = distribution("prior", **arguments, shape=len(offsets))
            ((name, typical),) = model.initial_point().items()
            outputs = [*model.replace_rvs_by_values([variable]), *model.logp(sum=False)]
            values, log_density = model.compile_fn(outputs, inputs=model.value_vars)({name: typical + offsets})
    except (TypeError, ValueError, RuntimeError) as error:
        raise BayesDCError(f"PyMC refuses this {family} prior: {str(error).splitlines()[0]}") from error

    log_density = np.where(np.isfinite(log_density), log_density, -np.inf).clip(-1e4)
    log_mass = np.logaddexp(log_density[1:], log_density[:-1]) + np.log(np.diff(offsets) / 2)
    return np.nan_to_num(values).clip(-1e100, 1e100), log_mass
