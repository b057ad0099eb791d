"""Sampling a model with a structure: its own compiled density, a normal approximation to that, and NUTS.

The structure is called afresh for each fit. All that changes from one day to the next, the number of teams too, is an
input of its graph. So the graph is the same, and is compiled once.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph import FunctionGraph, graph_inputs, graph_replace

from bayes_dc.errors import BayesDCError
from bayes_dc.inference import nuts
from bayes_dc.inference.density import Density
from bayes_dc.inference.laplace import Gaussian, antithetic_normals, fit_gaussian
from bayes_dc.inference.sampler import Sample, Sampler
from bayes_dc.inference.variational import fit_variational
from bayes_dc.maths.scores import Arrays, Floats
from bayes_dc.model.design import Design
from bayes_dc.model.on_draws import OnDraws
from bayes_dc.private_apis import NUTS_STATISTICS
from bayes_dc.runtime import PYTENSOR_LOCK, progress_bar, single_threaded_blas

TRIAL_DRAWS = 100
# The `_error` up to which a normal can stand for the posterior. The default model has 0.05 at its mode. The nearest
# normal can bear more, as its mean is right: at 0.3 its 1X2 prices are about 0.3 points from those of NUTS.
ERROR_AT_MODE, ERROR_OF_NEAREST = 0.15, 0.33
# For NUTS with no approximation to start from: its tuning steps, and the first guess at each variable's sd.
PLAIN_TUNE, PLAIN_SCALE = 400, 0.1


@lru_cache(maxsize=16)
def _compile(graph: Any, n_free: int) -> Callable[..., Any]:
    """The value of a frozen graph, and its gradient in the first `n_free` inputs. Like graphs are equal as keys."""
    inputs = [each.type() for each in graph.inputs]
    (logp,) = graph.bind(inputs)
    logp = pm.pytensorf.rewrite_pregrad(logp)
    gradients = pytensor.grad(logp, inputs[:n_free], disconnected_inputs="ignore")
    gradient = pt.concatenate([each.ravel() for each in gradients])
    mode = pytensor.compile.get_default_mode().excluding("local_log1p")  # tau is near 1, where log is twice as quick
    return pm.compile(inputs, [logp, gradient], mode=mode, on_unused_input="ignore", trust_input=True)


class StructureDensity(Density):
    """The log posterior of a built model. Hold `PYTENSOR_LOCK` while you make it and call it."""

    def __init__(self, graph: OnDraws) -> None:
        model, values = graph.pymc, graph.value_variables
        logp = model.logp(graph.free_variables + model.observed_RVs + model.potentials)
        data = [each for each in graph_inputs([logp]) if isinstance(each, SharedVariable)]
        inputs = {each: each.type() for each in values + data}
        frozen = FunctionGraph(list(inputs.values()), [graph_replace(logp, inputs)]).freeze()
        self._function = _compile(frozen, len(values))
        self.design, self.start, self.size = graph.design, graph.initial_point, len(graph.initial_point)
        # The function reads each variable as a view of one vector, so a call copies the point and no more.
        self._point = self.start.copy()
        self._arguments = [*graph.split(self._point).values(), *(each.get_value() for each in data)]

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        self._point[:] = point
        value, gradient = self._function(*self._arguments)
        return float(value), gradient

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        values, gradients = zip(*map(self, points), strict=True)
        return np.array(values), np.array(gradients)


def _error(density: Density, normal: Gaussian) -> float:
    """The root mean square of `true gradient + z` over whitened draws `z` of the normal: 0 if that is the posterior."""
    z = antithetic_normals(density.size, TRIAL_DRAWS, np.random.default_rng(1))
    return np.sqrt(np.mean(normal.residuals(z, density.evaluate(normal.points(z).T)[1].T) ** 2))


@np.errstate(all="ignore")
def approximate(density: Density, warm_start: Gaussian | None = None) -> tuple[Gaussian | None, bool]:
    """The Laplace approximation or, if that is poor, the variational one; and whether it is near the posterior."""
    if warm_start is None or warm_start.found_mode:
        with suppress(BayesDCError):  # there is no mode
            normal = fit_gaussian(density, warm_start)
            if normal.found_mode and _error(density, normal) < ERROR_AT_MODE:
                return normal, True
    nearest = fit_variational(density, warm_start)
    return nearest, nearest is not None and _error(density, nearest) < ERROR_OF_NEAREST


def _nuts(density: Density, start: Gaussian | None, sampler: Sampler, progress: bool) -> tuple[Floats, Arrays]:
    """nutpie's NUTS, as points and statistics. It moves `z`, which a good approximation makes near standard normal."""
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    tune = sampler.tune
    if start is None:
        start = Gaussian(density.start, density.start, PLAIN_SCALE * np.eye(density.size), found_mode=False)
        tune = max(tune, PLAIN_TUNE)
    if start.found_mode:
        settings = {"target_accept": sampler.target_accept} | nuts.trajectory(density.size, sampler.target_accept)
    else:  # a curved posterior needs shorter steps
        settings = {"target_accept": (1 + sampler.target_accept) / 2}

    def log_density(z: Floats) -> tuple[float, Floats]:
        value, gradient = density(start.mean + start.scale @ z)
        return value, gradient @ start.scale

    model = from_pyfunc(
        density.size,
        make_logp_fn=lambda: log_density,
        make_expand_fn=lambda *seeds: lambda z: {"z": z.copy()},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(density.size,)],
        expanded_names=["z"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, density.size),
    )
    draws = sampler.draws * sampler.thin
    with progress_bar("Sampling", sampler.chains * (draws + tune), progress) as report:
        running = nutpie.sample(
            model,
            draws=draws,
            tune=tune,
            chains=sampler.chains,
            cores=1,  # the density holds the GIL
            seed=sampler.seed,
            save_warmup=False,
            progress_bar=False,
            progress_callback=lambda chains: report(sum(chain.finished_draws for chain in chains)),
            blocking=False,  # or nutpie would take Ctrl-C as a request for the draws so far
            **settings,
        )
        try:
            trace = running.wait()
        except BaseException:
            running.cancel()
            raise
    z = trace.posterior["z"].to_numpy().reshape(-1, density.size).T
    stats = {name: trace.sample_stats[theirs].to_numpy() for name, theirs in NUTS_STATISTICS.items()}
    return nuts.thinned(start.points(z), stats, sampler.thin)


def run(graph: OnDraws, sampler: Sampler, design: Design, progress: bool, warm_start: Sample | None) -> Sample:
    """Sample a built model. Where a normal approximation was asked for and none will do, NUTS takes its place."""
    sampler.check_size(len(graph.initial_point))
    with PYTENSOR_LOCK:
        density = StructureDensity(graph)
        if not np.isfinite(density(density.start)[0]):
            raise BayesDCError(
                "The structure gives these results no chance at the middle of its priors. Its rates must be positive: "
                "expected goals, and not their logarithms. And it must allow any score."
            )
        stats: Arrays = {}
        with single_threaded_blas():
            approximation, is_near = approximate(density, warm_start.approximation if warm_start else None)
            if approximation and is_near and sampler.method == "laplace":
                points = approximation.draw(sampler.draws * sampler.chains, np.random.default_rng(sampler.seed))
            else:
                points, stats = _nuts(density, approximation, sampler, progress)
    return Sample(design, approximation, points, points, stats)
