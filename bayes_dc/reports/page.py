"""The report on a fit, and the page of a card."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bayes_dc.backtesting.results import Backtest
from bayes_dc.betting.comparison import Comparison, compare
from bayes_dc.betting.settings import Commission
from bayes_dc.bookmakers.books import Names
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.timeline import Timeline
from bayes_dc.data.matches import Source
from bayes_dc.data.odds import as_odds
from bayes_dc.diagnostics.views import checks
from bayes_dc.display import View
from bayes_dc.errors import BayesDCError, as_list, check_type
from bayes_dc.files import PathLike, check_replaceable, write_atomically
from bayes_dc.fits.fit import Fit
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.reports import sections
from bayes_dc.reports.outlook import Outlook, match_chances
from bayes_dc.reports.rendering import render


def report(
    fit: Fit,
    path: PathLike = "report.html",
    *,
    forecast: Forecast | None = None,
    odds: Source | Comparison | None = None,
    simulation: Simulation | None = None,
    timeline: Timeline | None = None,
    questions: Sequence[pd.DataFrame] | pd.DataFrame = (),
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
    check_type(fit, Fit, "report takes a fit first")
    for part, kind in (forecast, Forecast), (simulation, Simulation), (timeline, Timeline), (backtest, Backtest):
        check_type(part, kind | None, f"{kind.__name__.lower()} must be a {kind.__name__}")
    check_replaceable(path, "report", force)
    if isinstance(questions, pd.DataFrame):
        questions = [questions]
    if timeline and not simulation:
        simulation = timeline.simulations[-1]
    are_answers = all(isinstance(each, pd.DataFrame) and "question" in each for each in as_list(questions))
    if questions and not (simulation and are_answers):
        raise BayesDCError("questions are answers from simulation.chance(...), and need simulation= too.")
    further = [sections.matches(forecast, ci_prob)] if forecast else []
    if isinstance(odds, Comparison):
        further.append(sections.market(odds))
    elif odds is not None:
        terms = {"reference": reference, "offered": offered, "commission": commission, "ci_prob": ci_prob}
        further += _markets(fit, forecast, as_odds(odds), simulation, backtest, event, terms)
    if backtest:
        further.append(sections.record(backtest))

    leading: dict[str, Any] = {}
    if simulation:
        earlier = timeline.table(ci_prob).query("as_of < @simulation.as_of") if timeline else None
        leading = {
            "outlook": Outlook(simulation, match_chances(fit, simulation), earlier, ci_prob),
            "questions": sections.questions(simulation, questions),
            "places": sections.places(simulation),
        }
    title = title or (simulation.name if simulation else "Dixon-Coles report")
    notes = timeline.notes() if timeline else []
    return write_atomically(path, analysts_page(fit, simulation, title, notes, further, truth, ci_prob, **leading))


def analysts_page(
    fit: Fit,
    simulation: Simulation | None,
    title: str,
    notes: Sequence[str] = (),
    further: Sequence[sections.Section] = (),
    truth: pd.DataFrame | None = None,
    ci_prob: float = CI_PROB,
    **leading: Any,
) -> bytes:
    """The verdict, the ratings, any `further` sections, the checks, and the settings with any `notes`.

    `leading` is what `report.html.jinja` needs to open with the competition.
    """
    teams, notes = (simulation.teams, [*simulation.notes(), *notes]) if simulation else ([], notes)
    ratings = sections.ratings(fit, teams, truth, ci_prob)
    page = render(
        "reports/report",
        title=title,
        fit=fit,
        simulation=simulation,
        ci_prob=ci_prob,
        alarms=View("", tables=[checks(fit.diagnose().alarms, "The checks that failed")]),
        sections=[ratings, *further, sections.checks(fit), sections.settings(fit, ci_prob, notes)],
        **leading,
    )
    return page.encode()


def card_report(card: Comparison, path: PathLike = "card.html", *, force: bool = False) -> Path:
    """Write a card as one HTML file that works offline."""
    check_replaceable(path, "report", force)
    page = render("reports/page", title="The card", sections=[sections.Section("Offers", card._view())])
    return write_atomically(path, page.encode())


def _markets(
    fit: Fit,
    forecast: Forecast | None,
    prices: pd.DataFrame,
    simulation: Simulation | None,
    backtest: Backtest | None,
    event: str | None,
    terms: dict[str, Any],
) -> Iterator[sections.Section]:
    """A section for the match odds, and one for the outright odds."""
    outright = prices["home_team"].isna()
    if not outright.all():
        forecast, notes = forecast or fit.predict(), []
        if backtest and (objection := backtest._objection(forecast)):
            backtest, notes = None, [f"The backtest supports no stake here. {objection}"]
        yield sections.market(compare(forecast, prices, backtest=backtest, **terms), *notes)
    elif not simulation:
        raise BayesDCError("These are outright odds, so the report needs a simulation to hold them against.")
    if simulation and outright.any():
        yield sections.market(compare(simulation, prices, event=event, **terms))
