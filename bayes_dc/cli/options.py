"""From the options that several commands share to the Python values that they stand for."""

import sys
from argparse import Namespace
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bayes_dc as dc
from bayes_dc.cli.output import note
from bayes_dc.errors import BayesDCError, NoOddsError

if TYPE_CHECKING:
    import pandas as pd

    from bayes_dc.settings.reading import Tables

TEAM_NEWS = {"lineup": "starters", "motivation": "motivation"}  # each match covariate, and the option that asks for it


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that were used, as keywords."""
    return {name: value for name, value in vars(args).items() if name in names and value is not None}


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """The values of an option that is written NAME=VALUE."""
    found = {}
    for text in texts or []:
        name, joined, value = text.rpartition("=")
        if not joined:
            raise BayesDCError(f"{option} takes two names joined by =, in quotes if either has a space; got {text!r}.")
        found[name.strip()] = value.strip()
    return found


def saved_fit(args: Namespace) -> "dc.Fit":
    return dc.load(args.fit, **structure(args))


def saved_backtest(args: Namespace) -> "dc.Backtest | None":
    return args.backtest and dc.load_backtest(args.backtest)


# Reading the user's tables


def stated(args: Namespace) -> "Tables | None":
    """The tables that a file of settings names, if one stands in for the files of results. They are read once."""
    if "stated" not in args and any(path.suffix.lower() == ".toml" for path in getattr(args, "matches", [])):
        from bayes_dc.settings.reading import read_settings

        if len(args.matches) > 1:
            raise BayesDCError("A file of settings names its own results, so give it alone.")
        args.stated = read_settings(*args.matches).tables()
    return getattr(args, "stated", None)


def reading(args: Namespace) -> dict[str, Any]:
    """The keywords that every reader takes."""
    from bayes_dc.data.matches import read_aliases

    listed = getattr(stated(args), "aliases", {}) | read_aliases(args.aliases)
    return given(args, "date_order", "decimal") | {
        "columns": {header: name or None for header, name in pairs("--column", args.column).items()} or None,
        "aliases": read_aliases(listed | pairs("--alias", args.alias)) or None,
    }


def _match_reading(args: Namespace) -> dict[str, Any]:
    """The same, with the keywords that only the readers of matches take."""
    hosts: dict[str | int, list[str]] = {}
    for text in args.host:
        year, _, team = text.rpartition("=")
        teams = hosts.setdefault(year or 0, [])  # 0 is every year
        if team:
            teams.append(team)
    return reading(args) | {"statuses": pairs("--status", args.status) or None, "hosts": hosts or None}


def read_matches(args: Namespace) -> "pd.DataFrame":
    """Read the files of results, and say what became of their rows."""
    if tables := stated(args):
        return tables.matches
    table = dc.read_matches(*args.matches, **_match_reading(args))
    note(dc.account(table))
    return table


def read_fixtures(source: Any, args: Namespace, venues_needed: bool = True) -> "pd.DataFrame":
    """Read fixtures, row for row, and say what was assumed."""
    from bayes_dc.data.matches import as_fixtures

    table = as_fixtures(source, venues_needed=venues_needed, **_match_reading(args))
    note(*dc.account(table).splitlines()[1:])
    return table


def read_odds(files: list[Path], args: Namespace) -> "pd.DataFrame":
    return dc.read_odds(*files, **given(args, "odds_format"), **reading(args))


def odds_of_results(args: Namespace) -> "pd.DataFrame | None":
    """The odds that --odds names, or else any that stand beside the results."""
    if args.odds:
        return read_odds(args.odds, args)
    if tables := stated(args):
        return tables.odds
    try:
        return read_odds(args.matches, args)
    except NoOddsError:
        return None


def read_covariates(args: Namespace) -> "pd.DataFrame | None":
    if args.covariates:
        return dc.read_covariates(args.covariates, **reading(args) | {"columns": None})
    return getattr(stated(args), "covariates", None)


def read_deductions(args: Namespace) -> "pd.DataFrame | None":
    return args.deductions and dc.read_covariates(args.deductions, **reading(args))


# The model


def structure(args: Namespace) -> dict[str, Any]:
    """The keyword that --structure gives: a shipped name, or a function. Nothing else makes a command import code."""
    module, _, name = (args.structure or "").rpartition(":")
    if not module:
        return given(args, "structure")
    file = Path(module).expanduser()
    if file.suffix == ".py":
        if not file.is_file():
            raise BayesDCError(f"--structure names the file {module}, which does not exist.")
        module = file.stem
    # For a module this is the working folder. It stays on the path, so that the processes of --jobs find it too.
    sys.path.insert(0, str(file.parent.resolve()))
    try:
        function = getattr(import_module(module), name)
    except Exception as error:
        raise BayesDCError(f"--structure {args.structure} cannot be loaded. {type(error).__name__}: {error}") from None
    if not callable(function):
        raise BayesDCError(f"--structure {args.structure} is not a function.")
    return {"structure": function}


def read_model(path: Path) -> dict[str, Any]:
    """The settings of a `Model` in a TOML file."""
    from bayes_dc.toml_files import read_toml

    return read_toml(path, path)


def news_covariates(args: Namespace) -> list[str]:
    """The match covariates that --starters and --motivation ask for."""
    return [name for name, option in TEAM_NEWS.items() if getattr(args, option)]


def model(args: Namespace, default: dict[str, Any] | None = None) -> "dc.Model":
    """The model of --model, or else of the file of settings, or else `default`, as the other options change it."""
    if args.model:
        default = read_model(args.model)
    elif own := getattr(stated(args), "model", None):
        default = own.to_dict()
    settings = (default or {}) | given(args, "half_life_days") | structure(args)
    if args.evidence:
        settings["evidence"] = args.evidence.lower().replace(",", " ").split()
    chosen = dc.Model.from_dict(settings)
    return replace(chosen, match_covariates=tuple(dict.fromkeys([*chosen.match_covariates, *news_covariates(args)])))


# Betting


def betting_terms(args: Namespace) -> dict[str, Any]:
    """The keywords on bookmakers, margins, stakes and bands, of those that the command takes."""
    rates = {}
    for name, text in pairs("--commission", args.commission).items():
        try:
            rates[name] = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            raise BayesDCError(f"--commission takes a rate such as 0.02 or 2%; got {text!r}.") from None
    return {"commission": rates} | given(
        args,
        "reference",
        "offered",
        "bookmaker",
        "margin_method",
        "kelly_fraction",
        "max_stake",
        "max_total",
        "ci_prob",
    )
