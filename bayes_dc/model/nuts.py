"""NUTS, through nutpie, in the coordinates that the Laplace approximation makes round."""

from collections.abc import Callable
from typing import Any

import numpy as np
import nutpie
import pyarrow as pa
from nutpie.compiled_pyfunc import from_pyfunc

from bayes_dc.maths.scores import Floats
from bayes_dc.model.density import Density
from bayes_dc.model.design import Arrays
from bayes_dc.model.laplace import Gaussian
from bayes_dc.runtime import cores

STATISTICS = ("diverging", "energy", "logp", "n_steps", "step_size", "depth")
LARGE = 200  # variables; with fewer, a gradient is so quick that handing the GIL over costs more than it
# A round posterior is crossed in a little over a quarter turn. A large one needs small steps, and
# waiting for the U-turn would double their number.
INTEGRATION_TIME = 2.0


def sample(
    density: Density,
    start: Gaussian,
    draws: int,
    tune: int,
    chains: int,
    target_accept: float,
    seed: int,
    report: Callable[[float], None],
) -> tuple[Floats, Arrays]:
    """The draws as columns, chain after chain, and the sampler's statistics by chain and draw."""
    size, log_density = density.size, density.whitened(start.mean, start.scale)
    model = from_pyfunc(
        size,
        lambda: log_density,
        lambda *seeds: lambda z: {"z": z},
        [np.dtype(float)],
        [(size,)],
        ["z"],
        make_initial_point_fn=lambda chain_seed: np.random.default_rng(chain_seed).uniform(-1, 1, size),
    )
    sampler = nutpie.sample(
        model,
        draws=draws,
        tune=tune,
        chains=chains,
        cores=min(cores(), chains) if size >= LARGE else 1,
        seed=seed,
        target_accept=target_accept,
        **({"target_integration_time": INTEGRATION_TIME} if size >= LARGE else {}),
        progress_bar=False,
        progress_callback=lambda progress: report(sum(chain.finished_draws for chain in progress)),
        return_raw_trace=True,
        blocking=False,  # a blocking call would swallow Ctrl-C, and return the draws so far
    )
    try:
        values, statistics = sampler.wait().get_arrow_trace()
    except BaseException:
        sampler.cancel()
        raise

    def kept(batches: list[Any], name: str) -> list[Any]:
        return [batch.column(name).slice(tune) for batch in batches]

    z = np.concatenate([pa.array(chain).flatten().to_numpy() for chain in kept(values, "z")])
    stats = {
        name: np.stack([pa.array(chain).to_numpy(False) for chain in kept(statistics, name)]) for name in STATISTICS
    }
    return start.mean[:, None] + start.scale @ z.reshape(chains * draws, size).T, stats
