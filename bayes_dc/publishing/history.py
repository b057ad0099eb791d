"""A season's earlier forecasts, for its pages: those in the record, and those worked out for days that it lacks."""

from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from bayes_dc.competitions.timeline import earlier_rounds, simulate_earlier
from bayes_dc.days import DAY
from bayes_dc.errors import BayesDCError, DataError, without_warnings
from bayes_dc.publishing.forecasting import Forecaster
from bayes_dc.publishing.record import FORECASTS, Record, Tables, parse
from bayes_dc.reports.outlook import match_chances

EARLIER_RUNS = 5000
EARLIEST_MATCH_FORECAST = 120 * DAY  # before a season, as its first match may be forecast in the close season


def work_out(forecaster: Forecaster, kept: Record, saved: Mapping[str, bytes]) -> Tables:
    """Forecasts for the rounds that the record lacks.

    Each comes from a Laplace fit of the results before its day. Those in the `saved` files of an earlier update serve
    while their inputs are unchanged.
    """
    latest, simulation = forecaster.fit, forecaster.simulation
    recorded = kept.read("seasons", forecaster.settings.slug)
    published = set(recorded["played"][recorded["as_of"].between(forecaster.first_day, latest.as_of)])
    rounds = [day for day in earlier_rounds(simulation) if (forecaster.played_days < day).sum() not in published]
    inputs = {day: forecaster.inputs_on(day) for day in rounds}

    try:
        tables = {name: parse(name, saved[name]) for name in FORECASTS}
    except DataError:  # as on the first update
        tables = {name: rows[:0] for name, rows in forecaster.today.items()}
    parts = {name: [own[own["as_of"].map(inputs).astype("str") == own["inputs"]]] for name, own in tables.items()}
    done = parts["seasons"][0]["as_of"].tolist()
    options = forecaster.options | {"n": min(EARLIER_RUNS, simulation.n)}
    # Nothing can be done about an earlier day, and one that cannot be fitted only shortens the charts.
    with without_warnings(), suppress(BayesDCError):
        for fit, season in simulate_earlier(latest, simulation, [day for day in rounds if day not in done], options):
            for name, rows in forecaster.rows(fit, season, match_chances(fit, season), inputs[fit.as_of]).items():
                parts[name].append(rows)
    return {name: pd.concat(own).assign(late=True).sort_values("as_of", kind="stable") for name, own in parts.items()}


def season_history(forecaster: Forecaster, kept: Record, worked_out: Tables) -> Tables:
    """The season's rows of each of the record's files of forecasts, up to the day, in order."""
    tables = {}
    for name, today in forecaster.today.items():
        rows = pd.concat([worked_out[name], kept.read(name, forecaster.settings.slug), today], ignore_index=True)
        first_day = forecaster.first_day - EARLIEST_MATCH_FORECAST if name == "matches" else forecaster.first_day
        in_season = rows["as_of"].between(first_day, forecaster.fit.as_of)
        tables[name] = rows[in_season].sort_values("as_of", kind="stable")
    return tables
