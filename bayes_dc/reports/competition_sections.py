"""The sections that make a report a competition's forecast page."""

from collections.abc import Iterator, Sequence

import pandas as pd

from bayes_dc import plots
from bayes_dc.competitions import views
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.timeline import Timeline
from bayes_dc.display import View
from bayes_dc.fits.fit import Fit
from bayes_dc.plots.brackets import COLUMN, WHOLE_WIDTH
from bayes_dc.reports.newspaper import long_date
from bayes_dc.reports.outlook import Outlook, match_chances
from bayes_dc.reports.pictures import WIDTH, picture
from bayes_dc.reports.sections import Section

MOST_POSITIONS = 24  # teams, beyond which the cells are too small to read at this width


def headline(simulation: Simulation) -> str:
    """The competition's dates."""
    dates = {"Forecast as of": simulation.as_of, "First day:": simulation.start, "Last day:": simulation.end}
    return " ".join(f"{words} {long_date(day)}." for words, day in dates.items() if day is not None)


def sections(
    fit: Fit, simulation: Simulation, timeline: Timeline | None, questions: Sequence[pd.DataFrame], ci_prob: float
) -> Iterator[Section]:
    """The sections of a site's page on the competition, with any answers, and then its bracket and positions."""
    earlier = None if timeline is None else timeline.table(ci_prob).query("as_of < @simulation.as_of")
    outlook = Outlook(simulation, match_chances(fit, simulation), earlier, ci_prob=ci_prob)
    # A reader must learn that the chances rest on a supposition before anything else.
    chances, *rest = outlook.sections(
        note for note in simulation.notes() if note.startswith(("Conditional", "What-if"))
    )
    answers = [views.answers(pd.concat(questions, ignore_index=True))] if questions else []
    yield chances._replace(view=chances.view._replace(tables=[*answers, *chances.view.tables]))
    yield from rest

    pictures = []
    if (rounds := simulation.bracket()["round"].nunique()) > 1:
        caption = "Each place is judged alone, so these are not the ties of any one run."
        width = min(max(WIDTH, (rounds + 0.5) * COLUMN), WHOLE_WIDTH)
        pictures.append(picture(plots.bracket(simulation, width=width), caption, wide=True))
    if simulation.has_table and len(simulation.teams) <= MOST_POSITIONS:
        caption = "Darker is likelier, and each row adds up to 100%. A long streak is a place far from settled."
        pictures.append(picture(plots.positions(simulation, width=WIDTH), caption))
    if pictures:
        yield Section("Outlook", View(""), pictures)
