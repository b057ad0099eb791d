"""Plots of a simulated competition: its chances, how they came about, and the matches that will move them."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayes_dc.competitions import views
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.timeline import Timeline
from bayes_dc.display import as_chance, event_name
from bayes_dc.errors import BayesDCError, check_choice, check_choices
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.plots.style import (
    BLUE,
    COLOURS,
    INK,
    LIGHT,
    ORANGE,
    RED,
    ROW,
    SMALL,
    WIDTH,
    add_key,
    as_dates,
    as_percent,
    canvas,
    draw_bands,
    draw_cells,
    draw_curve,
    label_rows,
    room_beside,
    rows_canvas,
    short,
    title_panel,
)
from bayes_dc.plots.subjects import Named, check_subject, chosen_teams, first, scope

LEAST_SHOWN = 0.005
PANEL = 0.95  # inches: the least for an event
FIGURES = 34  # points, for a column of chances
SMALLEST_TEXT = 6.5  # points
LINE_COLOURS = (*COLOURS, "#56B4E9", INK, "#8C6D31")
OUTCOMES = {"Loses": (RED, "v"), "Draws": (ORANGE, "o"), "Wins": (BLUE, "^")}


def _axis_end(chances: pd.Series) -> float:
    """A little beyond the largest of some chances."""
    return float(np.clip(1.05 * chances.max(), 0.01, 1))


def _events(simulation: Simulation, events: Named, most: int) -> list[str]:
    """The events asked for, or as many of the main ones as there is room for."""
    if events is None:
        if {"final", "champion"} <= set(simulation.events):
            ladder = [event for event in (*simulation.rounds, "champion") if event in simulation.events]
            return ladder[-min(most, 3) :]  # more would leave the bands too short to read
        *others, last = simulation.events  # in a league, the title comes first and relegation last
        return [*others[: max(most - 1, 1)], last][:most]
    return check_choices("event", events, simulation.events)


def _draw_chances(ax: Axes, rows: pd.DataFrame) -> None:
    """One event's bands, with the figures in a column to their left."""
    draw_bands(ax, rows, markersize=3.8)
    as_percent(ax.xaxis)
    ax.set_xlim(0, _axis_end(rows["upper"]))
    ax.locator_params("x", nbins="auto", min_n_ticks=2, prune="both")
    ax.tick_params(axis="y", pad=FIGURES)
    for row in rows.itertuples():
        text = as_chance(row.probability, row.status, row.event, decimals=0)
        ax.annotate(text, (0, row.Index), (-4, 0), textcoords="offset points", size=8, ha="right", va="center_baseline")


def chances(
    simulation: Simulation,
    events: Named = None,
    teams: Named = None,
    *,
    top: int | None = 24,
    ci_prob: float = CI_PROB,
    width: float = WIDTH,
) -> Figure:
    """Each team's chance of some events, with bands. By default a tournament's last rounds, or a league's prizes."""
    check_subject(simulation, Simulation)
    table = simulation.table(ci_prob).merge(simulation.status())
    names = chosen_teams(table["team"], teams, top)
    labels = list(map(short, names))
    room = room_beside(labels, width)
    shown = _events(simulation, events, int(room / PANEL))

    subtitle = f"{scope(simulation, len(names))}, with {ci_prob:.0%} bands"
    with rows_canvas(simulation.name, subtitle, labels, width, len(shown)) as (figure, axes):
        for ax, event in zip(axes, shown, strict=True):
            rows = table[(table["event"] == event) & table["team"].isin(names)]
            _draw_chances(ax, rows.reset_index())
            title_panel(ax, short(event_name(event)), room / len(shown) + 0.2)
    return figure


def positions(
    simulation: Simulation, teams: Named = None, *, stage: str | None = None, top: int | None = 48, width: float = WIDTH
) -> Figure:
    """The chance of each final position, in the league or in the team's group."""
    check_subject(simulation, Simulation)
    table = simulation.positions(stage=stage)
    names = chosen_teams(table["team"], teams, top)
    grid = table.pivot_table("probability", "team", "position", fill_value=0).loc[names]
    places, labels = grid.columns, grid.index.map(short)
    if "group" in table:
        labels += " · " + table.groupby("team")["group"].first()[names].map(short)
    size = min(72 * room_beside(labels, width) / len(places) / 1.5, SMALL)  # for two digits to fit a cell

    subtitle = f"{simulation.name}. {scope(simulation, len(names))}. Chances in percent"
    with canvas("Final positions", subtitle, width, 0.45 + ROW * len(names)) as (figure, (ax,)):
        draw_cells(ax, grid.to_numpy(), size, ".0f", LEAST_SHOWN if size >= SMALLEST_TEXT else np.inf)
        label_rows(ax, labels)
        marked = places[:: math.ceil(8 / size)]  # as many as there is room to number
        ax.set_xticks(marked - 1, marked)
        ax.tick_params(axis="x", labeltop=True)
    return figure


def chances_over_time(
    timeline: Timeline,
    event: str | None = None,
    teams: Named = None,
    *,
    top: int = 4,
    ci_prob: float = CI_PROB,
    width: float = WIDTH,
) -> Figure:
    """Some teams' chance of an event after each round, with bands. By default the title, and its `top` contenders."""
    check_subject(timeline, Timeline)
    event = event or timeline._main_event
    check_choice("event", event, timeline.events)
    names = chosen_teams(timeline.teams, teams, top)
    if len(names) > len(LINE_COLOURS):
        raise BayesDCError(f"This plot can tell {len(LINE_COLOURS)} teams apart. Name fewer, or lower top.")
    if teams is None:
        names = timeline._leaders(event, top)
    table = timeline.table(ci_prob).query("event == @event and team in @names").set_index("as_of")

    subtitle = f"{timeline.name}. Refitted on each day, with {ci_prob:.0%} bands"
    with canvas(f"{event_name(event)}: chances over time", subtitle, width, 3.4) as (figure, (ax,)):
        for team, colour in zip(names, LINE_COLOURS, strict=False):
            # The space keeps a name that starts with an underscore in the key.
            label = f" {short(team)}"
            draw_curve(ax, table[table["team"] == team], colour=colour, marker="o", markersize=2.2, label=label)
        ax.set(ylim=(0, _axis_end(table["upper"])), xmargin=0)
        as_percent(ax.yaxis)
        as_dates(ax, table.index, width)
        add_key(figure)
    return figure


def importance(
    simulation: Simulation, events: Named = None, teams: Named = None, *, top: int = 10, width: float = WIDTH
) -> Figure:
    """How far each side's coming match can move its chances: the `top` largest swings, one for each team."""
    check_subject(simulation, Simulation)
    table = simulation.importance(events)
    table = table[table["team"].isin(chosen_teams(simulation.teams, teams))]
    if table.empty:
        raise BayesDCError(f"No coming match of {simulation.name} has these teams in it.")
    rows = views.by_side(views.most_at_stake(table))
    rows = rows.loc[first(rows.index, top)]
    labels = [f"{short(row.team)}: {event_name(row.event)}\nv {short(row.opponent)}" for row in rows.itertuples()]
    subtitle = f"{simulation.name}. {scope(simulation)}. The chance in the runs with each result"
    with rows_canvas("What one match is worth", subtitle, labels, width) as (figure, (ax,)):
        outcomes = rows[list(OUTCOMES)].dropna(axis=1, how="all")
        ax.hlines(rows.index, outcomes.min(axis=1), outcomes.max(axis=1), color=LIGHT, linewidth=2)
        ax.plot(rows["probability"], rows.index, "|", color=INK, markersize=13, label="Today", clip_on=False)
        for name in outcomes:
            colour, marker = OUTCOMES[name]
            ax.plot(rows[name], rows.index, marker, color=colour, label=name, clip_on=False)
        as_percent(ax.xaxis)
        ax.locator_params("x", nbins=4)
        ax.set_xlim(0, _axis_end(outcomes.max()))
    return figure
