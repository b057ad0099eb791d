"""From a design to the parts of its fit. Every fit that we sample comes through here."""

from dataclasses import replace
from functools import partial

from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.recipe import MISSED_MODE, Parts, Recipe
from bayes_dc.inference.convergence import sample_and_check
from bayes_dc.inference.sampler import Sample, Sampler
from bayes_dc.model.data_checks import warn_of_hindsight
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
    columns, warnings = {}, []
    if design.model.structure:
        # These bring PyMC, which the default model does without.
        from bayes_dc.fits.structure_recipe import StructureRecipe
        from bayes_dc.inference.structure import run
        from bayes_dc.model.on_draws import OnDraws

        graph = OnDraws(design, data.table, as_of, {})
        graph.check()
        design, columns, results = graph.design, graph.m._columns, graph.m._results
        if warm_start is None:  # once for a whole series of fits
            numbers = {name: each.read(name, results)[:, None] for name, each in columns.items() if not each.labels}
            warn_of_hindsight(replace(design.history, covariates=numbers))
        sample, convergence = sample_and_check(sampler, design, progress, warm_start, partial(run, graph))
        normal = sample.approximation
        mode = normal.mode[:, None] if normal and normal.found_mode else None
        recipe: Recipe = StructureRecipe(design.model, design.terms, design.newcomer, sample.free, mode, graph=graph)
    else:
        sample, convergence = sample_and_check(sampler, design, progress, warm_start)
        assert sample.approximation
        values_at_mode = design.parameters(sample.approximation.mode[:, None])
        recipe = Recipe(design.model, design.terms, design.newcomer, sample.free, values_at_mode)
        if sample.missed_mode:
            warnings = [MISSED_MODE]
    posterior = recipe.posterior(
        sample.values,
        method="nuts" if sample.stats else "laplace",  # a structure may need NUTS, whichever was asked for
        chains=sampler.chains,
        seed=sampler.seed,
        game_state=design.model.game_state,
        sample_stats=sample.stats,
        convergence=convergence,
        warnings=warnings,
    )
    return (FittedData.of(design, data, as_of, *columns), posterior, recipe), sample
