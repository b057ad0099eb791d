"""Simulate the rest of a league season or a tournament.

examples:
  bayes-dc simulate epl.nc premier-league --deduct Everton=8
  bayes-dc simulate epl.nc premier-league --show importance
  bayes-dc simulate epl.nc premier-league --show over-time --plot title-race.png
  bayes-dc simulate epl.nc premier-league --chance "Arsenal champion" --given "Arsenal beats Chelsea"
  bayes-dc simulate nations.nc world-cup-2026 --show opponents --only Brazil
  bayes-dc simulate ligue2.nc league --event promoted=1..2 -o chances.csv

`bayes-dc rules` lists the built-in competitions.
"""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import bayes_dc as dc
from bayes_dc.cli import competition_options, options, output
from bayes_dc.display import View, plain_table
from bayes_dc.errors import BayesDCError, check_choice

if TYPE_CHECKING:
    import pandas as pd

# What can be shown, and the header of its table.
SHOWN = {
    "chances": "team,event,probability,lower,upper,mc_error(,adjusted)?",
    "standings": "team(,group)?,played,points,matches,expected_points,points_lower,points_upper,expected_position",
    "positions": "team(,group)?,position,probability",
    "points": "team(,group)?,points,probability",
    "opponents": "team,round,opponent,probability,if_reached",
    "bracket": "round,tie,side,slot,feeds_from,team,probability,wins",
    "importance": "date,home_team,away_team,team,event,probability,if_home_win,if_draw,if_away_win,swing,mc_error,kind",
    "over-time": "as_of,played,team,event,probability,lower,upper,mc_error(,adjusted)?",
    "matches": "stage,group,date,home_team,away_team,neutral,home_goals,away_goals,winner,supposed",
    "fixtures": "stage(,group)?,date,home_team,away_team,neutral(,competition)?(,kick_off)?",
}
HEADER = "|".join([*SHOWN.values(), "question,given,kind,probability,lower,upper,mc_error,runs"])
# The options that go with only some of those.
GOES_WITH = {
    "chance": ["chances"],
    "given": [name for name in SHOWN if name != "over-time"],  # it filters today's runs
    "of": ["chances", "importance", "over-time"],
    "stage": ["standings", "positions", "points"],
    "plot": ["chances", "positions", "bracket", "importance", "over-time"],
}


def add_arguments(parser: ArgumentParser) -> None:
    competition_options.add_arguments(parser, "--fixtures")
    parser.add_argument("competition", help="a built-in name, or a TOML file of rules")
    parser.add_argument("--show", choices=SHOWN, default="chances", metavar="WHAT", help=f"one of {', '.join(SHOWN)}")
    parser.add_argument("--only", action="append", metavar="NAME", help="show this team alone; repeatable")
    parser.add_argument("--of", metavar="EVENT", help="one event, such as relegated")
    parser.add_argument("--stage", metavar="NAME", help="the table for standings, positions and points")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw what is shown, as .png, .svg or .pdf")
    competition_options.add_questions(parser)
    options.add_table_output(parser)


def run(args: Namespace) -> None:
    from bayes_dc.competitions import views

    _check(args)
    fit, settings = options.saved_fit(args), competition_options.settings(args)
    timeline = dc.chances_over_time(fit, args.competition, **settings) if args.show == "over-time" else None
    simulation = timeline.simulations[-1] if timeline else dc.simulate(fit, args.competition, **settings)
    if args.chance:
        table = simulation.chance(*args.chance, given=args.given, ci_prob=args.ci_prob)
    else:
        simulation = simulation.given(*args.given) if args.given else simulation
        table = _table(simulation, timeline, args)

    if timeline:
        view = timeline._view(args.of, args.only or ())
        view = view._replace(notes=list(dict.fromkeys([*simulation.notes(), *view.notes])))
    elif args.show == "chances" and not args.chance:
        view = simulation._view(args.ci_prob, table)
    else:
        cells = views.answers if args.chance else getattr(views, args.show, plain_table)
        view = View(f"{simulation.name}, as of {simulation.as_of:%Y-%m-%d}", simulation.notes(), [cells(table)])
    if args.show == "fixtures":
        output.check_table_output(args, f"{HEADER}|{re.escape(','.join(table))}")
    if args.plot:
        _plot(simulation, timeline, args)
    output.emit(args, table, view)


def _check(args: Namespace) -> None:
    """Before any work, refuse options that do not go together and outputs that may not be written."""
    for option, shown in GOES_WITH.items():
        if getattr(args, option) and args.show not in shown:
            raise BayesDCError(f"--{option} takes --show {' or '.join(shown)}.")
    if args.plot and args.chance:
        raise BayesDCError("--plot does not go with --chance.")
    output.check_plot(args)
    if args.show != "fixtures":  # which keep any covariates of the user's, so that their header is not yet known
        output.check_table_output(args, HEADER)


def _table(simulation: "dc.Simulation", timeline: "dc.Timeline | None", args: Namespace) -> "pd.DataFrame":
    """The table that --show names, with the rows that --of and --only pick."""
    if timeline or args.show == "chances":
        table = (timeline or simulation).table(args.ci_prob)
    elif args.show == "standings":
        table = simulation.standings(args.ci_prob, args.stage)
    elif args.show == "bracket" and not simulation.rounds:
        raise BayesDCError(f"{simulation.name} has no knockout round.")
    else:
        table = getattr(simulation, args.show)(**options.given(args, "stage"))
    if args.of:
        check_choice("event", args.of, simulation.events)
        table = table[table["event"] == args.of]
    if args.only:
        for team in args.only:
            check_choice("team", team, simulation.teams)
        columns = ["team"] if "team" in table else ["home_team", "away_team"]
        table = table[table[columns].isin(args.only).any(axis=1)]
    return table


def _plot(simulation: "dc.Simulation", timeline: "dc.Timeline | None", args: Namespace) -> None:
    from bayes_dc import plots

    if timeline or args.show == "chances":
        draw = plots.chances_over_time if timeline else plots.chances
        figure = draw(timeline or simulation, args.of, args.only, ci_prob=args.ci_prob)  # type: ignore[arg-type]
    elif args.show == "importance":
        figure = plots.importance(simulation, args.of, args.only)
    elif args.show == "positions":
        figure = plots.positions(simulation, args.only, stage=args.stage)
    else:
        figure = plots.bracket(simulation, width=plots.brackets.WHOLE_WIDTH)
    output.write_plot(args.plot, figure)
