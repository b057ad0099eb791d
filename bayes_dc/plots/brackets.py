"""The knockout rounds of a simulated competition, drawn as a bracket."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.display import as_chance, event_name
from bayes_dc.errors import BayesDCError, check_choice
from bayes_dc.plots.style import GREY, LIGHT, SHADES, WIDTH, canvas, short
from bayes_dc.plots.subjects import check_subject, scope

COLUMN, GAP = 1.38, 0.16  # inches: the least for a round, and what its lines take of that
WHOLE_WIDTH = 10.5  # inches, with room for every round of a World Cup
LINE, TIE = 0.19, 0.48  # inches: the height of a team, and the least from one tie to the next
TEXT, LETTERS = 8.0, 14  # its size in points, and its letters to an inch
DARKEST = 0.42  # of the shades, for a team that is sure of its place


def bracket(simulation: Simulation, first_round: str | None = None, *, width: float = WIDTH) -> Figure:
    """The likeliest team in each place of the bracket, with its chance of being there.

    It starts from `first_round`, and by default shows as many of the last rounds as there is room for.
    """
    check_subject(simulation, Simulation)
    if (table := simulation.bracket()).empty:
        raise BayesDCError(f"{simulation.name} has no knockout round to draw.")
    # Ties between losers, such as the match for third place, are left out.
    table = table[~table["slot"].isin("L" + table["tie"]).groupby(table["tie"]).transform("all")]
    rounds = list(table["round"].unique())
    first_round = first_round or rounds[-int(width / COLUMN) :][0]
    check_choice("round", first_round, rounds)
    rounds = rounds[rounds.index(first_round) :]
    places = _likeliest(table[table["round"].isin(rounds)])
    height = max(TIE * places.groupby("round")["tie"].nunique().max(), 1)
    places["y"] = _heights(places, rounds, height)
    step = min(width / len(rounds), 1.6 * COLUMN)
    letters = int(LETTERS * (step - GAP))
    places["x"] = places["round"].map(rounds.index) * step

    subtitle = f"{scope(simulation)}. The likeliest team in each place, and its chance of being there"
    with canvas(f"{simulation.name}: the bracket", subtitle, width, height + 0.45) as (figure, (ax,)):
        ax.set(xlim=(0, width - GAP), ylim=(height, -0.3))
        ax.set_axis_off()
        for at, name in enumerate(rounds):
            ax.text(at * step, -0.17, short(event_name(name), letters), size=TEXT, color=GREY, va="center")
        _draw_places(ax, places, step - GAP, letters)
    return figure


def _likeliest(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each side of each tie. A team takes only its likeliest place in a round, unless nobody else can."""
    ranked = table.sort_values("probability", ascending=False, kind="stable")
    chosen, taken = [], set[tuple[str, object]]()
    for row in ranked.itertuples():
        claims = {(row.tie, row.side), (row.round, row.team)}
        if taken.isdisjoint(claims):
            chosen.append(row.Index)
            taken |= claims
    return pd.concat([ranked.loc[chosen], ranked]).drop_duplicates(["tie", "side"]).sort_index()


def _heights(places: pd.DataFrame, rounds: list[str], height: float) -> pd.Series:
    """Each place's inches from the top. A round's ties are evenly spaced, in the order of the places that they fill."""
    heights = pd.Series(np.nan, places.index)
    for name in reversed(rounds):
        own, leads_to = places[places["round"] == name], heights.groupby(places["feeds_from"]).first()
        ties = own["tie"].drop_duplicates()
        rank = ties.map(leads_to).rank(method="first", na_option="bottom").set_axis(ties)
        heights[own.index] = (own["tie"].map(rank) - 0.5) * height / len(ties) + (own["side"] - 0.5) * LINE
    return heights


def _draw_places(ax: Axes, places: pd.DataFrame, box: float, letters: int) -> None:
    """A box of this width for each place, which holds so many `letters`, with a line from the tie that fills it."""
    shades = SHADES(DARKEST * places["probability"])
    ax.barh("y", box, LINE, "x", data=places, color=shades, edgecolor=LIGHT, linewidth=0.6, clip_on=False)
    middles = places.groupby("tie")[["x", "y"]].mean()
    for row in places.itertuples():
        if row.feeds_from in middles.index:
            x, y = middles.loc[row.feeds_from]
            ax.step([x + box, row.x - GAP / 2, row.x], [y, y, row.y], color=LIGHT, linewidth=0.8, zorder=0)
        # A team that is there in every run needs no figure.
        figure = "" if row.probability == 1 else as_chance(row.probability, decimals=0)
        text: dict[str, Any] = {"size": TEXT, "va": "center_baseline", "in_layout": False}
        ax.text(row.x + 0.05, row.y, short(row.team, letters - len(figure)), **text)
        ax.text(row.x + box - 0.04, row.y, figure, ha="right", **text)
