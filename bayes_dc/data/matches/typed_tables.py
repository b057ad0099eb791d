"""Telling quickly that a DataFrame needs no reading, as its columns have the right types and its rows no faults."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE, FLAGS, GOALS, MATCH, marked
from bayes_dc.data.layouts.finding import MATCHES
from bayes_dc.data.matches.accounts import ACCOUNT
from bayes_dc.data.matches.checks import LIMITS, find_faults
from bayes_dc.data.matches.fixtures import are_whole_days, undecided
from bayes_dc.data.matches.names import are_clean
from bayes_dc.data.matches.namesakes import part_teams
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.matches.repeats import CodedMatches
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.sheets import Reading

NEEDED = {"date": DATE_TYPE, "home_team": "str", "away_team": "str", "neutral": "bool"}
OPTIONAL = {"kick_off": DATE_TYPE} | dict.fromkeys(FLAGS, "bool")


def code_if_valid(table: pd.DataFrame, are_results: bool) -> CodedMatches | None:
    """A table as arrays, or None if the reader would refuse or change one of its rows or columns."""
    names = tuple(table.columns.tolist())
    if not _are_typed(names, tuple(table.dtypes), ACCOUNT in table.attrs, are_results):
        return None
    coded, dates = CodedMatches.of(table), table["date"].values
    columns = {name: table[name].to_numpy(float, na_value=np.nan) for name in LIMITS.keys() & names}
    columns.update(zip(MATCH, [dates, *coded.sides], strict=True))
    played = coded.goals[0] >= 0
    is_valid = (
        coded.sides.min(initial=0) >= 0
        and not any(rows.any() for rows, _, _ in find_faults(columns, are_results))
        and not (undecided(coded.teams, coded.sides, played) | (marked(table, "cancelled") & played)).any()
        and are_whole_days(dates)
        and are_clean(tuple(coded.teams))
        and part_teams(table) is table
    )
    return coded if is_valid else None


@lru_cache(maxsize=64)
def _are_typed(names: tuple[Any, ...], dtypes: tuple[Any, ...], was_read: bool, are_results: bool) -> bool:
    """Whether columns have the reader's names and types, and none of them would make it change the goals."""
    needed = NEEDED | dict.fromkeys(GOALS if are_results else [], "Int64")
    for name, dtype in zip(names, dtypes, strict=True):
        if name != cells.column_name(str(name)) or dtype != (needed | OPTIONAL).get(name, dtype):
            return False
        if name in LIMITS and dtype.kind not in "fiu":
            return False
        if name not in FLAGS and says(cells.key(name), "state_header") and not was_read:
            return False
    fields = MATCHES.fields(names, Reading())
    return (
        len(set(names)) == len(names)
        and set(names).issuperset(needed)
        and all(name in (names[at], "score", "match") for name, at in fields.items())
        and fields.keys().isdisjoint(["status", "minute", "home_goals_90", "home_goals_et"])
    )
