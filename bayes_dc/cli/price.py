"""The `price` command."""

import re
from argparse import Namespace
from itertools import chain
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
# The options of a match in play that hold numbers, and the arguments of `Forecast.in_play` that those are.
COUNTS = {
    "score": GOALS,
    "red_cards": ["home_red_cards", "away_red_cards"],
    "half_time": HALF_TIME_GOALS,
    "added_minutes": ["added_minutes"],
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
    if given(args, "minute", *COUNTS):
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
    lists = {"minute": args.minute.split(",")}
    for option, text in given(args, *COUNTS).items():
        lists |= zip(COUNTS[option], zip(*_counts(option, text), strict=True), strict=True)
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def _counts(option: str, text: str) -> list[list[int]]:
    """The numbers in an option's values: "1-0,2-2" gives `[[1, 0], [2, 2]]`."""
    pattern, example = (r"\d+", "4") if option == "added_minutes" else (r"\d+ ?[-:–] ?\d+", "1-0")
    values = text.split(",")
    if not all(re.fullmatch(pattern, value.strip()) for value in values):
        raise BayesDCError(f"Write --{option.replace('_', '-')} like {example}; got {text!r}.")
    return [list(map(int, re.findall(r"\d+", value))) for value in values]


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
        scores = _counts("first_leg", args.first_leg)
        if len(scores) != len(forecast):
            raise BayesDCError(f"Give --first-leg a score for each of the {len(forecast)} ties, with commas between.")
        first_leg = dict(zip(forecast.fixtures[TEAMS].stack(), chain(*scores), strict=True))
    ties = forecast.to_qualify(
        args.legs, first_leg, extra_time=not args.no_extra_time, **given(args, "away_goals", "ci_prob")
    )
    prices = pd.concat([forecast.prices(others, args.ci_prob), ties]) if others else ties
    return forecast.fixtures[forecast._labels()].drop_duplicates().merge(prices)
