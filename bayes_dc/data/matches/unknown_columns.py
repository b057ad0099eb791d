"""Columns whose headers are not known, and whose cells look as though they would change how a match is read."""

import re

import numpy as np

from bayes_dc.data.matches.checks import ask_about, score_columns
from bayes_dc.data.matches.fixtures import is_own_column
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import listing, warn

_SMALL = re.compile(r"\d\d?([.,]0)?|\d\d? ?[-–:] ?\d")  # a small number, or a score
_OTHER_TEAMS = {
    "sex": r"(?i)women(.?s)?|female|frauen|ladies",
    "age_group": r"(?i)(u|under|sub)[- ]?(1\d|2[0-3])s?|youth|reserves",
}


def ask_about_other_teams(sheet: Sheet) -> None:
    """Refuse the rows that say "Women" or "U19" in a column whose other rows do not."""
    for field, pattern in _OTHER_TEAMS.items():
        for at in sheet.spare_columns():
            if field not in sheet and is_own_column(sheet, sheet.keys[at]):
                rows = sheet.parse(at, re.compile(pattern).fullmatch, bool)
                ask_about(sheet, rows & ~rows.all(), at, "what tells two teams apart", field)


def warn_of_unread_scores(sheet: Sheet, lead: Array) -> None:
    """Name the columns that look like the goals, extra time or a shoot-out, under a header that is not known.

    `lead` is the home side's goals less the visitors'.
    """
    titles, has_scores = [], score_columns(sheet)
    for at in sheet.unused_columns():
        values, key, title = sheet.values(at), sheet.keys[at], sheet.header[at]
        figures = list(filter(_SMALL.fullmatch, values))
        # Where the goals are missing, their column may also hold a word or two, such as "P" for postponed.
        if len(values) - len(figures) > (0 if has_scores else 2) or not figures or says(key, "state_header"):
            continue
        filled = sheet.parse(at, _SMALL.fullmatch, bool)
        if has_scores:
            only_when_level = (lead[filled] == 0).all() and (np.abs(lead) > 0).any()
            is_score = is_own_column(sheet, key) and (only_when_level or says(title, "later_score_header"))
        else:  # most scores are low, but a column of 0 and 1 is a flag
            is_score = max(figures) > "1.0" and sheet.parse(at, re.compile(r"[0-3]\b").match, bool)[filled].mean() > 0.5
        if is_score:
            titles.append(title)
    if titles:
        what = "may hold extra time or a shoot-out" if has_scores else "is read as fixtures, but may hold goals"
        warn(
            f"{sheet.grid.name} {what} in {listing([*map(repr, titles)])}, whose meaning is not known. If so, say "
            f"columns={{{titles[0]!r}: NAME}} (--column), with NAME such as home_goals, home_goals_et or home_pens; "
            "or score, score_et or score_pens for both sides in one cell."
            + ("" if "date" in sheet else " No header means date either, so name that column too.")
        )
