"""The `bayes-dc` command: a thin layer on the Python calls, and the only part that prints.

`commands.toml` lists each command's options and help, and `COMMANDS` has the function that runs it. `--help` loads no
library, because `dc` loads its names on first use and anything else is imported where it is needed. An option that is
left out is not passed on, so that the Python call's own default holds.
"""

import atexit
import gc
import sys
import tomllib
import warnings
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from bayes_dc import __version__
from bayes_dc.cli import backtesting, betting, demo, fitting, price, report, simulate, starting
from bayes_dc.cli.output import check_outputs, note, write
from bayes_dc.errors import BayesDCError, BayesDCWarning

COMMANDS = {
    "demo": demo.run,
    "fit": fitting.fit,
    "adjust": fitting.adjust,
    "ratings": fitting.ratings,
    "price": price.run,
    "simulate": simulate.run,
    "rules": starting.rules,
    "compare": betting.compare,
    "card": betting.card,
    "settle": betting.settle,
    "backtest": backtesting.backtest,
    "tune": backtesting.tune,
    "fetch": starting.fetch,
    "report": report.run,
    "init": starting.init,
    "update": starting.update,
}
TYPES = {"int": int, "float": float, "path": Path}


def _parser() -> ArgumentParser:
    listed = tomllib.loads(Path(__file__).with_name("commands.toml").read_text("utf-8"))
    parser = ArgumentParser("bayes-dc", description="Football prices and title chances, each with a credible band.")
    parser.add_argument("--version", action="version", version=f"bayes-dc {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in listed["commands"].items():
        subparser = subparsers.add_parser(
            name,
            help=command["help"],
            description=command["help"],
            epilog=command["examples"],
            formatter_class=RawDescriptionHelpFormatter,
        )
        subparser.set_defaults(run=COMMANDS[name], saves=command.get("saves"))
        for group in command["groups"]:
            _add_options(subparser, listed["groups"][group])
        _add_options(subparser, command)
    return parser


def _add_options(parser: Any, group: dict[str, Any]) -> None:
    """Add the options of one group, or of one command, in `commands.toml`."""
    if "title" in group:
        parser = parser.add_argument_group(group["title"])
    if group.get("exclusive"):
        parser = parser.add_mutually_exclusive_group()
    for flags, keywords in group["options"].items():
        if "type" in keywords:
            keywords = keywords | {"type": TYPES[keywords["type"]]}
        parser.add_argument(*flags.split(), **keywords)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    atexit.register(gc.freeze)  # collecting the libraries' objects on the way out would add a fifth to a short command
    try:
        with warnings.catch_warnings(action="default", category=BayesDCWarning):
            warn_once = cache(note)
            warnings.showwarning = lambda message, *_, **__: warn_once(f"Warning: {message}")
            args = _parser().parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
            check_outputs(args)
            args.run(args)
    except (BayesDCError, OSError) as error:
        note(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        note("Interrupted. No file was left half written.")
        return 130
    finally:
        # What argparse printed may be waiting for a reader that has gone.
        write("", sys.stdout)
        write("", sys.stderr)
    return 0
