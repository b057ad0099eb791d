"""The commands for bets: `compare`, `card` and `settle`."""

import re
from argparse import Namespace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import bayes_dc as dc
from bayes_dc.cli import options
from bayes_dc.cli.competition_options import simulation_keywords, take_listed_event
from bayes_dc.cli.options import (
    betting_terms,
    given,
    odds_of_results,
    read_covariates,
    read_fixtures,
    read_matches,
    read_odds,
    reading,
    saved_backtest,
    saved_fit,
    stated,
)
from bayes_dc.cli.output import check_table, emit, note, show, write_plot
from bayes_dc.cli.team_news import both_with_news, predict
from bayes_dc.data.columns import MATCH, TEAMS
from bayes_dc.errors import BayesDCError, NoOddsError
from bayes_dc.limits import check_count

if TYPE_CHECKING:
    import pandas as pd

OFFERS_SHOWN, BETS_SHOWN = 20, 40
# The columns from `past_bets` on come with `stake`, so a `stake` that a user has added by hand does not pass for ours.
# A table from before 0.5.0 has no `derived`, and none of the columns that came with it.
OFFERS_HEADER = (
    "(date,(kick_off,)?home_team,away_team,)?market,selection,line,bookmaker,timing,odds,market_probability,"
    "(?P<new>derived,)?probability,lower,upper,"
    "market_percentile,expected_return,expected_return_lower,expected_return_upper,p_positive(,adjusted)?,verdict,"
    "(?P<record>past_bets,past_promised,past_realised,past_lower,past_upper,)?"
    "weight,pooled_probability,pooled_lower,pooled_upper,pooled_return,offered_by,offered_odds,side,raw_edge,edge,"
    "(?(new)minimum_odds,commission,)(?(record)stake,(liability,backers_stake,)?)problem"
    "(,reference,reference_odds,odds_taken)?(?(new),checksum)"
)


def compare(args: Namespace) -> None:
    check_table(args, OFFERS_HEADER)
    event = take_listed_event(args)
    fit, keywords, odds = saved_fit(args), simulation_keywords(args), read_odds(args.odds, args)
    if args.competition:
        forecast: Any = dc.simulate(fit, args.competition, **keywords)
    elif args.fixtures:
        forecast = predict(fit, read_fixtures(args.fixtures, args), args)
    elif odds["home_team"].isna().all():
        raise BayesDCError("These are outright odds, so name the --competition to simulate.")
    else:
        forecast = predict(fit, _listed_fixtures(fit, args), args)
    comparison = dc.compare(
        forecast, odds, event=event, timing=args.timing, backtest=saved_backtest(args), **betting_terms(args)
    )
    emit(args, comparison.table(), comparison._view(OFFERS_SHOWN), with_checksum=True)


def _listed_fixtures(fit: "dc.Fit", args: Namespace) -> "pd.DataFrame":
    """The odds files read again as fixtures, which keeps their venues and covariates."""
    listed = read_fixtures(args.odds, args).drop_duplicates(MATCH)
    ours = listed[~fit._data.has_seen(listed) & listed[TEAMS].isin(fit.teams).any(axis=1)]
    day = fit.as_of.date()
    if ours.empty:
        raise BayesDCError(f"The odds list no match of this fit's teams from {day} on. For past matches, use backtest.")
    if left_out := len(listed) - len(ours):
        note(f"{left_out:,} listed matches were played before {day}, or are between other teams.")
    return ours


def card(args: Namespace) -> None:
    from bayes_dc.data.odds.taken import read_bets

    check_count("--top", args.top)
    check_table(args, f"competition,{OFFERS_HEADER}")
    backtest, bets = saved_backtest(args), args.bets and read_bets(args.bets, **_take_bets_reading(args))
    is_described = given(args, "model", "evidence", "half_life_days") or getattr(stated(args), "model", None)
    tested = backtest._model if backtest and not is_described else {}
    matches, fixtures = both_with_news(read_matches(args), read_fixtures(args.fixtures, args), args)
    result = dc.card(
        matches,
        fixtures,
        _odds_of_card(args),
        None if tested is None else options.model(args, tested),  # `card` refuses a backtest with no `Model`
        backtest=backtest,
        bets=bets,
        covariates=read_covariates(args),
        **given(args, "as_of", "days", "seed", "bankroll"),
        **betting_terms(args),
    )
    view = result._view(args.top)
    if args.output:
        show(view._replace(notes=()))  # which follow as remarks
    emit(args, result.table(), view, with_checksum=True)
    if args.report:
        dc.card_report(result, args.report, force=args.force)
        note(f"Wrote {args.report}.")


def _odds_of_card(args: Namespace) -> "pd.DataFrame | None":
    """The prices in the list of fixtures, and those of the other files for any other match."""
    from bayes_dc.betting.card import with_listed_prices

    others = odds_of_results(args)
    try:
        return with_listed_prices(others, read_odds([args.fixtures], args))
    except NoOddsError:
        if args.odds or stated(args):
            return others
        raise


def settle(args: Namespace) -> None:
    from bayes_dc.data.odds.taken import holds_bets

    # A shell turns cards/*.csv into several names, which come before the results.
    further = list(takewhile(holds_bets, args.matches))
    del args.matches[: len(further)]
    of_bets = _take_bets_reading(args)
    args.odds_format = None  # that of the bets says nothing of the bookmakers' files
    settlement = dc.settle(
        [args.bets, *further],
        read_matches(args) if args.matches else None,
        odds_of_results(args) if args.matches or args.odds else None,
        **of_bets,
        **betting_terms(args),
    )
    table = settlement.table()
    check_table(args, re.escape(",".join(table)))  # which ends with the user's own columns
    emit(args, table, settlement._view(BETS_SHOWN))
    if args.plot:
        write_plot(args.plot, dc.plots.bankroll(settlement, args.bankroll))


def _take_bets_reading(args: Namespace) -> dict[str, Any]:
    """The keywords for reading the bets. The options that are of the bets alone are then taken out of `args`."""
    keywords = reading(args) | given(args, "odds_format")
    args.date_order = None  # a spreadsheet may have turned the bets' dates, and not those of the results
    # The results need their own status, which shows a match to be awarded or postponed.
    args.column = [text for text in args.column if not re.match(r"(?i)\s*(status|result|outcome)\s*=\s*$", text)]
    return keywords
