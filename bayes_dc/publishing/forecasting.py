"""One competition's forecast on one day: making it, adding it to the record, and filling in the days before it."""

import hashlib
import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_dc import __version__
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.simulating import simulate
from bayes_dc.competitions.timeline import earlier_rounds, refit_earlier, simulate_earlier
from bayes_dc.data.columns import DATE_TYPE, GOALS, MATCH, TEAMS, has_90_minute_score
from bayes_dc.data.matches import clean_name
from bayes_dc.errors import BayesDCError, BayesDCWarning, DataError, warn
from bayes_dc.fits.estimation import fit as fit_model
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.bands import band
from bayes_dc.publishing import record, scoring
from bayes_dc.publishing.record import FORECASTS, Record, Tables
from bayes_dc.reports.outlook import match_chances
from bayes_dc.settings.reading import CompetitionSettings, Files
from bayes_dc.settings.schema import Adjustment

EARLIER_RUNS = 10_000
MONTHS_BEFORE = 12  # of ratings, before a season begins
DAY = pd.Timedelta(days=1)
ODDS_AWAITED = 30 * DAY  # after a result
MISDATED_BY = 14 * DAY  # how early an opening match may have been dated; less than any close season


def now() -> pd.Timestamp:
    """The time in UTC, with which the record's rows are stamped."""
    return pd.Timestamp(datetime.now(UTC).replace(tzinfo=None, microsecond=0))


def goal_ratings(fit: Fit, teams: list[str]) -> pd.DataFrame:
    """Each rated team's `rating`, with its band: the goals by which it should beat the average of `teams`.

    That is `g * (exp(attack) - exp(-defence))`, where g is the mean of a side's goals, on neutral ground.
    """
    if not (rated := [team for team in teams if team in fit.teams]):
        return pd.DataFrame(columns=["team", "rating", "lower", "upper"])
    draws = fit.rating_draws(rated)
    attack, defence = (rating - rating.mean(axis=0) for rating in (draws.attack, draws.defence))
    goals = np.average(fit.matches[GOALS].to_numpy(float).mean(axis=1), weights=fit.weights)
    margin = goals * (np.exp(attack) - np.exp(-defence))
    lower, upper = band(margin)
    return pd.DataFrame({"team": rated, "rating": margin.mean(axis=1), "lower": lower, "upper": upper})


def _drawn_ties(matches: pd.DataFrame, fit: Fit, simulation: Simulation) -> pd.DataFrame:
    """The competition's fixtures that a simulation has left out, as they would give away how a knockout draw falls.

    That is no secret while the data is of the forecast's own day. Data with a later result is not, and gives none.
    """
    is_current = not (matches["home_goals"].notna() & (matches["date"] > fit.as_of)).any()
    fixtures = fit.fixtures[fit.fixtures[TEAMS].isin(simulation.teams).all(axis=1)]
    if not (is_current and any(stage.pots for stage in simulation._competition.rounds)):
        return fixtures[:0]
    if "competition" in fixtures:
        fixtures = fixtures[fixtures["competition"].isin(simulation._matches["competition"])]
    listed = set(map(frozenset, simulation.fixtures()[TEAMS].to_numpy()))
    return fixtures.loc[[frozenset(teams) not in listed for teams in fixtures[TEAMS].to_numpy()]]


@dataclass(frozen=True)
class Forecaster:
    """A competition's settings and data, with its fit and simulation as of a day."""

    settings: CompetitionSettings
    files: Files
    matches: pd.DataFrame
    odds: pd.DataFrame | None  # if the model takes them
    fit: Fit
    simulation: Simulation
    options: dict[str, Any]  # of `simulate`
    adjustments: list[Adjustment]  # those in force

    @classmethod
    def of(cls, settings: CompetitionSettings, files: Files, day: pd.Timestamp, runs: int) -> Self:
        """Read, fit and simulate, as `fit` and `simulate` do by default."""
        keys, matches = settings.keys, settings.matches(files)
        odds = settings.odds(files) if "odds" in settings.model.evidence else None
        fit = fit_model(
            matches, settings.model, as_of=day, odds=odds, covariates=settings.covariates(files), progress=False
        )
        options = keys.model_dump(include={"division", "start", "meetings", "teams", "new_teams", "order"})
        options |= {"events": keys.events or None, "deductions": settings.deductions, "aliases": settings.aliases}
        options |= {"n": runs, "progress": False}
        adjustments = [
            each.model_copy(update={"team": settings.aliases.get(clean_name(each.team), clean_name(each.team))})
            for each in keys.adjustments
            if each.date <= day.date() <= (each.until or day.date())
        ]
        for each in adjustments:
            shifts = ({each.team: shift} if shift else None for shift in (each.attack, each.defence))
            fit = fit.adjust(
                *shifts, until=each.until, new_teams=[*keys.new_teams, *fit.fixtures[TEAMS].stack().unique()]
            )
        simulation = simulate(fit, settings.rules, **options)
        if len(ties := _drawn_ties(matches, fit, simulation)):
            simulation = simulate(fit, settings.rules, fixtures=ties, **options)
        if any(each.until for each in adjustments) and simulation.fixtures()["date"].isna().any():
            warn("Some matches have no date, so it is a guess which of them an adjustment's until covers.")
        return cls(settings, files, matches, odds, fit, simulation, options, adjustments)

    @cached_property
    def played_days(self) -> pd.Series:
        """The day of each match that the season has had."""
        return self.simulation.matches().dropna(subset="home_goals")["date"]

    @property
    def first_day(self) -> pd.Timestamp:
        """That of the season's first result, or of the forecast if there is none."""
        return min(self.played_days.dropna(), default=self.fit.as_of)

    @cached_property
    def coming(self) -> pd.DataFrame:
        """From `match_chances`."""
        return match_chances(self.fit, self.simulation)

    @cached_property
    def today(self) -> Tables:
        """The day's rows for each of the record's files of forecasts."""
        known = [self.coming[MATCH], self.fit.covariates, pd.DataFrame({"shift": self.fit.adjustments})]
        return self._rows(self.fit, self.simulation, self.coming, self._inputs(self.fit.as_of, *known))

    def valid_until(self) -> pd.Timestamp:
        """The last day on which the same files would give the same forecast: the next on which anything happens."""
        keys = self.settings.keys
        changes = [each.date for each in [*keys.deductions, *keys.adjustments] if each.date > self.fit.as_of.date()]  # type: ignore[attr-defined]
        ends = [each.until for each in self.adjustments if each.until]
        days = pd.Series(
            [*self.matches["date"].unique(), *(pd.Timestamp(day) - DAY for day in changes), *map(pd.Timestamp, ends)]
        )
        return min(days[days >= self.fit.as_of], default=self.fit.as_of + 365 * DAY)

    # The record

    def _inputs(self, day: pd.Timestamp, *further: pd.DataFrame | None) -> str:
        """A checksum of the settings, the results before a day, and any further tables."""
        earlier = self._row_hashes[(self.matches["date"] < day).to_numpy()].sum()
        tables = [table.to_csv() for table in further if table is not None]
        stated = [self.settings.rules.model_dump(), self.settings.model_keys, self.options, self.simulation.teams]
        text = json.dumps([__version__, stated, int(earlier), tables], default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    @cached_property
    def _row_hashes(self) -> np.ndarray:
        return pd.util.hash_pandas_object(self.matches, index=False).to_numpy()

    def _in_utc(self, matches: pd.DataFrame) -> pd.DataFrame:
        local = matches.reindex(columns=["kick_off"])["kick_off"].astype(DATE_TYPE)
        kick_off = local.dt.tz_localize(self.settings.time_zone, ambiguous="NaT", nonexistent="NaT").dt.tz_convert(None)
        return matches.assign(kick_off=kick_off)

    def _stamped(self, table: pd.DataFrame, fit: Fit, inputs: str) -> pd.DataFrame:
        model = f"bayes_dc {__version__}"
        if self.settings.model_keys:
            model += f" {json.dumps(self.settings.model_keys)}"
        if fit.adjustments:
            model += " adjusted"
        written = now()
        stamp = {"written_at": written, "competition": self.settings.slug, "as_of": fit.as_of, "inputs": inputs}
        # A day's grace, as the forecast's day is the local one.
        table = table.assign(**stamp, model=model, late=fit.as_of < written.normalize() - DAY)
        return table.astype({"written_at": DATE_TYPE, "as_of": DATE_TYPE})

    def _rows(self, fit: Fit, simulation: Simulation, coming: pd.DataFrame, inputs: str) -> Tables:
        chances = simulation.table().merge(simulation.status())
        tables = {
            "matches": self._in_utc(coming[coming["is_next"]]),
            "seasons": chances.assign(played=simulation.matches()["home_goals"].count()),
            "ratings": goal_ratings(fit, simulation.teams),
        }
        tables = {name: self._stamped(table, fit, inputs) for name, table in tables.items()}
        matches = tables["matches"]
        matches["late"] = (matches["written_at"] >= scoring.deadline(matches)).where(
            matches["date"].notna(), matches["late"]
        )
        return tables

    @cached_property
    def results(self) -> pd.DataFrame:
        """The 90-minute results of this season's matches, and of all matches before it, with kick-offs in UTC."""
        table = self.matches[has_90_minute_score(self.matches) & (self.matches["date"] < self.fit.as_of)]
        own = self.simulation.matches().melt("date", TEAMS)[["date", "value"]]
        is_own = pd.MultiIndex.from_frame(table[["date", "home_team"]]).isin(pd.MultiIndex.from_frame(own))
        return self._in_utc(table[is_own | ~(table["date"] >= own["date"].min())])[[*record.MATCH, *GOALS]]

    def add_to(self, kept: Record) -> int:
        """Add the day's forecasts to the record, and the results of earlier ones. Returns the forecasts added."""
        added, slug = kept.add_forecast(self.today), self.settings.slug
        known = scoring.standing(kept.read("results", slug))
        forecast = scoring.last_forecasts(kept.read("matches", slug), self.results)
        for rows in (self._withdrawn(known), self._new_results(forecast[[*record.MATCH, *GOALS]], known)):
            kept.append("results", rows.assign(competition=slug, written_at=now()).astype({"written_at": DATE_TYPE}))
        return added

    def _withdrawn(self, known: pd.DataFrame) -> pd.DataFrame:
        """The season's recorded results that the data no longer has on their days, with their scores left out."""
        own = known[known["date"].between(self.first_day - MISDATED_BY, self.fit.as_of, inclusive="left")]
        stands = pd.MultiIndex.from_frame(own[MATCH]).isin(pd.MultiIndex.from_frame(self.results[MATCH]))
        return own.loc[~stands, record.MATCH].reindex(columns=record.COLUMNS["results"])

    def _new_results(self, results: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
        """Those that the record lacks, or has with another score or without the odds that have since come."""
        as_counts = dict.fromkeys(GOALS, int)
        known = known[[*MATCH, *GOALS, "market_rps"]].astype(as_counts).assign(is_known=True)
        results = results.astype(as_counts).merge(known, how="left")
        awaits_odds = results["market_rps"].isna() & (results["date"] >= self.fit.as_of - ODDS_AWAITED)
        wanted = results[results["is_known"].isna() | awaits_odds]
        odds = self.odds if self.odds is not None or wanted.empty else self.settings.odds(self.files)
        rows = scoring.with_benchmarks(wanted, self.matches, odds)
        return rows[rows["is_known"].isna() | rows["market_rps"].notna()]

    # The days before

    def worked_out(self, kept: Record, saved: Mapping[str, bytes]) -> Tables:
        """Forecasts for the rounds that the record lacks, and ratings for the year before the season.

        Each comes from a quick fit of the results before its day. Those in the `saved` files of an earlier update serve
        while their inputs are unchanged.
        """
        recorded = kept.read("seasons", self.settings.slug)
        published = set(recorded.loc[recorded["as_of"].between(self.first_day, self.fit.as_of), "played"])
        rounds = [day for day in earlier_rounds(self.simulation) if (self.played_days < day).sum() not in published]
        months = pd.date_range(end=self.first_day - DAY, periods=MONTHS_BEFORE, freq="MS")
        inputs = {day: self._inputs(day) for day in [*months, *rounds]}

        parts: dict[str, list[pd.DataFrame]] = {name: [self.today[name][:0]] for name in FORECASTS}
        with suppress(DataError):  # they are then worked out again
            tables = {name: record.parse(name, saved.get(name, b""), name) for name in FORECASTS}
            for name, table in tables.items():
                parts[name].append(table[table["as_of"].map(inputs).astype("str") == table["inputs"]])
        done = set(pd.concat([*parts["seasons"], *parts["ratings"]])["as_of"])
        # Nothing can be done about an earlier day, and one that cannot be fitted only shortens the charts.
        with warnings.catch_warnings(action="ignore", category=BayesDCWarning), suppress(BayesDCError):
            options = self.options | {"n": min(EARLIER_RUNS, self.simulation.n)}
            for fit, season in simulate_earlier(
                self.fit, self.simulation, [day for day in rounds if day not in done], options
            ):
                for name, rows in self._rows(fit, season, match_chances(fit, season), inputs[fit.as_of]).items():
                    parts[name].append(rows)
            for fit in refit_earlier(self.fit, [day for day in months if day not in done]):
                parts["ratings"].append(self._stamped(goal_ratings(fit, self.simulation.teams), fit, inputs[fit.as_of]))
        tables = {
            name: pd.concat(filter(len, own[1:])) if any(map(len, own)) else own[0] for name, own in parts.items()
        }
        return {name: table.assign(late=True).sort_values("as_of", kind="stable") for name, table in tables.items()}

    def history(self, kept: Record, worked_out: Tables) -> Tables:
        """The season's rows up to the day, from the record or else as worked out, and a year more of ratings."""
        since = {
            "matches": self.first_day - 120 * DAY,  # a first match may be forecast early in the close season
            "seasons": self.first_day,
            "ratings": self.first_day - 31 * MONTHS_BEFORE * DAY,
        }
        tables = {}
        for name in FORECASTS:
            rows = pd.concat(
                [worked_out[name], kept.read(name, self.settings.slug), self.today[name]], ignore_index=True
            )
            tables[name] = rows[rows["as_of"].between(since[name], self.fit.as_of)].sort_values("as_of", kind="stable")
        return tables
