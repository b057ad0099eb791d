"""JSON as a flat table, whose headers are dotted paths such as `home.name`."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from bayes_dc.data.tables.cells import key
from bayes_dc.data.tables.grids import Grid, IsHeader, records_grid
from bayes_dc.errors import DataError

type Record = dict[str, Any]

SAMPLE = 20  # the records by which a list is judged
MOST_AROUND = 100  # the values kept of each object that stands around a list
_ERROR = re.compile(r"error.*|message|msg|detail", re.I)


def parse_json(name: str, text: str, object_hook: Callable[[Record], Record] | None = None) -> Any:
    """The value in a JSON document, or the list of those in JSON Lines."""
    text, joins = re.subn(r"\}(?=\s*\n\s*\{)", "},", text)
    try:
        return json.loads(f"[{text}]" if joins else text, object_hook=object_hook)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is not valid JSON: {error}.") from None


def is_objects(value: Any) -> bool:
    """Whether a value is a list of objects, or an empty one."""
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def flatten(name: str, document: Any, is_header: IsHeader, inner_lists: list[str]) -> Grid:
    """The records of a document, wherever they lie. What stands around their list is headed `parent`.

    A record that has the lists in `inner_lists`, each inside the last, gives a row for each innermost item.
    """

    def are_rows(items: Any) -> bool:
        return is_objects(items) and is_header(list({path: 0 for item in items[:SAMPLE] for path in dotted(item)}))

    try:
        lists = list(_lists(document, {}, are_rows))
        records = [record for items, wanted in lists if wanted for record in items]
        longest = max((items for items, _ in lists), key=len, default=[])
        if not records and isinstance(document, dict):
            said = {title: value for title, value in document.items() if value and _ERROR.fullmatch(title)}
            if are_rows([document]) or not (lists or said):
                longest = [document]
            elif said and len(longest) < 2:
                raise DataError(f"{name} is a service's error reply, and not data: {str(said)[:300]}. Ask it again.")
        records = records or longest  # with no list that fits, the longest gives the error its headers
        rows = [dotted(row) for record in records for row in _unnest(record, inner_lists)]
    except RecursionError:
        raise DataError(f"{name} is nested too deeply to be a table.") from None
    return records_grid(name, rows, "record", count())


def dotted(record: Record, prefix: str = "") -> Record:
    """A record's values under their dotted paths, without its lists of objects."""
    flat: Record = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= dotted(value, f"{prefix}{name}.")
        elif not is_objects(value):
            flat[f"{prefix}{name}"] = value
    return flat


def _lists(value: Any, parent: Record, are_rows: Callable[[Any], bool]) -> Iterator[tuple[list[Record], bool]]:
    """Each list of objects, and whether it is one of rows. The search goes no deeper than the rows."""
    if isinstance(value, dict):
        inner = list(value.values())
        if are_rows(inner) and set(inner[0]).intersection(*inner) and not are_rows([value]):  # each is under its id
            yield from _lists(inner, parent, are_rows)
        else:
            nearest = sorted(dotted(value).items(), key=lambda pair: pair[0].count("."))[:MOST_AROUND]
            around = dict(nearest, parent=parent)
            for item in inner:
                yield from _lists(item, around, are_rows)
    elif isinstance(value, list):
        wanted = are_rows(value)
        if is_objects(value):
            yield [record | {"parent": parent} for record in value], wanted
        for item in [] if wanted else value:
            yield from _lists(item, parent, are_rows)


def _unnest(record: Record, inner_lists: list[str]) -> list[Record]:
    for name, items in record.items():
        if inner_lists and key(name) == inner_lists[0] and is_objects(items):
            return [record | {name: inner} for item in items for inner in _unnest(item, inner_lists[1:])]
    return [record]
