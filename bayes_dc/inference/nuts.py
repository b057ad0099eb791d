"""NUTS, preconditioned by the Laplace approximation: quickly through nutpie's core, or else through `pm.sample`.

Both routes return the draws of the free variables, `(size, n_chains * n_draws)` chain after chain, and the
sampler's statistics, each `(n_chains, n_draws)`.
"""

import inspect
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.types import int64, voidptr

from bayes_dc.inference.density import Density
from bayes_dc.inference.laplace import Gaussian
from bayes_dc.inference.packing import whiten
from bayes_dc.inference.summed import build_summed
from bayes_dc.maths.compiled import c_function
from bayes_dc.maths.scores import Arrays, Floats
from bayes_dc.model import formulas
from bayes_dc.model.design import Design
from bayes_dc.private_apis import NUTS_STATISTICS, PrivateAPIError, compile_c_function, run_nutpie
from bayes_dc.runtime import cores

LARGE = 200  # variables
USUAL_ACCEPT = 0.8
PLAIN_ACCEPT = 0.9  # the `target_accept` above which the posterior is not taken to be nearly normal
CURVED_CAUTION = 4  # how many times fewer rejections to tune for, where the posterior is far from normal


class NutsRun(NamedTuple):
    """How to run the chains. `report` takes the number of steps that they have made."""

    draws: int
    tune: int
    chains: int
    seed: int
    report: Callable[[float], None]


def sample(
    density: Density, start: Gaussian, run: NutsRun, target_accept: float, thin: int
) -> tuple[Floats, Arrays, str]:
    """One draw in every `thin`, their statistics, and why `pm.sample` had to make them, if it did.

    Learnt scales and ratings that are not normal curve the posterior, and the usual steps would diverge. There
    the steps are tuned for `1 - (1 - target_accept) / 4`: 0.95 for 0.8, and 0.975 for 0.9.
    """
    priors = density.design.model.priors
    if priors._learnt_scales or priors.rating_shape:
        target_accept = 1 - (1 - target_accept) / CURVED_CAUTION
    try:
        points, stats = _with_nutpie(density, start, run, target_accept)
        fallback = ""
    except PrivateAPIError as error:
        points, stats = _with_pymc(density.design, start, run, target_accept)
        fallback = str(error)
    return *thinned(points, stats, thin), fallback


def thinned(points: Floats, stats: Arrays, thin: int) -> tuple[Floats, Arrays]:
    """One draw in every `thin`, and its statistics."""
    kept = {name: values[:, ::thin] for name, values in stats.items()}
    kept["diverging"] = stats["diverging"].reshape(len(kept["diverging"]), -1, thin).any(axis=-1)  # it must hide none
    return points[:, ::thin], kept


def _with_nutpie(density: Density, start: Gaussian, run: NutsRun, target_accept: float) -> tuple[Floats, Arrays]:
    """The quick route. nutpie moves `z`, which is nearly standard normal, and its chains never return to Python."""
    if density.code.failure:
        raise PrivateAPIError(density.code.failure)
    settings = {"num_tune": run.tune, "num_draws": run.draws, "num_chains": run.chains, "target_accept": target_accept}
    settings |= trajectory(density.size, target_accept)
    callbacks, block = (density.code.address, _keep_draw()), whiten(density.block, start.mean, start.scale)
    z, stats = run_nutpie(density.size, callbacks, block, settings, run.seed, cores(), run.report)
    points = start.mean[:, None] + start.scale @ z[:, run.tune :].reshape(-1, density.size).T
    return points, {name: values[:, run.tune :] for name, values in stats.items()}


@cache
def _keep_draw() -> int:
    """The address of the C function that gives nutpie what to store of a draw: `z` as it is."""

    def copy(size: int, kept_size: int, z_at: Any, kept_at: Any, block_at: Any) -> int:
        z, kept = numba.carray(z_at, size, np.float64), numba.carray(kept_at, size, np.float64)
        for at in range(size):
            kept[at] = z[at]
        return 0

    signature = int64(int64, int64, voidptr, voidptr, voidptr)
    return c_function(inspect.getsource(_keep_draw), lambda: compile_c_function(copy, signature))


def trajectory(size: int, target_accept: float) -> dict[str, Any]:
    """nutpie's settings for a posterior that is close to a standard normal.

    A higher acceptance rate, the remedy for divergences, gives shorter steps, and above 0.9 plain NUTS.
    """
    if target_accept > PLAIN_ACCEPT:
        return {}
    # Integrating the normal part exactly allows long steps. Near a half turn they would only flip the signs.
    settings = {"exact_normal_trajectory": True, "max_step_size": 1.15 if target_accept <= USUAL_ACCEPT else 0.6}
    if size < LARGE:
        return settings
    # The posterior is crossed in a little over a quarter turn, so there is no need to wait for the U-turn.
    return settings | {"target_integration_time": 2.4, "maxdepth": 5}


def _with_pymc(design: Design, start: Gaussian, run: NutsRun, target_accept: float) -> tuple[Floats, Arrays]:
    """The supported route: PyMC's own NUTS, with the approximation's covariance as its inverse mass matrix."""
    import pymc as pm

    names, steps = list(formulas.free_variables(design.prior)), count(1)
    first_points = start.draw(run.chains, np.random.default_rng(run.seed))
    with build_summed(design) as model:
        nuts = pm.NUTS(model.free_RVs, scaling=start.scale @ start.scale.T, is_cov=True, target_accept=target_accept)
        idata = pm.sample(
            run.draws,
            tune=run.tune,
            chains=run.chains,
            cores=1,  # a backtest's workers may not start processes
            step=nuts,
            initvals=[formulas.blocks(point, design.prior) for point in first_points.T],
            random_seed=run.seed,
            callback=lambda **_: run.report(next(steps)),
            compute_convergence_checks=False,
            quiet=True,
        )
    if idata.sample_stats["lp"].shape != (run.chains, run.draws):
        raise KeyboardInterrupt  # pm.sample takes Ctrl-C as a request for the draws so far
    points = np.vstack([idata.posterior[name].to_numpy().reshape(run.chains * run.draws, -1).T for name in names])
    return points, {name: idata.sample_stats[name].to_numpy() for name in NUTS_STATISTICS}
