"""From draws that were made elsewhere to the parts of a fit."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from bayes_dc import limits
from bayes_dc.data.columns import MATCH
from bayes_dc.data.matches import clean_name
from bayes_dc.days import to_date
from bayes_dc.errors import BayesDCError, DataError, listing, warn
from bayes_dc.fits import import_checks
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.import_checks import USE_STRUCTURE, group
from bayes_dc.fits.imported_posterior import ImportedPosterior, RatesFunction
from bayes_dc.fits.labelled import SAMPLE, Settings, by_variable, draws_last
from bayes_dc.fits.posterior import IMPORTED, StandardPosterior
from bayes_dc.fits.recipe import Parts, Recipe
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.game_state import Setting, read_setting
from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.model import formulas
from bayes_dc.model.design import Design
from bayes_dc.model.evidence import Evidence
from bayes_dc.model.families import Normal
from bayes_dc.model.spec import Model, is_known_after_kick_off
from bayes_dc.model.training import TrainingData
from bayes_dc.private_apis import NUTS_STATISTICS

STANDARD_NAMES = {"attack": "team", "defence": "team", "intercept": None, "home_advantage": None, "rho": None}
ONLY_OURS = {"match_effect", "attack_base"}
UNCHECKED = (
    "The draws' likelihood could not be checked: call pm.compute_log_likelihood(idata) before from_idata. "
    "Unless it is Dixon-Coles or Poisson, the prices are wrong, and the model needs dc.Model(structure=)."
)


def read_draws(idata: Any) -> xr.Dataset:
    """A copy of the posterior, with every variable by chain and draw first, and names as the readers spell them."""
    draws = group(idata, "posterior") or idata
    if isinstance(draws, xr.DataTree):
        draws = draws.to_dataset()
    if not isinstance(draws, xr.Dataset) or not all(map(draws.sizes.get, SAMPLE)):
        raise BayesDCError(
            "idata must be what pm.sample returns, with its posterior, or an xarray Dataset by chain and draw. "
            f"This {type(idata).__name__} has no such draws."
        )
    limits.check_limit("draws", draws["chain"].size * draws["draw"].size, limits.DRAWS)
    sample = xr.Dataset(coords={dim: range(draws.sizes[dim]) for dim in SAMPLE})
    # pm.do moves a variable that it fixes from the posterior to the constants.
    fixed = {name: each for name, each in group(idata, "constant_data").items() if name in formulas.NAMED_VARIABLES}
    draws = draws.assign_coords(sample.coords)
    for name, each in (fixed | dict(draws)).items():
        draws[name] = each.broadcast_like(sample).transpose(*SAMPLE, ...).compute().copy()
    return _with_clean_names(draws.drop_attrs(deep=False))


def _with_clean_names(draws: xr.Dataset) -> xr.Dataset:
    if "team" in draws.coords and draws["team"].dtype.kind in "OUT":
        draws["team"] = np.array([clean_name(str(team)) for team in draws["team"].values], object)
    return draws


def _require(draws: xr.Dataset, dim_of: Settings, advice: str) -> None:
    """Refuse draws unless they have each of these variables, finite, along its one further dimension or none."""
    for name, dim in dim_of.items():
        dims = (*SAMPLE, dim) if dim else SAMPLE
        if name not in draws or draws[name].dims != dims:
            raise BayesDCError(f"The draws need {name}, by {listing(dims)} and no other dimension. {advice}")
        if not np.isfinite(draws[name]).all():
            raise BayesDCError(
                f"The draws of {name} have missing or infinite values, as after a run that was interrupted. "
                "Sample again."
            )


def _sampler_record(idata: Any, draws: xr.Dataset) -> Settings:
    """The fields of a `Posterior` that describe the run. Under nutpie, `pm.sample` does not measure convergence."""
    shape = draws["rho"].shape
    renamed = {by_nutpie: name for name, by_nutpie in NUTS_STATISTICS.items()}
    found = {renamed.get(str(name), str(name)): each.to_numpy() for name, each in group(idata, "sample_stats").items()}
    statistics = {name: each for name, each in found.items() if name in NUTS_STATISTICS and each.shape == shape}
    convergence = Convergence.measure(by_variable(draws), int(np.sum(statistics.get("diverging", 0))))
    return {"method": IMPORTED, "chains": shape[0], "sample_stats": statistics, "convergence": convergence}


def _warn_of_unused(unused: Sequence[Hashable], ignore: list[str]) -> list[str]:
    """Warn of the variables that no price uses and the user has not accounted for, and give a sentence to keep."""
    if not (names := [name for name in unused if name not in ignore]):
        return []
    warning = (
        f"The draws hold {listing(names, 20)}, which no price uses. "
        "If any is a term in the goal rates, the prices are wrong."
    )
    warn(
        f"{warning} Pass rates= to add such a term. List any that only shapes the ratings, as a scale does, in ignore=."
    )
    return [warning]


# Draws of `build_model`


def import_ours(
    idata: Any, draws: xr.Dataset, data: TrainingData, model: Model, as_of: int, ignore: list[str]
) -> Parts:
    """The parts of a fit, which has a recipe unless the model was changed."""
    if model.structure:
        raise BayesDCError("from_idata takes no model with a structure. Give that model to dc.fit, which samples it.")
    design = data.design(model, as_of)
    named = {name: dim for name, (_, dim) in formulas.named(design.parameters(np.zeros((design.size, 1)))).items()}
    _require(
        draws,
        named,
        "For draws of build_model, give the same model, and sample without var_names. For a model of your own, leave "
        f"out model=, or pass rates=. {USE_STRUCTURE}",
    )
    _check_same_design(idata, draws, design)
    arrays = {name: draws_last(draws[name]) for name in named}
    # A change to either of these, made to the draws by hand, counts too.
    arrays["match_effect"][:2] = arrays["intercept"], arrays["home_advantage"]
    if design.model.priors.home_advantage != Normal(0, 0) and not arrays["home_advantage"].any():
        arrays["match_effect"][design.terms.only_at_home] = 0  # with the common advantage go the differences from it
    values = formulas.from_named(arrays)
    posterior = StandardPosterior(
        model=design.model,
        terms=design.terms,
        values=values,
        game_state=design.model.game_state,
        **_sampler_record(idata, draws[list(named)]),
    )

    free_names = [name for name in formulas.BY_MATCH_FREE_VARIABLES if name in draws]
    unused = list(draws.drop_vars([*posterior.variables(), *free_names], errors="ignore"))
    recipe = None
    if free_names and not unused:
        free = np.vstack([draws_last(draws[name]) for name in free_names])
        if len(free) == design.size and np.allclose(np.vstack(design.parameters(free)), np.vstack(values), atol=1e-4):
            recipe = Recipe(design.model, design.terms, design.newcomer, free)
    posterior = replace(posterior, unused=unused, warnings=_warn_of_unused(unused, ignore))

    held = FittedData.of(design, data, as_of)
    import_checks.check_observed(idata, held)
    if not import_checks.confirm_likelihood(idata, posterior, held):
        import_checks.refuse_dispersion(draws, unused, ignore)
    if not (values.rho.any() or recipe) and model.game_state is None:
        posterior = replace(posterior, game_state=False)
    return held, posterior, recipe


def _check_same_design(idata: Any, draws: xr.Dataset, design: Design) -> None:
    """Refuse draws that were made from other matches or settings than those given with them."""
    goals, weight = design.history.goals, design.evidence.score_weight
    their_weight = group(idata, "constant_data").get("weight", weight)
    is_same = {
        "results": np.array_equal(group(idata, "observed_data").get("goals", goals), goals),
        "weights": their_weight.shape == weight.shape and np.allclose(their_weight, weight),
        **{f"{dim}s": draws[dim].values.tolist() == labels for dim, labels in design.terms.labels().items()},
    }
    for what, same in is_same.items():
        if not same:
            raise BayesDCError(
                f"These draws were made with other {what.replace('_', ' ')}. Give from_idata the same matches, model, "
                "as_of, odds and covariates as build_model. To weight the matches yourself, give them a weight column."
            )


# Draws of a user's own model


def import_users(
    idata: Any,
    draws: xr.Dataset,
    data: TrainingData,
    as_of: int,
    rates: RatesFunction | None,
    weights: ArrayLike | None,
    game_state: Setting | None,
    ignore: list[str],
) -> Parts:
    """The parts of a fit, from draws with the standard names or with a function that gives their rates."""
    table, history, day = data.table.reset_index(drop=True), data.history.between(-np.inf, as_of), to_date(as_of)
    if not len(history):
        raise DataError(f"There are no results before {day:%Y-%m-%d}.")
    _require(
        draws,
        {"rho": None},
        'For plain Poisson scores, add pm.Deterministic("rho", pt.zeros(())) to the model, or set '
        f'idata.posterior["rho"] = 0.0. {USE_STRUCTURE}',
    )
    teams = history.teams.tolist()
    if rates is None:
        draws = _with_standard_names(draws, teams)
    elif not callable(rates):
        raise BayesDCError(f"rates must be a function of (posterior, fixtures); got {type(rates).__name__}.")
    # The model may list teams that have yet to play, whatever it calls that dimension.
    listed = (
        each.unique() for each in draws.indexes.values() if each.inferred_type == "string" and set(teams) <= set(each)
    )
    is_poisson = not draws["rho"].any()
    posterior = ImportedPosterior(
        dataset=draws,
        function=rates,
        listed_teams=list(next(listed, teams)),
        usual={},
        as_of=day,
        game_state=read_setting(not is_poisson if game_state is None else game_state, day),
        **_sampler_record(idata, draws),
    )
    if rates:
        posterior = _with_inputs_found(posterior, table.take(history.row[-import_checks.PROBED_MATCHES :]))
    else:
        posterior = replace(posterior, unused=list(draws.drop_vars(STANDARD_NAMES)))
    fitted = history.weight if weights is None else _weights(weights, table, history.row, day)
    evidence = Evidence.of_scores(fitted, history.goals)
    held = FittedData(
        table, history, table, day, fitted, evidence, tuple(posterior.usual), weights_known=weights is not None
    )

    unused, warnings = posterior.unused, import_checks.check_observed(idata, held, weights)
    if not import_checks.confirm_likelihood(idata, posterior, held):
        import_checks.refuse_misread_rates(posterior, held)
        import_checks.refuse_dispersion(draws, unused, ignore)
        warnings.append(UNCHECKED)
        if is_poisson and (rates or unused):  # as the draws of any other likelihood would be
            warn(UNCHECKED)
    if rates is None:
        warnings += _warn_of_unused(unused, ignore)
    return held, replace(posterior, warnings=warnings), None


def _with_standard_names(draws: xr.Dataset, teams: list[str]) -> xr.Dataset:
    """The draws with their ratings along `team`. They are refused if they cannot be read as ours are."""
    if "attack" in draws and draws["attack"].ndim == 3 and "team" not in draws.dims:
        draws = _with_clean_names(draws.rename({draws["attack"].dims[-1]: "team"}))  # such as "club"
    advice = (
        "Name it and its dimensions so, or pass rates=, a function from the draws and fixtures to their goal rates."
    )
    _require(draws, STANDARD_NAMES, advice)
    labels = draws["team"].to_index()
    if (lacking := [team for team in teams if team not in labels]) or labels.has_duplicates:
        raise BayesDCError(
            f"The ratings must be labelled by the teams' names, each once, and they lack {listing(lacking) or 'none'}. "
            'Give the model coords={"team": teams}, and attack and defence dims="team".'
        )
    return draws


def _with_inputs_found(posterior: ImportedPosterior, matches: pd.DataFrame) -> ImportedPosterior:
    """The posterior with the columns that its function reads, and the variables that it does not, found by trial.

    A column is read if the rates of these matches change without it. Its usual value is its median or commonest.
    A variable is unused if no rate changes when it is NaN.
    """
    one, usual = replace(posterior, dataset=posterior.dataset.isel(chain=[0], draw=[0])), {}
    with_all = one.unchecked_rates(matches)
    for name in matches.dropna(axis=1, how="all").columns.difference([*MATCH, "neutral"]):
        with suppress(KeyError, AttributeError):
            if np.array_equal(one.unchecked_rates(matches.drop(columns=name)), with_all, equal_nan=True):
                continue
        if is_known_after_kick_off(name):
            raise BayesDCError(f"The rates function reads {name}, which no fixture has before kick-off.")
        column = matches[name]
        usual[name] = (column.quantile([0.5], "lower") if column.dtype.kind in "iuf" else column.mode()).tolist()[0]

    one, unused = replace(one, usual=usual), []
    sound = one.rates(matches)[:2]  # which refuses any that are not positive
    for name, variable in one.dataset.drop_vars("rho").items():
        if variable.dtype.kind == "f":  # an integer may be an index, and is taken as used
            spoilt = replace(one, dataset=one.dataset.assign({name: variable * np.nan}))
            if np.array_equal(spoilt.unchecked_rates(matches), sound):
                unused.append(name)
    return replace(posterior, usual=usual, unused=unused)


def _weights(weights: ArrayLike, table: pd.DataFrame, fitted_rows: Ints, as_of: pd.Timestamp) -> Floats:
    """The weights of the fitted results, from one for each row of the table, each result, or each earlier result."""
    results = table.dropna(subset="home_goals")
    for rows in (table, results, results[results["date"] < as_of]):
        with suppress(TypeError, ValueError):
            fitted = pd.Series(np.asarray(weights, float), rows.index)[fitted_rows]
            if fitted.between(0, np.inf, "left").all() and fitted.any():
                return fitted.to_numpy()
    raise BayesDCError(f"weights must be a number of 0 or more for each of the {len(table):,} matches, in their order.")
