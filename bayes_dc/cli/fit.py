"""Fit the model to results, and save it.

examples:
  bayes-dc fit 2324/E0.csv 2425/E0.csv --as-of 2025-03-01 -o epl.nc
  bayes-dc fit 2324/E0.csv 2425/E0.csv --starters starters.csv --motivation premier-league -o epl.nc
"""

from argparse import ArgumentParser, Namespace

import bayes_dc as dc
from bayes_dc.cli import options, output, team_news


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    team_news.add_arguments(parser)
    options.add_output(parser, "default fit.nc", "fit.nc")
    parser.add_argument("--as-of", metavar="DATE", help="use earlier days only (default: all results)")
    group = parser.add_argument_group("sampling")
    group.add_argument("--method", choices=["nuts", "laplace"], help="default nuts")
    group.add_argument("--draws", type=int, help="for each chain (default 1000)")
    group.add_argument("--chains", type=int, help="default 4")
    group.add_argument("--tune", type=int, help="steps for each chain (default 150)")
    group.add_argument("--target-accept", type=float, help="default 0.8")


def run(args: Namespace) -> None:
    output.check_output(args, "fit")
    model = team_news.model(args)
    fit = dc.fit(
        team_news.matches(args),
        model,
        odds=options.odds(args) if "odds" in model.evidence else None,
        covariates=options.covariates(args),
        **options.given(args, "as_of", "method", "draws", "chains", "tune", "target_accept", "seed"),
    )
    fit.save(args.output, force=args.force)
    output.say(*fit.describe(), f"Saved to {args.output}.")
