"""The `price` command."""

import re
from argparse import Namespace
from typing import TYPE_CHECKING, Any

import bayes_dc as dc
from bayes_dc.cli.options import given, read_fixtures, saved_fit
from bayes_dc.cli.output import check_table, emit, show, table_format
from bayes_dc.cli.team_news import predict
from bayes_dc.data.columns import GOALS, HALF_TIME_GOALS, TEAMS
from bayes_dc.display import View
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd

HEADER = (
    "date,home_team,away_team(,minute,home_goals,away_goals,home_red_cards,away_red_cards)?,market,selection,line,"
    "probability,lower,upper,fair_odds,fair_odds_lower,fair_odds_upper(,p_win,p_half_win,p_push,p_half_loss,p_loss)?,"
    "neutral,new_team(,adjusted)?"
)
# The options that hold a number for each side, and the arguments of `Forecast.in_play` that those are.
PAIRS = {
    "score": GOALS,
    "red_cards": ["home_red_cards", "away_red_cards"],
    "half_time": HALF_TIME_GOALS,
}


def run(args: Namespace) -> None:
    import pandas as pd

    source = args.fixtures
    if len(source) > 2:
        raise BayesDCError('Give two teams or one file. Put a name with spaces in quotes, as in "Man City".')
    if len(source) == 2:
        has_two_to_play = args.legs == 2 and not args.first_leg  # the match that is named is the second leg
        source = pd.DataFrame([source[::-1], source] if has_two_to_play else [source], columns=TEAMS)
    check_table(args, HEADER)
    forecast = predict(saved_fit(args), read_fixtures(source, args) if args.fixtures else None, args)
    if given(args, "minute", "added_minutes", *PAIRS):
        forecast = forecast.in_play(**_state(args))
    prices = _prices(forecast, args)
    if table_format(args) == "table":
        show(view(forecast, prices, args.ci_prob))
    else:  # no cells are made, as there may be a million
        emit(args, prices, View("", forecast.notes()))


def view(forecast: "dc.Forecast", prices: "pd.DataFrame", ci_prob: float) -> View:
    """Some prices of a forecast, fixture by fixture."""
    from bayes_dc.forecasting.views import by_bet

    table = by_bet(forecast.fixtures, prices, forecast.states or (), [*forecast._labels(), "neutral"])
    return View(f"Prices as of {forecast.as_of:%Y-%m-%d}, with {ci_prob:.0%} bands", forecast.notes(), [table])


def _state(args: Namespace) -> dict[str, Any]:
    """The arguments of `Forecast.in_play`."""
    if not (args.minute and args.score):
        raise BayesDCError("A price in play needs both --minute and --score, as in --minute 60 --score 1-0.")
    state = given(args, "minute", "added_minutes")
    for option, text in given(args, *PAIRS).items():
        state.update(zip(PAIRS[option], _pair(option, text), strict=True))
    return state


def _pair(option: str, text: str) -> list[int]:
    """The two numbers in an option such as --score 1-0."""
    if not (found := re.fullmatch(r"(\d+) ?[-:–] ?(\d+)", text.strip())):
        raise BayesDCError(f"Write --{option.replace('_', '-')} like 1-0; got {text!r}.")
    return list(map(int, found.groups()))


def _prices(forecast: "dc.Forecast", args: Namespace) -> "pd.DataFrame":
    """The prices of the markets that are named, fixture by fixture."""
    import pandas as pd

    markets = ",".join(args.market or ["1x2"]).split(",")
    others = [market for market in markets if market.strip().lower() != "to_qualify"]
    if others == markets:
        if args.legs or args.first_leg or args.no_extra_time or args.away_goals:
            raise BayesDCError("--legs, --first-leg, --no-extra-time and --away-goals go with --market to_qualify.")
        return forecast.prices(markets, args.ci_prob)
    first_leg = None
    if args.first_leg:
        if len(forecast) > 1:
            raise BayesDCError("--first-leg is the score of one tie, so name its two teams.")
        first_leg = dict(zip(forecast.fixtures[TEAMS].iloc[0], _pair("first_leg", args.first_leg), strict=True))
    ties = forecast.to_qualify(
        args.legs, first_leg, extra_time=not args.no_extra_time, **given(args, "away_goals", "ci_prob")
    )
    prices = pd.concat([forecast.prices(others, args.ci_prob), ties]) if others else ties
    return forecast.fixtures[forecast._labels()].drop_duplicates().merge(prices)
