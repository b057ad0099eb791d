"""The `report` command."""

from argparse import Namespace
from pathlib import Path

import bayes_dc as dc
from bayes_dc.cli.competition_options import simulation_keywords, take_listed_event
from bayes_dc.cli.options import betting_terms, given, read_fixtures, read_odds, saved_backtest, saved_fit
from bayes_dc.cli.output import say
from bayes_dc.cli.team_news import predict
from bayes_dc.errors import BayesDCError


def run(args: Namespace) -> None:
    event = take_listed_event(args)
    fit, keywords = saved_fit(args), simulation_keywords(args)
    parts = given(args, "title", "force") | betting_terms(args)
    odds = args.odds and read_odds(args.odds, args)
    if args.fixtures or (args.odds and odds["home_team"].notna().any()):
        fixtures = read_fixtures(args.fixtures, args) if isinstance(args.fixtures, Path) else None
        parts["forecast"] = predict(fit, fixtures, args)
    if args.competition:
        simulation = dc.simulate(fit, args.competition, **keywords)
        if args.chance:
            parts["questions"] = [simulation.chance(*args.chance, given=args.given, ci_prob=args.ci_prob)]
        elif args.given:
            simulation = simulation.given(*args.given)
        parts["simulation"] = simulation
        if args.over_time:
            parts["timeline"] = dc.chances_over_time(fit, args.competition, **keywords)
    elif args.over_time or args.chance or args.given:
        raise BayesDCError("--over-time, --chance and --given are about a competition: name it with --competition.")
    dc.report(fit, args.output, odds=odds, event=event, backtest=saved_backtest(args), **parts)
    say(fit.diagnose().verdict, *fit.adjustments, *fit._notes, f"Wrote {args.output}.")
