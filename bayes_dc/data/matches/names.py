"""Team names: one spelling of each, the user's table of other spellings, and names that may be one team."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.data.layouts.finding import Shape, sheets_in
from bayes_dc.data.matches.phrases import PHRASES
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.grids import Array
from bayes_dc.data.tables.headers import vocabulary
from bayes_dc.data.tables.nested import parse_json
from bayes_dc.data.tables.opening import decode, read_bytes
from bayes_dc.data.tables.sheets import Reading, raise_faults
from bayes_dc.errors import DataError, listing, warn
from bayes_dc.files import PathLike

type Aliases = Mapping[str, Any] | PathLike | pd.DataFrame | None

_ALIAS_TABLE = Shape(
    vocabulary(
        team="team to current new newname canonical name club", alias="alias from former old oldname variant spelling"
    ),
    [["alias", "team"]],
)
SHORT_FORMS = {"utd": "united", "st": "saint", "nottm": "nottingham", "weds": "wednesday"}
MOST_LISTED = 20
SHORTEST_TYPO = 6  # letters; below this, one letter often makes another real name
RARE = 0.1  # a misspelling has at most this share of the right name's matches, or only one


def clean_name(text: object) -> str:
    """A name trimmed, with single plain spaces and in Unicode NFC. Its letters and their case are kept."""
    # The apostrophe is the one by which a CSV file keeps a name from being taken for a formula.
    return re.sub(r"^'(?=[=+\-@])", "", cells.tidy(str(text)))


def name_fault(name: str) -> str:
    """Why a cleaned text is no team's name, with the remedy. Empty if it is one."""
    if re.fullmatch(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NULL!|NUM!)|", name):  # a spreadsheet's error, or nothing
        return "no team is named; name one, or remove the row"
    if re.match(r"""[\[{]+ ?["']""", name):
        return "an object or list, and not a name; give the JSON file itself, or a column of names"
    return ""


@lru_cache(maxsize=16)
def are_clean(names: tuple[str, ...]) -> bool:
    """Whether the reader would leave each of these distinct names as it is."""
    return all(name == clean_name(name) and not name_fault(name) for name in names)


def read_aliases(aliases: Aliases) -> dict[str, str]:
    """From each other spelling to the name to use.

    Takes a mapping such as {"Man Utd": "Man United"}, a TOML or JSON file of one, or a table of `alias` and `team`.
    """
    if aliases is None:
        return {}
    found: dict[str, str] = {}
    for pair in _pairs(aliases):
        if not all(isinstance(name, str) and clean_name(name) for name in pair):
            raise DataError(f"Each alias needs two names, the other spelling and the one to use; got {pair!r}.")
        alias, team = map(clean_name, pair)
        if alias != team and found.setdefault(alias, team) != team:
            raise DataError(f"The aliases send {alias!r} to both {found[alias]!r} and {team!r}. Keep one.")
    if chained := [team for team in found.values() if team in found]:
        raise DataError(f"{chained[0]!r} is both an alias and a name to use. Send each alias straight to its team.")
    return found


def _pairs(aliases: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(aliases, str | Path):
        name, content = str(aliases), read_bytes(aliases)
        suffix = Path(name).suffix.lower()
        if suffix not in (".toml", ".json"):
            return _table_pairs(name, content)
        text = decode(name, content)
        try:
            document = tomllib.loads(text) if suffix == ".toml" else parse_json(name, text)
        except tomllib.TOMLDecodeError as error:
            raise DataError(f"{name} is not valid TOML: {error}. Put quotes around each name.") from None
        aliases = document.get("aliases", document) if isinstance(document, dict) else document
    if isinstance(aliases, pd.DataFrame):
        return _table_pairs("DataFrame", aliases)
    if not isinstance(aliases, Mapping):
        raise DataError(f'aliases must be a file or a mapping such as {{"Man Utd": "Man United"}}; got {aliases!r}.')
    return aliases.items()


def _table_pairs(name: str, content: bytes | pd.DataFrame) -> list[tuple[str, str]]:
    try:
        sheets = sheets_in(name, content, [_ALIAS_TABLE], Reading())
    except DataError:
        raise DataError(f"The alias table {name} needs two columns, headed alias and team.") from None
    raise_faults(sheets)
    return [pair for sheet in sheets for pair in zip(sheet.written("alias"), sheet.written("team"), strict=True)]


def warn_of_lookalikes(teams: Array, sides: Array, dates: Array, told: str = "") -> list[str]:
    """Point out similar names that never play on the same day, unless `told` already does. They are never merged.

    `teams` and `sides` are as `number_names` gives them. Returns a sentence for the account, if there is one.
    """
    limits.check_limit("teams", len(teams), limits.TEAMS)
    pairs = []
    for pair, by_typo in _similar(tuple(teams)).items():
        days = {name: dates[(sides == teams.searchsorted(name)).any(axis=0)] for name in pair}
        rare, usual = sorted(pair, key=lambda name: (len(days[name]), days[name][0]))
        is_rare = len(days[rare]) <= max(1, RARE * len(days[usual]))
        if (is_rare or not by_typo) and not np.isin(days[rare], days[usual]).any():
            pairs.append((rare, usual))
    if not pairs:
        return []
    doubts = [f"{rare!r} may be {usual!r}" for rare, usual in pairs]
    sentence = f"Some names may be one team: {listing(doubts, MOST_LISTED)}."
    if any(doubt not in told for doubt in doubts[:MOST_LISTED]):
        warn(f"{sentence} They are kept apart; to join two, read them with aliases={dict(pairs[:1])} (--alias).")
    return [sentence]


@lru_cache(maxsize=16)
def _similar(names: tuple[str, ...]) -> dict[tuple[str, str], bool]:
    """Pairs of similar names, each with whether only a typing error could make them one."""
    pairs = {}
    # In this order, a short form comes before its full form. Only names that begin alike are compared.
    for _, group in groupby(sorted(zip(map(_core, names), names, strict=True)), key=lambda entry: entry[0][:2]):
        for (one, first), (other, second) in combinations(group, 2):
            alike = one.replace(" ", "") == other.replace(" ", "") or _is_short_for(one, other)
            if alike or _is_typo(one, other):
                pairs[first, second] = not alike
    return pairs


def _core(name: str) -> str:
    """A name's words without forms such as "FC": both "Leeds Utd AFC" and "Leeds United (N)" give "leeds united"."""
    # Lists put marks beside a name: a neutral ground, how the match was won, or a place in the table.
    name = re.sub(r"[(\[](n|h|aet|et|p|pens?|w/?o|\d\d?)[)\]]", " ", re.sub(r"[.'’]", "", name.casefold()))
    words = re.sub(PHRASES["club_form"], "", cells.words(name)).split() or [cells.words(name)]
    return " ".join(SHORT_FORMS.get(word, word) for word in words)


def _is_short_for(short: str, full: str) -> bool:
    """Leicester for Leicester City, or Man United for Manchester United; not Niger for Nigeria."""
    if set(short.split()).isdisjoint(full.split()):
        return False
    with_longer_words = re.sub(r"\b[^\W\d]{3,}\b", r"\g<0>\\w*", short)
    return bool(re.fullmatch(f"{with_longer_words}|{short}( ({PHRASES['club_ending']}))+", full))


def _is_typo(one: str, other: str) -> bool:
    """Whether one letter added, dropped or changed, or two swapped, turn one name into the other."""
    if min(len(one), len(other)) < SHORTEST_TYPO or len({*one} ^ {*other}) > 2:
        return False
    from rapidfuzz.distance import OSA

    side = re.compile(r"\d+|\b\w\w?\b")  # digits and words such as "B" or "II" tell a club's sides apart
    return OSA.distance(one, other) == 1 and side.findall(one) == side.findall(other)
