"""Fitting a fit's model again by Laplace: as of an earlier day, or once fixtures show who was promoted."""

import pandas as pd

from bayes_dc.data.pairings import Pairings
from bayes_dc.days import to_day
from bayes_dc.errors import warn
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.fixture_checks import unlinked
from bayes_dc.fits.posterior import Posterior
from bayes_dc.fits.recipe import Parts, Recipe
from bayes_dc.fits.sampling import sample_parts
from bayes_dc.inference.sampler import Sampler
from bayes_dc.model.design import Design
from bayes_dc.model.training import TrainingData


def laplace(design: Design, data: TrainingData, day: int, draws: int, seed: int) -> Parts:
    """The parts of a Laplace fit with one chain."""
    return sample_parts(design, data, day, Sampler("laplace", draws, chains=1, seed=seed))[0]


def with_promotions(data: FittedData, posterior: Posterior, recipe: Recipe, fixtures: pd.DataFrame) -> Parts | None:
    """A new fit, with a warning, if these fixtures show an order of divisions that this one lacks.

    Last season's two divisions share no club, so their results alone cannot tell which lies above the other.
    """
    known, model, day = posterior.leagues, recipe.requested, to_day(data.as_of)
    # A fit that was saved before divisions had a gap has no `scale_by_team`, and keeps its figures.
    may_learn = known.members and recipe.model.priors.scale_by_team is not None
    if not (may_learn and unlinked(Pairings.of(fixtures), data.history).any()):
        return None
    training = TrainingData.of(pd.concat([data.matches, fixtures.assign(date=data.as_of)]), model, data.team_covariates)
    design = training.design(model, day)
    leagues = design.terms.leagues
    if leagues.above.items() <= known.above.items():
        return None
    warn(f"These teams show who has changed division, so the model was fitted again. {leagues.describe()[0]}")
    return data, *laplace(design, training, day, len(posterior), posterior.seed)[1:]
