"""Drawing from a design's posterior, by either method."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayes_dc import limits
from bayes_dc.errors import BayesDCError, check_choice, warn
from bayes_dc.maths.scores import Arrays, Floats
from bayes_dc.model.design import Design
from bayes_dc.runtime import progress_bar, reuse_freed_memory, single_threaded_blas

if TYPE_CHECKING:
    from bayes_dc.inference.laplace import Gaussian

METHODS = ("nuts", "laplace")


class Sample(NamedTuple):
    """Draws chain after chain, the method's statistics, and the Laplace approximation that both methods start from."""

    design: Design
    approximation: "Gaussian | None"  # None for a structure whose posterior is far from normal
    free: Floats  # (size, n_chains * n_draws)
    values: Any  # the `Parameters` at those points; for a structure, the points again
    stats: Arrays  # each (n_chains, n_draws); Laplace has none
    fallback: str = ""  # why the slower, supported route was taken, if it was

    @property
    def missed_mode(self) -> bool:
        """Whether these are Laplace draws around a point that the search could not show to be the mode."""
        return not self.stats and not (self.approximation and self.approximation.found_mode)


@dataclass(frozen=True)
class Sampler:
    """A method and its settings, which `fit` documents."""

    method: str = "nuts"
    draws: int = 1000
    chains: int = 4
    tune: int = 150
    target_accept: float = 0.8
    seed: int = 1
    thin: int = 1  # NUTS keeps one draw in this many

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        limits.check_count("chains", self.chains, limits.CHAINS)
        limits.check_count("draws", self.draws, limits.DRAWS // self.chains)
        limits.check_count("tune", self.tune, limits.DRAWS // self.chains)
        if not 0 < self.target_accept < 1:
            raise BayesDCError(f"target_accept must lie between 0 and 1; got {self.target_accept!r}.")

    def check_size(self, size: int) -> None:
        """Refuse a model with too many free variables for this many draws."""
        limits.check_limit("parameters", size, limits.PARAMETERS)
        limits.check_limit("draws times parameters", self.draws * self.chains * size, limits.STORED_VALUES)

    def run(self, design: Design, progress: bool = False, warm_start: Sample | None = None) -> Sample:
        """Sample the posterior. `warm_start`, such as the day before's sample, shortens the search for the mode."""
        self.check_size(design.size)
        # These bring Numba and SciPy, which loading a fit does without.
        from bayes_dc.inference import nuts
        from bayes_dc.inference.approximation import approximate, warn_if_poor
        from bayes_dc.inference.density import Density

        reuse_freed_memory()
        steps = self.chains * (self.draws * self.thin + self.tune)
        with progress_bar("Sampling", steps, progress and self.method == "nuts") as report:
            density = Density(design)
            with single_threaded_blas():
                approximation = warm_start.approximation if warm_start else None
                is_rerun = warm_start is not None and warm_start.design is design
                if approximation is None or not is_rerun:
                    approximation = approximate(density, approximation)
                if self.method == "nuts":
                    run = nuts.NutsRun(self.draws * self.thin, self.tune, self.chains, self.seed, report)
                    points, stats, fallback = nuts.sample(density, approximation, run, self.target_accept, self.thin)
                else:
                    warn_if_poor(density, approximation)
                    points = approximation.draw(self.draws * self.chains, np.random.default_rng(self.seed))
                    stats, fallback = {}, density.code.failure
                values = design.parameters(points)
        if fallback and not (warm_start and warm_start.fallback):  # once for a whole series of fits
            route = "pm.sample" if self.method == "nuts" else "a plain PyTensor function"
            warn(
                f"The quick sampler does not work with {fallback}, so this fit went through {route}. The model is "
                "the same, and fitting is slower. Upgrade bayes-dc, or install the versions that it asks for."
            )
        return Sample(design, approximation, points, values, stats, fallback)
