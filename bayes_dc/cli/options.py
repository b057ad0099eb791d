"""Options that several commands share, and the Python values that they stand for."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    from bayes_dc.model.spec import Model


def add_saved_fit(parser: ArgumentParser) -> None:
    parser.add_argument("fit", type=Path, help="a file saved by `bayes-dc fit`")


def add_output(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--ci-prob", type=float, default=0.9, metavar="P", help="what a band holds (default 0.9)")
    group.add_argument("--format", choices=["table", "csv", "json"], help="default: a table, or by --output's name")
    group.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to a .csv or .json file")


def add_new_teams(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--new-team",
        dest="new_teams",
        action="append",
        default=[],
        metavar="NAME",
        help="a team with no results, to draw from the newcomer prior; may be repeated",
    )


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=1, help="the same seed gives the same result (default 1)")


def add_reading(parser: ArgumentParser) -> None:
    """How to read the user's tables."""


def reading(args: Namespace) -> dict[str, Any]:
    """The keywords that the options of `add_reading` give to `read_matches` and `read_odds`."""
    return {}


def add_model(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--half-life-days", type=float, metavar="DAYS", help="default: from the data; inf for no decay")
    group.add_argument("--evidence", metavar="KINDS", help="any of goals,shots,xg,odds (default goals)")
    group.add_argument(
        "--model", type=Path, metavar="FILE", help="a TOML file of Model settings, with a [priors] table"
    )
    group.add_argument("--covariates", type=Path, metavar="FILE", help="a table of team covariates")


def model(args: Namespace) -> "Model":
    """The model that the options of `add_model` describe."""
    import tomllib

    from bayes_dc.model.spec import Model

    try:
        settings = tomllib.loads(args.model.read_text("utf-8-sig")) if args.model else {}
    except ValueError as error:
        raise BayesDCError(f"{args.model} is not valid TOML in UTF-8: {error}.") from None
    if args.half_life_days is not None:
        settings["half_life_days"] = args.half_life_days
    if args.evidence:
        settings["evidence"] = args.evidence.lower().replace(",", " ").split()
    return Model.from_dict(settings)
