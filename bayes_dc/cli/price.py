"""Price one match, a file of fixtures, or the fixtures that came with the results.

examples:
  bayes-dc price epl.nc Arsenal Chelsea --market 1x2 --market total:2.5 --market ah:-0.25
  bayes-dc price epl.nc fixtures.csv --market all -o prices.csv
  bayes-dc price epl.nc Arsenal Chelsea --market first_half:1x2 --market "1x2&btts"
  bayes-dc price epl.nc Arsenal Chelsea --minute 60 --score 1-0 --red-cards 0-1
  bayes-dc price cup.nc Arsenal Inter --market to_qualify --first-leg 0-1
  bayes-dc price epl.nc Arsenal Chelsea --starters starters.csv --starters today.csv
"""

import re
from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bayes_dc as dc
from bayes_dc.cli import options, output, team_news
from bayes_dc.display import View
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd

HEADER = (
    "date,home_team,away_team(,minute,home_goals,away_goals,home_red_cards,away_red_cards)?,market,selection,line,"
    "probability,lower,upper,fair_odds,fair_odds_lower,fair_odds_upper(,p_win,p_half_win,p_push,p_half_loss,p_loss)?,"
    "neutral,new_team(,adjusted)?"
)
SCORE = r"(\d+) ?[-:–] ?(\d+)", "1-0"
# Each option of a match in play: the pattern of one value, an example, and the arguments of `Forecast.in_play`.
COUNTS = {
    "score": (*SCORE, ["home_goals", "away_goals"]),
    "red_cards": (*SCORE, ["home_red_cards", "away_red_cards"]),
    "half_time": (*SCORE, ["home_goals_ht", "away_goals_ht"]),
    "added_minutes": (r"(\d+)", "4", ["added_minutes"]),
}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_saved_fit(parser)
    parser.add_argument("fixtures", nargs="*", metavar="HOME AWAY | FILE", help="two teams, or a file of fixtures")
    parser.add_argument("-m", "--market", action="append", help="such as 1x2 (default), total:2.5, ah:-0.25, btts, all")
    options.add_neutral(parser)
    options.add_new_teams(parser)
    group = parser.add_argument_group("in play", "For several fixtures, give one value each, with commas between.")
    group.add_argument("--minute", help="the minutes played: such as 60, 45+2, HT or 90+4")
    group.add_argument("--score", metavar="H-A", help="the score so far, such as 1-0")
    group.add_argument("--red-cards", metavar="H-A", help="the players sent off (default 0-0)")
    group.add_argument("--half-time", metavar="H-A", help="the half-time score, for the markets of halves")
    group.add_argument("--added-minutes", metavar="N", help="the added time announced for this half")
    group = parser.add_argument_group("for --market to_qualify")
    group.add_argument("--legs", type=int, choices=[1, 2], help="2 if both are to play; two teams name the second")
    group.add_argument(
        "--first-leg", metavar="H-A", help="its goals, with this leg's home side first; one for each tie"
    )
    group.add_argument("--no-extra-time", action="store_true", help="a level tie goes straight to penalties")
    group.add_argument("--away-goals", action="store_true", help="away goals settle a tie that is level on aggregate")
    team_news.add_arguments(parser)
    options.add_reading(parser)
    options.add_table_output(parser)


def _state(args: Namespace) -> dict[str, Any]:
    """The arguments of `Forecast.in_play`."""
    if not (args.minute and args.score):
        raise BayesDCError("A price in play needs both --minute and --score, as in --minute 60 --score 1-0.")
    lists: dict[str, Any] = {"minute": args.minute.split(",")}
    for option, text in options.given(args, *COUNTS).items():
        pattern, example, names = COUNTS[option]
        lists |= zip(names, zip(*_counts(option, text, pattern, example), strict=True), strict=True)
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def _counts(option: str, text: str, pattern: str, example: str) -> list[list[int]]:
    """The numbers in each of an option's values, which have commas between."""
    found = [re.fullmatch(pattern, value.strip()) for value in text.split(",")]
    if not all(found):
        raise BayesDCError(f"Write --{option.replace('_', '-')} like {example}; got {text!r}.")
    return [list(map(int, value.groups())) for value in found if value]


def _to_qualify(forecast: "dc.Forecast", args: Namespace) -> "pd.DataFrame":
    first_leg = None
    if args.first_leg:
        ties, scores = (
            forecast.fixtures[["home_team", "away_team"]].to_numpy(),
            _counts("first_leg", args.first_leg, *SCORE),
        )
        if len(scores) != len(ties):
            raise BayesDCError(f"Give --first-leg a score for each of the {len(ties)} ties, with commas between.")
        first_leg = dict(zip(ties.flat, chain(*scores), strict=True))
    rules = {"extra_time": not args.no_extra_time, "away_goals": args.away_goals, "ci_prob": args.ci_prob}
    return forecast.to_qualify(args.legs, first_leg, **rules)


def _prices(forecast: "dc.Forecast", args: Namespace) -> "pd.DataFrame":
    """The prices of the markets that are named, fixture by fixture."""
    import pandas as pd

    markets = ",".join(args.market or ["1x2"]).split(",")
    others = [market for market in markets if market.strip().lower() != "to_qualify"]
    if others == markets:
        if args.legs or args.first_leg or args.no_extra_time or args.away_goals:
            raise BayesDCError("--legs, --first-leg, --no-extra-time and --away-goals go with --market to_qualify.")
        return forecast.prices(markets, args.ci_prob)
    parts = [forecast.prices(others, args.ci_prob)] if others else []
    return (
        forecast.fixtures[forecast._labels()].drop_duplicates().merge(pd.concat([*parts, _to_qualify(forecast, args)]))
    )


def view(forecast: "dc.Forecast", prices: "pd.DataFrame", ci_prob: float) -> View:
    """Some prices of a forecast, fixture by fixture."""
    from bayes_dc.forecasting.views import by_bet

    table = by_bet(forecast.fixtures, prices, forecast.states or (), [*forecast._labels(), "neutral"])
    return View(f"Prices as of {forecast.as_of:%Y-%m-%d}, with {ci_prob:.0%} bands", forecast.notes(), [table])


def run(args: Namespace) -> None:
    import pandas as pd

    if len(args.fixtures) > 2:
        raise BayesDCError('Give two teams or one file. Put a name with spaces in quotes, as in "Man City".')
    if len(args.fixtures) == 2:
        legs = [args.fixtures]
        if args.legs == 2 and not args.first_leg:  # the match that is named is the second leg
            legs.insert(0, args.fixtures[::-1])
        source = pd.DataFrame(legs, columns=["home_team", "away_team"])
    else:
        source = args.fixtures = list(map(Path, args.fixtures))  # as paths, they are guarded as inputs
    output.check_table_output(args, HEADER)
    fit = options.saved_fit(args)
    fixtures = options.fixtures(source, args) if args.fixtures else None
    forecast = fit.predict(team_news.for_fit(fit, fixtures, args), neutral=args.neutral, new_teams=args.new_teams)
    if options.given(args, "minute", *COUNTS):
        forecast = forecast.in_play(**_state(args))
    prices = _prices(forecast, args)
    if output.table_format(args) == "table":
        output.show(view(forecast, prices, args.ci_prob))
    else:  # no cells are made, as there may be a million
        output.emit(args, prices, View("", forecast.notes()))
