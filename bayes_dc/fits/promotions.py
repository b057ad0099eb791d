"""Learning which division lies above which from the fixtures that a fit is asked about.

Last season's two divisions share no club, so their results alone cannot tell.
"""

import pandas as pd

from bayes_dc.data.pairings import Pairings
from bayes_dc.days import to_day
from bayes_dc.errors import warn
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.fixture_checks import unlinked
from bayes_dc.fits.recipe import Recipe
from bayes_dc.model.design import Design
from bayes_dc.model.training import TrainingData


def design_with_promotions(
    recipe: Recipe, data: FittedData, fixtures: pd.DataFrame
) -> tuple[Design, TrainingData] | None:
    """What to fit again, with a warning, if these fixtures show an order of divisions that the fit lacks."""
    known = recipe.terms.leagues
    # A fit that was saved before divisions had a gap has no `scale_by_team`, and keeps its figures.
    if recipe.model.priors.scale_by_team is None or not known.members:
        return None
    if not unlinked(Pairings.of(fixtures), data.history).any():
        return None
    table = pd.concat([data.matches, fixtures.assign(date=data.as_of)])
    training = TrainingData.of(table, recipe.requested, data.team_covariates)
    design = training.design(recipe.requested, to_day(data.as_of))
    if design.terms.leagues.above.items() <= known.above.items():
        return None
    order, *_ = design.terms.leagues.describe()
    warn(f"These teams show who has changed division, so the model was fitted again. {order}")
    return design, training
