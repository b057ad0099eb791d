"""The scores that a sheet gives, in pairs of columns or in one cell.

A score is an array of shape (2, rows), with the home side's goals first, and NaN where it is unknown.
"""

import re
from dataclasses import dataclass

import numpy as np

from bayes_dc.data.columns import SIDES
from bayes_dc.data.layouts.finding import how_to_name
from bayes_dc.data.matches.checks import clear_cells
from bayes_dc.data.matches.scores import PAIR, read_goals, read_score
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError

NO_SCORES = [-1, -9, -99, -999, -9999, 99, 999]  # a match is unplayed if both sides have the same one of these
_SHORT_HEADERS = {"score_et": r"a?et|extratime", "score_pens": r"p|pens?|penalties|pso|shootout"}


@dataclass
class WrittenScores:
    """The scores that a sheet gives. `final` may cover extra time, and even the kicks.

    `aet` is the score after extra time, and `in_extra_time` counts only the goals in it.
    """

    final: Array
    at_90: Array
    half_time: Array
    kicks: Array
    aet: Array
    in_extra_time: Array


def known(score: Array) -> Array:
    """The rows that have this score."""
    return ~np.isnan(score).all(axis=0)


def level(score: Array) -> Array:
    """The rows in which this score is a draw."""
    return score[0] == score[1]


def either(first: Array, *others: Array) -> Array:
    """For each row, the first of these scores, or of these single figures, that is known."""
    for other in others:
        first = np.where(known(np.atleast_2d(first)), first, other)
    return first


def read_scores(sheet: Sheet) -> WrittenScores:
    """Every score in the sheet."""
    # Columns such as "ET" and "Pens" hold a score in some files, and yes or no in others.
    for name, header in _SHORT_HEADERS.items():
        for at in sheet.spare_columns():
            if re.fullmatch(header, sheet.keys[at]) and re.fullmatch(rf"({PAIR};?)+", ";".join(sheet.values(at))):
                sheet.fields.setdefault(name, at)
    final, at_90, half_time, kicks = (read_pair(sheet, name) for name in ("goals", "goals_90", "goals_ht", "pens"))
    # Some sources write 0-0 for no shoot-out, and some count the penalties given in the match.
    kicks[:, level(kicks)] = np.nan
    if 2 * (kicks.sum(axis=0) == 1).sum() > known(kicks).sum():
        sheet.note(known(kicks), "Penalties that are mostly 1-0 are not taken for shoot-outs, and were left out")
        kicks[:] = np.nan

    if "score" in sheet and "home_goals" not in sheet:
        # Fixture lists show 15:00 where the score will be. But where a spreadsheet wrote 2:1 as 02:01, that is 15:0.
        padded = any(re.fullmatch(r"0?\d:0\d", text) for text in sheet.values("score"))
        time = r"(1\d|2[0-3]):[1-5][05]" if padded else r"(0\d|1\d|2[0-3]):[0-5][05]"
        clear_cells(sheet, "score", time, "A kick-off time in place of the score, so unplayed")
        if sheet.grid.unit != "record" and sheet.fields.get("away_team", 0) < sheet.fields.get("home_team", 0):
            sheet.notes.append(f"{sheet.grid.name} names the away side first, but its scores are read home side first.")
        final, at_90, half_time, kicks = map(either, [final, at_90, half_time, kicks], _parts_of_cell(sheet, "score"))

    # A column headed "ET" holds either the goals in extra time, or the score after it. Only the first can be lower.
    aet, added, extra = (read_pair(sheet, name) for name in ("goals_aet", "in_extra_time", "goals_et"))
    if (extra < either(at_90, final)).any():
        added = np.where(extra.sum(axis=0) > 0, extra, np.nan)  # some sources write 0-0 for no extra time
    else:
        aet = either(aet, extra)
    final[:, (final == kicks).all(axis=0) & known(aet)] = np.nan  # some sources give the shoot-out as the result
    return WrittenScores(final, at_90, half_time, kicks, aet, added)


def read_pair(sheet: Sheet, name: str) -> Array:
    """A score from its two columns, such as `home_pens` and `away_pens`, or else from its one, such as `score_pens`."""
    names = [f"{side}_{name}" for side in SIDES]
    missing = [name for name in names if name not in sheet]
    if missing == names:
        one_column = "score_" + name.removeprefix("goals_")
        return _parts_of_cell(sheet, one_column)[0] if one_column in sheet else np.full((2, len(sheet)), np.nan)
    if missing:
        raise DataError(
            f"{sheet.grid.name} has one side's column but none for {missing[0]}. Add it, or {how_to_name(*missing)}."
        )
    pair = np.array([sheet.parse(name, read_goals, instead=np.inf) for name in names])
    # A refused cell empties both sides, so that its row is not refused again for having half a score.
    pair[:, np.isinf(pair).any(axis=0) | (np.isin(pair[0], NO_SCORES) & level(pair))] = np.nan
    return pair


def _parts_of_cell(sheet: Sheet, name: str) -> Array:
    """The four scores of `read_score`, of shape (4, 2, rows)."""
    return sheet.parse(name, read_score, instead=read_score("")).reshape(-1, 4, 2).transpose(1, 2, 0)
