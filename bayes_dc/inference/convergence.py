"""Whether a run of NUTS can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayes_dc.inference.mixing import FEWEST_DRAWS, rhat_and_ess
from bayes_dc.inference.sampler import Sample, Sampler
from bayes_dc.maths.scores import Floats
from bayes_dc.model.design import Design
from bayes_dc.runtime import map_threads

MAX_RHAT = 1.01
MIN_ESS = 400
NEAR_RHAT, FEW_DIVERGENCES = 1.02, 3  # the most in a near miss
BATCH_VALUES = 50_000  # measured at a time, so that they stay in the processor's cache


@dataclass(frozen=True)
class Convergence:
    """The worst R-hat and bulk ESS over all parameters, and the number of divergences."""

    rhat: float
    ess_bulk: float
    divergences: int

    @classmethod
    def of(cls, sample: Sample, chains: int) -> "Convergence | None":
        """Measure a run of NUTS. Laplace draws are independent, and give None."""
        if "diverging" not in sample.stats:
            return None
        rows = np.vstack(sample.values)
        return cls.measure(rows.reshape(len(rows), chains, -1), int(sample.stats["diverging"].sum()))

    @classmethod
    def measure(cls, draws: Floats, divergences: int = 0) -> "Convergence":
        """Measure any draws, `(n_variables, n_chains, n_draws)`. Variables that never move are left out."""
        draws = draws[np.ptp(draws, axis=(1, 2)) != 0]
        if not len(draws) or draws.shape[-1] < FEWEST_DRAWS or not np.isfinite(draws).all():
            return cls(np.nan, np.nan, divergences)
        batches = np.array_split(draws, min(1 + draws.size // BATCH_VALUES, len(draws)))
        rhat, ess = np.hstack(map_threads(rhat_and_ess, batches))
        return cls(float(rhat.max()), float(ess.min()), divergences)

    def problems(self) -> list[str]:
        """What is wrong and what to do, in plain words. Empty for a good run."""
        found = []
        if np.isnan(self.rhat):
            found.append("the draws cannot be checked, being too few, all alike or not finite, so raise draws")
        if self.rhat > MAX_RHAT:
            found.append(f"the chains disagree (R-hat {self.rhat:.3f}, above {MAX_RHAT}), so raise draws and tune")
        if self.ess_bulk < MIN_ESS:
            found.append(f"the draws are worth only {self.ess_bulk:.0f} independent ones, so raise draws")
        if self.divergences:
            found.append(f"{self.divergences} draws diverged, so raise target_accept or tighten the priors")
        return found

    def is_near_miss(self) -> bool:
        """Whether the run fails by no more than a good one sometimes does, over hundreds of parameters."""
        return (
            bool(self.problems())
            and self.rhat < NEAR_RHAT
            and self.ess_bulk >= MIN_ESS
            and self.divergences <= FEW_DIVERGENCES
        )

    def __str__(self) -> str:
        if problems := self.problems():
            return f"This fit cannot be trusted: {'; '.join(problems)}."
        return f"Converged: R-hat {self.rhat:.3f}, bulk ESS {self.ess_bulk:,.0f}, no divergences."


def sample_and_check(
    sampler: Sampler,
    design: Design,
    progress: bool = False,
    warm_start: Sample | None = None,
    run: Callable[[Sampler, Design, bool, Sample | None], Sample] = Sampler.run,
) -> tuple[Sample, Convergence | None]:
    """Sample, and after a near miss once more, keeping as many draws.

    The second run is twice as long if the chains disagreed, and takes shorter steps if any draw diverged.
    """
    sample = run(sampler, design, progress, warm_start)
    convergence = Convergence.of(sample, sampler.chains)
    if convergence and convergence.is_near_miss():
        if convergence.rhat > MAX_RHAT:
            sampler = replace(sampler, thin=2)
        if convergence.divergences:
            sampler = replace(sampler, target_accept=(1 + sampler.target_accept) / 2)
        sample = run(sampler, design, progress, sample)
        convergence = Convergence.of(sample, sampler.chains)
    return sample, convergence
