"""Hold our bands against the market, and find the best offers.

examples:
  bayes-dc compare ligue2.nc fixtures.csv --offered Bet365 --offered Bwin --backtest record.nc
  bayes-dc compare fit.nc outrights.csv --competition world-cup-2026 --odds-format fractional

Without --fixtures, it prices the listed matches from the fit's date on that involve a team it knows.
A plain list of teams and odds is for the title, unless --event names another, as in --event relegated.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import bayes_dc as dc
from bayes_dc.cli import betting_options, competition_options, options, output, team_news
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd

TOP = 20  # offers to print
# The columns from `past_bets` on come with `stake`, so a `stake` that a user has added by hand does not pass for ours.
# A table from before 0.5.0 has no `derived`, and none of the columns that came with it.
HEADER = (
    "(date,(kick_off,)?home_team,away_team,)?market,selection,line,bookmaker,timing,odds,market_probability,"
    "(?P<new>derived,)?probability,lower,upper,"
    "market_percentile,expected_return,expected_return_lower,expected_return_upper,p_positive(,adjusted)?,verdict,"
    "(?P<record>past_bets,past_promised,past_realised,past_lower,past_upper,)?"
    "weight,pooled_probability,pooled_lower,pooled_upper,pooled_return,offered_by,offered_odds,side,raw_edge,edge,"
    "(?(new)minimum_odds,commission,)(?(record)stake,(liability,backers_stake,)?)problem"
    "(,reference,reference_odds,odds_taken)?(?(new),checksum)"
)


def add_arguments(parser: ArgumentParser) -> None:
    competition_options.add_arguments(parser)
    parser.add_argument("odds", type=Path, nargs="+", help="files of odds")
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--fixtures", type=Path, metavar="FILE", help="the matches to price")
    subject.add_argument("--competition", metavar="NAME", help="simulate this, and compare with outright odds")
    parser.add_argument("--timing", choices=["early", "closing"], help="default: early, where there is a choice")
    options.add_neutral(parser)
    options.add_odds_format(parser)
    team_news.add_arguments(parser, has_competition=True)
    betting_options.add_backtest(parser)
    betting_options.add_arguments(parser)
    options.add_table_output(parser)


def _listed_fixtures(fit: "dc.Fit", odds: "pd.DataFrame", args: Namespace) -> "pd.DataFrame":
    """The odds files read again as fixtures, which keeps their venues and covariates."""
    from bayes_dc.data.columns import MATCH, TEAMS

    if odds["home_team"].isna().all():
        raise BayesDCError("These are outright odds, so name the --competition to simulate.")
    listed = options.fixtures(args.odds, args).drop_duplicates(MATCH)
    ours = listed[~fit._data.has_seen(listed) & listed[TEAMS].isin(fit.teams).any(axis=1)]
    if ours.empty:
        raise BayesDCError(
            f"The odds list no match of this fit's teams from {fit.as_of:%Y-%m-%d} on. For past matches, use backtest."
        )
    if left_out := len(listed) - len(ours):
        output.note(f"{left_out:,} listed matches were played before {fit.as_of:%Y-%m-%d}, or are between other teams.")
    return ours


def run(args: Namespace) -> None:
    output.check_table_output(args, HEADER)
    event = competition_options.take_listed_event(args)
    fit, settings = options.saved_fit(args), competition_options.settings(args)
    odds = options.read_odds(args.odds, args)
    if args.competition:
        forecast: dc.Forecast | dc.Simulation = dc.simulate(fit, args.competition, **settings)
    else:
        fixtures = options.fixtures(args.fixtures, args) if args.fixtures else _listed_fixtures(fit, odds, args)
        forecast = fit.predict(team_news.for_fit(fit, fixtures, args), neutral=args.neutral, new_teams=args.new_teams)
    comparison = dc.compare(
        forecast,
        odds,
        event=event,
        timing=args.timing,
        backtest=betting_options.backtest(args),
        **betting_options.settings(args),
    )
    output.emit(args, comparison.table(), comparison._view(TOP), may_be_filled_in=True)
