"""Plots of match prices."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bayes_dc import limits
from bayes_dc.betting.comparison import Comparison
from bayes_dc.data.columns import MATCH
from bayes_dc.errors import BayesDCError, check_choice, listing
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.plots import style
from bayes_dc.posterior.forecast import Forecast

SIDE_COLOURS = {1: [style.BLUE], 2: [style.BLUE, style.ORANGE], 3: [style.BLUE, style.GREY, style.ORANGE]}
FEWEST_GOALS, MOST_GOALS, LUMPED = 5, 10, 0.02  # the last row of a grid holds about this much, or less


def first_fixtures(forecast: Forecast, count: int) -> Forecast:
    """The forecast of the first few fixtures alone, to spare pricing the rest."""
    style.expect(forecast, Forecast, "fit.predict")
    limits.check_count("top", count)
    return forecast.head(count)


def score_grid(forecast: Forecast, fixture: int = 0, *, width: float = 5.2) -> Figure:
    """The chance of each score, for the fixture at this position. The last row and column hold all above."""
    style.expect(forecast, Forecast, "fit.predict")
    limits.check_count("fixture", fixture, least=0)
    if fixture >= len(forecast):
        raise BayesDCError(f"fixture is a position from 0 to {len(forecast) - 1}; got {fixture}.")
    grid = np.pad(forecast.grids(fixture).mean, (0, MOST_GOALS))
    home, draw, away = np.tril(grid, -1).sum(), np.trace(grid), np.triu(grid, 1).sum()
    for axis in (0, 1):
        last = np.clip(np.searchsorted(grid.sum(axis=1 - axis).cumsum(), 1 - LUMPED) + 1, FEWEST_GOALS, MOST_GOALS)
        grid = np.add.reduceat(grid, np.arange(last + 1), axis)

    host, guest = (style.short(forecast.fixtures[side].iloc[fixture]) for side in ("home_team", "away_team"))
    subtitle = f"Scores in percent. Home {home:.1%}, draw {draw:.1%}, away {away:.1%}"
    with style.canvas(f"{host} v {guest}", subtitle, width, min(0.82 * width, 5)) as (figure, (ax,)):
        style.draw_cells(ax, grid, 9 if grid.shape[1] < 9 else 7.5, ".1f", 0.0005)
        for goals in range(min(grid.shape) - 1):
            ax.add_patch(Rectangle((goals - 0.5, goals - 0.5), 1, 1, fill=False, edgecolor=style.ORANGE, linewidth=1.5))
        for ticks, size in zip((ax.yaxis, ax.xaxis), grid.shape, strict=True):
            ticks.set_ticks(range(size), [*map(str, range(size - 1)), f"{size - 1}+"])
        ax.set(xlim=(-0.53, grid.shape[1] - 0.5), ylim=(grid.shape[0] - 0.5, -0.53))
        ax.set(xlabel=f"{guest} goals", ylabel=f"{host} goals")
        ax.xaxis.set_label_position("top")
        ax.tick_params(labeltop=True, labelbottom=False, labelcolor=style.INK)
    return figure


def prices(
    forecast: Forecast, market: str = "1x2", *, top: int = 10, ci_prob: float = CI_PROB, width: float = style.WIDTH
) -> Figure:
    """The bands on one market of two or three selections, for the first `top` fixtures."""
    table = first_fixtures(forecast, top).prices(market, ci_prob)
    table["row"] = np.arange(len(table)) // (len(table) // min(top, len(forecast)))
    subtitle = f"{market}, with {ci_prob:.0%} bands{_some(top, len(forecast), 'fixtures')}"
    return _bands("Match probabilities", subtitle, table, width)


def plottable_markets(table: pd.DataFrame) -> list[str]:
    """The markets of a comparison that have few enough selections to plot, the main ones first."""
    selections = table.groupby("market")["selection"].nunique()
    markets = selections.index[(selections <= max(SIDE_COLOURS)) | ("home_team" not in table)]
    return sorted(markets, key=lambda market: (market not in ("1x2", "champion"), market != "total"))


def comparison(
    comparison: Comparison, market: str | None = None, *, top: int | None = None, width: float = style.WIDTH
) -> Figure:
    """Our bands with the market's fair probabilities marked on them: the `top` 10 fixtures or 24 teams.

    `market` is a value of the comparison's own column, such as "1x2", "total" or "champion". Where a
    fixture has several lines, the first is shown.
    """
    style.expect(comparison, Comparison, "dc.compare")
    table = comparison.table()
    markets = plottable_markets(table)
    market = market or [*markets, ""][0]
    check_choice("market", market, markets)
    table, outright = table[table["market"] == market], "home_team" not in table
    key = ["selection"] if outright else MATCH
    table = table.drop_duplicates([*key, "selection"])
    table = table.assign(row=table.groupby(key, sort=False, dropna=False).ngroup())
    top = (24 if outright else 10) if top is None else top
    limits.check_count("top", top)

    some = _some(top, table["row"].nunique(), "teams" if outright else "fixtures")
    table = table[table["row"] < top]
    sources = listing((table["bookmaker"] + " " + table["timing"]).unique().tolist(), 2)
    subtitle = f"{market}: our {comparison.ci_prob:.0%} bands, and {sources} prices without their margin{some}"
    return _bands("Our bands against the market", subtitle, table, width)


def _some(shown: int, total: int, what: str) -> str:
    return f". The first {shown} of {total:,} {what}" * (shown < total)


def _bands(title: str, subtitle: str, table: pd.DataFrame, width: float) -> Figure:
    """A `row` for each fixture or team, holding a band for each of its selections."""
    firsts = table.drop_duplicates("row")
    if "home_team" in table:
        home, away = (firsts[side].map(style.short) for side in ("home_team", "away_team"))
        lines, sides = table["line"].map(lambda line: "" if np.isnan(line) else f" {line:g}"), table["selection"]
        # A line that every fixture shares goes in the key.
        if firsts["line"].nunique() > 1:
            home += lines[firsts.index]
        else:
            sides = sides + lines
        labels = home + "\nv " + away
    else:
        labels, sides = firsts["selection"].map(style.short), pd.Series("our band", table.index)
    side, names = pd.factorize(sides)
    if len(names) not in SIDE_COLOURS:
        raise BayesDCError(f"This plot takes a market of up to three selections, such as '1x2'; got {len(names)}.")
    table = table.assign(y=table["row"] + 0.27 * (side - (len(names) - 1) / 2))

    height = 1.1 + len(firsts) * (0.46 if "home_team" in table else style.ROW)
    with style.canvas(title, subtitle, width, height) as (figure, (ax,)):
        for (position, rows), colour in zip(table.groupby(side), SIDE_COLOURS[len(names)], strict=True):
            ends = rows["probability"], rows["lower"], rows["upper"]
            style.draw_bands(ax, rows["y"], *ends, colour, label=names[position].capitalize())
        for verdict, label in {"within band": "Market, inside", "disagreement": "Market, outside"}.items():
            if "verdict" in table and len(rows := table[table["verdict"] == verdict]):
                style.draw_marks(ax, rows["y"], rows["market_probability"], label, verdict == "disagreement")
        style.label_rows(ax, labels.tolist())
        style.stripe_rows(ax, len(labels))
        style.as_percent(ax.xaxis, int(width))
        ax.set_xlim(*np.clip(ax.get_xlim(), 0, 1))
        style.add_key(figure, [ax], 5 if width >= 6 else len(names) if len(names) > 1 else 2)
    return figure
