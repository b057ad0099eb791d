"""The commands that make a fit or show it: `fit`, `adjust` and `ratings`."""

from argparse import Namespace

import bayes_dc as dc
from bayes_dc.cli import options
from bayes_dc.cli.competition_options import simulation_keywords, take_listed_event
from bayes_dc.cli.options import given, odds_of_results, read_covariates, read_matches, read_odds, saved_fit
from bayes_dc.cli.output import check_table, emit, say
from bayes_dc.cli.team_news import with_news
from bayes_dc.display import View
from bayes_dc.limits import check_count

RATINGS_HEADER = (
    "team,strength,strength_lower,strength_upper,attack,attack_lower,attack_upper,defence,defence_lower,defence_upper,"
    "matches,weight,last_played(,current)?(,league)?(,adjusted)?"
)


def fit(args: Namespace) -> None:
    model = options.model(args)
    fitted = dc.fit(
        with_news(read_matches(args), args),
        model,
        odds=odds_of_results(args) if "odds" in model.evidence else None,
        covariates=read_covariates(args),
        **given(args, "as_of", "method", "draws", "chains", "tune", "target_accept", "seed"),
    )
    fitted.save(args.output, force=args.force)
    say(*fitted.describe(), f"Saved to {args.output}.")


def adjust(args: Namespace) -> None:
    adjusted = dc.adjust_to_outrights(
        saved_fit(args),
        read_odds(args.odds, args),
        event=take_listed_event(args),
        **simulation_keywords(args),
        **given(args, "competition", "share"),
    )
    adjusted.save(args.output, force=args.force)
    say(*adjusted.adjustments, f"Saved to {args.output}.")


def ratings(args: Namespace) -> None:
    from bayes_dc.fits import views

    check_table(args, RATINGS_HEADER)
    if args.top is not None:
        check_count("--top", args.top)
    fitted = saved_fit(args)
    table = fitted.ratings(args.ci_prob)[: args.top]
    title = f"Ratings as of {fitted.as_of:%Y-%m-%d}, with {args.ci_prob:.0%} bands"
    tables = views.ratings(table, fitted.leagues(args.ci_prob))
    emit(args, table, View(title, [*fitted.adjustments, *fitted._notes], tables))
