"""Plots of match prices, and of our bands against the market's."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayes_dc.betting.comparison import Comparison
from bayes_dc.data.columns import MATCH, TEAMS
from bayes_dc.display import figures, with_line
from bayes_dc.errors import BayesDCError, check_choice
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    WIDTH,
    as_percent,
    canvas,
    draw_bands,
    draw_cells,
    draw_marks,
    rows_canvas,
    short,
)
from bayes_dc.plots.subjects import check_subject, first

MOST_GOALS = 6  # the last row and column of a grid hold this many or more
SIDE_COLOURS = {1: [BLUE], 2: [BLUE, ORANGE], 3: [BLUE, GREY, ORANGE]}
MARKS = {"within band": "Market, inside", "disagreement": "Market, outside"}


def one_fixture(forecast: Forecast, fixture: int) -> tuple[Forecast, str, str]:
    """The forecast of the fixture at this position alone, and its two teams."""
    check_subject(forecast, Forecast)
    match = forecast.take([fixture])
    host, guest = match.fixtures[TEAMS].iloc[0]
    return match, short(host), short(guest)


def assumed(forecast: Forecast) -> str:
    """Sentences for the end of a subtitle, on what the prices assume."""
    text = ""
    if forecast.states:
        text += f". In play: {forecast.states[0]}" if len(set(forecast.states)) == 1 else ". In play"
    if forecast.adjustments:
        text += ". With your adjustments"
    return text


def side_colours(selections: int) -> list[str]:
    """A colour for each selection of a market, which must have few enough to tell apart."""
    if selections not in SIDE_COLOURS:
        raise BayesDCError(f"This plot takes a market of up to three selections, such as '1x2'; got {selections}.")
    return SIDE_COLOURS[selections]


def score_grid(forecast: Forecast, fixture: int = 0, *, width: float = 5.2) -> Figure:
    """The chance of each score, for the fixture at this position. The last row and column hold all above."""
    match, host, guest = one_fixture(forecast, fixture)
    goals, grid = np.arange(MOST_GOALS + 1), np.pad(match._scores.grids()[0], (0, MOST_GOALS))
    grid = np.add.reduceat(np.add.reduceat(grid, goals), goals, axis=1)
    subtitle = f"Scores in percent, with draws outlined{assumed(match)}"
    with canvas(f"{host} v {guest}", subtitle, width, min(0.82 * width, 5)) as (figure, (ax,)):
        draw_cells(ax, grid, 9, ".1f", 0.0005)
        draws = goals[:-1]
        ax.bar(draws, 1, 1, draws - 0.5, fill=False, edgecolor=ORANGE, linewidth=1.5, clip_on=False)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_ticks(goals, [*map(str, draws), f"{MOST_GOALS}+"])
        ax.invert_yaxis()
        ax.set(xlabel=f"{guest} goals", ylabel=f"{host} goals")
        ax.xaxis.set_label_position("top")
        ax.tick_params(labeltop=True, labelbottom=False, labelcolor=INK)
    return figure


def prices(
    forecast: Forecast, market: str = "1x2", *, top: int = 10, ci_prob: float = CI_PROB, width: float = WIDTH
) -> Figure:
    """The bands on one market of two or three selections, for the first `top` fixtures."""
    check_subject(forecast, Forecast)
    shown = forecast.take(first(range(len(forecast)), top))
    table = shown.prices(market, ci_prob)
    table["row"] = table.index // (len(table) // len(shown))
    subtitle = f"{market}, with {ci_prob:.0%} bands{assumed(shown)}"
    return _selection_bands("Match probabilities", subtitle, table, len(forecast), width)


def plottable_markets(table: pd.DataFrame) -> list[str]:
    """The markets of a comparison that have few enough selections to plot, the main ones first."""
    selections = table.groupby("market")["selection"].nunique()
    markets = selections.index[(selections <= max(SIDE_COLOURS)) | ("home_team" not in table)]
    return sorted(markets, key=lambda market: (market not in ("1x2", "champion"), market != "total"))


def comparison(
    comparison: Comparison, market: str | None = None, *, top: int | None = None, width: float = WIDTH
) -> Figure:
    """Our bands with the market's fair probabilities marked on them: the `top` 10 fixtures or 24 teams.

    `market` is a value of the comparison's own column, such as "1x2", "total" or "champion". Where a
    fixture has several lines, the first is shown.
    """
    check_subject(comparison, Comparison)
    table = comparison.table()
    markets = plottable_markets(table)
    market = market or [*markets, ""][0]
    check_choice("market", market, markets)
    key, usual_top = (MATCH, 10) if "home_team" in table else (["selection"], 24)
    table = table[table["market"] == market].drop_duplicates([*key, "selection"])
    rows = table.groupby(key, sort=False, dropna=False).ngroup()
    table = table.assign(row=rows)[rows.isin(first(rows, usual_top if top is None else top))]
    subtitle = f"{market}: our {comparison.ci_prob:.0%} bands, and the reference prices without their margin"
    return _selection_bands("Our bands against the market", subtitle, table, rows.nunique(), width)


def _selection_bands(title: str, subtitle: str, table: pd.DataFrame, total: int, width: float) -> Figure:
    """A `row` for each fixture or team, of `total`, which holds a band for each of its selections."""
    firsts = table.drop_duplicates("row")
    if len(firsts) < total:
        subtitle += f". The first {len(firsts)} of {total:,}"
    if "home_team" in table:
        home, away = (firsts[side].map(short) for side in TEAMS)
        sides = with_line(table)
        if firsts["line"].nunique() > 1:  # the key can hold only a line that every fixture shares
            home, sides = home + " " + figures(firsts["line"], "g"), table["selection"]
        labels = home + "\nv " + away
    else:
        labels, sides = firsts["selection"].map(short), pd.Series("our band", table.index)
    side, names = pd.factorize(sides)
    colours = side_colours(len(names))
    table = table.set_index(table["row"] + 0.27 * (side - (len(names) - 1) / 2))

    with rows_canvas(title, subtitle, labels, width) as (figure, (ax,)):
        for position, rows in table.groupby(side):
            draw_bands(ax, rows, colour=colours[position], label=names[position].capitalize())
        for verdict, label in MARKS.items():
            if "verdict" in table and len(rows := table[table["verdict"] == verdict]):
                draw_marks(ax, rows["market_probability"], label, filled=verdict == "disagreement")
        as_percent(ax.xaxis)
        ax.set_xlim(*np.clip(ax.get_xlim(), 0, 1))
    return figure
