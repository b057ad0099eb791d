"""The sections of a report that are made of a result's own tables and its plots."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from bayes_dc import plots
from bayes_dc.backtesting.results import Backtest
from bayes_dc.betting.comparison import Comparison
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.views import answers
from bayes_dc.display import PAGE_ROWS, CellTable, View
from bayes_dc.fits import views
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.posterior import IMPORTED
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.plots.brackets import COLUMN, WHOLE_WIDTH
from bayes_dc.plots.matches import plottable_markets

WIDTH = 4.5  # inches: legible on a phone as it is, and two to a row on a desk
MOST_RATINGS = 36  # teams in the plot of ratings, which takes the strongest
MOST_POSITIONS = 24  # teams, beyond which the cells are too small to read at this width

# How to read each plot, by its name.
CAPTIONS = {
    "ratings": "Further right is stronger. A team at +0.1 scores about 10% more, and concedes about 10% fewer, than an "
    "average one. Where two bands overlap a lot, the order of the two teams is not settled.",
    "attack_defence": "The best teams are at the top right. Those above the dotted line are better in defence than in "
    "attack, so their matches have fewer goals. A point is named only where there is room.",
    "predictive": "Each diamond is a real figure, weighted as the fit weights its matches, and each band is what the "
    "model produces. One or two just outside their bands is ordinary luck.",
    "prior_posterior": "A posterior much narrower than its prior was learnt from the results. One far out in the "
    "prior's tail may be a conflict. Both curves are scaled to the same height.",
    "traces": "Sound chains overlap in one band of noise. A colour that drifts, or sits apart, has not converged.",
    "bracket": "Each place is judged alone, so these are not the ties of any one run.",
    "positions": "Darker is likelier, and each row adds up to 100%. A long streak is a place far from settled.",
    "prices": "The point is the probability to use. The band is how far it could be out because the teams' ratings are "
    "uncertain. The home team is named first.",
    "score_grid": "The first fixture in detail. Draws are outlined, with home wins below them and away wins above. "
    "Every market is a sum of these cells.",
    "comparison": "Each diamond is the bookmaker's probability. A filled one lies outside our band: that is a "
    "disagreement, and more often our mistake than theirs.",
    "calibration": "On the dashed line, things happened as often as the model said. Below it they happened less often. "
    "A wide band means few forecasts.",
}
# The betting rules whose profit is drawn, if they placed a bet.
PROFIT_CAPTIONS = {
    "disagreement": "If the model's edges were real, the solid line would stay in the band around the dashed one.",
    "anchored": "The best offers against the reference. Trust their value at the close more than their profit.",
}
# The plot that goes with a check.
CHECK_PLOTS: dict[str, Callable[..., Figure]] = {
    "goals": plots.predictive,
    "prior_conflict": plots.prior_posterior,
    "rhat": plots.traces,
}


class Picture(NamedTuple):
    """A plot, and a sentence on how to read it. A `wide` one has a row to itself, and scrolls on a phone."""

    svg: Markup
    caption: str
    wide: bool


class Section(NamedTuple):
    """A view under a heading, with plots between its notes and its tables."""

    heading: str
    view: View
    pictures: Sequence[Picture] = ()


def picture(plot: Callable[..., Figure], *subject: Any, caption: str = "", **options: Any) -> Picture:
    """Draw a plot as SVG whose text stays text, to be searched and to be set in the reader's own fonts.

    It is wide if the `options` give it a `width` of its own.
    """
    drawn, caption = io.StringIO(), caption or CAPTIONS[plot.__name__]
    svg_settings: Any = {"svg.fonttype": "none", "svg.hashsalt": caption, "savefig.bbox": "standard"}
    with warnings.catch_warnings(), matplotlib.rc_context(svg_settings):
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure: Any = plot(*subject, **{"width": WIDTH} | options)
        # Settle the layout as SVG measures it. Left to `savefig`, that would cost a second drawing of the figure.
        figure.set_dpi(72)
        FigureCanvasSVG(figure)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(drawn, format="svg")
    # The file's own header names outside addresses, and its groups have the same ids in every figure.
    body = re.sub(r'<g id="[^"]*"', "<g", drawn.getvalue().partition("</metadata>")[2])
    opening = Markup('<svg viewBox="0 0 {0:g} {1:g}" style="min-width: {0:g}px" role="img" aria-label="{2}">')
    svg = opening.format(*72 * figure.get_size_inches(), figure.get_suptitle()) + Markup(body)
    return Picture(svg, caption, "width" in options)


# On the fit


def ratings(fit: Fit, teams: list[str], truth: pd.DataFrame | None, ci_prob: float) -> Section:
    """The ratings of those among `teams` that have one or, if none has, of all."""
    table = fit.ratings(ci_prob)
    if (is_chosen := table["team"].isin(teams)).any():
        table = table[is_chosen]
    names = table["team"]
    pictures = [
        picture(plots.ratings, fit, names[:MOST_RATINGS], truth=truth, ci_prob=ci_prob),
        picture(plots.attack_defence, fit, names),
    ]
    return Section("Ratings", View("", fit._notes, views.ratings(table, fit.leagues(ci_prob))), pictures)


def checks(fit: Fit) -> Section:
    """Every check, with the plots of those that were run."""
    diagnosis = fit.diagnose()
    pictures = [picture(plot, fit) for check, plot in CHECK_PLOTS.items() if check in diagnosis]
    return Section("Checks", diagnosis._view(), pictures)


def settings(fit: Fit, ci_prob: float, notes: Sequence[str]) -> Section:
    """All that is needed to repeat the fit, and any further notes."""
    chosen: dict[str, object] = {
        "as_of": fit.as_of.date(),
        "method": fit.method,
        "chains": fit.chains,
        "draws": fit.draws // fit.chains,
        "game_state": bool(fit.game_state),
    }
    if fit.method != IMPORTED:
        chosen["seed"] = fit.posterior.seed
    if fit.model is not None:
        chosen |= pd.json_normalize(fit.model.to_dict()).iloc[0].to_dict()
    caption = "The arguments of dc.fit, dc.Model and dc.Priors, with those chosen from the data filled in."
    tables = [
        views.results_used(fit.matches.assign(weight=fit.weights)),
        views.effects(fit.effects(ci_prob)),
        CellTable.of("Settings", caption, {"Setting": chosen, "Value": map(str, chosen.values())}),
    ]
    return Section("Data and settings", View("", list(dict.fromkeys([*fit.describe(), *notes])), tables))


# On a competition


def questions(simulation: Simulation, asked: Sequence[pd.DataFrame]) -> View:
    """What goes before the chances: any supposition that they rest on, and the answers to any questions."""
    suppositions = [note for note in simulation.notes() if note.startswith(("Conditional", "What-if"))]
    return View("", suppositions, [answers(pd.concat(asked, ignore_index=True))] if asked else [])


def places(simulation: Simulation) -> Section:
    """The bracket and the final positions, as far as the competition has them."""
    pictures = []
    if (rounds := len(simulation.rounds)) > 1:
        width = min(max(WIDTH, (rounds + 0.5) * COLUMN), WHOLE_WIDTH)
        pictures.append(picture(plots.bracket, simulation, width=width))
    if simulation.has_table and len(simulation.teams) <= MOST_POSITIONS:
        pictures.append(picture(plots.positions, simulation))
    return Section("Outlook", View(""), pictures)


# On prices


def matches(forecast: Forecast, ci_prob: float) -> Section:
    """Match probabilities and the first fixture's scores."""
    pictures = [picture(plots.prices, forecast, ci_prob=ci_prob), picture(plots.score_grid, forecast)]
    return Section("Forecast", forecast._view(ci_prob), pictures)


def market(comparison: Comparison, *notes: str) -> Section:
    """Our bands against prices, for matches or outrights, with any further notes."""
    table, view = comparison.table(), comparison._view().head(PAGE_ROWS)
    pictures = [picture(plots.comparison, comparison, name) for name in plottable_markets(table)[:2]]
    heading = "Against the market" if "home_team" in table else "Outright odds"
    return Section(heading, view._replace(notes=[*view.notes, *notes]), pictures)


def record(backtest: Backtest) -> Section:
    """How the model did on matches that it had not seen."""
    pictures = [picture(plots.calibration, backtest)]
    for rule, caption in PROFIT_CAPTIONS.items():
        if len(backtest.quotes) and (backtest.bets(rule)["model"] == backtest.models[0]).any():
            pictures.append(picture(plots.profit, backtest, rule, caption=caption))
    return Section("Backtest", backtest._view(["market", "bookmaker", "league", "season"]), pictures)
