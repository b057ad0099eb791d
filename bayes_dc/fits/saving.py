"""A fit's parts as the groups and settings of a saved file, and back. docs/fits.md describes the format."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike
from bayes_dc.fits import migration, storage
from bayes_dc.fits.adjustments import Adjustments, Shift
from bayes_dc.fits.encoding import ROW
from bayes_dc.fits.fitted_data import FittedData
from bayes_dc.fits.imported_posterior import ImportedPosterior, RatesFunction
from bayes_dc.fits.labelled import SAMPLE, Settings, by_sample, draws_last, to_dataset
from bayes_dc.fits.posterior import Posterior, StandardPosterior
from bayes_dc.fits.recipe import Parts, Recipe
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
PLAIN_FIELDS = ("method", "seed", "unused", "warnings")  # of a `Posterior`, which JSON holds as they are


def save(
    path: PathLike, force: bool, data: FittedData, posterior: Posterior, recipe: Recipe | None, shifts: Adjustments
) -> Path:
    """Write a fit in the current format."""
    settings = {name: vars(posterior)[name] for name in PLAIN_FIELDS} | {
        "as_of": data.as_of.date(),
        "weights_known": data.weights_known,
        "follows_today": data.follows_today,
        "convergence": posterior.convergence and asdict(posterior.convergence),
        "game_state": posterior.game_state and asdict(posterior.game_state),  # type: ignore[arg-type]
        "adjustments": shifts.stated,
    }
    if isinstance(posterior, ImportedPosterior):
        settings.update(teams=posterior.teams, usual=posterior.usual, coords=list(posterior.dataset.coords))
        if posterior.function:
            settings.update(rates=posterior.function_name, some_rates=posterior.fingerprint(data.matches))
    elif model := posterior.model:
        requested = model.requested and model.requested.to_dict()
        settings.update(model=model.to_dict(), requested=requested, terms=vars(posterior.terms))

    groups = posterior.groups()
    by_match = dict(zip(EVIDENCE, data.evidence, strict=True), weight=data.weights)
    groups["likelihood"] = to_dataset({name: ((ROW, "side")[: each.ndim], each) for name, each in by_match.items()})
    if recipe:
        groups["likelihood"]["newcomer"] = "team", recipe.newcomer
        groups["free_variables"] = to_dataset({"z": by_sample(recipe.free, posterior.chains, "variable")})
        recipe.add_to_file(settings, groups, posterior)
    tables = {"matches": data.matches, "fixtures": data.fixtures, "unrated": data.left_over}
    if data.team_covariates is not None:
        tables["covariates"] = data.team_covariates
    return storage.write(path, "fit", settings, tables, groups, force)


def load(path: PathLike, rates: RatesFunction | None, structure: Structure | None) -> tuple[Parts, Adjustments]:
    """The parts of a saved fit of any format. A file holds no code, so it needs the user's function again."""
    settings, tables, groups = storage.read(path, "fit")
    migration.migrate_fit(settings, tables, groups)
    structure_name = settings.get("model", {}).get("structure")
    if structure is None and structure_name in SHIPPED:
        structure = structure_name
    _check_given(path, "rates", rates, settings.get("rates"), "")
    _check_given(
        path, "structure", structure, structure_name, ", or on the command line with --structure MODULE:FUNCTION"
    )

    # The data, and the sampler's record.
    matches, likelihood, draws = tables["matches"], groups["likelihood"], groups["posterior"]
    if "model" in settings:
        function = {"structure": structure}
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
        evidence=Evidence._make(map(likelihood.get, EVIDENCE)),
        match_covariates=covariates,
        team_covariates=tables.get("covariates"),
        weights_known=settings["weights_known"],
        follows_today=settings["follows_today"],
    )
    run: Settings = {name: settings[name] for name in PLAIN_FIELDS} | {
        "chains": next(len(each) for each in draws.values() if each.ndim > 1),
        "game_state": read_setting(settings["game_state"]),
        "sample_stats": {name: each for name, each in groups.get("sample_stats", {}).items() if name not in SAMPLE},
        "convergence": settings["convergence"] and Convergence(**settings["convergence"]),
    }

    # The draws: of our model, of a structure, or imported from a user's own.
    posterior: Posterior
    recipe = None
    if "model" in settings:
        terms = Terms.from_dict(settings["terms"])
        if "free_variables" in groups:
            mode = _parameters(groups["posterior_mode"]) if "posterior_mode" in groups else None
            recipe = Recipe(model, terms, likelihood["newcomer"], draws_last(groups["free_variables"]["z"]), mode)
        if recipe and structure:
            from bayes_dc.fits.structure_recipe import restore  # which brings PyMC

            posterior, recipe = restore(path, recipe, data, settings, groups, run)
        else:
            posterior = StandardPosterior(model=model, terms=terms, values=_parameters(draws), **run)
    else:
        variables = {name: (dims, draws[name]) for name, (dims, _) in settings["contents"]["posterior"].items()}
        posterior = ImportedPosterior(
            dataset=to_dataset(variables).set_coords(settings["coords"]),
            function=rates,
            listed_teams=settings["teams"],
            as_of=data.as_of,
            usual=settings["usual"],
            **run,
        )
        if rates and not np.allclose(posterior.fingerprint(matches), settings["some_rates"], rtol=1e-4, atol=0):
            raise BayesDCError(
                f"That function does not give the goal rates that {settings['rates']!r} gave when {path} was saved. "
                "Pass the same one. To price these draws in a new way, give az.from_netcdf(path) to Fit.from_idata."
            )
    return (data, posterior, recipe), Adjustments([Shift(*shift) for shift in settings["adjustments"]])


def _check_given(path: PathLike, argument: str, function: object, saved_name: str | None, other_way: str) -> None:
    """Refuse a function that the fit was made without, and the lack of one that it was made with."""
    if function and not saved_name:
        raise BayesDCError(
            f"{path} was not made with {argument}=, so it takes none. "
            "A function of `m` goes in structure=, and one of (posterior, fixtures) in rates=."
        )
    if saved_name and not function:
        raise BayesDCError(
            f"{path} was made with your own function {saved_name!r}, and a saved fit holds no code. "
            f"Open it in Python with dc.load(path, {argument}=that_function){other_way}."
        )


def _parameters(group: Arrays) -> formulas.Parameters:
    return formulas.from_named({name: draws_last(each) for name, each in group.items() if each.ndim > 1})
