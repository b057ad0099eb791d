"""Goals and scores as they are written in one cell. Each reader raises `ValueError` with the remedy."""

import re
from math import nan

from bayes_dc.data.matches.fixtures import NOT_PLAYED
from bayes_dc.data.matches.statuses import Status, read_note
from bayes_dc.data.tables import cells

type Pair = tuple[float, float]

NO_PAIR = (nan, nan)
PAIR = r"(\d+) ?[-–—:x] ?(\d+)"

_PENS = r"(?:p|pens?|penalties|penaltis|pênaltis|pso|i\.? ?e|n\.? ?e|t\.?a\.?b|d\.?c\.?r|rig|g\.?p)\.?(?![a-z])"
_EXTRA_TIME = re.compile(
    r"(?<![a-z])(?:a\.?e\.?t|e\.?t|n\.? ?v|a\.? ?p|d\.?t\.?s|t\.?s|pr[oó]rr?(?:oga)?|(?:after )?extra time)\b\.?|\(\*\)"
)
# The kicks come first in "4-3 pen. 2-1 a.e.t.", and last in "2-1 pens 4-3". They are never level.
_KICKS = [
    re.compile(rf"{PAIR} ?{_PENS}(?= ?\d+\W+\d+ ?a\.?e\.?t)"),
    re.compile(rf"(?<![a-z]){_PENS}:? ?(?![01]\W+[01]\b)(\d+) ?[-–—:x] ?(?!\1\b)(\d+)"),
    re.compile(rf"{PAIR} ?(?:on )?{_PENS}"),
]
_AWARDED = re.compile(r"(?<![a-z])(?:awarded|awd|w[/.]?o|walkover|forfeit|wert(?:ung)?)\b\.?")
_UNFINISHED = re.compile(r"\b(abd|aban|abandoned|susp|suspended|postponed|canc|cancell?ed|void|annulled|expunged)\b")
# Other ways to write a score, each with the usual one.
_REWRITTEN = {
    r"\[(\d+), (\d+)\]": r"\1-\2",  # a pair in JSON
    r"\[(none, none)?\]": "",
    rf"\bagg(?:regate)?\.?:? ?{PAIR}(?= ?[)\],;]|$)|(?<=[(\[]){PAIR} ?(?:on )?agg(?:regate)?\b\.?": "",
    r"(\d+) ?\((\d+)\) ?[-–—:x] ?(\d+) ?\((\d+)\)": r"\1-\3 pens \2-\4",
    rf"\((\d+)\) ?{PAIR} ?\((\d+)\)": r"\2-\3 pens \1-\4",
}
_SCORE = re.compile(rf"\(?{PAIR}(?: ?\({PAIR}(?:[,;] ?{PAIR})? ?\))? ?\)?")
_NOT_A_SCORE = "not a score such as 2-1; if a spreadsheet made a date or time of it, import the column as text"


def read_goals(text: str) -> float:
    """One side's goals, or NaN if the match has not been played."""
    if cells.fold(text) in NOT_PLAYED:
        return nan
    if re.fullmatch(r"\d+ ?\(\d+\)|\(\d+\) ?\d+", text):
        raise ValueError("a shoot-out is not part of the score; put the kicks in home_pens and away_pens")
    if _AWARDED.search(cells.fold(text)):
        raise ValueError('give the awarded goals, such as 3 and 0, and write "walkover" in a column headed note')
    return cells.number(text.replace(",", "."))


def score_status(text: str) -> int:
    """What a cell such as "3-2 aet" or "1-0 annulled" says beside its figures."""
    text = cells.fold(text)
    if _AWARDED.search(text):
        return Status.AWARDED
    if found := _UNFINISHED.search(text):
        return read_note(found[0])
    return Status.EXTRA_TIME if _EXTRA_TIME.search(text) or re.search(rf"\({PAIR}[,;] ?{PAIR} ?\)", text) else 0


def read_score(text: str) -> tuple[Pair, Pair, Pair, Pair]:
    """The final score, those after 90 minutes and at half-time, and the kicks. Each is NaN where it is not given.

    The cell may be "2-1", "2:1 (0:1)", "(4) 1-1 (3)" or "4-3 pen. 2-2 a.e.t. (1-1, 0-1)".
    """
    text = cells.fold(text)
    for pattern, usual in _REWRITTEN.items():
        text = re.sub(pattern, usual, text)
    if text in cells.MISSING or text in NOT_PLAYED or (_UNFINISHED.search(text) and not _AWARDED.search(text)):
        return NO_PAIR, NO_PAIR, NO_PAIR, NO_PAIR
    kicks = NO_PAIR
    if found := next(filter(None, (pattern.search(text) for pattern in _KICKS)), None):
        text, kicks = text.replace(found[0], ""), (float(found[1]), float(found[2]))
    text, extra_time = _EXTRA_TIME.subn("", text)
    text = cells.tidy(re.sub(r"[(\[][ ,;]*[)\]]", "", _AWARDED.sub("", text))).strip(" ,;")
    if not text and kicks is not NO_PAIR:
        raise ValueError("this gives the shoot-out, or includes it; write the goals first, as in 1-1 (4-3 pens)")
    if not (found := _SCORE.fullmatch(text)):
        raise ValueError(_NOT_A_SCORE)
    final, first, second = ((float(found[at] or nan), float(found[at + 1] or nan)) for at in (1, 3, 5))
    if found[5]:  # the scores at half-time and after 90 minutes, in either order
        half_time, at_90 = sorted([first, second], key=sum)
        return final, at_90, half_time, kicks
    if first[0] > final[0] or first[1] > final[1]:
        raise ValueError("the score in brackets is not that at half-time; write a shoot-out as in 1-1 (4-3 pens)")
    # Beside extra time, one score in brackets may as well be that after 90 minutes as that at half-time.
    return final, NO_PAIR, NO_PAIR if extra_time else first, kicks
