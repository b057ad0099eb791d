"""The `bayes-dc` command: a thin layer on the Python calls, and the only part that prints.

Each command is a module with `add_arguments` and `run`. `--help` loads no library, because `dc` loads its names on
first use and anything else is imported where it is needed. An option that is left out is not passed on, so that the
Python call's own default holds.
"""

import argparse
import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module

from bayes_dc import __version__
from bayes_dc.cli.output import note, write
from bayes_dc.errors import BayesDCError, BayesDCWarning

COMMANDS = (
    "demo",
    "fit",
    "adjust",
    "ratings",
    "price",
    "simulate",
    "rules",
    "compare",
    "card",
    "settle",
    "backtest",
    "tune",
    "fetch",
    "report",
    "init",
    "update",
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayes-dc", description="Football prices and title chances, each with a credible band."
    )
    parser.add_argument("--version", action="version", version=f"bayes-dc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        summary, _, example = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=example,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    atexit.register(gc.freeze)  # collecting the libraries' objects on the way out would add a fifth to a short command
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", BayesDCWarning)
            warn_once = cache(lambda text: note(f"Warning: {text}"))
            warnings.showwarning = lambda message, *_, **__: warn_once(str(message))
            args = _parser().parse_args((sys.argv[1:] if argv is None else argv) or ["--help"])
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
