"""Simulate the rest of a league season or a tournament.

examples:
  bayes-dc simulate epl.nc premier-league --deduct Everton=8
  bayes-dc simulate nations.nc world-cup-2026 --show opponents --only Brazil
  bayes-dc simulate ligue2.nc league --event promoted=1..2 -o chances.csv

Built in: league, premier-league, championship, la-liga, serie-a, bundesliga, ligue-1, champions-league,
world-cup-2026, world-cup-2022, world-cup-2018, euro-2024, copa-america-2024, afcon-2025, asian-cup-2027.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayes_dc.cli import options, output
from bayes_dc.errors import check_choice

if TYPE_CHECKING:
    import pandas as pd

    from bayes_dc.competitions.simulation import Simulation


def add_arguments(parser: ArgumentParser) -> None:
    options.add_saved_fit(parser)
    parser.add_argument("competition", help="a built-in name, or a TOML file of rules")
    parser.add_argument("-n", type=int, default=100_000, help="how many times to play it (default 100000)")
    parser.add_argument("--results", type=Path, metavar="FILE", help="more matches to take as played")
    parser.add_argument("--fixtures", type=Path, metavar="FILE", help="matches to play; its scores are ignored")
    parser.add_argument(
        "--show", choices=["chances", "standings", "positions", "points", "opponents"], default="chances"
    )
    parser.add_argument("--division", metavar="NAME", help="which of the fit's competitions, such as F2")
    parser.add_argument("--start", metavar="DATE", help="the season's first day")
    group = parser.add_argument_group("may be repeated")
    for flag, metavar, text in (
        ("--team", "NAME", "a team of the league, where the data cannot tell"),
        ("--deduct", "TEAM=POINTS", "a points deduction"),
        ("--order", "NAME", "teams, best first, for ties that scores cannot break"),
        ("--event", "NAME=PLACES", "an event to add or redefine, such as relegated=17..20"),
        ("--only", "NAME", "show this team alone"),
    ):
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    options.add_new_teams(parser)
    options.add_seed(parser)
    options.add_reading(parser)
    options.add_output(parser)


def _percent(share: float) -> str:
    """Never 0 or 100 for what merely rounds to it."""
    if share in (0, 1):
        return f"{share:.0%}"[:-1]
    return "<0.1" if share < 0.0005 else ">99.9" if share > 0.9995 else f"{100 * share:.1f}"


def _cell(probability: float, lower: float, upper: float) -> str:
    ends = f"({100 * lower:.0f}-{100 * upper:.0f})" if 0 < probability < 1 else ""
    return f"{_percent(probability)} {ends:>9}"


def show(simulation: "Simulation", ci_prob: float, teams: Sequence[str]) -> None:
    """Print a row of chances for each team, or for those named."""
    import pandas as pd

    chances = simulation.table(ci_prob)
    cells = pd.Series(map(_cell, chances["probability"], chances["lower"], chances["upper"]))
    table = pd.DataFrame(cells.to_numpy().reshape(-1, len(simulation.events)), columns=simulation.events)
    table.insert(0, "team", chances["team"].unique(), allow_duplicates=True)
    if simulation.has_table and "group" not in (standings := simulation.standings(ci_prob)):
        standings = standings.set_index("team").loc[table["team"]].reset_index()
        final = output.with_band(standings, "expected_points", "points_lower", "points_upper", ".0f")
        so_far = standings[["team", "played", "points"]].assign(final_points=final)
        table = pd.concat([so_far, table.iloc[:, 1:]], axis=1)
    output.say(f"{simulation.name}, as of {simulation.as_of:%Y-%m-%d}. Chances in percent, with {ci_prob:.0%} bands.")
    output.print_table(_only(table, teams))


def _only(table: "pd.DataFrame", teams: Sequence[str]) -> "pd.DataFrame":
    return table[table["team"].isin(teams)] if teams else table


def run(args: Namespace) -> None:
    import bayes_dc as dc

    files = {"results": args.results, "fixtures": args.fixtures}
    deductions: dict[str, Any] = options.pairs("--deduct", args.deduct)
    simulation = dc.simulate(
        dc.load(args.fit),
        args.competition,
        n=args.n,
        seed=args.seed,
        teams=args.team,
        division=args.division,
        start=args.start,
        deductions={team: int(points) if points.isdecimal() else points for team, points in deductions.items()},
        order=args.order,
        events={name: places.split(",") for name, places in options.pairs("--event", args.event).items()},
        aliases=options.reading(args).get("aliases"),
        new_teams=args.new_teams,
        **{name: options.fixtures(path, args) for name, path in files.items() if path},
    )
    for team in args.only:
        check_choice("team", team, simulation.teams)
    banded = {"chances": simulation.table, "standings": simulation.standings}
    every_team = banded[args.show](args.ci_prob) if args.show in banded else getattr(simulation, args.show)()
    table = _only(every_team, args.only)

    def for_a_person() -> None:
        if args.show == "chances":
            show(simulation, args.ci_prob, args.only)
        else:
            output.print_table(table)

    output.emit(args, table, for_a_person, simulation.notes())
