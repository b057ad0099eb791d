"""Plots of ratings."""

import pandas as pd
from matplotlib.figure import Figure

from bayes_dc import limits
from bayes_dc.days import DateLike
from bayes_dc.diagnostics import rating_history
from bayes_dc.errors import BayesDCError
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.plots.labels import name_points
from bayes_dc.plots.style import (
    BLUE,
    GREY,
    WIDTH,
    as_dates,
    canvas,
    check_width,
    draw_bands,
    draw_curve,
    draw_marks,
    panels_canvas,
    rows_canvas,
    short,
)
from bayes_dc.plots.subjects import Named, chosen_teams, expect, scope

MOST_NAMES, MOST_PANELS = 40, 24


def _chosen(fit: Fit, teams: Named, top: int | None, ci_prob: float = CI_PROB) -> pd.DataFrame:
    """The ratings of the named teams, or else of the strongest current ones."""
    expect(fit, Fit)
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
            if not {"team", "attack", "defence"} <= set(getattr(truth, "columns", ())):
                raise BayesDCError("truth must be a table with the columns team, attack and defence.")
            strength = truth.groupby("team")[["attack", "defence"]].last().mean(axis=1)
            draw_marks(ax, table["team"].map(strength), "True", filled=False)
        ax.set_xlabel("Log goals above average")
    return figure


def attack_defence(fit: Fit, teams: Named = None, *, top: int | None = None, width: float = WIDTH) -> Figure:
    """Attack against defence. Names go on as many points as there is room for, strongest first."""
    table = _chosen(fit, teams, top)
    points, size = table[["attack", "defence"]].to_numpy(), 10 if len(table) > MOST_NAMES else 26
    with canvas("Attack against defence", scope(fit, len(table)), width, min(width + 0.3, 5.6)) as (figure, (ax,)):
        ax.scatter(table["attack"], table["defence"], size, BLUE, linewidths=0, alpha=0.5)
        ax.margins(0.13, 0.07)
        ax.autoscale_view()
        ax.set(xlabel="Attack: scores more →", ylabel="Defence: concedes fewer →", autoscale_on=False)
        ax.axline((0, 0), slope=1, color=GREY, linewidth=0.7, linestyle=":", zorder=0.6)
        named = name_points(figure, ax, points, table["team"].map(short), MOST_NAMES)
        # Solid points show, in a crowd, which ones the names belong to.
        ax.scatter(points[named, 0], points[named, 1], size, BLUE)
    return figure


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
    check_width(width)
    history = rating_history(fit, start, points, ci_prob).set_index("date")
    columns = min(len(names), int(width // 2))
    results = "all the results" if fit.posterior.as_it_stood(fit.as_of) else "earlier results alone"
    subtitle = f"Each day's rating from {results}, with its {ci_prob:.0%} band"
    if fit.adjustments:
        subtitle += ", before your adjustments"
    titles = names.map(short)
    with panels_canvas("Strength over time", subtitle, titles, width, columns, sharex=True, sharey=True) as (
        figure,
        axes,
    ):
        for ax, name in zip(axes, names, strict=True):
            draw_curve(ax, history[history["team"] == name], "strength", marker="o", markersize=4, markevery=[-1])
            as_dates(ax, history.index, width / columns)
    return figure
