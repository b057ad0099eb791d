"""Which bookmaker, market and selection the header of a column of prices stands for."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from math import isnan, nan
from typing import NamedTuple

from bayes_dc.data.layouts.qualifiers import Qualifiers, split_qualifiers
from bayes_dc.data.layouts.words import PRICE_WORDS, meanings, translate
from bayes_dc.data.tables.cells import column_name, fold, key

CODES = meanings("codes")
TIMINGS = meanings("timings")
SELECTIONS = meanings("selections")
MARKET_WORDS = meanings("markets")
HIGHEST_GOAL_LINE = 8.5

_BOOKMAKERS = {key(name): name for name in CODES.values()} | meanings("bookmakers")
_PRICE = r"odds?|price|decimal|quote|cuota|cote"
# Each is applied in turn to a header in lower case, so that its words stand apart and mean one thing each.
_RESPELLINGS = {
    r"\b(odds?)(?=[\dx]|home|draw|away|over|under)|(?<=\w)odds": " odds ",
    r"over\Wunder": "ou",
    r"((?<![a-z])(?:over|under|ou?|u)|[<>])\W?(\d)[ -]?([27]?5)(?![\w.,])": r"\1 \2.\3",  # over25 and over_2_5
    r"((?<![a-z])(?:over|under|ou?|u)|[<>])\W*(\d+(?:[.,]\d+)?)\b": r" \1 +\2 ",  # the sign marks it as a line
    r"\b(home|away|h|a)(\Wteam)?\Wwin\b|\b(home|away)\Wteam\b": r"\1\3",
    r"both\Wteams\Wto\Wscore": "btts",
    r"1x bet": "1xbet",
    r"double\Wchance": "dc",
    r"draw\Wno\Wbet": "dnb",
    r"match\Wwinner": "match",
    rf"\b((?<!sporting )({_PRICE})|bookmakers)\b": " ",  # Sporting Odds is a bookmaker
}
_NAMES_1X2 = re.compile(r"\b(match|1x2|h2h|moneyline|result|3way)\b")  # dropped, as 1X2 is the default market
_LINE = re.compile(r"(?<=[\s(])(?:[-+]?\d[.,]\d\d?|[-+]\d+(?:[.,]\d+)?|0)(?=[\s)]|$)")
_NOT_A_PRICE = re.compile(
    r"\b(p|prob\w*|chance|pct|percent\w*|implied|forecast|model|pred|predict\w+|fair|volume|vol|size|stake|matched|"
    r"liquidity|ev|edge|kelly|profit|a?et|ot)\b"
)
_HANDICAP = re.compile(r"\b(ah|eh|handicap|handi|spreads?)\b")
_CODED_BET = r"(?P<closing>c?)(?P<handicap>ah(?=[ha]))?(?P<selection>[hda<>])"
_KNOWN_CODE = re.compile(rf"(?P<code>{'|'.join(CODES)}){_CODED_BET}")
_ANY_CODE = re.compile(rf"(?P<code>\w{{2,}}?){_CODED_BET}")


class PriceColumn(NamedTuple):
    """What a header says of its prices. A line that it does not give is in the first of `line_keys` in the table."""

    bookmaker: str | None = None
    timing: str | None = None
    market: str | None = None
    side: str | None = None
    selection: str | None = None
    line: float = nan
    line_keys: str = ""  # with spaces between


class _Header(NamedTuple):
    """A header taken apart. `words` are what is left: any bookmaker, market and selection."""

    written: str
    words: list[str]
    timing: str | None
    qualifiers: Qualifiers
    line: float
    stem: str  # what the headers of its book share


def bookmaker_name(text: str) -> str:
    """The usual name of a bookmaker that we know, and otherwise the text as it is."""
    return _BOOKMAKERS.get(key(text), text)


@lru_cache(maxsize=256)
def price_columns(titles: tuple[str, ...], coded: bool) -> dict[int, PriceColumn]:
    """The columns that hold prices. `coded` is for football-data.co.uk, where a new prefix is a new bookmaker."""
    headers = list(map(_take_apart, titles))
    names = _names_in_1x2(headers)
    with_draw = {header.stem for header in headers if "draw" in _selections(header.words)}
    columns, sure = {}, set()
    for at, header in enumerate(headers):
        known = _from_code(header, _KNOWN_CODE, coded)
        if column := known or _from_words(header, names, with_draw) or (coded and _from_code(header, _ANY_CODE, coded)):
            columns[at] = column
        if known or "odds" in key(header.written):
            sure.add(at)

    # Any other header is a price only beside the rest of its book: the same bookmaker, timing, market and side.
    sizes = Counter(bet[:4] for bet in {column[:5] for column in columns.values()})
    return {
        at: column
        for at, column in columns.items()
        if at in sure or sizes[column[:4]] >= (3 if "1x2" in str(column.market) else 2)
    }


def names_a_bet(title: str) -> bool:
    """Whether a header that gives no `PriceColumn` still looks like that of a price."""
    header = _take_apart(title)
    selections = set(_selections(header.words))
    qualified = any(header.qualifiers) or MARKET_WORDS.keys() & header.words
    is_bet = (
        re.search(rf"{_PRICE}|(?<![a-z])cs_", column_name(title))
        or selections - {"home", "away"}
        or (qualified and selections)
    )
    return bool(is_bet) and not _NOT_A_PRICE.search(" ".join(header.words))


@lru_cache(maxsize=4096)
def _take_apart(title: str) -> _Header:
    """The parts of a header: "MaxOver25 (1st half)" has the words max and over, the line 2.5 and the first half."""
    text = fold(re.sub(r"_|(?<=[A-Za-z])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z]{2})", " ", title))
    for pattern, spelling in _RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    line = float(found[0].replace(",", ".")) if (found := _LINE.search(text)) else nan
    text = column_name(_LINE.sub(" ", text, 1))
    stem = "".join(word for word in text.split("_") if word not in SELECTIONS)
    text, qualifiers = split_qualifiers(text)
    words = _NAMES_1X2.sub("", text).split()
    timing = next(filter(None, map(TIMINGS.get, words)), None)
    return _Header(title, [word for word in words if word not in TIMINGS], timing, qualifiers, line, stem)


def _selections(words: list[str]) -> list[str]:
    return sorted(SELECTIONS[word] for word in words if word in SELECTIONS)


def _names_in_1x2(headers: list[_Header]) -> list[str]:
    """The bookmakers' names in the 1X2 columns, longest first.

    Three headers that differ only by home, draw and away share their name, whatever else its words could mean, as in
    "Bet at Home X" or "Asian Connect draw".
    """
    outcomes = defaultdict(set)
    for header in headers:
        for at, word in enumerate(words := header.words):
            outcomes[" ".join(words[:at] + words[at + 1 :])].add(SELECTIONS.get(word))
    return sorted((name for name in outcomes if outcomes[name] >= {"home", "draw", "away"}), key=len, reverse=True)


def _from_code(header: _Header, pattern: re.Pattern[str], coded: bool) -> PriceColumn | None:
    """A header such as "B365H", "PC>2.5" or "B365H_HT". Outside football-data's files, "P" is a probability."""
    found, qualifiers = pattern.fullmatch("".join(header.words)), header.qualifiers
    if not found or qualifiers.subject or (found["code"] == "p" and not coded):
        return None
    code, market, line_keys = found["code"], "total" if found["selection"] in "<>" else "1x2", ""
    if found["handicap"]:
        market = "asian_handicap"
        if isnan(header.line) and not qualifiers.period:
            line_keys = "ahch" if found["closing"] else "bbahh ahh" if code.startswith("bb") else f"{code}ah ahh"
    bookmaker, timing = CODES.get(code, code.upper()), "closing" if found["closing"] else header.timing
    selection = SELECTIONS[found["selection"]]
    return PriceColumn(bookmaker, timing, qualifiers.market(market), qualifiers.side, selection, header.line, line_keys)


def _from_words(header: _Header, names: list[str], with_draw: set[str]) -> PriceColumn | None:
    """A header such as "odds_home", "Pinnacle closing draw", "bet365-H" or "1st half over 0.5".

    `names` are the table's bookmakers, and `with_draw` the stems of its books that have a draw.
    """
    title, words, timing, qualifiers, line, stem = header
    text = f" {' '.join(words)} "
    if qualifiers.subject or _NOT_A_PRICE.search(text) or (stem in with_draw and _HANDICAP.search(text)):
        return None  # a three-way handicap is not an Asian one
    name = next((name for name in names if f" {name} " in text and not _HANDICAP.search(name)), "")
    words = text.replace(f" {name} ", " ", 1).split()
    selections, named = _selections(words), [MARKET_WORDS[word] for word in words if word in MARKET_WORDS]
    market = translate("markets_of_headers", " ".join(named[:1] + selections))
    if market == "1x2" and stem not in with_draw and "odds" not in key(title):
        return None  # FTHome and FTAway are goals

    # Other words may be what is counted, as in tackles_over_2.5. They are a name only where that cannot be so.
    has_line = market.endswith(("total", "handicap"))
    others = [word for word in words if word not in SELECTIONS and word not in MARKET_WORDS]
    is_on_goals = "goals" in text or "ah" in words or not (has_line or market == "1x2")
    if not market or (others and (name or not (is_on_goals or "".join(others) in _BOOKMAKERS))):
        return None
    if line > HIGHEST_GOAL_LINE or not (has_line or isnan(line)):
        return None

    name_words, line_keys = name.split() + others, ""
    if isnan(line) and (row_keys := PRICE_WORDS["line_columns"].get(market)):
        # The line of this very book comes first. One for the whole row is no half's.
        line_keys = f"{stem}line"
        if not qualifiers.period:
            line_keys += f" {''.join(name_words)}{row_keys.split()[0]} {row_keys}"
    # In a team's total, "over" or "under" is sorted after the team.
    bookmaker, selection = _as_written(name_words, title), selections[-1]
    return PriceColumn(bookmaker, timing, qualifiers.market(market), qualifiers.side, selection, line, line_keys)


def _as_written(words: list[str], title: str) -> str | None:
    """A bookmaker's name, in the header's own spelling if that has capitals."""
    found = re.search(r"[\W_]*".join(words), title, re.I)
    written = found[0].replace("_", " ") if found else " ".join(words)
    return bookmaker_name(written.title() if written.islower() or title.isupper() else written) or None
