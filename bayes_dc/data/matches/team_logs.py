"""Tables with one row for each team in a match, rewritten with one row for each match."""

import re
from functools import partial

import numpy as np
import pandas as pd

from bayes_dc.data.columns import GOALS, SIDES
from bayes_dc.data.layouts.finding import MATCHES, how_to_name
from bayes_dc.data.layouts.known import ALL, layout_of
from bayes_dc.data.matches.checks import score_columns
from bayes_dc.data.matches.fixtures import NOT_PLAYED
from bayes_dc.data.matches.phrases import rows_saying, says
from bayes_dc.data.matches.scores import NO_PAIR, PAIR, Pair
from bayes_dc.data.matches.venues import AWAY, HOME, NEUTRAL
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError

# What a match has for each side, with the fields that hold it for the row's team and for its opponent.
SIDED = {
    "team": ("team", "opponent"),
    "id": ("team_id", "opponent_id"),
    "goals": ("goals_for", "goals_against"),
    "xg": ("xg_for", "xg_against"),
    "shots": ("shots_for", "shots_against"),
    "shots_on_target": ("shots_on_target_for", "shots_on_target_against"),
    "corners": ("corners_for", "corners_against"),
    "red_cards": ("red_cards_for", "red_cards_against"),
}
_RESULT = re.compile(rf"[wdl]?\W*{PAIR}\W*[wdl]?", re.I)


def is_team_log(sheet: Sheet) -> bool:
    """Whether a sheet has a row for each team, and not for each match."""
    return "home_team" not in sheet and "match" not in sheet


def join_sides(sheet: Sheet) -> None:
    """Add home and away columns to a log. A match that is given from both sides keeps only its first row."""
    needs = {"team": "does not say whose matches these are", "venue": "does not say who was at home"}
    if "goals_against" in sheet:
        needs["goals_for"] = "has a column for goals_against and none for goals_for"
    for name, lack in needs.items():
        if name not in sheet:
            raise DataError(
                f"{sheet.grid.name} has a row for each team in a match, but {lack}. "
                f"Add a column headed {name}, or {how_to_name(name)}."
            )
    if "goals_for" not in sheet:  # some logs give the home and away goals, and not those for and against
        fields = MATCHES.fields(sheet.header, sheet.reading)
        sheet.fields |= {name: fields[name] for name in GOALS if fields.get(name) in sheet.spare_columns()}
    if "goals_against" not in sheet:
        _split_scores(sheet)

    is_yes_or_no = bool(re.fullmatch("(is|was|at)?home(team)?", sheet.key("venue")))
    venue = sheet.parse("venue", partial(_read_venue, is_yes_or_no=is_yes_or_no), int, HOME)
    partner = _partners(sheet)
    paired = partner >= 0
    sheet.refuse(paired & (venue[partner] != -venue), ["team", "venue"], "the opponent's row disagrees; mend one")
    if "opponent" not in sheet:
        sheet.refuse(~paired, ["team", "match_id"], "no row gives the other team in this match; add it")

    def both(own: str | int, other: str = "") -> Array:
        """The cells of the row's team and of its opponent, which come from the opponent's row if need be."""
        texts = _texts(sheet, own)
        return np.array([texts, _texts(sheet, other) if other in sheet else np.where(paired, texts[partner], "")])

    sides = {name: both(own, other) for name, (own, other) in SIDED.items() if own in sheet}
    if (goals := sides.get("goals")) is not None:
        disagrees = paired & (goals != goals[::-1, partner]).any(axis=0)
        sheet.refuse(disagrees, score_columns(sheet), "the opponent's row has another score; mend one")
        if "(" in "".join(goals.flat):  # FBref writes a shoot-out as 1 (4), which only a score in one cell may have
            home, away = np.where(venue == AWAY, goals[::-1], sides.pop("goals"))
            sheet.fields["score"] = sheet.add_column("score", home + "-" + away)
    # The user's columns that describe the team and not the match, such as possession, are given for both sides too.
    for at in sheet.spare_columns() if layout_of(sheet).unused != ALL else []:
        name, texts = cells.column_name(sheet.header[at]), both(at)
        is_of_match = paired.any() and (texts[0] == texts[1])[paired].all()
        if not (is_of_match or name in SIDED or says(sheet.keys[at], "state_header")):
            sides[name] = texts
            sheet.set_aside.add(at)

    for name, texts in sides.items():
        for side, column in zip(SIDES, np.where(venue == AWAY, texts[::-1], texts), strict=True):
            position = sheet.add_column(f"{side}_{name}", column)
            if name in (*SIDED, "pens"):
                sheet.fields[f"{side}_{name}"] = position
    if "neutral" not in sheet and (not is_yes_or_no or NEUTRAL in venue):  # a yes may only mean "named first"
        sheet.fields["neutral"] = sheet.add_column("neutral", (venue == NEUTRAL).astype(str))
    second = paired & (partner < np.arange(len(sheet)))
    sheet.merged = int(second.sum())
    sheet.keep(~second)


def _texts(sheet: Sheet, name: str | int) -> Array:
    """A column's cells, with one spelling for each team and each whole number, so that two rows can be compared."""
    if name not in SIDED["team"]:
        return sheet.parse(name, lambda text: re.sub(r"[.,]0$", "", text) if cells.label(text) else "", object)
    # In international competitions FBref puts a country code before the opponent.
    code = r"^[a-z]{2,3} (?=\w)" if layout_of(sheet).unused == ALL else r"^$"
    return sheet.parse(name, lambda text: sheet.reading.aliases.get(team := re.sub(code, "", text), team), object)


def _read_venue(text: str, is_yes_or_no: bool) -> int:
    """Where a row's team played. Under a header such as `is_home`, "n" is no, and not neutral."""
    for phrase, venue in {"home": HOME, "away": AWAY, "neutral": NEUTRAL}.items():
        if says(text.replace("@", "at"), phrase) and not (is_yes_or_no and text in ("n", "N")):
            return venue
    if is_yes_or_no and text:
        return HOME if cells.flag(text) else AWAY
    raise ValueError("write home, away or neutral")


def _partners(sheet: Sheet) -> Array:
    """For each row, the one that gives the same match from the other side, or -1."""
    position = pd.Series(range(len(sheet)))
    if "opponent" in sheet:
        team, opponent = _texts(sheet, "team"), _texts(sheet, "opponent")
        keys = [np.minimum(team, opponent), np.maximum(team, opponent)]
        if "date" in sheet:
            keys.append(sheet.column("date"))
        match = position.groupby([*keys, position.groupby([*keys, team]).cumcount()])
    else:
        match = position.groupby(_texts(sheet, "match_id"))
    return np.where(match.transform("size") == 2, match.transform("sum") - position, -1)


def _split_scores(sheet: Sheet) -> None:
    """Make the fields of goals for and against out of cells such as "W 2-0".

    A score may put the winner or the home side first. A W or L in it, or beside it, tells whose goals are whose.
    """
    names = [name for name in ("goals_for", "result") if name in sheet]
    if name := next((name for name in names if any(map(_RESULT.fullmatch, sheet.values(name)))), None):
        goals = sheet.parse(name, _read_result, instead=NO_PAIR).reshape(-1, 2).T
        for column in names:
            won, lost = rows_saying(sheet, column, "log_won"), rows_saying(sheet, column, "log_lost")
            is_reversed = np.where(goals[0] < goals[1], won, lost)
            goals[:, is_reversed] = goals[::-1, is_reversed]
        sheet.set_aside.add(sheet.fields[name])
        for field, values in zip(SIDED["goals"], goals, strict=True):
            sheet.fields[field] = sheet.add_column(field, values.astype(str))


def _read_result(text: str) -> Pair:
    if found := _RESULT.fullmatch(text):
        return int(found[1]), int(found[2])
    if cells.label(text) and cells.fold(text) not in NOT_PLAYED:
        raise ValueError("not a result such as W 2-0")
    return NO_PAIR
