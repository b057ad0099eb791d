"""Settle the bets that were taken: each one's profit and closing-line value, and the totals.

examples:
  bayes-dc settle bets.csv 2526/*.csv
  bayes-dc settle card.csv 2526/*.csv --commission "Betfair Exchange=2%" --bankroll 1000 --plot bankroll.png

The bets need date, home_team, away_team, market, selection, line, odds and stake. A card is such a file.
It is only read. --odds-format and --date-order are of the bets alone.
"""

import re
from argparse import ArgumentParser, Namespace
from itertools import takewhile
from pathlib import Path

import bayes_dc as dc
from bayes_dc.cli import betting_options, options, output

SHOWN = 40  # bets


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bets", type=Path, help="one or more files of bets")
    parser.add_argument("matches", type=Path, nargs="*", help="files of results, or a file of settings")
    parser.add_argument("--odds", type=Path, nargs="+", metavar="FILE", help="default: any odds in the results files")
    parser.add_argument("--odds-format", choices=options.ODDS_FORMATS, help="of the bets (default decimal)")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the bankroll, as .png, .svg or .pdf")
    parser.add_argument("--bankroll", type=float, metavar="AMOUNT", help="where the plot starts")
    betting_options.add_margin_method(betting_options.add_bookmakers(parser, offered=False))
    options.add_reading(parser)
    options.add_table_output(parser)


def run(args: Namespace) -> None:
    from bayes_dc.data.odds.taken import holds_bets

    # A shell turns cards/*.csv into several names, which come before the results.
    further = list(takewhile(holds_bets, args.matches))
    args.bets, args.matches = [args.bets, *further], args.matches[len(further) :]
    output.check_output(args, None)
    output.check_plot(args)
    reading = options.reading(args) | options.given(args, "odds_format", "date_order")
    args.odds_format = None  # that of the bets says nothing of the bookmakers' files
    settlement = dc.settle(
        args.bets,
        options.matches(args) if args.matches else None,
        options.odds(args) if args.matches or args.odds else None,
        **reading,
        **betting_options.bookmakers(args) | options.given(args, "margin_method"),
    )
    table = settlement.table()
    output.check_table_output(args, re.escape(",".join(table)))  # which ends with the user's own columns
    output.emit(args, table, settlement._view(SHOWN))
    if args.plot:
        output.write_plot(args.plot, dc.plots.bankroll(settlement, args.bankroll))
