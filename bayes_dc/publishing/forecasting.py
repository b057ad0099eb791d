"""One competition's forecast on one day: making it, and adding it and any new results to the record."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bayes_dc import __version__
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.season.finding import LONGEST_BREAK
from bayes_dc.competitions.simulating import simulate
from bayes_dc.data.columns import DATE_TYPE, GOALS, MATCH, TEAMS, has_90_minute_score
from bayes_dc.data.matches import clean_name
from bayes_dc.data.seasons.teams import both_among, teams_in
from bayes_dc.days import DAY
from bayes_dc.errors import warn
from bayes_dc.fits.estimation import fit as fit_model
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.bands import band
from bayes_dc.maths.scores import Bools
from bayes_dc.publishing import record, scoring
from bayes_dc.publishing.record import Record, Tables, checksum
from bayes_dc.reports.outlook import match_chances
from bayes_dc.settings.reading import CompetitionSettings, Files
from bayes_dc.settings.schema import Adjustment

MISDATED_BY = 14 * DAY  # how early an opening match may have been dated; less than any close season


def now() -> pd.Timestamp:
    """The time in UTC, with which the record's rows are stamped."""
    return pd.Timestamp(datetime.now(UTC).replace(tzinfo=None, microsecond=0))


def goal_ratings(fit: Fit, teams: list[str]) -> pd.DataFrame:
    """Each rated team's `rating`, with its band: the goals by which it should beat the average of `teams`.

    That is `g * (exp(attack) - exp(-defence))`, where g is the mean of a side's goals, on neutral ground.
    """
    if not (rated := [team for team in teams if team in fit.teams]):
        return pd.DataFrame(columns=["team", "rating", "lower", "upper"], dtype=float)
    draws = fit.rating_draws(rated)
    attack, defence = (rating - rating.mean(axis=0) for rating in (draws.attack, draws.defence))
    goals = np.average(fit.matches[GOALS].to_numpy(float).mean(axis=1), weights=fit.weights)
    margin = goals * (np.exp(attack) - np.exp(-defence))
    lower, upper = band(margin)
    return pd.DataFrame({"team": rated, "rating": margin.mean(axis=1), "lower": lower, "upper": upper})


def _among(rows: pd.DataFrame, others: pd.DataFrame) -> Bools:
    """Whether each row is one of the `others`, whose columns are matched by position."""
    return pd.MultiIndex.from_frame(rows).isin(pd.MultiIndex.from_frame(others))


def _drawn_ties(matches: pd.DataFrame, fit: Fit, simulation: Simulation) -> pd.DataFrame:
    """The competition's fixtures that a simulation has left out, as they would give away how a knockout draw falls.

    That is no secret while the data is of the forecast's own day. Data with a later result is not, and gives none.
    """
    is_current = not (matches["home_goals"].notna() & (matches["date"] > fit.as_of)).any()
    fixtures = fit.fixtures[both_among(fit.fixtures, simulation.teams)]
    if not (is_current and any(stage.pots for stage in simulation._competition.rounds)):
        return fixtures[:0]
    if "competition" in fixtures:
        fixtures = fixtures[fixtures["competition"].isin(simulation._matches["competition"])]
    listed = simulation.fixtures()
    return fixtures[~_among(fixtures[TEAMS], listed[TEAMS]) & ~_among(fixtures[TEAMS], listed[TEAMS[::-1]])]


@dataclass(frozen=True)
class Forecaster:
    """A competition's settings and data, with its fit and simulation as of a day."""

    settings: CompetitionSettings
    matches: pd.DataFrame
    odds: pd.DataFrame | None
    fit: Fit
    simulation: Simulation
    coming: pd.DataFrame  # from `match_chances`
    options: dict[str, Any]  # of `simulate`
    adjustments: list[Adjustment]  # those in force

    @classmethod
    def of(cls, settings: CompetitionSettings, files: Files, day: pd.Timestamp, runs: int) -> Self:
        """Read, fit and simulate, as `fit` and `simulate` do by default."""
        keys, matches, odds = settings.keys, settings.matches(files), settings.odds(files)
        evidence = odds if "odds" in settings.model.evidence else None
        fit = fit_model(
            matches, settings.model, as_of=day, odds=evidence, covariates=settings.covariates(files), progress=False
        )
        adjustments, new_teams = [], [*keys.new_teams, *teams_in(fit.fixtures)]
        for each in keys.adjustments:
            if each.date <= day.date() <= (each.until or day.date()):
                team = settings.aliases.get(clean_name(each.team), clean_name(each.team))
                shifts = ({team: shift} if shift else None for shift in (each.attack, each.defence))
                fit = fit.adjust(*shifts, until=each.until, new_teams=new_teams)
                adjustments.append(each.model_copy(update={"team": team}))

        options = keys.model_dump(include={"division", "start", "meetings", "teams", "new_teams", "order"})
        options.update(
            events=keys.events or None, deductions=settings.deductions, aliases=settings.aliases, n=runs, progress=False
        )
        simulation = simulate(fit, settings.rules, **options)
        if len(ties := _drawn_ties(matches, fit, simulation)):
            simulation = simulate(fit, settings.rules, fixtures=ties, **options)
        coming = match_chances(fit, simulation)
        forecaster = cls(settings, matches, odds, fit, simulation, coming, options, adjustments)
        for taken in keys.deductions:
            if pd.Timestamp(taken.date) <= forecaster.first_day - LONGEST_BREAK:  # as when its year is mistyped
                warn(f"The deduction for {taken.team} on {taken.date} is of an earlier season, and does not count.")
        return forecaster

    @cached_property
    def played_days(self) -> pd.Series:
        """The day of each match that the season has had."""
        return self.simulation.matches().dropna(subset=["date", "home_goals"])["date"]

    @property
    def first_day(self) -> pd.Timestamp:
        """That of the season's first result, or of the forecast if there is none."""
        return min(self.played_days, default=self.fit.as_of)

    def valid_until(self) -> pd.Timestamp:
        """The last day on which the same files would give the same forecast: the next on which anything happens."""
        dated: list[Any] = [*self.settings.keys.deductions, *self.settings.keys.adjustments]
        eves = [pd.Timestamp(each.date) - DAY for each in dated]
        days = [*self.matches["date"].unique(), *eves, *(pd.Timestamp(each.until) for each in self.adjustments)]
        return min((day for day in days if day >= self.fit.as_of), default=self.fit.as_of + 365 * DAY)

    # The rows of a forecast

    @cached_property
    def _row_hashes(self) -> pd.Series:
        return pd.util.hash_pandas_object(self.matches, index=False)

    def inputs_on(self, day: pd.Timestamp, *further: object) -> str:
        """A checksum of the settings, the results before a day, and anything further."""
        stated = self.settings.rules.model_dump(), self.settings.model_keys, self.options, self.simulation.teams
        return checksum(stated, self._row_hashes[self.matches["date"] < day].sum(), *further)

    @cached_property
    def inputs(self) -> str:
        """The checksum of all that the day's forecast comes from."""
        tables = [table.to_csv() for table in (self.coming[MATCH], self.fit.covariates) if table is not None]
        return self.inputs_on(self.fit.as_of, tables, self.fit.adjustments)

    def stamped(self, table: pd.DataFrame, fit: Fit, inputs: str) -> pd.DataFrame:
        """Some rows of a forecast from this fit, with the columns of the record's `STAMP`."""
        model, written = f"bayes_dc {__version__}", now()
        if self.settings.model_keys:
            model += f" {json.dumps(self.settings.model_keys)}"
        if fit.adjustments:
            model += " adjusted"
        late = fit.as_of < written.normalize() - DAY  # a day's grace, as the forecast's day is the local one
        return table.assign(
            written_at=written, competition=self.settings.slug, as_of=fit.as_of, late=late, model=model, inputs=inputs
        )

    def rows(self, fit: Fit, simulation: Simulation, coming: pd.DataFrame, inputs: str) -> Tables:
        """A day's rows for each of the record's files of forecasts."""
        matches = self.stamped(self._in_utc(coming[coming["is_next"]]), fit, inputs)
        has_begun = matches["written_at"] >= scoring.deadline(matches)
        chances = simulation.table().merge(simulation.status())
        return {
            "matches": matches.assign(late=has_begun.where(matches["date"].notna(), matches["late"])),
            "seasons": self.stamped(chances.assign(played=simulation.matches()["home_goals"].count()), fit, inputs),
            "ratings": self.stamped(goal_ratings(fit, simulation.teams), fit, inputs),
        }

    @cached_property
    def today(self) -> Tables:
        """The `rows` of the forecast's own day."""
        return self.rows(self.fit, self.simulation, self.coming, self.inputs)

    def _in_utc(self, matches: pd.DataFrame) -> pd.DataFrame:
        local = matches.reindex(columns=["kick_off"])["kick_off"].astype(DATE_TYPE)
        kick_off = local.dt.tz_localize(self.settings.time_zone, ambiguous="NaT", nonexistent="NaT").dt.tz_convert(None)
        return matches.assign(kick_off=kick_off)

    # Adding to the record

    @cached_property
    def results(self) -> pd.DataFrame:
        """The 90-minute results of this season's matches, and of all matches before it, with kick-offs in UTC."""
        table = self.matches[has_90_minute_score(self.matches) & (self.matches["date"] < self.fit.as_of)]
        own = self.simulation.matches().melt("date", TEAMS)[["date", "value"]]
        is_wanted = _among(table[["date", "home_team"]], own) | ~(table["date"] >= own["date"].min())
        return self._in_utc(table[is_wanted])[[*record.MATCH, *GOALS]]

    def add_to(self, kept: Record) -> int:
        """Add the day's forecasts once, and the results of earlier ones. Returns the number of forecasts added."""
        added, slug = 0, self.settings.slug
        for name, rows in self.today.items():
            recorded = kept.read(name, slug)
            if self.inputs not in recorded["inputs"][recorded["as_of"] == self.fit.as_of].unique():
                kept.append(name, rows)
                added += len(rows)
        known = scoring.standing(kept.read("results", slug))
        forecast = scoring.last_forecasts(kept.read("matches", slug), self.results)[self.results.columns]
        for rows in (self._withdrawn(known), self._new_results(forecast, known)):
            kept.append("results", rows.assign(competition=slug, written_at=now()))
        return added

    def _withdrawn(self, known: pd.DataFrame) -> pd.DataFrame:
        """The season's recorded results that the data no longer has on their days, with their scores left out."""
        own = known[known["date"].between(self.first_day - MISDATED_BY, self.fit.as_of, inclusive="left")]
        return own.loc[~_among(own[MATCH], self.results[MATCH]), record.MATCH].reindex(columns=known.columns)

    def _new_results(self, results: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
        """Those that the record lacks, or has with another score or without the odds that have since come."""
        as_counts = dict.fromkeys(GOALS, int)
        known = known[[*MATCH, *GOALS, "market_rps"]].astype(as_counts).assign(is_known=True)
        results = results.astype(as_counts).merge(known, how="left")
        rows = scoring.with_benchmarks(results[results["market_rps"].isna()], self.matches, self.odds)
        return rows[rows["is_known"].isna() | rows["market_rps"].notna()]
