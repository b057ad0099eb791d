"""From a table of matches to a `Fit`."""

from bayes_dc.data.matches import Source
from bayes_dc.days import DateLike
from bayes_dc.errors import warn
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.sampling import sample_parts
from bayes_dc.inference.sampler import Sampler
from bayes_dc.model.data_checks import warn_of_gaps
from bayes_dc.model.spec import Model, as_model
from bayes_dc.model.training import TrainingData
from bayes_dc.runtime import choose_seed


def fit(
    matches: Source,
    model: Model | None = None,
    *,
    as_of: DateLike | None = None,
    odds: Source | None = None,
    covariates: Source | None = None,
    method: str = "nuts",
    draws: int = 1000,
    chains: int = 4,
    tune: int = 150,
    target_accept: float = 0.8,
    seed: int | None = 1,
    progress: bool = True,
) -> Fit:
    """Fit the model to the results before `as_of`.

    Parameters
    ----------
    matches
        A table from `read_matches`, or anything that it reads.
    model
        By default `Model()`.
    as_of
        Only earlier days count. By default, the day after the last result.
    odds
        A table from `read_odds`, for a model with "odds" among its evidence.
    covariates
        For a model with team covariates: a table of `team`, their values and optionally the `date`
        on which those became known.
    method
        "nuts", or "laplace" for a normal approximation that is many times quicker. A structure whose posterior
        is far from normal gets NUTS all the same.
    draws, chains
        Either method gives `chains` times `draws` draws.
    tune, target_accept
        For NUTS: the tuning steps of each chain, and the acceptance rate to tune for.
    seed
        The same seed gives the same draws. None picks a fresh one.
    """
    sampler = Sampler(method, draws, chains, tune, target_accept, choose_seed(seed))
    model = as_model(model)
    data = TrainingData.read(matches, model, odds, covariates)
    if odds is not None and "odds" not in model.evidence:
        warn('The odds are not used. To make them evidence, say Model(evidence=("goals", "odds")).')
    day = data.day_of_fit(as_of)
    design = data.design(model, day)
    warn_of_gaps(design.history, design.weights, design.model, design.terms, day)
    parts, _ = sample_parts(design, data, day, sampler, progress)
    return Fit(*parts)._checked(as_of)
