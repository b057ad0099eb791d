"""What one cell says. Each reader takes its text, and raises `ValueError` with the remedy if it makes no sense."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import filterfalse
from math import isfinite, nan

DATE_TYPE = "datetime64[us]"
_MISSING = r"na n/a n.a. #n/a <na> nan nat null none \n - -- – — ? ."
MISSING = {"", *_MISSING.split()}
_TRUE = "1 true t yes y wahr ja vrai oui verdadero verdadeiro vero sí si sì sim waar"
_FALSE = "0 false f no n falsch nein faux non falso não onwaar nee"
FLAGS = dict.fromkeys(_TRUE.split(), 1.0) | dict.fromkeys(_FALSE.split(), 0.0)

_INVISIBLE = re.compile("[\0\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_STROKED = str.maketrans("øłđðı", "olddi")  # letters that Unicode does not take apart
# An object around a whole record in JSON.
_WRAPPER = re.compile(r"^((data|attributes|fields|node)\.|(match|fixture|event|game)\.(?!id$))+")
_OTHER_MINUS = re.compile(r"^[–—](.+)|^(\d[\d.,]*)-$")  # a dash for the minus sign, or the sign last
_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_FRACTION = re.compile(r"[-+]?(?:\d*|[\d.]+(?=,)|[\d,]+(?=\.))([.,])\d+")


def tidy(text: str) -> str:
    """Text in Unicode NFC, with single plain spaces and no invisible marks."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Lower case, with full-width characters and the minus sign made plain."""
    return unicodedata.normalize("NFKC", text).replace("−", "-").lower()


@lru_cache(maxsize=4096)
def column_name(header: str) -> str:
    """The name that a header gets in a table: "Home Rest Days" becomes `home_rest_days`."""
    return "_".join(re.findall(r"(?:[^\W_]|[<>]|(?<=\d)\.(?=\d))+", re.sub(r"(?<=\d),(?=\d)", ".", fold(header))))


def words(text: str) -> str:
    """Text in lower case without accents or punctuation, for matching phrases: "Após prorr." gives "apos prorr"."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKED)
    return " ".join(re.findall(r"[^\W_]+", "".join(char for char in letters if not unicodedata.combining(char))))


@lru_cache(maxsize=4096)
def key(header: str) -> str:
    """What is left of a header without its case, spacing and punctuation, or any wrapper as in `match.date`."""
    return column_name(_WRAPPER.sub("", header)).replace("_", "")


def mostly(test: Callable[[str], object], texts: Collection[str]) -> bool:
    """Whether more than half of some cells pass a test."""
    return 2 * len(list(filter(test, texts))) > len(texts)


def decimal_marks(texts: Iterable[str]) -> str:
    """The marks that these cells show to be decimal: "2,5" shows the comma to be one, but "2,500" does not."""
    return "".join({found[1] for found in map(_FRACTION.fullmatch, filterfalse(_EITHER_WAY.fullmatch, texts)) if found})


def number(text: str, marks: str = ".") -> float:
    """A finite number, or NaN if missing. `marks` holds the file's decimal marks, which settle "1,234"."""
    text = fold(text)
    if text in MISSING:
        return nan
    text = _OTHER_MINUS.sub(r"-\1\2", text)
    either = _EITHER_WAY.fullmatch(text)
    if either and (not marks or (either[1] == "," and len(marks) > 1)):
        raise ValueError('the mark may be decimal or for thousands; say decimal="." or "," (--decimal)')
    if (grouped := _GROUPED.fullmatch(text)) and not (either and either[1] in marks):
        text = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    if _PLAIN.fullmatch(text) and isfinite(value := float(text.replace(",", "."))):
        return value
    raise ValueError("not a number; write one, or leave the cell empty")


def number_or_flag(text: str, marks: str = ".") -> float:
    """A number, with true as 1 and false as 0."""
    return FLAGS[fold(text)] if fold(text) in FLAGS else number(text, marks)


def flag(text: str) -> bool:
    """True or false. An empty cell is false."""
    word = label(fold(text)) or "false"
    if word not in FLAGS:
        raise ValueError("write true or false")
    return bool(FLAGS[word])


def label(text: str) -> str | None:
    """Text such as a competition or round, with "3.0" as "3"."""
    return None if fold(text) in MISSING else re.sub(r"^(\d+)[.,]0+$", r"\1", text)
