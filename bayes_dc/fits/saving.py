"""A fit's parts as the groups and settings of a saved file, and back."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike
from bayes_dc.fits import migration, storage
from bayes_dc.fits.adjustments import Adjustments
from bayes_dc.fits.encoding import ROW
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.imported_posterior import ImportedPosterior, RatesFunction
from bayes_dc.fits.labelled import SAMPLE, by_sample, draws_last, to_dataset
from bayes_dc.fits.posterior import Posterior, StandardPosterior
from bayes_dc.fits.recipe import Recipe
from bayes_dc.inference.convergence import Convergence
from bayes_dc.maths.game_state import read_setting
from bayes_dc.maths.scores import Arrays
from bayes_dc.model import formulas
from bayes_dc.model.evidence import Evidence
from bayes_dc.model.history import History
from bayes_dc.model.resolved import ResolvedModel
from bayes_dc.model.spec import SHIPPED, Model, Structure
from bayes_dc.model.terms import Terms

EVIDENCE = ("score_weight", "evidence_weight", "evidence_goals")  # the fields of `Evidence`, as a file names them


def save(
    path: PathLike, force: bool, data: FittedData, posterior: Posterior, recipe: Recipe | None, shifts: Adjustments
) -> Path:
    """Write a fit in the current format, which docs/fits.md describes."""
    settings = posterior.settings(data) | {
        "as_of": f"{data.as_of:%Y-%m-%d}",
        "weights_known": data.weights_known,
        "follows_today": data.follows_today,
        "method": posterior.method,
        "seed": posterior.seed,
        "convergence": posterior.convergence and asdict(posterior.convergence),
        "game_state": posterior.game_state and asdict(posterior.game_state),  # type: ignore[arg-type]
        "unused": posterior.unused,
        "warnings": posterior.warnings,
        "adjustments": shifts.stated,
    }
    groups = posterior.groups()
    by_match = dict(zip(EVIDENCE, data.evidence, strict=True), weight=data.weights)
    groups["likelihood"] = to_dataset({name: ((ROW, "side")[: each.ndim], each) for name, each in by_match.items()})
    if recipe:
        groups["likelihood"]["newcomer"] = "team", recipe.newcomer
        groups["free_variables"] = to_dataset({"z": by_sample(recipe.free, posterior.chains, "variable")})
        groups |= recipe.saved_mode(posterior)
    tables = {"matches": data.matches, "fixtures": data.fixtures, "unrated": data.left_over}
    if data.team_covariates is not None:
        tables["covariates"] = data.team_covariates
    return storage.write(path, "fit", settings, tables, groups, force)


def load(
    path: PathLike, rates: RatesFunction | None, structure: Structure | None
) -> tuple[FittedData, Posterior, Recipe | None, Adjustments]:
    """The parts of a saved fit of any format."""
    settings, tables, groups = storage.read(path, "fit")
    migration.migrate_fit(settings, tables, groups)
    if rates is not None and "rates" not in settings:
        raise BayesDCError(
            f"{path} was not made with a rates function, so it takes none. A structure goes in structure=."
        )
    structure_name = settings.get("model", {}).get("structure")
    if structure is not None and not structure_name:
        raise BayesDCError(f"{path} was not made with a structure, so it takes none.")
    if structure is None and structure_name not in (None, *SHIPPED):
        raise BayesDCError(
            f"{path} was made with your own structure {structure_name}, and a saved fit holds no code. Open it with "
            "dc.load(path, structure=that_function), or on the command line with --structure MODULE:FUNCTION."
        )
    n_chains = next(len(each) for each in groups["posterior"].values() if each.ndim > 1)
    run = {
        "method": settings["method"],
        "chains": n_chains,
        "seed": settings["seed"],
        "game_state": read_setting(settings["game_state"]),
        "sample_stats": {name: each for name, each in groups.get("sample_stats", {}).items() if name not in SAMPLE},
        "convergence": settings["convergence"] and Convergence(**settings["convergence"]),
        "unused": settings["unused"],
        "warnings": settings["warnings"],
    }
    matches, likelihood, model = tables["matches"], groups["likelihood"], None
    if "model" in settings:
        function = {"structure": structure or structure_name}
        requested = settings["requested"] and Model.from_dict(settings["requested"] | function)
        model = ResolvedModel.from_dict(settings["model"] | function, requested)
        history = History.of(matches, model.match_covariates, model._kinds)
        covariates = (*model.match_covariates, *settings.get("structure_columns", ()))
    else:
        history, covariates = History.of(matches), tuple(settings["usual"])
    data = FittedData(
        table=pd.concat([matches, tables["unrated"]], ignore_index=True),
        history=history,
        schedule=tables["fixtures"],
        as_of=pd.Timestamp(settings["as_of"]),
        weights=likelihood["weight"],
        evidence=Evidence(*(likelihood[name] for name in EVIDENCE)),
        match_covariates=covariates,
        team_covariates=tables.get("covariates"),
        weights_known=settings["weights_known"],
        follows_today=settings["follows_today"],
    )
    shifts = Adjustments(settings["adjustments"])
    if model is None:
        return data, ImportedPosterior.restore(path, settings, groups["posterior"], matches, rates, run), None, shifts

    recipe, terms = None, Terms.from_dict(settings["terms"])
    if "free_variables" in groups:
        mode = _parameters(groups["posterior_mode"]) if "posterior_mode" in groups else None
        recipe = Recipe(model, terms, likelihood["newcomer"], draws_last(groups["free_variables"]["z"]), mode)
    if recipe and structure_name:
        from bayes_dc.fits.structure_recipe import restore

        return data, *restore(path, recipe, data, settings, groups, run), shifts
    return (
        data,
        StandardPosterior(model=model, terms=terms, values=_parameters(groups["posterior"]), **run),
        recipe,
        shifts,
    )


def _parameters(group: Arrays) -> formulas.Parameters:
    return formulas.from_named({name: draws_last(each) for name, each in group.items() if each.ndim > 1})
