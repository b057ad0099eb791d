"""From a design to the parts of its fit. Every fit that we sample comes through here."""

from bayes_dc.fits.posterior import StandardPosterior
from bayes_dc.fits.recipe import MISSED_MODE, Parts, Recipe, data_of
from bayes_dc.inference.convergence import sample_and_check
from bayes_dc.inference.sampler import Sample, Sampler
from bayes_dc.model.design import Design
from bayes_dc.model.training import TrainingData


def sample_parts(
    design: Design,
    data: TrainingData,
    as_of: int,
    sampler: Sampler,
    progress: bool = False,
    warm_start: Sample | None = None,
) -> tuple[Parts, Sample]:
    """Sample a design. That gives the parts of its fit, and the run from which the next day's can start."""
    if design.model.structure:
        from bayes_dc.fits.structure_recipe import sample_structure

        return sample_structure(design, data, as_of, sampler, progress, warm_start)
    sample, convergence = sample_and_check(sampler, design, progress, warm_start)
    assert sample.approximation is not None
    posterior = StandardPosterior(
        model=design.model,
        terms=design.terms,
        values=sample.values,
        method=sampler.method,
        chains=sampler.chains,
        seed=sampler.seed,
        game_state=design.model.game_state,
        sample_stats=sample.stats,
        convergence=convergence,
        warnings=(MISSED_MODE,) if sample.missed_mode else (),
    )
    mode = design.parameters(sample.approximation.mode[:, None])
    recipe = Recipe(design.model, design.terms, design.newcomer, sample.free, mode)
    return (data_of(design, data, as_of), posterior, recipe), sample
