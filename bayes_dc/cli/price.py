"""Price one match, a file of fixtures, or the fixtures that came with the results.

examples:
  bayes-dc price epl.nc Arsenal Chelsea --market 1x2 --market total:2.5 --market ah:-0.25
  bayes-dc price epl.nc fixtures.csv --market all -o prices.csv
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from bayes_dc.cli import options, output
from bayes_dc.data.columns import TEAMS
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: ArgumentParser) -> None:
    options.add_saved_fit(parser)
    parser.add_argument("fixtures", nargs="*", metavar="HOME AWAY | FILE", help="two teams, or a file of fixtures")
    parser.add_argument("-m", "--market", action="append", help="such as 1x2 (default), total:2.5, ah:-0.25, btts, all")
    parser.add_argument("--neutral", action="store_true", default=None, help="no home advantage")
    options.add_new_teams(parser)
    options.add_reading(parser)
    options.add_output(parser)


def show(prices: "pd.DataFrame", goals: "pd.DataFrame") -> None:
    bets = len(prices) // len(goals)
    rates = [
        output.with_band(goals, f"{side}_rate", f"{side}_rate_lower", f"{side}_rate_upper", ".2f")
        for side in ("home", "away")
    ]
    table = prices[["market", "selection"]].assign(
        line=prices["line"].map("{:g}".format, na_action="ignore"),
        probability=output.with_band(prices, "probability", "lower", "upper"),
        fair_odds=output.with_band(prices, "fair_odds", "fair_odds_lower", "fair_odds_upper", ".2f"),
    )
    table = table.dropna(axis=1, how="all")
    for row, fixture in enumerate(goals.itertuples()):
        new = "  (new team)" * bool(prices["new_team"].iloc[row * bets])
        output.say(output.match_title(fixture.date, fixture.home_team, fixture.away_team) + new)
        output.say(f"Expected goals {rates[0][row]} and {rates[1][row]}")
        output.print_table(table[row * bets : (row + 1) * bets])
        output.say("")


def run(args: Namespace) -> None:
    import pandas as pd

    import bayes_dc as dc

    if len(args.fixtures) > 2:
        raise BayesDCError('Give two teams or one file. Put a name with spaces in quotes, as in "Man City".')
    fit = dc.load(args.fit)
    fixtures = None
    if len(args.fixtures) == 2:
        fixtures = options.fixtures(pd.DataFrame([args.fixtures], columns=TEAMS), args)
    elif args.fixtures:
        fixtures = options.fixtures(args.fixtures[0], args)
    forecast = fit.predict(fixtures, neutral=args.neutral, new_teams=args.new_teams)
    prices = forecast.prices([name for names in args.market or ["1x2"] for name in names.split(",")], args.ci_prob)
    notes = [f"As of {fit.as_of:%Y-%m-%d}, with {args.ci_prob:.0%} bands.", *forecast.notes()]
    output.emit(args, prices, lambda: show(prices, forecast.expected_goals(args.ci_prob)), notes)
