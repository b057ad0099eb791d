"""The matches that a simulation may know of: the fit's, and those that the user gives."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DAYS_APART, GOALS, MATCH, TEAMS, marked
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
    return part_teams(as_fixtures(source, aliases=aliases, venues_needed=False), known).assign(given=True)


def _has_outcome(matches: pd.DataFrame) -> pd.Series:
    """Which rows are results, or what-ifs that name a winner, and not bare fixtures."""
    return matches["played"] | matches["winner"].notna()


def drop_superseded(matches: pd.DataFrame) -> pd.DataFrame:
    """Of two rows with the same teams and date, keep the user's, unless it is a bare fixture and the fit's is not.

    `paired` marks the user's rows that took the place of one of the fit's.
    """
    given = matches["given"]
    if not given.any():
        return matches.assign(paired=False)
    rows = pd.DataFrame(np.sort(matches[TEAMS]), matches.index, TEAMS)
    rows = rows.assign(row=matches.index, date=matches["date"], decided=_has_outcome(matches))
    pairs = rows[~given].merge(rows[given], on=TEAMS, suffixes=("", "_given"))
    pairs = pairs[(pairs["date"] - pairs["date_given"]).dt.days.abs() <= DAYS_APART]
    superseded = pairs["row"].mask(pairs["decided"] & ~pairs["decided_given"], pairs["row_given"])
    return matches.assign(paired=matches.index.isin(pairs["row_given"])).drop(superseded)


def drop_copies(season: pd.DataFrame) -> pd.DataFrame:
    """Within one season, let each of the user's rows that no date has paired replace a row of the same teams.

    An undated result replaces one with the same score. Any other row replaces a bare fixture, and takes its date.
    """
    given = season["given"]
    if not given.any():
        return season
    bare, undated, played = ~_has_outcome(season), season["date"].isna(), season["played"] & ~given
    # An undated list that has every match so far is the whole season's, and not only what is left of it.
    copies = _pair_off(season, given & bare & undated, played, TEAMS)
    if len(copies) == played.sum():
        season = season.drop(list(copies))
    loose = given & ~season["paired"]
    for rows, among, on in [(undated, played, [*TEAMS, *GOALS]), (bare, ~given & bare, TEAMS), (~bare, bare, TEAMS)]:
        if replaced := _pair_off(season, loose & rows, among, on):
            loose[list(replaced)] = False
            dates = pd.Series(replaced).map(season["date"])
            season = season.fillna({"date": dates}).drop(replaced.values())
    return season.sort_values("date", kind="stable")


def _pair_off(season: pd.DataFrame, rows: pd.Series, among: pd.Series, on: list[str]) -> dict[int, int]:
    """For the index of some `rows`, that of a row `among` the others with the same values, taken in order."""
    values = season[on]
    waiting = defaultdict(list)
    for row in values.loc[among].itertuples():
        waiting[row[1:]].append(row[0])
    return {row[0]: waiting[row[1:]].pop(0) for row in values.loc[rows].itertuples() if waiting[row[1:]]}


def describe(matches: Iterable[Any]) -> str:
    """The first few of these rows in words, such as "Aldervik 2-0 Corvane (2025-03-01)"."""
    texts = []
    for match in matches:
        score = f"{match.home_goals:.0f}-{match.away_goals:.0f}" if match.played else "v"
        day = "" if pd.isna(match.date) else f" ({match.date:%Y-%m-%d})"
        texts.append(f"{match.home_team} {score} {match.away_team}{day}")
    return listing(texts, 5)
