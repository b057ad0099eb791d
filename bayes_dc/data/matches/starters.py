"""Who started for which team on which day."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.layouts.finding import STARTERS, read_sheets
from bayes_dc.data.matches.checks import read_together
from bayes_dc.data.matches.fixtures import read_team
from bayes_dc.data.matches.names import Aliases, read_aliases
from bayes_dc.data.matches.phrases import rows_saying, says
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import read_dates
from bayes_dc.data.tables.opening import Source
from bayes_dc.data.tables.sheets import Reading, Sheet
from bayes_dc.errors import DataError, listing, warn

ELEVEN = ["team", "date"]  # what tells one line-up from another
PLAYER = ["player", "player_id"]
ID_MARK = " #"
FEWEST, MOST = 9, 11  # players in a line-up. A source may lose a name or two
_ROLE = re.compile(r"[(\[](\W*(c|vc|capt?|captain|gk|g|goalkeeper)\b)+\W*[)\]]", re.IGNORECASE)


def read_starters(source: Source, aliases: Aliases = None, **reading: Any) -> pd.DataFrame:
    """A row for each `team`, `date` and `player`, without substitutes, repeats, or line-ups of a wrong size.

    `player` is the name without case or accents, followed by `ID_MARK` and the id where there is one.
    """
    sheets = read_sheets([source], [STARTERS], Reading(aliases=read_aliases(aliases), **reading))
    table = read_together(sheets, _read_sheet)
    table = table[ELEVEN].assign(player=_players(table)).dropna().drop_duplicates(ignore_index=True)

    size = table.groupby(ELEVEN)["player"].transform("size")
    if not (is_whole := size.between(FEWEST, MOST)).all():
        message = (
            f"Some line-ups do not have eleven players: {name_elevens(table[~is_whole], size.astype(str) + ' for ')}. "
            "Give each starter a row. Leave substitutes out, or mark them in a column `starter` of yes and no."
        )
        if not is_whole.any():
            raise DataError(message)
        warn(f"{message} Until then, those line-ups count as unknown.")
    return table[is_whole]


def name_elevens(rows: pd.DataFrame, prefix: pd.Series | str = "") -> str:
    """The first few line-ups among these rows, as in "Corvane on 2025-03-01"."""
    return listing((prefix + rows["team"] + rows["date"].dt.strftime(" on %Y-%m-%d")).dropna().unique().tolist(), 4)


def _read_sheet(sheet: Sheet) -> pd.DataFrame:
    table = pd.DataFrame({"team": read_team(sheet, "team"), "date": read_dates(sheet)})
    named = sheet.reading.renames().values()
    if "player" in named and "player_id" not in named:  # the user's choice of column wins
        sheet.fields.pop("player_id", None)
    for name in PLAYER:
        table[name] = sheet.parse(name, _plain_name, "str") if name in sheet else pd.Series(dtype="str")
    if "player" in sheet and "player_id" in sheet:  # sources give 0 or -1 to every player whom they do not know
        is_unknown = sheet.parse("player_id", re.compile(r"(0|-1)(\.0)?").fullmatch, bool)
        table["player_id"] = table["player_id"].mask(is_unknown)
    sheet.refuse(table["date"].isna().to_numpy(), ["date"], "give the day of the match in every row")
    return table[~_on_the_bench(sheet)]


def _players(table: pd.DataFrame) -> pd.Series:
    """One label for each player. A row with a name alone takes the id that other rows of its team give that name."""
    if table["player_id"].isna().all():
        return table["player"]
    by_name = table.groupby(["team", "player"])["player_id"]
    player_id = table["player_id"].fillna(by_name.transform("first").where(by_name.transform("nunique") == 1))
    name = table["player"].groupby([table["team"], player_id]).transform("first").fillna("")
    return (name + ID_MARK + player_id).fillna(table["player"])


def _plain_name(text: str) -> str | None:
    """A player's name without case, accents, punctuation or a role: "Brook, Ansel (c)" is "ansel brook"."""
    surname, _, given = _ROLE.sub("", cells.label(text) or "").partition(",")
    return cells.words(f"{given} {surname}") or None


def _on_the_bench(sheet: Sheet) -> np.ndarray:
    """The rows that a yes or no marks as substitutes, or a word in any further column, such as a position of "Sub"."""
    benched = np.zeros(len(sheet), bool)
    for name, if_yes in {"starts": False, "substitute": True}.items():
        if name in sheet:
            benched |= sheet.parse(name, partial(_is_substitute, if_yes), bool, False)
    for position in sheet.unused_columns():
        benched |= rows_saying(sheet, position, "bench")
    return benched


def _is_substitute(if_yes: bool, text: str) -> bool:
    """Read a cell of the column `starter` or `substitute`. An empty one marks no substitute."""
    word = cells.label(text.lower())
    if word in cells.FLAGS:
        return cells.FLAGS[word] == if_yes
    if word and not (says(word, "starter") or says(word, "bench")):
        raise ValueError("write yes or no, or leave the column out with columns= (--column)")
    return bool(says(text, "bench"))
