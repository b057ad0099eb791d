"""What a source says of a match beside its score: in a status, a true-or-false column, a note or the minute of play."""

import re
from collections.abc import Callable, Mapping
from enum import IntFlag
from functools import partial

import numpy as np

from bayes_dc.data.columns import DAYS_APART
from bayes_dc.data.layouts.known import layout_of
from bayes_dc.data.matches.checks import ask_about, warn_of
from bayes_dc.data.matches.fixtures import is_own_column, renamed
from bayes_dc.data.matches.phrases import PHRASES, says
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import last_day
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import BayesDCError, check_choice


class Status(IntFlag):
    """What is said of a match. Several can hold at once."""

    PLAYED = 1
    UNPLAYED = 2
    CANCELLED = 4
    AWARDED = 8
    EXTRA_TIME = 16
    SHOOT_OUT = 32
    STOPPAGE = 64  # a note mentions one, but does not say that the match ended there
    MAY_BE_LIVE = 128  # "extra time" alone is said of a match both during and after it
    UNKNOWN = 256


type Declared = dict[str, Status]  # the user's words, and what each means

MEANINGS = {
    "played": Status.PLAYED,
    "unplayed": Status.UNPLAYED,
    "cancelled": Status.CANCELLED,
    "awarded": Status.AWARDED,
    "extra time": Status.EXTRA_TIME,
}
MOST_STATUSES = 30  # a column with more distinct values holds no status
FEW_GOALLESS = 4  # a word that stands beside this many results, all 0-0, may be a status in any language

# In free text, the first of these phrases that is found settles the matter.
_VERDICTS = {
    "awarded": Status.AWARDED,
    "cancelled": Status.CANCELLED,
    "unplayed": Status.UNPLAYED,
    "stoppage": Status.STOPPAGE,
    "ambiguous": Status.UNKNOWN,
}
# The headers of true-or-false columns, with what true says and what false says.
_FLAG_HEADERS = {
    "played_header": (Status.PLAYED, Status.UNPLAYED),
    "started_header": (0, Status.UNPLAYED),
    "unplayed_header": (Status.UNPLAYED, 0),
    "cancelled_header": (Status.CANCELLED, 0),
    "awarded_header": (Status.AWARDED, 0),
    "extra_time_header": (Status.EXTRA_TIME, 0),
    "shoot_out_header": (Status.SHOOT_OUT, 0),
}


def has(status: Array, flags: Status) -> Array:
    """The rows of which any of these things is said."""
    return status & int(flags) > 0


def read_declared(statuses: Mapping[str, str] | None) -> Declared:
    """The user's own words for the state of a match."""
    if not isinstance(statuses, Mapping | None):
        raise BayesDCError('statuses must go from your words to their meanings, as in {"verlegt": "unplayed"}.')
    declared = {}
    for word, meaning in (statuses or {}).items():
        check_choice("meaning of a status", meaning, MEANINGS)
        declared[_words(str(word))] = MEANINGS[meaning]
    return declared


def read_statuses(sheet: Sheet, goals: Array, dates: Array, declared: Declared) -> tuple[Array, list[int]]:
    """Each row's `Status` flags, and the columns that give them. A score needs a status that is understood.

    `goals` is each row's total, or NaN.
    """
    keys = {at: sheet.keys[at] for at in sheet.unused_columns()} | renamed(sheet)
    readers = {at: read for at, key in keys.items() if (read := _reader_for(sheet, at, key, goals, declared))}
    if "score" in sheet and "home_goals" in sheet:  # a "Result" beside the goals may say "postponed" or "3-2 aet"
        readers[sheet.fields["score"]] = read_note
    if "status" in sheet:
        readers[sheet.fields["status"]] = _read_status

    has_score = goals >= 0
    # Only the matches of the last days with a score can still be in play.
    is_latest = dates >= last_day(dates[has_score]) - np.timedelta64(DAYS_APART, "D")
    status = np.zeros(len(sheet), int)
    own_words: dict[object, Declared] = {
        _read_status: read_declared(layout_of(sheet).statuses) | declared,
        read_note: declared,
    }
    for at, read in readers.items():
        said = sheet.parse(at, partial(_look_up, own_words.get(read, {}), read), int)
        if read in own_words and at != sheet.fields.get("score"):
            is_vague = (said == 0) & (read is _read_status or sheet.column(at) > 0)
            doubt = f"Read as 0-0 results, though {sheet.header[at]!r} does not show that they were played"
            sheet.note(is_vague & _only_goalless(sheet, at, goals), doubt)
        unclear = has(said, Status.UNKNOWN) | (has(said, Status.MAY_BE_LIVE) & is_latest)
        sheet.refuse(unclear & has_score, [at], partial(_ask_meaning, sheet.written(at)))
        status |= said
    doubt = "A note mentions a stoppage, but the score is read as a result"
    warn_of(sheet, has(status, Status.STOPPAGE) & has_score, doubt, "If the match was not finished, empty its score.")
    if "minute" in sheet:
        clock = np.where(has_score & (status == 0), sheet.parse("minute", _read_minute, int), 0)
        header = sheet.header[sheet.fields["minute"]]
        why = f'the match seems unfinished; empty its score, or say columns={{"{header}": None}} (--column "{header}=")'
        sheet.refuse(has(clock, Status.UNPLAYED) & ~is_latest, ["minute"], why)
        status |= clock
    return status, list(readers)


def read_note(text: str) -> int:
    """The `Status` flags that free text gives. Anything else in it is ignored."""
    text = re.sub(PHRASES["denial"], "", _words(text))
    status = next((verdict for phrase, verdict in _VERDICTS.items() if says(text, phrase)), 0)
    if says(text, "extra_time"):
        status |= Status.EXTRA_TIME
    if says(text, "shoot_out"):
        status |= Status.SHOOT_OUT
    return status


def _read_status(text: str) -> int:
    """The flags that a cell of a column of statuses gives. Unlike a note, it is `UNKNOWN` if it is not understood."""
    words, noted = _words(text), read_note(text)
    if not words or noted & (Status.AWARDED | Status.CANCELLED):
        return noted
    if says(words, "played"):
        return Status.PLAYED
    if says(words, "not_finished") or re.fullmatch(r"\d+(\+\d+)?['’]", text):
        return Status.UNPLAYED
    if says(words, "period"):
        return noted | Status.MAY_BE_LIVE
    return noted if noted and not noted & Status.STOPPAGE else Status.UNKNOWN


def _read_flag(if_true: int, if_false: int, text: str) -> int:
    """The flags that a true-or-false cell gives. Some such columns hold words or a score instead."""
    flag = cells.FLAGS.get(cells.fold(cells.label(text) or ""))
    if flag or re.fullmatch(r"[xXP]|(?!0-0)\d+ ?[-–] ?\d+", text):
        return if_true
    return if_false if flag == 0 else _read_status(text) & ~(Status.UNKNOWN | Status.MAY_BE_LIVE)


def _read_minute(text: str) -> int:
    """The flags that the minute of play gives. Some sources leave 90 or 120 beside a finished match."""
    if re.fullmatch(r"(?!(90|120)([.,]0|['’])?$)\d.*", text):
        return Status.UNPLAYED
    return _read_status(text.rstrip("'’")) & ~Status.UNKNOWN


def _look_up(declared: Declared, read: Callable[[str], int], text: str) -> int:
    """What a cell was declared to mean or, failing that, what it says."""
    return declared.get(_words(text)) or read(text)


def _words(text: str) -> str:
    """A cell's words, or the cell itself if it is only a sign such as a tick."""
    text = cells.label(text) or ""
    return cells.words(text) or text


def _reader_for(sheet: Sheet, at: int, key: str, goals: Array, declared: Declared) -> Callable[[str], int] | None:
    """How to read a column that fills no field, by its header. None if it does not speak of the match's state."""
    values = sheet.values(at)
    for header, meanings in _FLAG_HEADERS.items():
        # A column with a number above 1 is a count, such as of the matches played.
        if says(key, header) and not any(re.fullmatch(r"([2-9]|\d\d+)(\.0)?", text) for text in values):
            return partial(_read_flag, *meanings)
    if key == "live":  # still being played, or shown on television
        is_true = sheet.parse(at, partial(_read_flag, True, False), int) == 1
        ask_about(sheet, is_true & (goals >= 0), at, "a match in play", "inplay")
    if says(key, "note_header"):
        return read_note
    if not is_own_column(sheet, key) or len(values) > MOST_STATUSES:
        return None
    # One code beside every score can only mean that the match was played. Of two, either may not.
    if says(key, "certain_status_header") and "status" not in sheet and len(set(sheet.column(at)[goals >= 0])) > 1:
        return _read_status
    words = {_words(text) for text in values if text[0].isalpha()}
    if says(key, "status_header") and any(says(word, "played") for word in words):
        return _read_status
    if words & declared.keys():
        return read_note
    if words:
        _ask_if_status(sheet, at, goals, {_read_status(word) for word in words if not says(word, "everyday")})
    return None


def _ask_if_status(sheet: Sheet, at: int, goals: Array, found: set[int]) -> None:
    """Ask about a column whose header is not known, if its cells look as though they overrule a score.

    `found` has the flags that its words give, apart from the words that have everyday meanings too.
    """
    # Beside a plain word for a finished match, even a minute such as 67' or a word that we do not know is a status.
    suspects = (found | {Status.UNPLAYED}) - {Status.PLAYED} if Status.PLAYED in found else found - {Status.UNKNOWN}
    doubtful = np.isin(sheet.parse(at, _read_status, int), list(suspects)) & (goals >= 0)
    goalless, codes = _only_goalless(sheet, at, goals), sheet.column(at)
    often = np.bincount(codes, goalless)[codes] >= FEW_GOALLESS
    is_long_word = sheet.parse(at, re.compile(r"[^\W\d].{4}").match, bool)  # not "D" or "draw"
    doubtful |= goalless & ((often & is_long_word) | (sheet.written(at) == "P"))
    ask_about(sheet, doubtful, at, "the state of the match", "note" if "status" in sheet else "status")


def _only_goalless(sheet: Sheet, at: int, goals: Array) -> Array:
    """The 0-0 results whose cell in a column is never seen beside a goal. They may stand for no score."""
    codes = sheet.column(at)
    return (goals == 0) & (goals > 0).any() & ~np.isin(codes, codes[goals > 0])


def _ask_meaning(words: Array, row: int) -> str:
    return (
        'not a status that we know beside a score. Which does it mean: "played", "unplayed", "cancelled", "awarded" or '
        f'"extra time"? Put that for MEANING in statuses={{"{words[row]}": MEANING}} (--status "{words[row]}=MEANING")'
    )
