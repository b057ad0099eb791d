"""Plots of ratings."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from bayes_dc import limits
from bayes_dc.days import DateLike
from bayes_dc.diagnostics import rating_history
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.maths.scores import Floats
from bayes_dc.plots.style import (
    DPI,
    GREY,
    WIDTH,
    as_dates,
    canvas,
    draw_bands,
    draw_curve,
    draw_marks,
    panels_canvas,
    rows_canvas,
    short,
    text_width,
)
from bayes_dc.plots.subjects import Named, check_subject, chosen_teams, scope

MOST_PANELS = 24
NAME_SIZE, NAME_GAP = 8.0, 4.0  # points: the text beside a mark, and its distance from it


def _chosen(fit: Fit, teams: Named, top: int | None, ci_prob: float = CI_PROB) -> pd.DataFrame:
    """The ratings of the named teams, or else of the strongest current ones."""
    check_subject(fit, Fit)
    table = fit.ratings(ci_prob)
    if teams is None:
        table = table[table["current"]]
    return table[table["team"].isin(chosen_teams(table["team"], teams, top))].reset_index(drop=True)


def ratings(
    fit: Fit,
    teams: Named = None,
    *,
    top: int | None = 30,
    truth: pd.DataFrame | None = None,
    ci_prob: float = CI_PROB,
    width: float = WIDTH,
) -> Figure:
    """The strength of the named `teams`, or of the `top` few, with bands. `top=None` shows every current team.

    `truth` is a table of `team`, `attack` and `defence` to mark beside them, such as `ExampleLeague.ratings`.
    """
    table = _chosen(fit, teams, top, ci_prob).rename(columns={"strength_lower": "lower", "strength_upper": "upper"})
    subtitle = f"{scope(fit, len(table))}, with {ci_prob:.0%} bands"
    with rows_canvas("Team strength", subtitle, table["team"].map(short), width) as (figure, (ax,)):
        draw_bands(ax, table, "strength")
        if truth is not None:
            strength = truth.groupby("team")[["attack", "defence"]].last().mean(axis=1)
            draw_marks(ax, table["team"].map(strength), "True", filled=False)
        ax.set_xlabel("Log goals above average")
    return figure


def attack_defence(fit: Fit, teams: Named = None, *, top: int | None = None, width: float = WIDTH) -> Figure:
    """Attack against defence. Names go on as many points as there is room for, strongest first."""
    table = _chosen(fit, teams, top)
    with canvas("Attack against defence", scope(fit, len(table)), width, min(width, 5.6)) as (figure, (ax,)):
        ax.plot(table["attack"], table["defence"], "o", markersize=4, alpha=0.7)
        ax.margins(0.13, 0.07)
        ax.autoscale_view()
        ax.set(xlabel="Attack: scores more →", ylabel="Defence: concedes fewer →", autoscale_on=False)
        ax.axline((0, 0), slope=1, color=GREY, linewidth=0.7, linestyle=":")
        _name_points(ax, table["team"].map(short), table[["attack", "defence"]].to_numpy())
    return figure


def _name_points(ax: Axes, names: pd.Series, points: Floats) -> None:
    """Write each name to the right or the left of its point, unless it would cover a point or an earlier name."""
    scale = 72 / DPI  # to points. Laying out the figure later only enlarges the axes, so names stay apart.
    centres, frame = scale * ax.transData.transform(points), Bbox(scale * ax.bbox.get_points())
    taken = [Bbox([centre, centre]) for centre in centres]
    for name, point, (x, y) in zip(names, points, centres, strict=True):
        length = text_width(name, NAME_SIZE)
        for offset in (NAME_GAP, -NAME_GAP - length):
            box = Bbox.from_bounds(x + offset, y - NAME_SIZE / 2, length, NAME_SIZE).padded(2)
            if frame.count_contains(box.get_points()) == 2 and not box.count_overlaps(taken):
                ax.annotate(name, point, (offset, 0), textcoords="offset points", size=NAME_SIZE, va="center")
                taken.append(box)
                break


def ratings_over_time(
    fit: Fit,
    teams: Named = None,
    *,
    top: int = 6,
    start: DateLike | None = None,
    points: int = 24,
    ci_prob: float = CI_PROB,
    width: float = WIDTH,
) -> Figure:
    """Strength as it stood on earlier days, a panel for each team. See `dc.diagnostics.rating_history`."""
    names = _chosen(fit, teams, top)["team"]
    limits.check_limit("teams in one plot over time", len(names), MOST_PANELS)
    history = rating_history(fit, start, points, ci_prob).set_index("date")
    columns = min(len(names), int(width // 2))
    subtitle = f"Each day's rating before any adjustment, with its {ci_prob:.0%} band"
    titles = names.map(short)
    with panels_canvas("Strength over time", subtitle, titles, width, columns, sharex=True, sharey=True) as (
        figure,
        axes,
    ):
        for ax, name in zip(axes, names, strict=True):
            draw_curve(ax, history[history["team"] == name], "strength", marker="o", markersize=4, markevery=[-1])
            as_dates(ax, history.index, width / columns)
    return figure
