"""Forecast past matches from earlier days alone, and score the forecasts.

examples:
  bayes-dc backtest 2223/E0.csv 2324/E0.csv 2425/E0.csv --start 2024-08-01 -o record.nc
  bayes-dc backtest */E0.csv */D1.csv --by competition --against poisson.toml --jobs 2
  bayes-dc backtest */*.csv --by competition --reference Pinnacle --offered "Market maximum" --split season

Odds in the results files are used. An output ending in .nc keeps the whole backtest,
for `compare`, `card` and `report`; .csv and .json take the predictions.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import bayes_dc as dc
from bayes_dc.cli import betting_options, options, output, team_news, walk_options

HEADER = (
    "model,fixture,date,home_team,away_team(,kick_off)?(,competition)?(,season)?(,neutral)?"
    "(,home_country)?(,away_country)?,"
    "home_goals,away_goals(,home_goals_ht,away_goals_ht)?,as_of,p_home,p_home_lower,p_home_upper,"
    "p_draw,p_draw_lower,p_draw_upper,p_away,p_away_lower,p_away_upper,p_over,p_over_lower,p_over_upper,"
    "home_rate,away_rate,new_team,exact_score_rps,exact_score_log_loss,exact_score_brier,evidence"
)


def add_arguments(parser: ArgumentParser) -> None:
    walk_options.add_arguments(parser, "each match day")
    parser.add_argument(
        "--against", type=Path, action="append", default=[], metavar="FILE", help="a further model, as a TOML file"
    )
    parser.add_argument("--method", choices=["laplace", "nuts"], help="default laplace")
    parser.add_argument(
        "--split",
        action="append",
        choices=["market", "selection", "bookmaker", "league", "season", "derived"],
        help="show the anchored record by this; repeatable (default: market and bookmaker)",
    )
    betting_options.add_arguments(parser)
    options.add_table_output(parser)


def run(args: Namespace) -> None:
    keep_whole = args.output and args.output.suffix == ".nc"
    if keep_whole:
        output.check_output(args, "backtest")
    else:
        output.check_table_output(args, HEADER)
    models = {"model": team_news.model(args)} | {str(path): options.read_model(path) for path in args.against}
    with walk_options.settings(args) as settings:
        settings |= options.given(args, "method") | betting_options.settings(args)
        backtest = dc.backtest(team_news.matches(args), models, odds=options.odds(args), **settings)
    view = backtest._view(args.split or ["market", "bookmaker"])
    if keep_whole:
        backtest.save(args.output, force=args.force)
        output.show(view)
        output.say(f"Saved to {args.output}.")
    else:
        output.emit(args, backtest.predictions, view)
