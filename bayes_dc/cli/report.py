"""Write an HTML report on a fit: a verdict, ratings, checks and settings.

examples:
  bayes-dc report epl.nc -o epl.html
  bayes-dc report epl.nc --fixtures fixtures.csv --odds fixtures.csv --competition premier-league --backtest record.nc
  bayes-dc report nations.nc --competition world-cup-2026 --over-time -o world-cup.html
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import bayes_dc as dc
from bayes_dc.cli import betting_options, competition_options, options, output, team_news
from bayes_dc.errors import BayesDCError


def add_arguments(parser: ArgumentParser) -> None:
    competition_options.add_arguments(parser)
    options.add_output(parser, "default report.html", "report.html")
    parser.add_argument("--title", help="default: the competition's name")
    options.add_ci_prob(parser)
    options.add_odds_format(parser)
    team_news.add_arguments(parser, has_competition=True)
    betting_options.add_backtest(parser)
    group = parser.add_argument_group("further sections")
    group.add_argument(
        "--fixtures", type=Path, nargs="?", const=True, metavar="FILE", help="forecast these, or else the fit's own"
    )
    group.add_argument("--odds", type=Path, nargs="+", metavar="FILE", help="hold the bands against these prices")
    group.add_argument("--competition", metavar="NAME", help="lead with a forecast of this built-in or TOML file")
    group.add_argument("--over-time", action="store_true", help="add its chances after each round, refitted")
    competition_options.add_questions(parser)
    betting_options.add_bookmakers(parser)


def run(args: Namespace) -> None:
    output.check_output(args, "report")
    event = competition_options.take_listed_event(args)
    fit = options.saved_fit(args)
    fixtures = options.fixtures(args.fixtures, args) if isinstance(args.fixtures, Path) else None
    odds = args.odds and options.read_odds(args.odds, args)
    priced = args.fixtures or (odds is not None and odds["home_team"].notna().any())
    dc.report(
        fit,
        args.output,
        forecast=fit.predict(team_news.for_fit(fit, fixtures, args), new_teams=args.new_teams) if priced else None,
        odds=odds,
        event=event,
        backtest=betting_options.backtest(args),
        title=args.title,
        force=args.force,
        **_competition(fit, args),
        **betting_options.bookmakers(args),
    )
    output.say(fit.diagnose().verdict, *fit.adjustments, *fit._notes, f"Wrote {args.output}.")


def _competition(fit: "dc.Fit", args: Namespace) -> dict[str, Any]:
    """The keywords of `report` that make it a competition's forecast page."""
    settings = competition_options.settings(args)
    if not args.competition:
        if args.over_time or args.chance or args.given:
            raise BayesDCError("--over-time, --chance and --given are about a competition: name it with --competition.")
        return {}
    simulation = dc.simulate(fit, args.competition, **settings)
    parts: dict[str, Any] = {"simulation": simulation}
    if args.chance:
        parts["questions"] = [simulation.chance(*args.chance, given=args.given, ci_prob=args.ci_prob)]
    elif args.given:
        parts["simulation"] = simulation.given(*args.given)
    if args.over_time:
        parts["timeline"] = dc.chances_over_time(fit, args.competition, **settings)
    return parts
