"""How a match ended: the score after 90 minutes, extra time, a shoot-out and who advanced.

A score is an array of shape (2, rows), with the home side's goals first, and NaN where it is unknown.
"""

import re

import numpy as np
import pandas as pd

from bayes_dc.data.columns import MATCH, TEAMS
from bayes_dc.data.layouts.finding import how_to_name
from bayes_dc.data.layouts.known import layout_of
from bayes_dc.data.matches.checks import Columns, score_columns, warn_of
from bayes_dc.data.matches.fixtures import read_team
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.matches.scores import PAIR, score_status
from bayes_dc.data.matches.statuses import Declared, Status, has, read_statuses
from bayes_dc.data.matches.written_scores import WrittenScores, either, known, level, read_pair, read_scores
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet

LEGS_WITHIN = np.timedelta64(30, "D")
KICKS_TO_WIN = 3  # nearly every shoot-out
MOST_GOALS_IN_A_LEG = 6  # a decided score above this, in a match that went to kicks, is taken to include them

_WINNERS = {"h": 1, "home": 1, "hometeam": 1, "a": -1, "away": -1, "awayteam": -1, "d": 0, "draw": 0, "tie": 0}


def read_outcomes(sheet: Sheet, fixtures: Columns, extra_time: bool, declared: Declared) -> Columns:
    """The goals, and the columns for half-time, extra time, shoot-outs, winners and awards where the sheet has any."""
    scores = read_scores(sheet)
    total = either(scores.final, scores.at_90, scores.aet).sum(axis=0)
    status, notes = read_statuses(sheet, total, fixtures["date"], declared)
    if "score" in sheet and "home_goals" not in sheet:
        status |= sheet.parse("score", score_status, int)
    if "home_second_half" in sheet:  # the halves never include extra time, though the full-time columns may
        halves = scores.half_time + read_pair(sheet, "second_half")
        scores.at_90 = np.where(known(scores.in_extra_time) | has(status, Status.EXTRA_TIME), halves, scores.at_90)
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

    went_to_kicks = has(status, Status.SHOOT_OUT) | known(scores.kicks)
    _take_out_kicks(sheet, scores, went_to_kicks, fixtures)
    goals, aet, covers_120 = _split_at_90(sheet, scores, has(status, Status.EXTRA_TIME), went_to_kicks)
    sheet.note((scores.half_time > goals).any(axis=0) & ~awarded, "A half-time score above the final one was left out")

    columns: Columns = {}
    for name, score in {
        "goals": either(aet, goals) if extra_time else goals,
        "goals_aet": aet,
        "pens": scores.kicks,
        "goals_ht": np.where((scores.half_time <= goals).all(axis=0) & ~awarded, scores.half_time, np.nan),
    }.items():
        if name == "goals" or f"home_{name}" in sheet or known(score).any():
            columns[f"home_{name}"], columns[f"away_{name}"] = score

    if "winner" in sheet or "home_goals_aet" in columns or "home_pens" in columns or np.isfinite(noted_lead).any():
        # A tie is level when extra time starts, so the goals in it decide a second leg too. Where they are not known
        # apart, the first leg may have decided the tie the other way.
        lead = _lead(goals)
        overturned = lead * (lead + _first_leg_lead(goals, covers_120, fixtures)) <= 0
        lead = np.where(covers_120, np.where(overturned, np.nan, lead), _lead(aet - goals))
        lead = either(_lead(scores.kicks), noted_lead, lead)
        columns["winner"] = _winners(sheet, fixtures, lead, has_score)
    for name, rows in {
        "awarded": awarded,
        "after_extra_time": known(aet) if extra_time else covers_120,
        "cancelled": has(status, Status.CANCELLED) & unfinished,
    }.items():
        if rows.any() or cells.key(name) in sheet.keys:
            columns[name] = rows
    return columns


def _lead(score: Array) -> Array:
    """The home side's lead, or NaN where neither side has one."""
    return np.where(level(score), np.nan, score[0] - score[1])


def _read_noted_shoot_outs(
    sheet: Sheet, scores: WrittenScores, noted: Array, notes: list[int], fixtures: Columns
) -> Array:
    """Fill in the kicks from notes such as "Aldervik won 4-3 on penalties".

    Returns 1 where the note shows that the home side won, -1 for the visitors, and otherwise NaN.
    """
    lead = np.full(len(sheet), np.nan)
    for row in np.flatnonzero(noted & ~known(scores.kicks)):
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
    """Subtract the kicks from a final score that includes them, and question one that may.

    Only a second leg goes to kicks with one side ahead.
    """
    rest = scores.final - scores.kicks
    includes_kicks = level(rest) & (rest[0] >= 0) & (scores.kicks.max(axis=0) >= KICKS_TO_WIN)
    scores.final = final = np.where(includes_kicks, rest, scores.final)
    if "home_second_half" in sheet:  # the halves vouch for the score
        return
    suspect = went_to_kicks & ~np.isnan(_lead(final)) & ~known(scores.kicks) & ~known(scores.at_90)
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
    includes_them = layout_of(sheet).counts_extra_time | (level(before) & ~level(final))
    at_90 = either(scores.at_90, np.where(includes_them & (before >= 0).all(axis=0), before, np.nan))
    goals = either(at_90, final, scores.aet)
    is_later = known(at_90) & ((final != at_90).any(axis=0) | went_on | went_to_kicks)
    aet = either(scores.aet, goals + added, np.where(is_later, final, np.nan))

    # Extra time that changed nothing leads to a shoot-out. Without one, the same score twice must be the later one.
    twice = (aet == final).all(axis=0)
    if "afterextratime" in sheet.keys:  # a table of ours, read again
        twice &= went_on
    else:
        twice &= ~level(final) & ~went_to_kicks
    covers_120 = ~known(at_90) & (twice | ~known(final) | (went_on & ~known(aet)))
    aet = np.where(covers_120, goals, aet)
    any_goals = goals.sum(axis=0) > 0  # 0-0 was also the score after 90 minutes
    sheet.note(
        went_to_kicks & ~known(aet) & any_goals,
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
