"""Choose the half-life and evidence weights for your own data, and score the choice on later matches.

examples:
  bayes-dc tune */E0.csv --evidence goals,shots --target closing -o tuned.toml
  bayes-dc tune results.csv --try half_life_days=200,400,800 --every QS --split 2023-01-01

Pass the saved file to `fit` or `backtest` as --model.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

import bayes_dc as dc
from bayes_dc.cli import options, output, team_news, walk_options
from bayes_dc.errors import BayesDCError
from bayes_dc.files import MODEL_HEADING, write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    walk_options.add_arguments(parser, "7D")
    parser.add_argument("--split", metavar="DATE", help="choose on earlier matches, and report on the rest")
    parser.add_argument("--try", dest="grid", action="append", metavar="NAME=A,B", help="a setting and its values")
    parser.add_argument("--score", choices=["rps", "log_loss", "brier"], help="default rps")
    parser.add_argument(
        "--target",
        choices=["results", "closing"],
        help="what to score against (default results); closing prices need far fewer matches",
    )
    parser.add_argument("--reference", metavar="NAME", help="whose closing prices (default: the sharpest)")
    options.add_output(parser, "write the chosen model as TOML")


def _values(text: str) -> tuple[str, list[float]]:
    name, _, values = text.partition("=")
    try:
        return name.strip().replace("-", "_"), [float(value) for value in values.split(",")]
    except ValueError:
        raise BayesDCError(f"Write --try like half_life_days=200,400,800; got {text!r}.") from None


def _stated(settings: Any) -> Any:
    """TOML has no null, and a setting that is left out is chosen from the data."""
    if not isinstance(settings, dict):
        return settings
    return {name: _stated(value) for name, value in settings.items() if value is not None}


def run(args: Namespace) -> None:
    import tomli_w

    output.check_output(args, "model")
    model, grid = team_news.model(args), args.grid and dict(map(_values, args.grid))
    matches = team_news.matches(args)
    odds = options.odds(args) if "odds" in model.evidence or args.target == "closing" else None
    with walk_options.settings(args) as settings:
        settings |= options.given(args, "split", "score", "target", "reference")
        tuning = dc.tune(matches, model, grid, odds=odds, **settings)
    output.show(tuning._view())
    if args.output:
        write_atomically(args.output, (MODEL_HEADING + tomli_w.dumps(_stated(tuning.model.to_dict()))).encode())
        output.say(f"Saved to {args.output}.")
