"""A competition's chances as they stood after each round."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from bayes_dc import limits
from bayes_dc.competitions import views
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.season.results import read_given
from bayes_dc.competitions.simulating import simulate
from bayes_dc.data.columns import MATCH
from bayes_dc.data.matches import read_aliases
from bayes_dc.data.seasons.teams import teams_in
from bayes_dc.days import DAY, DateLike, read_date, to_day
from bayes_dc.display import Summarised, View
from bayes_dc.errors import BayesDCError, without_warnings
from bayes_dc.files import PathLike
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.walk import Fitter, walk_forward
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.runtime import choose_seed, progress_bar

DRAWS = 400  # for each earlier fit; the default number of runs can use no more
MOST_DAYS = 400


class Timeline(Summarised):
    """What `chances_over_time` returns.

    Attributes
    ----------
    simulations
        The `Simulation` of each day, earliest first.
    name, teams, events
        Those of the latest.
    """

    def __init__(self, simulations: list[Simulation], notes: list[str]) -> None:
        self.simulations = simulations
        self._notes = notes
        latest = simulations[-1]
        self.name = latest.name
        self.teams = latest.teams
        self.events = events = latest.events
        self._main_event = "champion" if "champion" in events else events[0]

    def table(self, ci_prob: float = CI_PROB) -> pd.DataFrame:
        """`Simulation.table` for each day, with its `as_of` and the number of matches `played` before it."""
        tables = {(day.as_of, day.matches()["home_goals"].count()): day.table(ci_prob) for day in self.simulations}
        return pd.concat(tables, names=["as_of", "played"]).droplevel(-1).reset_index()

    def notes(self) -> list[str]:
        """How the earlier days were forecast."""
        return list(self._notes)

    def _leaders(self, event: str, top: int) -> list[str]:
        """The teams whose chance of an event was ever highest, in the order in which they stand today."""
        return views.contenders(self.table().query("event == @event"), top)

    def _view(self, event: str | None = None, teams: Sequence[str] = ()) -> View:
        event = event or self._main_event
        table = views.over_time(self.table(), event, teams or self._leaders(event, views.CONTENDERS))
        return View(f"{self.name}: the chance of {event!r} over time", self.notes(), [table])


def chances_over_time(
    fit: Fit,
    competition: PathLike,
    *,
    dates: Iterable[DateLike] | None = None,
    n: int = 10_000,
    seed: int | None = 1,
    fitter: Fitter | None = None,
    progress: bool = True,
    **options: Any,
) -> Timeline:
    """The chances before the first match, after each round since, and on the fit's own day.

    Each earlier day has a Laplace fit of the results before it, so nothing is known with hindsight but who takes part.

    Parameters
    ----------
    dates
        The earlier days to forecast on, in place of one after each round.
    n
        The runs for each day.
    fitter
        For a model of your own: `fitter(earlier_matches, as_of)` returns a `Fit`, as in `backtest`.
    options
        Any other keywords of `simulate`. A row of `results` counts after its date, and an undated one on the last day.
        A deduction counts from its date, and an undated one on every day.
    """
    options |= {"n": n, "seed": choose_seed(seed), "progress": False}
    latest = simulate(fit, competition, **options)
    if dates is None:
        days = earlier_rounds(latest)
    else:
        days = sorted({read_date(day, "dates") for day in dates} - {fit.as_of})
        if days and days[-1] > fit.as_of:
            raise BayesDCError(f"dates must not be later than the fit's own day, {fit.as_of:%Y-%m-%d}.")
    simulations = []
    # Nothing can be done about a warning on an earlier day.
    with without_warnings(), progress_bar("Refitting", len(days), progress) as show:
        for _, earlier in simulate_earlier(fit, latest, days, options, fitter):
            simulations.append(earlier)
            show(len(simulations))
    simulations.append(latest)

    notes = [f"{len(simulations)} days, each with its own fit of earlier results and {n:,} runs."]
    if latest._deductions["date"].hasnans:
        notes.append("Deductions with no date apply on every day, including those before they were made.")
    notes += fit._notes
    notes += [f"{sentence} That holds on the last day only." for sentence in fit.adjustments]
    return Timeline(simulations, notes)


def _played(simulation: Simulation) -> pd.DataFrame:
    played = simulation.matches().dropna(subset=["date", "home_goals"])
    return played[played["date"] < simulation.as_of]


def earlier_rounds(latest: Simulation) -> list[pd.Timestamp]:
    """A season's first day, and the day after each round but the last, for which the simulation itself stands.

    A round ends when a team is about to play again, or a new stage to begin. A postponed match or two make no round.
    """
    played = _played(latest)
    days = []
    next_day = played["date"].min()
    busy: set[str] = set()
    begun: set[str] = set()
    for day, rows in played.groupby("date"):
        teams = set(teams_in(rows))
        stages = set(rows["stage"])
        entrants = teams_in(played[played["stage"].isin(stages)])
        if stages - begun or (teams & busy and 2 * len(busy) >= len(entrants)):
            days.append(next_day)
            busy.clear()
        busy |= teams
        begun |= stages
        next_day = day + DAY
    return days


def refit_earlier(fit: Fit, days: Iterable[pd.Timestamp], fitter: Fitter | None = None) -> Iterator[Fit]:
    """A quick fit as of each of these days that has a result before it."""
    model = fitter or fit._model_to_refit()
    data = fit._training_data
    numbers = [day for day in map(to_day, days) if day > data.history.day[0]]
    limits.check_limit("days", len(numbers), MOST_DAYS)
    return walk_forward(model, data, numbers, Sampler("laplace", DRAWS, chains=1, seed=fit.posterior.seed))


def simulate_earlier(
    fit: Fit, latest: Simulation, days: list[pd.Timestamp], options: dict[str, Any], fitter: Fitter | None = None
) -> Iterator[tuple[Fit, Simulation]]:
    """The fit and the simulation of the `latest` season on some earlier days. `options` go to `simulate`."""
    rules = latest.rules
    options = options | {"new_teams": latest.teams}
    if not rules.groups:  # an earlier fit has to be told which season is meant
        first_day = min(_played(latest)["date"], default=latest.start or latest.as_of)
        options |= {"teams": latest.teams, "start": first_day}
        if rules.table and rules.table.as_listed:
            options["fixtures"] = latest.matches()[[*MATCH, "neutral"]]
    if (results := options.get("results")) is not None:
        results = read_given(results, read_aliases(options.get("aliases")))
    for earlier in refit_earlier(fit, days, fitter):
        if results is not None:
            options["results"] = results[pd.to_datetime(results["date"]) < earlier.as_of]
        yield earlier, simulate(earlier, rules, **options)
