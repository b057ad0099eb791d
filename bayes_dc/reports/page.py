"""Putting a page together."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_dc import __version__
from bayes_dc.backtesting.results import Backtest
from bayes_dc.betting.comparison import Comparison, compare
from bayes_dc.betting.settings import Commission
from bayes_dc.bookmakers.books import Names
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.timeline import Timeline
from bayes_dc.data.matches import Source
from bayes_dc.data.odds import as_odds
from bayes_dc.diagnostics.views import checks
from bayes_dc.display import View, templates
from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike, check_replaceable, write_atomically
from bayes_dc.fits.fit import Fit
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.plots.subjects import expect
from bayes_dc.reports import competition_sections, fit_sections, price_sections
from bayes_dc.reports.sections import Section

MISSING_GLYPH = "Glyph .* missing from font"  # the browser draws the text, in its own fonts


def report(
    fit: Fit,
    path: PathLike = "report.html",
    *,
    forecast: Forecast | None = None,
    odds: Source | Comparison | None = None,
    simulation: Simulation | None = None,
    timeline: Timeline | None = None,
    questions: Sequence[pd.DataFrame] = (),
    backtest: Backtest | None = None,
    reference: Names = None,
    offered: Names = None,
    commission: Commission = None,
    event: str | None = None,
    truth: pd.DataFrame | None = None,
    title: str | None = None,
    ci_prob: float = CI_PROB,
    force: bool = False,
) -> Path:
    """Write one HTML file that works offline: a verdict, ratings, checks, and the data and settings used.

    Parameters
    ----------
    simulation
        Makes the page that competition's forecast: the sections of a site come first, and its bracket.
    timeline, questions
        Add to it the chances over time, and answers from `Simulation.chance`.
    forecast, backtest
        Each adds its section.
    odds
        Match prices to hold the forecast against, which is by default that of the fit's own fixtures; and
        outright prices for the simulation. Or what `compare` returns.
    reference, offered, commission, event
        For the odds, as in `compare`.
    truth
        True ratings to mark beside the fitted ones, where the league is invented.
    title
        By default the competition's name.
    force
        Replace a file at `path` even if it is not an earlier report.
    """
    tails(ci_prob)
    expect(fit, Fit)
    for value, kind in ((forecast, Forecast), (simulation, Simulation), (timeline, Timeline), (backtest, Backtest)):
        if value is not None:
            expect(value, kind)
    check_replaceable(path, "report", force)
    if timeline and not simulation:
        simulation = timeline.simulations[-1]
    if not all(simulation and isinstance(table, pd.DataFrame) and "question" in table for table in questions):
        raise BayesDCError("questions takes a list of answers from simulation.chance(...), and needs simulation= too.")
    terms = {"reference": reference, "offered": offered, "commission": commission, "ci_prob": ci_prob}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        further = _markets(fit, forecast, odds, simulation, backtest, event, terms)
        if forecast:
            further.insert(0, price_sections.matches(forecast, ci_prob))
        if backtest:
            further.append(price_sections.record(backtest))
        leading = (
            list(competition_sections.sections(fit, simulation, timeline, questions, ci_prob)) if simulation else []
        )
    notes = [*(simulation.notes() if simulation else []), *(timeline.notes() if timeline else [])]
    title = title or (simulation.name if simulation else "Dixon-Coles report")
    return write_atomically(path, analysts_page(fit, simulation, title, notes, leading, further, truth, ci_prob))


def analysts_page(
    fit: Fit,
    simulation: Simulation | None,
    title: str,
    notes: Sequence[str],
    leading: Sequence[Section] = (),
    further: Sequence[Section] = (),
    truth: pd.DataFrame | None = None,
    ci_prob: float = CI_PROB,
    over_time: bool = True,
) -> bytes:
    """The verdict, ratings, checks and settings, with sections before the ratings and `further` ones after them."""
    subtitles = [
        *([competition_sections.headline(simulation)] if simulation else []),
        f"Rated on {len(fit.matches):,} results of {len(fit.teams)} teams, as of {fit.as_of:%Y-%m-%d}. "
        f"Every band holds {ci_prob:.0%} unless it says otherwise.",
    ]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        ratings = fit_sections.ratings(fit, truth, ci_prob, simulation.teams if simulation else [], over_time)
        sections = [*leading, ratings, *further, fit_sections.checks(fit), fit_sections.settings(fit, ci_prob, notes)]
    diagnosis = fit.diagnose()
    return _render(
        title,
        sections,
        subtitles=subtitles,
        adjustments=fit.adjustments,
        diagnosis=diagnosis,
        alarms=View("", tables=[checks(diagnosis.alarms, "The checks that failed")]),
        before_verdict=len(leading) if diagnosis.trusted else 0,
    )


def card_report(card: Comparison, path: PathLike = "card.html", *, force: bool = False) -> Path:
    """Write a card as one HTML file that works offline."""
    expect(card, Comparison)
    check_replaceable(path, "report", force)
    return write_atomically(path, _render("The card", [Section("Offers", card._view())]))


def _render(title: str, sections: Sequence[Section], **about_fit: object) -> bytes:
    template = templates().get_template("reports/page.html.jinja")
    return template.render(about_fit, title=title, sections=sections, version=__version__).encode()


def _markets(
    fit: Fit,
    forecast: Forecast | None,
    odds: Source | Comparison | None,
    simulation: Simulation | None,
    backtest: Backtest | None,
    event: str | None,
    terms: dict[str, Any],
) -> list[Section]:
    """A section for the match odds, and one for the outright odds."""
    if odds is None or isinstance(odds, Comparison):
        return [price_sections.market(odds)] if odds else []
    prices, sections = as_odds(odds), []
    outright = prices["home_team"].isna()
    if not outright.all():
        forecast = forecast or fit.predict()
        notes = []
        if backtest and (objection := backtest._objection(forecast)):
            backtest, notes = None, [f"The backtest supports no stake here. {objection}"]
        sections.append(price_sections.market(compare(forecast, prices, backtest=backtest, **terms), *notes))
    if outright.any() and simulation is not None:
        sections.append(price_sections.market(compare(simulation, prices, event=event, **terms)))
    if not sections:
        raise BayesDCError("These are outright odds, so the report needs a simulation to hold them against.")
    return sections
