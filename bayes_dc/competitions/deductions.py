"""Points deductions, and which of them count on a day."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.season.finding import LONGEST_BREAK
from bayes_dc.data.columns import DATE_TYPE
from bayes_dc.data.matches import Source, clean_name, read_covariates
from bayes_dc.errors import BayesDCError, check_choice, listing

type Deductions = Mapping[str, int | Mapping[str, int]] | Sequence[Mapping[str, Any]] | Source

MOST_DEDUCTED = 1000
TYPES = {"team": "str", "points": int, "date": DATE_TYPE, "stage": "str", "reason": "str"}


def read_deductions(given: Deductions | None, aliases: Mapping[str, str]) -> pd.DataFrame:
    """A row for each deduction, with the columns in `TYPES`. Negative points are given back, as on appeal."""
    if isinstance(given, list | tuple) and all(isinstance(row, Mapping) for row in given):
        given = pd.DataFrame(given) if given else None
    if given is None or isinstance(given, Mapping):
        rows = [
            {"team": clean_name(team), "stage": stage, "points": points}
            for team, taken in (given or {}).items()
            for stage, points in (taken if isinstance(taken, Mapping) else {None: taken}).items()
        ]
        table = pd.DataFrame(rows, columns=list(TYPES))
    else:
        table = read_covariates(given)
        if not {"date", "points"} <= set(table):
            raise BayesDCError("deductions needs the columns team, date and points.")
    is_whole = table["points"].isin(range(-MOST_DEDUCTED, MOST_DEDUCTED + 1)).all()
    if is_whole:
        table = table.reindex(columns=list(TYPES)).astype(TYPES)
    if not is_whole or table.sort_values("date").groupby(["team", "stage"], dropna=False)["points"].cumsum().min() < 0:
        raise BayesDCError(
            f"deductions must give each team the points that it loses: a whole number up to {MOST_DEDUCTED}, such as "
            "{'Everton': 8}, or by stage, such as {'LASK': {'split': 4}}. Negative points only give back what was "
            f"taken on an earlier date. Got {listing(table['points'].tolist())}."
        )
    return table.replace({"team": aliases})


def of_season(deductions: pd.DataFrame, first_day: pd.Timestamp, dates: pd.Series) -> pd.DataFrame:
    """The deductions that do not belong to an earlier season, given the `dates` of its teams' matches.

    A deduction in the close season counts in the season that follows.
    """
    since = max(first_day - LONGEST_BREAK, dates[dates < first_day].max())
    return deductions[~(deductions["date"] <= since)]


def deduct(edition: Competition, deductions: pd.DataFrame) -> None:
    """Take the points from the teams, in the stage that each names or else in the first table."""
    tables = {table.name: table for table in edition.tables}
    for team, stage, points in deductions.sort_values("date")[["team", "stage", "points"]].to_numpy():
        if not tables:
            raise BayesDCError(f"{edition.rules.name} has no table, so there are no points to deduct.")
        name = edition.tables[0].name if pd.isna(stage) else stage
        check_choice("table", name, tables)
        tables[name].deducted[edition.numbers([team], "deductions")] += points
        if tables[name].deducted.min() < 0:
            raise BayesDCError("deductions gives back points that were not taken in this season and stage.")
