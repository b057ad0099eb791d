"""Checking the fixtures and the teams that a fit is asked about."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.matches import Source, as_fixtures, clean_name, part_teams
from bayes_dc.data.pairings import Pairings, positions
from bayes_dc.data.seasons.leagues import plain
from bayes_dc.errors import BayesDCError, UnknownTeamError, as_list, check_choice, did_you_mean, listing, warn
from bayes_dc.fits.fitted_data import FittedData, covariate_columns
from bayes_dc.maths.scores import Bools
from bayes_dc.model.history import History


def fixture_table(fixtures: Source | None, away_team: str | None, teams: list[str]) -> pd.DataFrame:
    """The first two arguments of `Fit.predict`, as a table."""
    if away_team is not None:
        if not all(np.isscalar(team) and not isinstance(team, bool) for team in (fixtures, away_team)):
            raise BayesDCError("Give two teams' names, or one table of fixtures and any settings by keyword.")
        fixtures = pd.DataFrame([[fixtures, away_team]], columns=TEAMS)
    elif isinstance(fixtures, list) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in fixtures):
        fixtures = pd.DataFrame(fixtures, columns=TEAMS)
    return part_teams(as_fixtures(fixtures), known=teams)


def with_settings(table: pd.DataFrame, neutral: bool | None, competition: str | None, history: History) -> pd.DataFrame:
    """The fixtures, all given the venue or competition that was stated."""
    if neutral is not None:
        if not isinstance(neutral, bool | np.bool_):
            raise BayesDCError("neutral must be True or False. To mix the two, give the fixtures a neutral column.")
        table = table.assign(neutral=neutral)
    if competition is not None:
        known = history.competitions
        if len(known) > 1 and plain(str(competition)) not in map(plain, known):
            raise BayesDCError(f"This fit has no results in {competition!r}{did_you_mean(competition, known)}.")
        table = table.assign(competition=competition)
    return table


def with_covariates(table: pd.DataFrame, stated: dict[str, Any], data: FittedData) -> pd.DataFrame:
    """The fixtures, all given the covariates that were stated. A side with no value takes the usual one."""
    columns = [name for name in covariate_columns(data.match_covariates) if name in data.table]
    for name, value in stated.items():
        if name not in columns:
            close = did_you_mean(name, [*columns, "neutral", "competition", "new_teams"])
            raise BayesDCError(
                f"predict takes no {name!r}{close}. This fit's covariates: {listing(columns) or 'none'}."
            )
        known = data.table[name].dropna().infer_objects()
        if not is_numeric_dtype(known):
            check_choice(name, str(value), known.astype(str).unique())
        elif not (isinstance(value, Real | np.bool_) and math.isfinite(value)):
            raise BayesDCError(f"{name} must be one number; got {value!r}. Leave it out for its usual value.")
    for name in data.match_covariates:
        sides = [f"home_{name}", f"away_{name}"]
        if {*table, *stated}.intersection(sides):
            stated = {side: table.get(name, np.nan) for side in sides if side not in table} | stated
    return table.assign(**stated)


def with_marks(fixtures: pd.DataFrame, data: FittedData, rated: list[str], new_teams: Iterable[str]) -> pd.DataFrame:
    """The fixtures with `new_team` and `hindsight`, once their teams are checked and any warning is given."""
    pairings = Pairings.of(fixtures)
    check_teams(pairings.teams, rated, new_teams)
    warn_of_prior_alone(pairings, data.history)
    if absent := [name for name in data.match_covariates if {name, f"home_{name}"}.isdisjoint(fixtures)]:
        warn(f"The fixtures have no column for {listing(absent)}, so they are priced at its usual value.")
    if (seen := data.has_seen(fixtures)).any():
        warn(f"{seen.sum()} fixtures were played before {data.as_of:%Y-%m-%d}, so they are priced with hindsight.")
    return fixtures.assign(new_team=positions(pairings.teams, rated)[pairings.sides].min(axis=1) < 0, hindsight=seen)


def team_names(teams: str | Iterable[str] | None) -> list[str]:
    """One name, several or none, as a list spelt as the readers spell them."""
    if teams is None:
        return []
    return list(dict.fromkeys(clean_name(str(team)) for team in as_list(teams)))


def check_teams(teams: Iterable[str], rated: list[str], new_teams: Iterable[str]) -> None:
    """Refuse names that have no rating and are not declared new, suggesting the nearest."""
    allowed = {*rated, *team_names(new_teams)}
    unknown = [f"{team!r}{did_you_mean(team, rated)}" for team in dict.fromkeys(teams) if team not in allowed]
    if unknown:
        raise UnknownTeamError(
            f"This fit has no results for {listing(unknown, 20)}. Mend the name, map it with aliases= (--alias), "
            "or declare a team that really is new with new_teams= (--new-team)."
        )


def unlinked(pairings: Pairings, history: History) -> Bools:
    """Which fixtures are between rated teams that no chain of results links."""
    position = positions(pairings.teams, history.teams.tolist())[pairings.sides]
    home, away = history.linked_groups()[position.T]
    return (home != away) & (position.min(axis=1) >= 0)


def warn_of_prior_alone(pairings: Pairings, history: History) -> None:
    """Warn where a price would rest on the prior alone."""
    if (apart := pairings.sides[unlinked(pairings, history)]).size:
        names = [" v ".join(pair) for pair in pairings.teams[apart]]
        warn(f"No result links the teams in {listing(names, 3)}, so only the prior compares them.")
    if pairings.at_home.any() and not history.at_home.any():
        warn("Every result was at a neutral venue, so home advantage comes from the prior alone.")
