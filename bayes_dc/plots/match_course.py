"""The chances through one match, from kick-off to the whistle."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayes_dc.data.columns import GOALS
from bayes_dc.display import with_line
from bayes_dc.errors import BayesDCError
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.states import BIN_STARTS, HALF_TIME, Moment, read_moment, split_minutes
from bayes_dc.plots.matches import assumed, one_fixture, side_colours
from bayes_dc.plots.style import INK, SMALL, STRIPE, WIDTH, add_key, as_percent, canvas, draw_curve

type Minutes = Iterable[float | str] | float | str | None

# The moments that are priced, beside those of events: enough for smooth curves, with the usual added time.
USUAL = [*range(0, 80, 3), "45+1", "45+2", "HT", *range(80, 91), "90+1", "90+2", "90+3", "90+4", "FT"]
MOST_DRAWS = 1000  # more would not show
NO_EVENT, HOME_GOAL, AWAY_GOAL, HOME_RED, AWAY_RED = range(-1, 4)


def _moments(minutes: Minutes) -> list[Moment]:
    if isinstance(minutes, str) or not isinstance(minutes, Iterable):
        minutes = split_minutes(minutes)
    return list(map(read_moment, minutes))


def _minutes_played(moments: list[Moment]) -> dict[Moment, float]:
    """Where each of these moments, given in order, lies on an axis on which each half is followed by its added time."""
    clock = [BIN_STARTS[moment.time_bin] + moment.played for moment in moments]
    # The clock goes back to 45 at half-time, and to 90 at the whistle.
    return dict(zip(moments, np.diff(clock, prepend=0).clip(0).cumsum(), strict=True))


def _mark_events(ax: Axes, events: pd.DataFrame) -> None:
    """A line for each event, under the new score or the side that lost a player. Neighbours' labels are staggered."""
    for (x, home_goals, away_goals, kind), height in zip(events.itertuples(), cycle((1.02, 1.075))):
        text = {HOME_RED: "home red", AWAY_RED: "away red"}.get(kind, f"{home_goals}-{away_goals}")
        ax.axvline(x, color=INK, linewidth=0.7, linestyle=":")
        ax.text(x, height, text, ha="center", size=SMALL)


def in_play(
    forecast: Forecast,
    home_goal_minutes: Minutes = None,
    away_goal_minutes: Minutes = None,
    home_red_card_minutes: Minutes = None,
    away_red_card_minutes: Minutes = None,
    *,
    market: str = "1x2",
    until: float | str = "FT",
    fixture: int = 0,
    ci_prob: float = CI_PROB,
    width: float = WIDTH,
) -> Figure:
    """The chances in one market through a match, given the minutes of its goals and red cards.

    Each is a list such as `[17, "90+4"]`, or text such as "17;90+4". `until` is the minute that a match still in
    play has reached. `market` has up to three selections, and `fixture` is a position in the forecast.
    """
    match, host, guest = one_fixture(forecast, fixture)
    given = home_goal_minutes, away_goal_minutes, home_red_card_minutes, away_red_card_minutes
    events = [(moment, kind) for kind, minutes in enumerate(given) for moment in _moments(minutes)]
    last, colours = read_moment(until), side_colours(len(parse_markets(market)))
    if events and (latest := max(events)[0]) > last:
        raise BayesDCError(f"There is an event at minute {latest}, after the match has reached {last}.")
    position = _minutes_played(sorted({*_moments(USUAL), last, *dict(events)}))

    # An event has a point just before it, and one just after.
    moments, kinds = zip(*sorted([*((each, NO_EVENT) for each in position if each <= last), *events]), strict=True)
    counts = np.equal.outer(range(len(given)), kinds).cumsum(axis=1)  # (4, n_points), in the order of `given`
    first_half = np.array([moment < HALF_TIME for moment in moments])
    home_ht, away_ht = np.where(first_half, np.nan, counts[:2, first_half][:, -1:])
    course = match.thin(MOST_DRAWS).take([0] * len(moments))
    course = course.in_play(list(map(str, moments)), *counts, home_goals_ht=home_ht, away_goals_ht=away_ht)
    prices, x = course.prices(market, ci_prob), pd.Index(map(position.get, moments))

    names = with_line(prices[: len(colours)]).str.replace("_", " ").str.capitalize()
    names = names.replace({"Home": host, "Away": guest})
    subtitle = f"{market} through the match, with {ci_prob:.0%} bands{assumed(match)}"
    with canvas(f"{host} v {guest}", subtitle, width, 3.6) as (figure, (ax,)):
        for side, colour in enumerate(colours):
            # The space keeps a name that starts with an underscore in the key.
            draw_curve(ax, prices[side :: len(colours)].set_index(x), colour=colour, label=f" {names[side]}")
        at = {minute: position[read_moment(minute)] for minute in USUAL}
        for start, end in ((45, "HT"), (90, "FT")):
            ax.axvspan(at[start], at[end], color=STRIPE, linewidth=0, zorder=0)
        points = course.fixtures[GOALS].assign(kind=kinds).set_index(x)
        _mark_events(ax, points[points["kind"] != NO_EVENT])
        ticks = range(0, 91, 15)
        ax.set_xticks([at[minute] for minute in ticks], map(str, ticks))
        ax.set(xlim=(0, at["FT"]), ylim=(0, 1), xlabel="Minute. Added time is shaded")
        ax.grid(False, axis="x")
        as_percent(ax.yaxis)
        add_key(figure)
    return figure
