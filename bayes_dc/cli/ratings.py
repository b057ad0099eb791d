"""Show each team's strength, attack and defence.

example:
  bayes-dc ratings epl.nc --top 10
"""

from argparse import ArgumentParser, Namespace

from bayes_dc.cli import options, output
from bayes_dc.display import View
from bayes_dc.limits import check_count

HEADER = (
    "team,strength,strength_lower,strength_upper,attack,attack_lower,attack_upper,defence,defence_lower,defence_upper,"
    "matches,weight,last_played(,current)?(,league)?(,adjusted)?"
)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_saved_fit(parser)
    parser.add_argument("--top", type=int, metavar="N", help="only the N strongest teams")
    options.add_table_output(parser)


def run(args: Namespace) -> None:
    from bayes_dc.fits import views

    output.check_table_output(args, HEADER)
    if args.top is not None:
        check_count("--top", args.top)
    fit = options.saved_fit(args)
    ratings = fit.ratings(args.ci_prob)[: args.top]
    title = f"Ratings as of {fit.as_of:%Y-%m-%d}, with {args.ci_prob:.0%} bands"
    tables = views.ratings(ratings, fit.leagues(args.ci_prob))
    output.emit(args, ratings, View(title, [*fit.adjustments, *fit._notes], tables))
