"""The word lists in `words.toml`, for the fields of any table, and in `prices.toml`, for bets and bookmakers."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from bayes_dc.data.tables.headers import Vocabulary, vocabulary

FOLDER = Path(__file__).parent


def load(path: Path) -> dict[str, Any]:
    """One of the package's own TOML files."""
    return tomllib.loads(path.read_text("utf-8"))


WORDS, PRICE_WORDS = load(FOLDER / "words.toml"), load(FOLDER / "prices.toml")


def titles_of(*tables: dict[str, str]) -> Vocabulary:
    """The titles of each field in these tables, in order. * is home or away, # is 1 or 2, and ~ any word for a side."""
    written: dict[str, str] = {}
    for table in tables:
        for name, titles in table.items():
            for number, (side, words) in enumerate(WORDS["sides"].items(), 1):
                field, patterns = name.replace("*", side), titles.replace("*", side).replace("#", str(number))
                spellings = [patterns.replace("~", word) for word in words.split()]
                written[field] = " ".join([written.get(field, ""), *spellings])
    return vocabulary(**written)


def meanings(table: str) -> dict[str, str]:
    """From each word to its meaning, for a table of `prices.toml` that lists the words for each meaning."""
    return {word: meaning for meaning, words in PRICE_WORDS[table].items() for word in words.split()}


@lru_cache(maxsize=4096)
def translate(table: str, text: str, otherwise: str = "") -> str:
    """What a text stands for, by the first pattern in a table of `prices.toml` that matches all of it, in any case."""
    for pattern, meaning in PRICE_WORDS.get(table, {}).items():
        if found := re.fullmatch(pattern, text, re.I):
            return found.expand(meaning)
    return otherwise
