"""The international results, with extra time taken out where the minutes of the goals allow."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, MATCH, TEAMS
from bayes_dc.data.layouts.finding import Shape, read_sheets
from bayes_dc.data.matches.checks import Columns, read_together
from bayes_dc.data.tables.cells import key
from bayes_dc.data.tables.dates import read_dates
from bayes_dc.data.tables.sheets import Reading, Sheet

_WORDS = {name: [key(name)] for name in (*MATCH, "team", "minute", "winner")}
GOALS_FILE, SHOOT_OUTS_FILE = "goalscorers.csv", "shootouts.csv"
SHAPES = {GOALS_FILE: Shape(_WORDS, [[*MATCH, "team", "minute"]]), SHOOT_OUTS_FILE: Shape(_WORDS, [[*MATCH, "winner"]])}
# Stoppage time is normally recorded as minute 90, but in some qualifiers of 2003-05 as 91 to 95.
LATEST_STOPPAGE = 95
WOMENS_CUPS = {"Algarve Cup", "SheBelieves Cup"}


def complete_internationals(results: Sheet) -> None:
    """Add the 90-minute scores and the winners of shoot-outs, if the set's other files lie beside it, and the sex."""
    # The women's set has the same headers, and few of its competitions' names say whose they are.
    if "competition" in results and not WOMENS_CUPS.isdisjoint(results.values("competition")):
        results.fields.setdefault("sex", results.add_column("sex", ["female"] * len(results)))
    has_90 = "home_goals_90" in results or "home_goals_aet" in results
    if not has_90 and results.grid.unit == "line":
        reading, others = Reading(date_order=results.reading.date_order), {}
        for name, shape in SHAPES.items():
            if (path := Path(results.grid.name).expanduser().with_name(name)).is_file():
                others[name] = read_sheets([path], [shape], reading)
        add_columns(results, others)
    results.notes.append(
        f"Extra time was taken out of the scores where {GOALS_FILE} has the minute of every goal."
        if has_90 or "home_goals_90" in results
        else f"These scores include any extra time, and are read as they are. With {GOALS_FILE} beside the file, or by "
        "`bayes-dc fetch internationals`, it is taken out."
    )


def add_columns(results: Sheet, others: dict[str, list[Sheet]]) -> None:
    """Give the results the fields that the set's other files allow. `others` has the sheets of each file."""
    if not others or "away_goals" not in results:
        return
    matches = read_together([results], _read).reset_index(names="row")
    added = {}
    if GOALS_FILE in others:
        goals = read_together(others[GOALS_FILE], _read)
        goals = goals[goals["date"].isin(goals["date"][goals["minute"] > 90])]
        added.update(_scores_at_90(matches.merge(goals)).add_suffix("_90"))
    if SHOOT_OUTS_FILE in others and "winner" not in results:
        ties = read_together(others[SHOOT_OUTS_FILE], _read).drop_duplicates(MATCH).merge(matches).set_index("row")
        added["winner"] = ties["winner"][ties[TEAMS].eq(ties["winner"], axis=0).any(axis=1)]
    for name, texts in added.items():
        results.fields[name] = results.add_column(name, texts.reindex(matches.index, fill_value=""))


def _read(sheet: Sheet) -> Columns:
    """The columns that join the set's files. Goals and minutes are numbers, with 90+3 as minute 90."""
    texts = {name: sheet.parse(name, str, "str") for name in (*TEAMS, "team", "winner") if name in sheet}
    numbers = {name: sheet.parse(name, _leading_number) for name in (*GOALS, "minute") if name in sheet}
    return {"date": read_dates(sheet), **texts, **numbers}


def _leading_number(text: str) -> float:
    return float(re.split(r"\D", text)[0] or "nan")


def _scores_at_90(goals: pd.DataFrame) -> pd.DataFrame:
    """Each side's goals after 90 minutes as text, by `row`, for the matches that had goals in extra time.

    `goals` has a row for each goal, with its match. A score is reduced only if its goals all have a minute and add up
    to it.
    """
    scored = goals[TEAMS].eq(goals["team"], axis=0).set_axis(GOALS, axis=1)
    listed, at_90 = (scored.mul(goals["minute"] <= last, axis=0).groupby(goals["row"]).sum() for last in (np.inf, 90))
    match = goals.groupby("row")[[*GOALS, "minute"]].max()
    # A match that is not level at 90 minutes has extra time only as a second leg.
    went_on = match["minute"] > np.where(at_90["home_goals"] == at_90["away_goals"], 90, LATEST_STOPPAGE)
    return at_90[went_on & (listed == match[GOALS]).all(axis=1)].astype(str)
