"""How a match ended: the score after 90 minutes, extra time, a shoot-out and who advanced.

A score is an array of shape (2, n_rows), with the home side's goals first, and NaN where it is unknown.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_dc.data.columns import MATCH, SIDES, TEAMS
from bayes_dc.data.layouts.finding import how_to_name
from bayes_dc.data.layouts.known import layout_of
from bayes_dc.data.matches.checks import Columns, score_columns, warn_of
from bayes_dc.data.matches.fixtures import read_team
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.matches.scores import PAIR, read_goals, read_score, score_status
from bayes_dc.data.matches.statuses import Declared, Status, has, read_statuses
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError

LEGS_WITHIN = np.timedelta64(30, "D")
KICKS_TO_WIN = 3  # nearly every shoot-out
MOST_GOALS_IN_A_LEG = 6  # a decided score above this, in a match that went to kicks, is taken to include them

_SHORT_HEADERS = {"score_et": r"a?et|extratime", "score_pens": r"p|pens?|penalties|pso|shootout"}
NO_SCORES = [-1, -9, -99, -999, -9999, 99, 999]  # a match is unplayed if both sides have the same one of these
_WINNERS = {"h": 1, "home": 1, "hometeam": 1, "a": -1, "away": -1, "awayteam": -1, "d": 0, "draw": 0, "tie": 0}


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


def read_outcomes(sheet: Sheet, fixtures: Columns, extra_time: bool, declared: Declared) -> Columns:
    """The goals, and whichever of half-time, extra time, shoot-outs, winners and awards the sheet has."""
    scores, status = _read_scores(sheet)
    total = _either(scores.final, scores.at_90).sum(axis=0)
    said, notes = read_statuses(sheet, total, fixtures["date"], declared)
    status |= said
    if "home_second_half" in sheet:  # the halves never include extra time, though the full-time columns may
        halves = scores.half_time + _pair(sheet, "second_half")
        scores.at_90 = np.where(_known(scores.in_extra_time) | has(status, Status.EXTRA_TIME), halves, scores.at_90)
    noted_lead = _read_noted_shoot_outs(sheet, scores, has(status, Status.SHOOT_OUT), notes, fixtures)

    has_score = ~np.isnan(total)
    awarded = has(status, Status.AWARDED) & has_score
    unfinished = has(status, Status.UNPLAYED | Status.CANCELLED) & ~awarded
    for score in vars(scores).values():
        score[:, unfinished] = np.nan
    sheet.note(unfinished & has_score, "Unplayed or unfinished, whatever score they show")
    sheet.note(awarded, "Awarded, so they count in a table and not in the ratings")
    lacking = has(status, Status.PLAYED | Status.AWARDED) & ~has_score & ~unfinished
    doubt = "Marked as finished but with no score, so read as fixtures"
    warn_of(sheet, lacking, doubt, f"Add the score, or {how_to_name('home_goals')}.")

    went_to_kicks = has(status, Status.SHOOT_OUT) | _known(scores.kicks)
    _take_out_kicks(sheet, scores, went_to_kicks, fixtures)
    goals, aet, covers_120 = _split_at_90(sheet, scores, has(status, Status.EXTRA_TIME), went_to_kicks)
    sheet.note((scores.half_time > goals).any(axis=0) & ~awarded, "A half-time score above the final one was left out")

    columns: Columns = {}
    for name, score in {
        "goals": _either(aet, goals) if extra_time else goals,
        "goals_aet": aet,
        "pens": scores.kicks,
        "goals_ht": np.where((scores.half_time <= goals).all(axis=0) & ~awarded, scores.half_time, np.nan),
    }.items():
        if name == "goals" or f"home_{name}" in sheet or _known(score).any():
            columns[f"home_{name}"], columns[f"away_{name}"] = score

    if "winner" in sheet or "home_goals_aet" in columns or "home_pens" in columns or np.isfinite(noted_lead).any():
        # A tie is level when extra time starts, so the goals in it decide a second leg too. Where they are not known
        # apart, the first leg may have decided the tie the other way.
        lead = _lead(goals)
        overturned = lead * (lead + _first_leg_lead(goals, covers_120, fixtures)) <= 0
        lead = np.where(covers_120, np.where(overturned, np.nan, lead), _lead(aet - goals))
        lead = _either(_lead(scores.kicks), _either(noted_lead, lead))
        columns["winner"] = _winners(sheet, fixtures, lead, has_score)
    for name, rows in {
        "awarded": awarded,
        "after_extra_time": _known(aet) if extra_time else covers_120,
        "cancelled": has(status, Status.CANCELLED) & unfinished,
    }.items():
        if rows.any() or cells.key(name) in sheet.keys:
            columns[name] = rows
    return columns


def _known(score: Array) -> Array:
    return ~np.isnan(score).all(axis=0)


def _level(score: Array) -> Array:
    return score[0] == score[1]


def _lead(score: Array) -> Array:
    """The home side's lead, or NaN where neither side has one."""
    return np.where(_level(score), np.nan, score[0] - score[1])


def _either(first: Array, second: Array) -> Array:
    """The first where it is known, and otherwise the second."""
    return np.where(_known(np.atleast_2d(first)), first, second)


def _read_scores(sheet: Sheet) -> tuple[WrittenScores, Array]:
    """Every score in the sheet, and the `Status` flags that are written in the same cell."""
    # Columns such as "ET" and "Pens" hold a score in some files, and yes or no in others.
    for name, header in _SHORT_HEADERS.items():
        for at in sheet.spare_columns():
            if re.fullmatch(header, sheet.keys[at]) and re.fullmatch(rf"({PAIR};?)+", ";".join(sheet.values(at))):
                sheet.fields.setdefault(name, at)
    final, at_90 = _pair(sheet, "goals"), _pair(sheet, "goals_90", "score_90")
    half_time, kicks = _pair(sheet, "goals_ht", "score_ht"), _pair(sheet, "pens", "score_pens")
    # Some sources write 0-0 for no shoot-out, and some count the penalties given in the match.
    kicks[:, _level(kicks)] = np.nan
    if 2 * (kicks.sum(axis=0) == 1).sum() > _known(kicks).sum():
        sheet.note(_known(kicks), "Penalties that are mostly 1-0 are not taken for shoot-outs, and were left out")
        kicks[:] = np.nan

    status = 0
    if "score" in sheet and "home_goals" not in sheet:
        # Fixture lists show 15:00 where the score will be. But where a spreadsheet wrote 2:1 as 02:01, that is 15:0.
        padded = any(re.fullmatch(r"0?\d:0\d", text) for text in sheet.values("score"))
        time = re.compile(r"(1\d|2[0-3]):[1-5][05]" if padded else r"(0\d|1\d|2[0-3]):[0-5][05]")
        clear_cells(sheet, "score", time.fullmatch, "A kick-off time in place of the score, so unplayed")
        if sheet.grid.unit != "record" and sheet.fields.get("away_team", 0) < sheet.fields.get("home_team", 0):
            sheet.notes.append(f"{sheet.grid.name} names the away side first, but its scores are read home side first.")
        final, at_90, half_time, kicks = map(_either, [final, at_90, half_time, kicks], _parts_of_cell(sheet, "score"))
        status = sheet.parse("score", score_status, int)

    # A column headed "ET" holds either the goals in extra time, or the score after it. Only the first can be lower.
    aet, added, extra = _pair(sheet, "goals_aet"), _pair(sheet, "in_extra_time"), _pair(sheet, "goals_et", "score_et")
    if (extra < _either(at_90, final)).any():
        added = np.where(extra.sum(axis=0) > 0, extra, np.nan)  # some sources write 0-0 for no extra time
    else:
        aet = _either(aet, extra)
    final[:, (final == kicks).all(axis=0) & _known(aet)] = np.nan  # some sources give the shoot-out as the result
    only_aet = _known(aet) & ~_known(_either(final, at_90))
    final[:, only_aet], aet[:, only_aet] = aet[:, only_aet], np.nan
    return WrittenScores(final, at_90, half_time, kicks, aet, added), status | only_aet * int(Status.EXTRA_TIME)


def _pair(sheet: Sheet, name: str, one_column: str = "") -> Array:
    """A score from its two columns, or else from its one."""
    names = [f"{side}_{name}" for side in SIDES]
    missing = [name for name in names if name not in sheet]
    if missing == names:
        return _parts_of_cell(sheet, one_column)[0] if one_column in sheet else np.full((2, len(sheet)), np.nan)
    if missing:
        raise DataError(
            f"{sheet.grid.name} has one side's column but none for {missing[0]}. Add it, or {how_to_name(*missing)}."
        )
    pair = np.array([sheet.parse(name, read_goals, instead=np.inf) for name in names])
    pair[:, np.isinf(pair).any(axis=0) | (np.isin(pair[0], NO_SCORES) & _level(pair))] = (
        np.nan
    )  # a cell is refused only once
    return pair


def _parts_of_cell(sheet: Sheet, name: str) -> Array:
    """The four scores of `read_score`, of shape (4, 2, n_rows)."""
    return sheet.parse(name, read_score, instead=read_score("")).reshape(-1, 4, 2).transpose(1, 2, 0)


def clear_cells(sheet: Sheet, name: str, unwanted: Callable[[str], object], sentence: str) -> None:
    """Empty some cells of a field, and say so in the account."""
    rows = sheet.parse(name, unwanted, bool)
    sheet.note(rows, sentence)
    sheet.column(name)[rows] = 0


def _read_noted_shoot_outs(
    sheet: Sheet, scores: WrittenScores, noted: Array, notes: list[int], fixtures: Columns
) -> Array:
    """Fill in the kicks from notes such as "Aldervik won 4-3 on penalties". Returns the sign of the winner, or NaN."""
    lead = np.full(len(sheet), np.nan)
    for row in np.flatnonzero(noted & ~_known(scores.kicks)):
        note = "; ".join(sheet.texts[sheet.codes[row, notes]])
        signs = {fixtures["home_team"][row]: 1, fixtures["away_team"][row]: -1}
        signs |= {alias: signs[team] for alias, team in sheet.reading.aliases.items() if team in signs}
        # The team that is named first, or the longer name if one begins the other.
        signs = {cells.words(str(name)): sign for name, sign in signs.items()}
        if named := re.search(rf"\b({'|'.join(sorted(signs, reverse=True))})\b", cells.words(note)):
            lead[row] = -signs[named[0]] if says(note, "team_lost") else signs[named[0]]
        pairs = [(int(home), int(away)) for home, away in re.findall(PAIR, note) if home != away]
        # After "won" or "lost" the order is not the home side's, so a team must be named.
        if pairs and (named or not says(note, "team_won_or_lost")):
            kicks = max(pairs, key=sum)
            scores.kicks[:, row] = sorted(kicks, reverse=bool(lead[row] > 0)) if named else kicks
    return lead


def _take_out_kicks(sheet: Sheet, scores: WrittenScores, went_to_kicks: Array, fixtures: Columns) -> None:
    """Some sources add the kicks to the final score. Only a second leg goes to kicks with one side ahead."""
    rest = scores.final - scores.kicks
    includes_kicks = _level(rest) & (rest[0] >= 0) & (scores.kicks.max(axis=0) >= KICKS_TO_WIN)
    scores.final = final = np.where(includes_kicks, rest, scores.final)
    if "home_second_half" in sheet:  # the halves vouch for the score
        return
    suspect = went_to_kicks & ~np.isnan(_lead(final)) & ~_known(scores.kicks) & ~_known(scores.at_90)
    too_many = suspect & (final.sum(axis=0) > MOST_GOALS_IN_A_LEG)
    why = "this seems to include the shoot-out; give the goals alone, and put the kicks in home_pens and away_pens"
    sheet.refuse(too_many, score_columns(sheet), why)
    suspect &= ~too_many & np.isnan(_first_leg_lead(final, suspect, fixtures))
    doubt = "A match went to a shoot-out, but its score is not level and no first leg is given"
    warn_of(sheet, suspect, doubt, "If the score counts the shoot-out, give the goals alone.")


def _split_at_90(
    sheet: Sheet, scores: WrittenScores, went_on: Array, went_to_kicks: Array
) -> tuple[Array, Array, Array]:
    """The goals to fit, the score after extra time, and the rows whose goals to fit cover 120 minutes."""
    final, added = scores.final, scores.in_extra_time
    # Where only the goals in extra time are given, a decided score that is level without them must include them.
    before = final - added
    includes_them = layout_of(sheet).counts_extra_time | (_level(before) & ~_level(final))
    at_90 = _either(scores.at_90, np.where(includes_them & (before >= 0).all(axis=0), before, np.nan))
    goals = _either(at_90, final)
    is_later = _known(at_90) & ((final != at_90).any(axis=0) | went_on | went_to_kicks)
    aet = _either(_either(scores.aet, goals + added), np.where(is_later, final, np.nan))

    # Extra time that changed nothing leads to a shoot-out. Without one, the same score twice must be the later one.
    twice = (aet == final).all(axis=0)
    if "afterextratime" in sheet.keys:  # a table of ours, read again
        twice &= went_on
    else:
        twice &= ~_level(final) & ~went_to_kicks
    covers_120 = _known(final) & ~_known(at_90) & (twice | (went_on & ~_known(aet)))
    aet = np.where(covers_120, final, aet)
    any_goals = final.sum(axis=0) > 0  # 0-0 was also the score after 90 minutes
    sheet.note(
        went_to_kicks & ~_known(aet) & any_goals,
        "Nothing shows extra time before a shoot-out, so the score is taken as that after 90 minutes",
    )
    sheet.note(covers_120 & any_goals, "Scores after extra time, with none known after 90 minutes")
    return goals, aet, covers_120 & any_goals


def _first_leg_lead(goals: Array, rows: Array, fixtures: Columns) -> Array:
    """For those of these rows that are second legs, the lead that the home side brings from the first. Else NaN."""
    lead = np.full(len(rows), np.nan)
    if rows.any():
        table = pd.DataFrame({name: fixtures[name] for name in MATCH}).reset_index()
        legs = table[rows].merge(table, left_on=TEAMS, right_on=TEAMS[::-1], suffixes=("", "_first"))
        legs = legs[(legs["date"] - legs["date_first"]).between(np.timedelta64(1, "D"), LEGS_WITHIN)]
        lead[legs["index"]] = (goals[1] - goals[0])[legs["index_first"]]
    return lead


def _winners(sheet: Sheet, fixtures: Columns, lead: Array, has_score: Array) -> object:
    """Who advanced: as stated, or else by the lead. A what-if with no score may say "draw"."""
    home, away = (pd.Series(fixtures[name]) for name in TEAMS)
    supposed_draw = np.zeros(len(home), bool)
    if "winner" in sheet:
        named = read_team(sheet, "winner", needed=False)
        worded = sheet.parse("winner", lambda text: _WINNERS.get(cells.key(text), np.nan))
        stated = np.select([named == home, named == away], [1, -1], worded)
        unknown = np.isnan(stated) & sheet.parse("winner", cells.label, bool)
        sheet.refuse(unknown, ["winner"], "neither of the two teams; name one, or leave the cell empty")
        lead = np.where(np.abs(stated) > 0, stated, lead)
        supposed_draw = (stated == 0) & ~has_score
    return home.where(lead > 0, away.where(lead < 0)).mask(supposed_draw, "draw").array
