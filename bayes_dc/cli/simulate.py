"""The `simulate` command."""

import re
from argparse import Namespace
from typing import TYPE_CHECKING

import bayes_dc as dc
from bayes_dc.cli.competition_options import simulation_keywords
from bayes_dc.cli.options import given, saved_fit
from bayes_dc.cli.output import check_table, emit, write_plot
from bayes_dc.data.columns import TEAMS
from bayes_dc.display import View, plain_table
from bayes_dc.errors import BayesDCError, check_choice

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

HEADER = (  # a line for each table of --show, and one for --chance
    "team,event,probability,lower,upper,mc_error(,adjusted)?"
    "|team(,group)?,played,points,matches,expected_points,points_lower,points_upper,expected_position"
    "|team(,group)?,position,probability"
    "|team(,group)?,points,probability"
    "|team,round,opponent,probability,if_reached"
    "|round,tie,side,slot,feeds_from,team,probability,wins"
    "|date,home_team,away_team,team,event,probability,if_home_win,if_draw,if_away_win,swing,mc_error,kind"
    "|as_of,played,team,event,probability,lower,upper,mc_error(,adjusted)?"
    "|stage,group,date,home_team,away_team,neutral,home_goals,away_goals,winner,supposed"
    "|stage(,group)?,date,home_team,away_team,neutral(,competition)?(,kick_off)?"
    "|question,given,kind,probability,lower,upper,mc_error,runs"
)
# The options that go with only some values of --show.
GOES_WITH = {
    "chance": ["chances"],
    "of": ["chances", "importance", "over-time"],
    "stage": ["standings", "positions", "points"],
    "plot": ["chances", "positions", "bracket", "importance", "over-time"],
}


def run(args: Namespace) -> None:
    from bayes_dc.competitions import views

    _check(args)
    fit, keywords = saved_fit(args), simulation_keywords(args)
    timeline = dc.chances_over_time(fit, args.competition, **keywords) if args.show == "over-time" else None
    simulation = timeline.simulations[-1] if timeline else dc.simulate(fit, args.competition, **keywords)
    if args.chance:
        table = simulation.chance(*args.chance, **given(args, "given", "ci_prob"))
    else:
        simulation = simulation.given(*args.given) if args.given else simulation
        table = _narrowed(timeline.table(args.ci_prob) if timeline else _table(simulation, args), simulation, args)

    if timeline:
        view = timeline._view(args.of, args.only or ())
        view = view._replace(notes=list(dict.fromkeys([*simulation.notes(), *view.notes])))
    elif args.show == "chances" and not args.chance:
        view = simulation._view(args.ci_prob, table)
    else:
        cells = views.answers if args.chance else getattr(views, args.show, plain_table)
        view = View(f"{simulation.name}, as of {simulation.as_of.date()}", simulation.notes(), [cells(table)])
    if args.show == "fixtures":
        check_table(args, f"{HEADER}|{re.escape(','.join(table))}")
    if args.plot:
        write_plot(args.plot, _figure(simulation, timeline, args))
    emit(args, table, view)


def _check(args: Namespace) -> None:
    """Before any work, refuse options that do not go together and a table that may not be written."""
    for option, shown in GOES_WITH.items():
        if getattr(args, option) and args.show not in shown:
            raise BayesDCError(f"--{option} takes --show {' or '.join(shown)}.")
    if args.given and args.show == "over-time":
        raise BayesDCError("--given picks among today's runs, so it does not go with --show over-time.")
    if args.plot and args.chance:
        raise BayesDCError("--plot does not go with --chance.")
    if args.show != "fixtures":  # which keep any covariates of the user's, so that their header is not yet known
        check_table(args, HEADER)


def _table(simulation: "dc.Simulation", args: Namespace) -> "pd.DataFrame":
    """The table that --show names."""
    if args.show == "chances":
        return simulation.table(args.ci_prob)
    if args.show == "standings":
        return simulation.standings(args.ci_prob, args.stage)
    if args.show == "bracket" and not simulation.rounds:
        raise BayesDCError(f"{simulation.name} has no knockout round.")
    return getattr(simulation, args.show)(**given(args, "stage"))


def _narrowed(table: "pd.DataFrame", simulation: "dc.Simulation", args: Namespace) -> "pd.DataFrame":
    """The rows that --of and --only pick."""
    if args.of:
        check_choice("event", args.of, simulation.events)
        table = table[table["event"] == args.of]
    if args.only:
        for team in args.only:
            check_choice("team", team, simulation.teams)
        columns = ["team"] if "team" in table else TEAMS
        table = table[table[columns].isin(args.only).any(axis=1)]
    return table


def _figure(simulation: "dc.Simulation", timeline: "dc.Timeline | None", args: Namespace) -> "Figure":
    from bayes_dc import plots

    if timeline:
        return plots.chances_over_time(timeline, args.of, args.only, ci_prob=args.ci_prob)
    if args.show == "chances":
        return plots.chances(simulation, args.of, args.only, ci_prob=args.ci_prob)
    if args.show == "importance":
        return plots.importance(simulation, args.of, args.only)
    if args.show == "positions":
        return plots.positions(simulation, args.only, stage=args.stage)
    return plots.bracket(simulation, width=plots.brackets.WHOLE_WIDTH)
