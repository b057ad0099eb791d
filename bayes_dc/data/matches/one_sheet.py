"""From the cells of one sheet to typed columns of matches."""

import re

import numpy as np

from bayes_dc.data.columns import GOALS, IDENTITY, MATCH, TEAMS
from bayes_dc.data.layouts.finding import how_to_name
from bayes_dc.data.layouts.known import INTERNATIONALS, layout_of
from bayes_dc.data.layouts.price_headers import price_columns
from bayes_dc.data.matches.checks import (
    SCORES,
    STATISTICS,
    Columns,
    clear_cells,
    refuse_faults,
    warn_of,
)
from bayes_dc.data.matches.fixtures import is_own_column, read_fixtures, renamed, skip_undecided
from bayes_dc.data.matches.internationals import complete_internationals
from bayes_dc.data.matches.outcomes import read_outcomes
from bayes_dc.data.matches.phrases import rows_saying, says
from bayes_dc.data.matches.scores import PAIR
from bayes_dc.data.matches.statuses import Declared
from bayes_dc.data.matches.team_logs import is_team_log, join_sides
from bayes_dc.data.matches.unknown_columns import ask_about_other_teams, warn_of_unread_scores
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import last_day
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError

COLUMNS = (*MATCH, *GOALS, "neutral")
GOALLESS_RUN = 6  # results; as many 0-0 draws in a row come once in a million
UNKNOWN_AMOUNTS = [-1, -9, -99, -999, -9999, 999, 9999]  # what sources write for a statistic that they lack
_NO_COUNT = r"(?!(\d\d?([.,]0+)?|\W*|(?i:na|n/a|nan|null|none))$).+"
_NO_SCORE = rf"(?!([(\[]?({PAIR}|\d+, \d+)[)\]]?|\W*|(?i:na|n/a|nan|null|none))$).+"
_NEUTRAL = re.compile(
    r"(?i)(?<!not )(?<!not a )(?<!non.)\b(neutral.(venue|ground|site|field)|neutrale[mnr] (platz|boden)|terrain neutre|"
    r"(campo|cancha) neutr\w+)|^(neutr(al|e|o)|(?-i:N))$|\((n|neutral)\)$"
)


def read_sheet(sheet: Sheet, statuses: Declared, extra_time: bool, are_results: bool) -> Columns:
    """The columns of a sheet's matches, with numbers as floats. Faults are noted in the sheet, and not raised.

    Without `are_results`, a score may be a what-if, which needs no date.
    """
    if is_team_log(sheet):
        join_sides(sheet)
    layout = layout_of(sheet)
    skip_undecided(sheet)
    if layout is INTERNATIONALS:
        complete_internationals(sheet)
    if layout.scores_hold_kicks:
        _skip_knockout_ties(sheet)
    if layout.caveat:
        sheet.notes.append(layout.caveat)
    if layout.has_odds:
        sheet.set_aside.update(price_columns(tuple(sheet.header), True))
    # Few uses need these, so a cell that cannot be read stops nothing.
    for name in sheet.fields:
        if name.endswith(("_ht", "_corners", "_red_cards")):
            illegible = _NO_SCORE if name == "score_ht" else _NO_COUNT
            clear_cells(sheet, name, illegible, f"A cell of {name} that could not be read was left out")
    ask_about_other_teams(sheet)

    table = read_fixtures(sheet)
    figures = read_outcomes(sheet, table, extra_time, statuses) | _read_amounts(sheet)
    if are_results:
        if "date" not in sheet and (figures["home_goals"] >= 0).any():
            raise DataError(f"{sheet.grid.name} has results but no column for date. Add one, or {how_to_name('date')}.")
        _clear_fixtures_at_nil(sheet, table["date"], figures)
        if not layout.has_odds:
            warn_of_unread_scores(sheet, figures["home_goals"] - figures["away_goals"])
    refuse_faults(sheet, {"date": table["date"]} | figures, are_results)

    table |= figures | {"neutral": _read_neutral(sheet)}
    table |= {name: sheet.parse(name, cells.label, "str") for name in ("season", "round", "host") if name in sheet}
    # A column that tells who played also stays under its own header.
    spare = [*sheet.spare_columns(), *(sheet.fields[name] for name in (*IDENTITY, "host") if name in sheet)]
    own = {at: cells.column_name(sheet.header[at]) for at in spare if is_own_column(sheet, sheet.keys[at])}
    table |= {name: sheet.own_column(at) for at, name in (own | renamed(sheet)).items() if name not in table}
    return dict.fromkeys(COLUMNS) | table  # these come first


def _skip_knockout_ties(sheet: Sheet) -> None:
    """Leave out every match that could have gone to kicks. To leave out only the high scores would bias the rest."""
    if names := [name for name in ("round", "competition_type") if name in sheet]:
        rows = ~np.any([rows_saying(sheet, name, "no_shoot_out") for name in names], axis=0)
        why = "This source adds the kicks of a shoot-out to the goals, and does not show where."
        warn_of(sheet, rows, "Knockout matches were left out", why)
        sheet.skip(rows)


def _read_amounts(sheet: Sheet) -> Columns:
    """The weights, and the statistics of play."""
    amounts = {}
    for name in filter(sheet.__contains__, [*STATISTICS, "weight"]):
        amounts[name] = sheet.parse(name, lambda text: cells.number(text, sheet.marks))
        if name != "weight":
            amounts[name][np.isin(amounts[name], UNKNOWN_AMOUNTS)] = np.nan
    for name in ("shots", "xg"):  # no match has none at all, so two noughts mean that they were not recorded
        if (home := amounts.get(f"home_{name}")) is not None and (away := amounts.get(f"away_{name}")) is not None:
            unrecorded = (home == 0) & (away == 0)
            home[unrecorded] = away[unrecorded] = np.nan
    return amounts


def _clear_fixtures_at_nil(sheet: Sheet, dates: Array, figures: Columns) -> None:
    """Empty the 0-0s that stand for unplayed matches: those after the last goal, if they are many or in the future."""
    goals, today = figures["home_goals"] + figures["away_goals"], np.datetime64("today")
    rows = (goals == 0) & (dates > min(today, last_day(dates[goals > 0])))
    rows &= rows.sum() >= GOALLESS_RUN or (dates[rows] > today).any()
    doubt = f"The last {rows.sum():,} results are all 0-0, and were read as fixtures"
    warn_of(sheet, rows, doubt, "They lie in the future, or are too many for chance.")
    for name in figures.keys() & SCORES:
        figures[name][rows] = np.nan


def _read_neutral(sheet: Sheet) -> Array:
    """1 where a column of its own, the venue or a note says neutral; 0 where that column denies it; and else NaN."""
    if "neutral" in sheet:
        words = {"neutral": "true", "x": "true", "home": "false"}
        return sheet.parse("neutral", lambda text: cells.flag(words.get(text.lower(), text)))
    neutral = np.full(len(sheet), np.nan)
    for at in sheet.spare_columns():
        is_venue = says(sheet.keys[at], "venue_header")
        if is_venue or says(sheet.keys[at], "note_header"):
            neutral[sheet.parse(at, _NEUTRAL.search, bool)] = 1
        # The first of two numbered teams is taken to be at home, which a venue of "away" contradicts.
        if is_venue and sheet.key("home_team") in ("team1", "teama"):
            first, second = (sheet.header[sheet.fields[name]] for name in TEAMS)
            why = f'if {first} was away, say columns={{"{first}": "team", "{second}": "opponent"}} (--column)'
            sheet.refuse(rows_saying(sheet, at, "away"), [at], why)
    return neutral
