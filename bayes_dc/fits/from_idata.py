"""From draws that were made elsewhere to the parts of a fit."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from bayes_dc import limits
from bayes_dc.data.matches import clean_name
from bayes_dc.days import to_date
from bayes_dc.errors import BayesDCError, DataError, listing, warn
from bayes_dc.fits import import_checks
from bayes_dc.fits.adjustments import RATINGS
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.imported_posterior import (
    ALWAYS_GIVEN,
    STANDARD_NAMES,
    ImportedPosterior,
    RatesFunction,
    rates_by_standard_names,
)
from bayes_dc.fits.labelled import SAMPLE, by_variable, draws_last
from bayes_dc.fits.posterior import IMPORTED, Posterior, StandardPosterior
from bayes_dc.fits.recipe import Recipe, data_of
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.game_state import Setting, read_setting
from bayes_dc.maths.scores import Floats
from bayes_dc.model import formulas
from bayes_dc.model.design import Design
from bayes_dc.model.evidence import Evidence
from bayes_dc.model.families import Normal
from bayes_dc.model.history import History
from bayes_dc.model.naming import named_effects
from bayes_dc.model.spec import Model, is_known_after_kick_off
from bayes_dc.model.training import TrainingData

STATISTICS = ("diverging", "energy", "lp", "n_steps", "step_size", "tree_depth", "acceptance_rate")
NUTPIE_NAMES = {"logp": "lp", "depth": "tree_depth", "mean_tree_accept": "acceptance_rate"}
ONLY_OURS = ("match_effect", "attack_base")
UNCHECKED = (
    "The draws' likelihood could not be checked: call pm.compute_log_likelihood(idata) before from_idata. "
    "Unless it is Dixon-Coles or Poisson, the prices are wrong, and the model needs dc.Model(structure=)."
)


def _group(idata: Any, name: str) -> xr.Dataset:
    return idata[name].to_dataset() if name in getattr(idata, "children", ()) else xr.Dataset()


def _draws(idata: Any) -> xr.Dataset:
    """The posterior, with every variable by chain and draw first, and the teams' names as the readers spell them."""
    draws = _group(idata, "posterior") or idata
    if isinstance(draws, xr.DataTree):
        draws = draws.to_dataset()
    if not isinstance(draws, xr.Dataset) or not all(draws.sizes.get(dim) for dim in SAMPLE):
        raise BayesDCError(
            "idata must be what pm.sample returns, with its posterior, or an xarray Dataset by chain and draw. "
            f"This {type(idata).__name__} has no such draws."
        )
    limits.check_limit("draws", draws.sizes["chain"] * draws.sizes["draw"], limits.DRAWS)
    sample = xr.Dataset(coords={dim: np.arange(draws.sizes[dim]) for dim in SAMPLE})
    # pm.do moves a variable that it fixes from the posterior to the constants.
    constants = _group(idata, "constant_data")
    fixed = [name for name in formulas.NAMED_VARIABLES if name in constants and name not in draws]
    draws = draws.assign(constants[fixed]).assign_coords(sample.coords).drop_attrs().load()
    for name, variable in list(draws.items()):
        draws[name] = variable.broadcast_like(sample).transpose(*SAMPLE, ...).copy()
    if "team" in draws.coords and draws["team"].dtype.kind in "OUT":
        draws["team"] = np.array([clean_name(str(team)) for team in draws["team"].values], object)
    return draws


def _check_finite(draws: xr.Dataset, names: Iterable[str]) -> None:
    if broken := [name for name in names if not np.isfinite(draws[name]).all()]:
        raise BayesDCError(
            f"The draws of {listing(broken)} have missing or infinite values, as after a run that was interrupted. "
            "Sample again."
        )


def _sampler_record(idata: Any, draws: xr.Dataset) -> dict[str, Any]:
    """The fields of a `Posterior` that describe the run. Under nutpie, `pm.sample` does not measure convergence."""
    shape = draws["rho"].shape
    found = {NUTPIE_NAMES.get(str(name), name): values for name, values in _group(idata, "sample_stats").items()}
    statistics = {name: found[name].to_numpy() for name in STATISTICS if name in found and found[name].shape == shape}
    convergence = Convergence.measure(by_variable(draws), int(np.sum(statistics.get("diverging", 0))))
    return {"method": IMPORTED, "chains": shape[0], "sample_stats": statistics, "convergence": convergence}


def _unexplained(unused: list[str], ignore: list[str]) -> list[str]:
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


def looks_like_ours(idata: Any) -> bool:
    """Whether these are draws of `build_model`."""
    draws = _group(idata, "posterior") or idata
    return all(name in getattr(draws, "data_vars", ()) for name in ONLY_OURS)


def import_ours(
    idata: Any, data: TrainingData, model: Model, as_of: int, ignore: list[str]
) -> tuple[FittedData, Posterior, Recipe | None]:
    """The parts of a fit, from draws of `build_model`, which have a recipe unless the model was changed."""
    if model.structure is not None:
        raise BayesDCError("from_idata takes no model with a structure. Give that model to dc.fit, which samples it.")
    draws, design = _draws(idata), data.design(model, as_of)
    named = formulas.named(design.parameters(np.zeros((design.size, 1))))
    if missing := [name for name in named if name not in draws]:
        raise BayesDCError(
            f"These are not whole draws of build_model with this model: they lack {listing(missing)}. Sample it "
            f"without var_names, or for a model of your own leave out model=. {import_checks.USE_STRUCTURE}"
        )
    _check_same_design(idata, draws, design)
    _check_finite(draws, named)
    arrays = {name: draws_last(draws[name].to_numpy().astype(float)) for name in named}
    if misshapen := [name for name, (one, _) in named.items() if arrays[name].shape[:-1] != one.shape[:-1]]:
        raise BayesDCError(f"{listing(misshapen)} has not the shape that it has in our model. Pass rates= instead.")
    # A change to either of these, made to the draws by hand, counts too.
    arrays["match_effect"][:2] = arrays["intercept"], arrays["home_advantage"]
    if design.model.priors.home_advantage != Normal(0, 0) and not arrays["home_advantage"].any():
        arrays["match_effect"][design.terms.only_at_home] = 0  # with the common advantage go the differences from it
    values = formulas.from_named(arrays)

    free_names = [name for name in formulas.BY_MATCH_FREE_VARIABLES if name in draws]
    shown, _ = named_effects(
        design.terms, np.vstack([values.match_effect, values.attack_effect, values.defence_effect])
    )
    unused = [str(name) for name in draws if name not in {*named, *free_names, *shown, "strength"}]
    posterior = StandardPosterior(
        model=design.model,
        terms=design.terms,
        values=values,
        game_state=design.model.game_state,
        unused=unused,
        warnings=_unexplained(unused, ignore),
        **_sampler_record(idata, draws[list(named)]),
    )
    free = np.vstack([np.empty((0, len(posterior))), *(draws_last(draws[name].to_numpy()) for name in free_names)])
    is_unchanged = len(free) == design.size and np.allclose(
        np.vstack(design.parameters(free)), np.vstack(values), atol=1e-4
    )
    recipe = Recipe(design.model, design.terms, design.newcomer, free) if is_unchanged and not unused else None
    held = data_of(design, data, as_of)
    import_checks.check_observed(_observed(idata, held.table), held.table, held.as_of)
    # `to_arviz` stores as `score` a term that takes in any other evidence.
    stored = _group(idata, "log_likelihood").drop_vars("score", errors="ignore")
    agrees = import_checks.has_our_likelihood(stored, posterior, held)
    is_poisson = not values.rho.any()
    import_checks.refuse_other_likelihood(agrees, draws[unused], is_poisson, ignore)
    if is_poisson and recipe is None and model.game_state is None:
        posterior = replace(posterior, game_state=False)
    return held, posterior, recipe


def _check_same_design(idata: Any, draws: xr.Dataset, design: Design) -> None:
    """Refuse draws that were made from other matches or settings than those given with them."""
    differs = None
    for dim, labels in design.terms.labels().items():
        if dim not in draws.coords or draws[dim].to_numpy().tolist() != labels:
            differs = f"{dim.replace('_', ' ')}s"
    goals, weight = _group(idata, "observed_data").get("goals"), _group(idata, "constant_data").get("weight")
    if goals is not None and not np.array_equal(goals, design.history.goals):
        differs = "results"
    elif weight is not None and (
        weight.size != len(design.history) or not np.allclose(weight, design.evidence.score_weight)
    ):
        differs = "weights"
    if differs:
        raise BayesDCError(
            f"These draws were made with other {differs}. Give from_idata the same matches, model, as_of, odds and "
            "covariates as build_model. To weight the matches yourself, give them a weight column."
        )


def import_users(
    idata: Any,
    data: TrainingData,
    as_of: int,
    rates: RatesFunction | None,
    weights: ArrayLike | None,
    game_state: Setting | None,
    ignore: list[str],
) -> tuple[FittedData, Posterior, None]:
    """The parts of a fit, from draws with the standard names or with a function that gives their rates."""
    draws, table, history = _draws(idata), data.table.copy(deep=False), data.history.between(-np.inf, as_of)
    day = to_date(as_of)
    if not len(history):
        raise DataError(f"There are no results before {day:%Y-%m-%d}.")
    _check_rho(draws)
    if rates is None:
        if "attack" in draws and draws["attack"].ndim == 3 and "team" not in draws.dims:
            draws = _draws(draws.rename({draws["attack"].dims[-1]: "team"}))  # such as "club"
        _check_standard_names(draws, history)
    elif not callable(rates):
        raise BayesDCError(f"rates must be a function of (posterior, fixtures); got {type(rates).__name__}.")
    is_poisson = not draws["rho"].any()
    posterior = ImportedPosterior(
        dataset=draws,
        function=rates or rates_by_standard_names,
        listed_teams=_teams(draws, history),
        as_of=day,
        game_state=read_setting(not is_poisson if game_state is None else game_state, day),
        **_sampler_record(idata, draws),
    )
    probed, usual = table.take(history.row[-import_checks.PROBED_MATCHES :]), {}
    if rates is None:
        unused = [str(name) for name in draws if name not in STANDARD_NAMES]
    else:
        one = replace(posterior, dataset=draws.isel(chain=[0], draw=[0]))
        usual = _columns_read(one, probed)
        unused = _unused_variables(replace(one, usual=usual), probed)
    posterior = replace(posterior, usual=usual, unused=unused)
    fitted = history.weight if weights is None else _weights(weights, table, history, day)
    evidence = Evidence.of_scores(fitted, history.goals)
    held = FittedData(table, history, table, day, fitted, evidence, tuple(usual), weights_known=weights is not None)

    warnings = import_checks.check_observed(_observed(idata, table, weights), table, day)
    agrees = import_checks.has_our_likelihood(_group(idata, "log_likelihood"), posterior, held)
    if not agrees:  # then the rates may be misread, which has causes that we can name
        if rates is None:
            import_checks.refuse_reversed_signs(posterior, probed)
        import_checks.refuse_wrong_level(posterior, held)
        import_checks.refuse_other_likelihood(agrees, draws[unused], is_poisson, ignore)
        warnings.append(UNCHECKED)
        if is_poisson and (rates or unused):  # as the draws of any other likelihood would be
            warn(UNCHECKED)
    if rates is None:
        warnings += _unexplained(unused, ignore)
    return held, replace(posterior, warnings=warnings), None


def _observed(idata: Any, table: pd.DataFrame, weights: ArrayLike | None = None) -> list[Floats]:
    """The values of each observed array, flat, without those that had a weight of 0.

    The log-likelihood shows which those are. Failing that, a stored weight does, or one that was given.
    """
    stored = _group(idata, "log_likelihood")
    constants = (each for name, each in _group(idata, "constant_data").items() if "weight" in str(name))
    weight = np.ravel(next(constants, 1 if weights is None else weights))
    if len(weight) == len(table):
        weight = weight[table["home_goals"].notna()]
    observed = []
    for name, variable in _group(idata, "observed_data").items():
        seen = variable.to_numpy().astype(float)
        counted = stored[name].any(SAMPLE).to_numpy() if name in stored else weight != 0
        if seen.shape[:1] == (2,):  # by side and then match
            seen, counted = seen.T, counted.T
        if seen.size > 2:  # and so no mere constraint on the ratings
            observed.append(seen[np.resize(counted, (len(seen), *counted.shape[1:]))].ravel())
    return observed


def _teams(draws: xr.Dataset, history: History) -> list[str]:
    """The teams with results, and any others that the model lists beside them, whatever it calls that dimension."""
    teams = set(history.teams)
    for labels in draws.indexes.values():
        if teams.issubset(labels) and all(isinstance(label, str) for label in labels):
            return list(dict.fromkeys(labels))
    return history.teams.tolist()


def _columns_read(posterior: ImportedPosterior, matches: pd.DataFrame) -> dict[str, Any]:
    """The columns beyond `ALWAYS_GIVEN` that a rates function depends on, each with its median or commonest value."""
    with_all, usual = posterior.unchecked_rates(matches), {}
    for name in matches.columns.difference(ALWAYS_GIVEN):
        try:
            without = posterior.unchecked_rates(matches.drop(columns=name))
            is_read = not np.array_equal(without, with_all, equal_nan=True)
        except (KeyError, AttributeError):
            is_read = True
        if is_read and len(known := matches[name].dropna()):
            if is_known_after_kick_off(name):
                raise BayesDCError(f"The rates function reads {name}, which no fixture has before kick-off.")
            is_number = known.dtype.kind in "iuf"
            usual[name] = (known.quantile([0.5], "lower") if is_number else known.mode()).tolist()[0]
    return usual


def _unused_variables(posterior: ImportedPosterior, matches: pd.DataFrame) -> list[str]:
    """The variables that can be spoilt without changing any rate of these matches."""
    sound, unused = posterior.rates(matches)[:2], []  # which refuses any that are not positive
    for name, variable in posterior.dataset.drop_vars("rho").items():
        # An integer may be an index, which cannot be spoilt. It is taken as used.
        if variable.dtype.kind == "f":
            spoilt = replace(posterior, dataset=posterior.dataset.assign({name: variable * np.nan}))
            if np.array_equal(spoilt.unchecked_rates(matches), sound):
                unused.append(str(name))
    return unused


def _check_rho(draws: xr.Dataset) -> None:
    if "rho" not in draws or draws["rho"].dims != SAMPLE:
        raise BayesDCError(
            "The draws need `rho`, as one number for each draw. For plain Poisson scores, add "
            'pm.Deterministic("rho", pt.zeros(())) to the model, or set idata.posterior["rho"] = 0.0. '
            + import_checks.USE_STRUCTURE
        )
    _check_finite(draws, ["rho"])


def _check_standard_names(draws: xr.Dataset, history: History) -> None:
    """Refuse draws that cannot be read as ours are, and say what they lack."""
    for name in STANDARD_NAMES:
        dims = (*SAMPLE, "team") if name in RATINGS else SAMPLE
        if name not in draws or draws[name].dims != dims:
            raise BayesDCError(
                f"The draws need {name}, by {listing(dims)} and no other dimension. Name it and its dimensions so, "
                "or pass rates=, a function from the draws and some fixtures to their goal rates."
            )
    _check_finite(draws, STANDARD_NAMES)
    teams = draws["team"].to_index()
    if (lacking := [team for team in history.teams if team not in teams]) or teams.has_duplicates:
        raise BayesDCError(
            f"The ratings must be labelled by the teams' names, each once, and they lack {listing(lacking) or 'none'}. "
            'Give the model coords={"team": teams}, and attack and defence dims="team".'
        )


def _weights(weights: ArrayLike, table: pd.DataFrame, history: History, as_of: pd.Timestamp) -> Floats:
    """The weights of the fitted results, from one for each row of the table, each result, or each earlier result."""
    scored = table["home_goals"].notna()
    earlier = scored & (table["date"] < as_of)
    try:
        values = np.asarray(weights, dtype=float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    for rows in (np.ones(len(table), bool), scored, earlier):
        if values.shape in ((), (rows.sum(),)):
            by_row = np.zeros(len(table))
            by_row[rows] = values
            fitted = by_row[history.row]
            if np.isfinite(fitted).all() and (fitted >= 0).all() and fitted.any():
                return fitted
    raise BayesDCError(f"weights must be a number of 0 or more for each of the {len(table):,} matches, in their order.")
