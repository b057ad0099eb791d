"""The matches that a simulation may know of: the fit's, and those that the user gives."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DAYS_APART, GOALS, MATCH, TEAMS, marked, other_side
from bayes_dc.data.matches import Source, as_fixtures, part_teams
from bayes_dc.errors import listing, warn
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.hindsight import without_later_news

SCORES = [*GOALS, "home_goals_aet", "away_goals_aet", "home_pens", "away_pens"]
LABELS = ["competition", "season", "round"]


def known_matches(
    fit: Fit, results: Source | None, fixtures: Source | None, aliases: Mapping[str, str]
) -> pd.DataFrame:
    """One table in date order, with undated rows last. `given` marks the rows that did not come with the fit."""
    tables = [table.assign(given=False) for table in (fit.unrated, fit.matches, fit.fixtures)]
    if results is not None:
        given = read_given(results, aliases, fit.teams)
        if len(given) and given.reindex(columns=["home_goals", "winner"]).isna().all(axis=None):
            warn(
                "No row of results has a score in home_goals and away_goals, or a winner, so all are taken as fixtures."
            )
        tables.append(given)
    if fixtures is not None:
        tables.append(read_given(fixtures, aliases, fit.teams).drop(columns=[*SCORES, "winner"], errors="ignore"))
    known = as_known(pd.concat([table for table in tables if len(table)], ignore_index=True))
    return without_later_news(known, fit.as_of)


def as_known(table: pd.DataFrame) -> pd.DataFrame:
    """A table of matches in date order, with every column that finding a season and placing its results reads."""
    table = table.reindex(columns=table.columns.union([*SCORES, "winner", *LABELS], sort=False))
    table = table.astype(dict.fromkeys(SCORES, float) | dict.fromkeys(LABELS, "str")).fillna(dict.fromkeys(LABELS, ""))
    played, cancelled = table["home_goals"].notna(), marked(table, "cancelled")
    table = table.assign(date=pd.to_datetime(table["date"]), played=played, cancelled=cancelled)
    return table.sort_values("date", kind="stable", ignore_index=True)


def read_given(source: Source, aliases: Mapping[str, str], known: Collection[str] = ()) -> pd.DataFrame:
    """The user's results or fixtures, named as the `known` teams are. They need no venues, which the rules supply."""
    if isinstance(source, pd.DataFrame) and source.empty:
        return pd.DataFrame(columns=[*MATCH, *GOALS])
    table = as_fixtures(source, aliases=aliases, venues_needed=False).assign(given=True)
    if "winner" in table:
        said = table["winner"].astype("str").str.lower()
        table["winner"] = (
            table["winner"].mask(said == "home", table["home_team"]).mask(said == "away", table["away_team"])
        )
    return part_teams(table, known)


def _has_outcome(matches: pd.DataFrame) -> pd.Series:
    """Which rows are results, or what-ifs that name a winner, and not bare fixtures."""
    return matches["played"] | matches["winner"].notna()


def drop_superseded(matches: pd.DataFrame) -> pd.DataFrame:
    """Count each match once. The user's result replaces the fit's, and any result replaces a bare fixture.

    `paired` marks the user's rows that took the place of one of the fit's.
    """
    if not matches["given"].any():
        return matches.assign(paired=False)
    rows = matches[[*MATCH, *GOALS]].assign(played=_has_outcome(matches))
    given, own = rows[matches["given"]], rows[~matches["given"]].reset_index()
    theirs = pd.concat([given.assign(as_listed=True), given.rename(columns=other_side).assign(as_listed=False)])
    pairs = own.merge(theirs.reset_index(), on=TEAMS, suffixes=("", "_given"))
    same_score = (pairs[GOALS].to_numpy() == pairs[[f"{name}_given" for name in GOALS]].to_numpy()).all(axis=1)
    undated_copy = pairs["date_given"].isna() & pairs["as_listed"] & same_score
    same = pairs[((pairs["date"] - pairs["date_given"]).dt.days.abs() <= DAYS_APART) | undated_copy]
    matches = matches.assign(paired=matches.index.isin(same["index_given"]))
    return matches.drop(np.where(same["played"] & ~same["played_given"], same["index_given"], same["index"]))


def drop_copies(season: pd.DataFrame) -> pd.DataFrame:
    """Within one season, let each of the user's rows that no date has paired stand for a fixture of the same teams."""
    if not season["given"].any():
        return season
    given, bare = season["given"], ~_has_outcome(season)
    # An undated list that has every match so far is the whole season's, and not only what is left of it.
    played = season["played"] & ~given
    copies, results = _pair_off(season, given & bare & season["date"].isna(), played)
    if len(results) == played.sum():
        season = season.drop(copies)
    loose = given & ~season["paired"]
    for rows, among in (loose & bare, ~given & bare), (loose & ~bare, bare):
        own, fixtures = _pair_off(season, rows, among)
        dates = season["date"].fillna(season["date"][fixtures].set_axis(own))
        season = season.assign(date=dates).drop(fixtures)
    return season.sort_values("date", kind="stable")


def _pair_off(season: pd.DataFrame, rows: pd.Series, among: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The index of some `rows`, and that of a match `among` the others for each: the same teams, taken in order."""
    left, right = (
        part.assign(turn=part.groupby(TEAMS).cumcount()).reset_index(names="row")
        for part in (season.loc[rows, TEAMS], season.loc[among, TEAMS])
    )
    pairs = left.merge(right, on=[*TEAMS, "turn"])
    return pairs["row_x"], pairs["row_y"]


def describe(matches: Iterable[Any]) -> str:
    """Some rows of the table, for a message."""

    def one(match: Any) -> str:
        score = f"{match.home_goals:.0f}-{match.away_goals:.0f}" if match.played else "v"
        day = "" if pd.isna(match.date) else f" ({match.date:%Y-%m-%d})"
        return f"{match.home_team} {score} {match.away_team}{day}"

    return listing([one(match) for match in matches], 5)
