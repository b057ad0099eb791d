"""Rank the weekend's best offers in several leagues, from results and a list of fixtures with prices.

examples:
  bayes-dc card 2425/*.csv 2526/*.csv --fixtures fixtures.csv
  bayes-dc card 2425/*.csv 2526/*.csv --fixtures fixtures.csv --backtest record.nc -o card.csv --report card.html
  bayes-dc card forecasts.toml --fixtures fixtures.csv --backtest record.nc --bankroll 1000 --bets bets.csv

Each league is fitted on its own, with the backtest's model unless options describe another. For a record:
  bayes-dc backtest */*.csv --by competition --evidence goals,shots,odds -o record.nc
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import bayes_dc as dc
from bayes_dc.cli import betting_options, compare, options, output, team_news
from bayes_dc.errors import NoOddsError
from bayes_dc.limits import check_count

if TYPE_CHECKING:
    import pandas as pd

HEADER = f"competition,{compare.HEADER}"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    team_news.add_arguments(parser)
    parser.add_argument("--fixtures", type=Path, required=True, metavar="FILE", help="the coming matches and prices")
    parser.add_argument("--as-of", metavar="DATE", help="the card's first day (default: that of the first fixture)")
    parser.add_argument("--days", type=int, metavar="N", help="how many days it covers (default 7)")
    parser.add_argument(
        "--top", type=int, default=compare.TOP, metavar="N", help="offers to print, beside any stake (default 20)"
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write the card as an HTML page")
    parser.add_argument("--bankroll", type=float, metavar="AMOUNT", help="give stakes in money (default: as shares)")
    parser.add_argument(
        "--bets", type=Path, nargs="+", metavar="FILE", help="your bets; open ones count towards the cap"
    )
    betting_options.add_backtest(parser)
    betting_options.add_arguments(parser)
    options.add_table_output(parser)


def _odds(args: Namespace) -> "pd.DataFrame":
    """The list's own prices, and the other files' for any other match."""
    from bayes_dc.betting.card import with_listed_prices

    others = options.odds(args)
    try:
        listed = options.read_odds([args.fixtures], args)
    except NoOddsError:
        if not args.odds and not options.stated(args):
            raise
        return others
    return with_listed_prices(others, listed)


def _model(args: Namespace, backtest: "dc.Backtest | None") -> "dc.Model | None":
    """The model that the options describe, or else the backtest's, with any team news. None for imported draws."""
    if (
        backtest is None
        or options.given(args, "model", "evidence", "half_life_days")
        or getattr(options.stated(args), "model", None)
    ):
        return team_news.model(args)
    tested = backtest.settings.models[backtest.models[0]]
    return team_news.in_model(dc.Model.from_dict(tested | options.structure(args)), args) if tested else None


def run(args: Namespace) -> None:
    check_count("--top", args.top)
    output.check_table_output(args, HEADER)
    output.check_output(args, "report", "report")
    backtest = betting_options.backtest(args)
    matches, fixtures = team_news.in_both(options.matches(args), options.fixtures(args.fixtures, args), args)
    card = dc.card(
        matches,
        fixtures,
        _odds(args),
        _model(args, backtest),
        backtest=backtest,
        bets=betting_options.bets(args),
        covariates=options.covariates(args),
        **options.given(args, "as_of", "days", "seed", "bankroll"),
        **betting_options.settings(args),
    )
    view = card._view(args.top)
    if args.output:
        output.show(view._replace(notes=()))  # which follow as remarks
    output.emit(args, card.table(), view, may_be_filled_in=True)
    if args.report:
        dc.card_report(card, args.report, force=args.force)
        output.note(f"Wrote {args.report}.")
