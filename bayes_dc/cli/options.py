"""Options that several commands share, and the Python values that they stand for."""

import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bayes_dc as dc
from bayes_dc.cli import output
from bayes_dc.errors import BayesDCError, NoOddsError

if TYPE_CHECKING:
    import pandas as pd

    from bayes_dc.settings.reading import Tables

# Those of `maths.bands` and `data.odds`, which would load NumPy.
CI_PROB, ODDS_FORMATS = 0.9, ("decimal", "fractional", "american")


def given(args: Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that were used, as keywords."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def pairs(option: str, texts: list[str] | None) -> dict[str, str]:
    """The values of an option that is written NAME=VALUE."""
    found = {}
    for text in texts or []:
        name, joined, value = text.rpartition("=")
        if not joined:
            raise BayesDCError(f"{option} takes two names joined by =, in quotes if either has a space; got {text!r}.")
        found[name.strip()] = value.strip()
    return found


def one_file(pattern: Path) -> Path:
    """The file that a name or a pattern stands for, where there can be only one."""
    from bayes_dc.data.tables.opening import expand

    first, *others = expand(pattern)
    if others:
        raise BayesDCError(f"{pattern} matches {len(others) + 1} files. Name one of them.")
    return Path(first)


def add_saved_fit(parser: ArgumentParser) -> None:
    parser.add_argument("fit", type=Path, help="a file saved by `bayes-dc fit`")
    parser.add_argument("--structure", metavar="MODULE:FUNCTION", help="your own model, if the fit was made with one")


def saved_fit(args: Namespace) -> "dc.Fit":
    return dc.load(one_file(args.fit), **structure(args))


def structure(args: Namespace) -> dict[str, Any]:
    """The keyword that --structure gives: a shipped name, or a function. Nothing else makes a command import code."""
    if ":" not in (args.structure or ""):
        return given(args, "structure")
    module, _, name = args.structure.rpartition(":")
    folder = Path()
    if module.endswith(".py"):
        if not (file := Path(module).expanduser()).is_file():
            raise BayesDCError(f"--structure names the file {module}, which does not exist.")
        folder, module = file.parent, file.stem
    sys.path.insert(0, str(folder.resolve()))  # it stays there, so that the processes of --jobs find the module too
    try:
        function = getattr(import_module(module), name)
    except Exception as error:
        raise BayesDCError(f"--structure {args.structure} cannot be loaded. {type(error).__name__}: {error}") from None
    if not callable(function):
        raise BayesDCError(f"--structure {args.structure} is not a function.")
    return {"structure": function}


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, help="the same seed gives the same result (default 1)")


def add_new_teams(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--new-team",
        dest="new_teams",
        action="append",
        default=[],
        metavar="NAME",
        help="a team with no results, to draw from the newcomer prior; may be repeated",
    )


def add_deductions(parser: Any) -> None:
    parser.add_argument("--deductions", type=Path, metavar="FILE", help="a table of team, date and points taken away")


def add_neutral(parser: ArgumentParser) -> None:
    parser.add_argument("--neutral", action="store_true", default=None, help="no home advantage")


# Output


def add_output(parser: ArgumentParser, text: str, default: str | None = None) -> None:
    parser.add_argument("-o", "--output", type=Path, default=default, metavar="FILE", help=text)
    parser.add_argument("--force", action="store_true", help="let an output replace a file of another kind")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "csv", "json"], help="default: a table, or by --output's name")


def add_ci_prob(parser: ArgumentParser) -> None:
    parser.add_argument("--ci-prob", type=float, default=CI_PROB, metavar="P", help="what a band holds (default 0.9)")


def add_table_output(parser: ArgumentParser) -> None:
    add_ci_prob(parser)
    add_format(parser)
    add_output(parser, "write to a .csv or .json file")


# Reading the user's tables


def add_alias(parser: Any) -> None:
    parser.add_argument("--alias", action="append", metavar="OTHER=TEAM", help="another spelling of a team; repeatable")


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument("--column", action="append", metavar="HEADER=NAME", help="such as Heim=home_team; repeatable")
    add_alias(group)
    group.add_argument("--aliases", type=Path, metavar="FILE", help="a table of alias and team")
    group.add_argument("--date-order", choices=["day-first", "month-first", "year-first"], help="if dates do not tell")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a point or comma, if numbers do not tell")
    group.add_argument(
        "--status",
        action="append",
        metavar="WORD=MEANING",
        help="what a status means: played, unplayed, cancelled, awarded or 'extra time'; repeatable",
    )
    group.add_argument(
        "--host",
        action="append",
        metavar="[YEAR=]TEAM",
        help="who is at home where no venues are given: a team, '' for nobody, or home for each home side; repeatable",
    )


def stated(args: Namespace) -> "Tables | None":
    """What a file of settings gives, if that stands in for the files of results."""
    files = getattr(args, "matches", [])
    if "stated" not in args and any(path.suffix.lower() == ".toml" for path in files):
        from bayes_dc.settings.reading import read_settings

        if len(files) > 1:
            raise BayesDCError("A file of settings names its own results, so give it alone.")
        args.stated = read_settings(files[0]).tables()
    return getattr(args, "stated", None)


def reading(args: Namespace) -> dict[str, Any]:
    """The keywords that the options of `add_reading` give to every reader."""
    from bayes_dc.data.matches import read_aliases

    listed = getattr(stated(args), "aliases", {}) | read_aliases(args.aliases and one_file(args.aliases))
    notation = given(args, "date_order", "decimal")
    if getattr(args, "bets", None):  # a spreadsheet may have turned their dates, and not those of the results
        notation.pop("date_order", None)
    return notation | {
        "columns": {header: name or None for header, name in pairs("--column", args.column).items()} or None,
        "aliases": read_aliases(listed | pairs("--alias", args.alias)) or None,
    }


def _match_reading(args: Namespace) -> dict[str, Any]:
    """The same, with the keywords that only the readers of matches take."""
    hosts: dict[str | int, list[str]] = {}
    for text in args.host or []:
        year, _, team = text.rpartition("=")
        teams = hosts.setdefault(year or 0, [])  # 0 is every year
        if team:
            teams.append(team)
    return reading(args) | {"statuses": pairs("--status", args.status) or None, "hosts": hosts or None}


def matches(args: Namespace) -> "pd.DataFrame":
    """Read the files of results, and say what became of their rows."""
    if tables := stated(args):
        return tables.matches
    table = dc.read_matches(*args.matches, **_match_reading(args))
    output.note(dc.account(table))
    return table


def fixtures(source: "Path | list[Path] | pd.DataFrame", args: Namespace, venues_needed: bool = True) -> "pd.DataFrame":
    """Read fixtures, row for row, and say what was assumed."""
    from bayes_dc.data.matches import as_fixtures

    table = as_fixtures(source, venues_needed=venues_needed, **_match_reading(args))
    output.note(*dc.account(table).splitlines()[1:])
    return table


def add_odds_format(parser: ArgumentParser) -> None:
    parser.add_argument("--odds-format", choices=ODDS_FORMATS, help="default decimal")


def read_odds(files: list[Path], args: Namespace) -> "pd.DataFrame":
    return dc.read_odds(*files, **given(args, "odds_format"), **reading(args))


# Fitting


def add_fitting(parser: ArgumentParser) -> None:
    """The results and the model, for a command that fits."""
    parser.add_argument("matches", type=Path, nargs="+", help="files of results, or a file of settings")
    parser.add_argument("--odds", type=Path, nargs="+", metavar="FILE", help="default: any odds in the results files")
    add_odds_format(parser)
    add_seed(parser)
    group = parser.add_argument_group("model")
    group.add_argument("--half-life-days", type=float, metavar="DAYS", help="default: from the data; inf for no decay")
    group.add_argument("--evidence", metavar="KINDS", help="any of goals,shots,corners,xg,odds (default goals)")
    group.add_argument("--model", type=Path, metavar="FILE", help="a TOML file of Model settings, with its [priors]")
    group.add_argument(
        "--structure", metavar="NAME", help="random_walk, negative_binomial, bivariate_poisson, or your MODULE:FUNCTION"
    )
    group.add_argument("--covariates", type=Path, metavar="FILE", help="a table of team covariates")
    add_reading(parser)


def read_model(path: Path | None, **overrides: Any) -> "dc.Model":
    """The model in a TOML file, or the default one, with these settings changed."""
    from bayes_dc.toml_files import read_toml

    settings = read_toml(one_file(path), path) if path else {}
    return dc.Model.from_dict(settings | overrides)


def model(args: Namespace) -> "dc.Model":
    """The model that the options of `add_fitting` describe."""
    overrides = given(args, "half_life_days") | structure(args)
    if args.evidence:
        overrides["evidence"] = args.evidence.lower().replace(",", " ").split()
    if not args.model and (tables := stated(args)) and tables.model:
        return dc.Model.from_dict(tables.model.to_dict() | overrides)
    return read_model(args.model, **overrides)


def covariates(args: Namespace) -> "pd.DataFrame | None":
    if not args.covariates and (tables := stated(args)):
        return tables.covariates
    return args.covariates and dc.read_covariates(args.covariates, **reading(args) | {"columns": None})


def odds(args: Namespace) -> "pd.DataFrame | None":
    """The odds that --odds names, or else any that stand beside the results."""
    if not args.odds and (tables := stated(args)):
        return tables.odds
    try:
        return read_odds(args.odds or args.matches, args)
    except NoOddsError:
        if args.odds:
            raise
        return None
