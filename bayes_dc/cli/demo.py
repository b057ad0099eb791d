"""Show the whole product on an invented league, offline, and write a report.

example:
  bayes-dc demo -o demo.html
"""

from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from bayes_dc.cli import compare, options, output, price

if TYPE_CHECKING:
    import pandas as pd

    from bayes_dc import Fit, Simulation

AS_OF, BACKTEST_FROM = "2026-01-01", "2025-01-01"
SHOWN = 6


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: demo-report.html, numbered if that is taken"
    )
    options.add_seed(parser)


def _unused_name() -> Path:
    names = (Path(f"demo-report{f'-{number}' * (number > 1)}.html") for number in count(1))
    return next(name for name in names if not name.exists(follow_symlinks=False))


def _heading(text: str, call: str) -> None:
    heading = f"{text} ({call})"
    output.say("", heading, "=" * len(heading))


def _show_ratings(fit: "Fit", truth: "pd.DataFrame") -> None:
    table = fit.ratings()
    true = table["team"].map(truth.set_index("team")[["attack", "defence"]].mean(axis=1))
    fitted = output.with_band(table, "strength", "strength_lower", "strength_upper", "+.2f")
    output.print_table(table[["team"]].assign(strength=fitted, true=true.map("{:+.2f}".format))[:SHOWN])
    held = true.between(table["strength_lower"], table["strength_upper"]).sum()
    output.say(f"The 90% bands hold the true strength of {held} of the {len(table)} clubs.")


def _show_chances(simulation: "Simulation") -> None:
    table = simulation.table()
    table["chance"] = output.with_band(table, "probability", "lower", "upper")
    wide = table.pivot(index="team", columns="event", values="chance").loc[
        table["team"].unique(), ["champion", "top_four", "last"]
    ]
    output.print_table(wide.iloc[[*range(SHOWN - 2), -2, -1]].reset_index())
    output.say(*simulation.notes())


def run(args: Namespace) -> None:
    output.say(
        "Everything here is invented: the clubs, their results and the bookmaker. So the true ratings are known.",
        "The first run on a machine compiles the model, and takes longer.",
    )
    import bayes_dc as dc

    league = dc.example_league()
    odds, path = league.odds(), args.output or _unused_name()

    _heading("1. Fit, half way through the third season", "dc.fit")
    fit = dc.fit(league.matches, as_of=AS_OF, seed=args.seed)
    output.say(*fit.describe(), "")
    _show_ratings(fit, league.ratings)

    _heading("2. Prices, with 90% bands", "fit.predict")
    next_round = fit.fixtures[fit.fixtures["date"] == fit.fixtures["date"].min()]
    forecast, first = fit.predict(next_round), fit.predict(next_round[:1])
    price.show(first.prices(["1x2", "total:2.5", "ah:-0.25", "btts"]), first.expected_goals())
    output.say("Every market comes from one score grid for each posterior draw.")

    _heading("3. The rest of the season: the top and the bottom", "dc.simulate")
    simulation = dc.simulate(fit, "league", seed=args.seed, events={"top_four": "1..4"})
    _show_chances(simulation)

    _heading("4. The past year, forecast week by week", "dc.backtest")
    played = league.matches[league.matches["date"] < AS_OF]
    backtest = dc.backtest(played, odds=odds, start=BACKTEST_FROM, seed=args.seed)
    output.say(*backtest.describe(), "This bookmaker knows the true rates, so any profit against it is luck.")

    _heading("5. Our bands against the bookmaker", "dc.compare")
    comparison = dc.compare(first, odds, backtest=backtest)
    compare.show(comparison)
    output.say(*comparison.describe())

    _heading("6. Checks and the report", "dc.report")
    sections = {"forecast": forecast, "odds": odds, "simulation": simulation, "backtest": backtest}
    dc.report(fit, path, **sections, truth=league.ratings, title="An invented league")
    output.say(fit.diagnose().verdict, f"Wrote {path}. Open it in a browser.")
