"""The sections that every report has: ratings, checks, and the data and settings used."""

from collections.abc import Sequence

import pandas as pd

from bayes_dc import plots
from bayes_dc.display import CellTable, View
from bayes_dc.errors import DataError
from bayes_dc.fits import views
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.posterior import IMPORTED
from bayes_dc.reports.pictures import WIDTH, picture
from bayes_dc.reports.sections import Section

FEWEST_MATCH_DAYS = 20  # for ratings over time to be worth drawing
DAYS_REFITTED = 12
MOST_TEAMS = 36  # in the plot of ratings, which takes the strongest


def ratings(fit: Fit, truth: pd.DataFrame | None, ci_prob: float, teams: list[str], over_time: bool) -> Section:
    """Who is strong, at what, and since when: of those among `teams` that have a rating, or if none has, of all."""
    table = fit.ratings(ci_prob)
    if table["team"].isin(teams).any():
        table = table[table["team"].isin(teams)]
    names = table["team"].tolist()
    pictures = [
        picture(
            plots.ratings(fit, names[:MOST_TEAMS], truth=truth, ci_prob=ci_prob, width=WIDTH),
            "Further right is stronger. A team at +0.1 scores about 10% more, and concedes about 10% fewer, than an "
            "average one. Where two bands overlap a lot, the order of the two teams is not settled.",
        ),
        picture(
            plots.attack_defence(fit, names, width=WIDTH),
            "The best teams are at the top right. Those above the dotted line are better in defence than in attack, "
            "so their matches have fewer goals. A point is named only where there is room.",
        ),
    ]
    notes = [*fit._notes]
    if fit._recipe is None:
        notes.append("Strength over time is left out, because imported draws cannot be fitted again.")
    elif over_time and fit.matches["date"].nunique() >= FEWEST_MATCH_DAYS:
        caption = "How this model rates today's four strongest teams on earlier days."
        try:
            figure = plots.ratings_over_time(fit, names[:4], points=DAYS_REFITTED, ci_prob=ci_prob, width=WIDTH)
            pictures.append(picture(figure, caption))
        except DataError as error:  # such as team covariates that were not known then
            notes.append(f"Strength over time is left out. {error}")
    return Section("Ratings", View("", notes, views.ratings(table, fit.leagues(ci_prob))), pictures)


# A check, the plot that goes with it, and how to read that.
CHECK_PLOTS = (
    (
        "goals",
        plots.predictive,
        "Each diamond is a real figure, weighted as the fit weights its matches, and each band is what the model "
        "produces. One or two just outside their bands is ordinary luck.",
    ),
    (
        "prior_conflict",
        plots.prior_posterior,
        "A posterior much narrower than its prior was learnt from the results. One far out in the prior's tail may be "
        "a conflict. Both curves are scaled to the same height.",
    ),
    (
        "rhat",
        plots.traces,
        "Sound chains overlap in one band of noise. A colour that drifts, or sits apart, has not converged.",
    ),
)


def checks(fit: Fit) -> Section:
    """Every check, with the plots of those that were run."""
    diagnosis = fit.diagnose()
    pictures = [picture(plot(fit, width=WIDTH), caption) for check, plot, caption in CHECK_PLOTS if check in diagnosis]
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
