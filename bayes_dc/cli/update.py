"""Refresh the data, forecast, add to the record and write the site, as a file of settings says.

examples:
  bayes-dc update forecasts.toml
  bayes-dc update forecasts.toml --as-of 2026-01-01

If a competition fails, its last pages stay, marked as old. The others go on, and the exit code is 1.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import bayes_dc as dc
from bayes_dc.cli import output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("settings", type=Path, nargs="?", default="forecasts.toml", help="default forecasts.toml")
    parser.add_argument("--as-of", metavar="DATE", help="use earlier days only (default: today)")


def run(args: Namespace) -> None:
    output.show(dc.update(args.settings, args.as_of)._view())
