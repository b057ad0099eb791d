"""Move a fit's ratings towards the bookmakers' outright odds, and save it.

example:
  bayes-dc adjust nations.nc outrights.csv world-cup-2026 --odds-format fractional -o adjusted.nc

A plain list of teams and odds is for the title, unless --event names another, as in --event relegated.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import bayes_dc as dc
from bayes_dc.cli import competition_options, options, output


def add_arguments(parser: ArgumentParser) -> None:
    competition_options.add_arguments(parser, "--fixtures")
    parser.add_argument("odds", type=Path, nargs="+", help="files of outright odds")
    parser.add_argument("competition", help="a built-in name, or a TOML file of rules")
    parser.add_argument("--share", type=float, help="how much of the way to go (default 0.7)")
    options.add_odds_format(parser)
    options.add_output(parser, "default adjusted.nc", "adjusted.nc")


def run(args: Namespace) -> None:
    output.check_output(args, "fit")
    event = competition_options.take_listed_event(args)
    fit, settings = options.saved_fit(args), competition_options.settings(args) | options.given(args, "share")
    fit = dc.adjust_to_outrights(fit, options.read_odds(args.odds, args), args.competition, event=event, **settings)
    fit.save(args.output, force=args.force)
    output.say(*fit.adjustments, f"Saved to {args.output}.")
