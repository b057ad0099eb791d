"""The titles in a header, which are compared by `cells.key`."""

from collections import Counter
from collections.abc import Iterable

from bayes_dc.data.tables.cells import key

type Vocabulary = dict[str, list[str]]


def vocabulary(**fields: str) -> Vocabulary:
    """The keys of the titles that mean each field, from those titles, best first, with spaces between."""
    return {name: list(map(key, dict.fromkeys(titles.split()))) for name, titles in fields.items()}


def header_keys(header: Iterable[str]) -> list[str]:
    """The keys of a header. A second "Total" becomes "total1", as it would have by way of pandas."""
    seen: Counter[str] = Counter()
    keys = []
    for word in map(key, header):
        keys.append(f"{word}{seen[word]}" if word and seen[word] else word)
        seen[word] += 1
    return keys
