"""The layouts of known sources. Each is one TOML file in `services`, whose keys are those of `SourceLayout`.

A JSON source is flattened first, so its headers are dotted paths, and `parent` is what stands around the list.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bayes_dc.data.columns import SIDES
from bayes_dc.data.layouts.words import FOLDER, load, titles_of
from bayes_dc.data.tables.headers import Vocabulary, header_keys
from bayes_dc.data.tables.nested import Record, dotted, is_objects
from bayes_dc.data.tables.sheets import Sheet

ALL = "*"


class SourceLayout(NamedTuple):
    """How one source writes its tables.

    Attributes
    ----------
    signs
        Sets of headers. A table with every header of a set is in this layout, unless it has a longer set of another.
    fields
        Headers that have their meaning only here, best first. See `words.titles_of`.
    misleading
        Headers that do not have their usual meaning here. These and the next are written as `cells.key` leaves them.
    unused
        Headers to leave out of a table of matches. `ALL` leaves out every one that fills no field.
    date_order, zone
        How to read dates that could be read either way, and the time zone of times that state none.
    statuses
        Words for the state of a match that have their meaning only here.
    counts_extra_time, scores_hold_kicks
        Whether the goals include those in extra time, and the kicks of a shoot-out.
    caveat, credit
        What the account must say of this source, and what a site does.
    list_labels
        In JSON, the paths that tell apart the items of a list, such as the two teams. Several may be needed together.
    digests
        In JSON, the names of parts that only repeat some of the matches, and are not read.
    inner_lists
        In JSON, the lists that lead from a match down to one price.
    has_odds
        Whether its prices are headed by football-data.co.uk's codes.
    """

    name: str
    fields: Vocabulary
    signs: Sequence[str] = ()
    misleading: Sequence[str] = ()
    unused: str = ""
    date_order: str | None = None
    zone: str | None = None
    statuses: Mapping[str, str] = {}
    counts_extra_time: bool = False
    scores_hold_kicks: bool = False
    caveat: str = ""
    credit: str = ""
    list_labels: Sequence[str] = ()
    digests: Sequence[str] = ()
    inner_lists: Sequence[str] = ()
    has_odds: bool = False


def _load(path: Path) -> SourceLayout:
    stated = load(path)
    return SourceLayout(fields=titles_of(stated.pop("fields", {})), **stated)


_BY_FILE = {path.stem: _load(path) for path in sorted(FOLDER.glob("services/*.toml"))}
LAYOUTS = tuple(_BY_FILE.values())
FBREF, INTERNATIONALS, OPENFOOTBALL = _BY_FILE["fbref"], _BY_FILE["internationals"], _BY_FILE["openfootball"]
PLAIN = SourceLayout("plain", {})
INNER_LISTS = [name for layout in LAYOUTS for name in layout.inner_lists]
_LIST_LABELS = [label.split() for layout in LAYOUTS for label in layout.list_labels]
_DIGESTS = {name for layout in LAYOUTS for name in layout.digests}
_SIGNS = {frozenset(header_keys(sign.split())): layout for layout in LAYOUTS for sign in layout.signs}


@lru_cache(maxsize=256)
def layout_for(keys: tuple[str, ...]) -> SourceLayout:
    """The layout that these headers are a sign of."""
    return _SIGNS.get(max(filter(set(keys).issuperset, _SIGNS), key=len, default=frozenset()), PLAIN)


def layout_of(sheet: Sheet) -> SourceLayout:
    """The layout of a sheet."""
    return layout_for(tuple(sheet.keys))


def label_lists(record: Record) -> Record:
    """A JSON object whose lists of columns, such as a match's two teams, are turned into objects.

    They then flatten to headers like `competitors.home.name`.
    """
    for name, items in record.items():
        if name in _DIGESTS:
            record[name] = None
        elif items and is_objects(items):
            labels = filter(set(dotted(items[0])).issuperset, _LIST_LABELS)
            labelled = {".".join(str(dotted(item).get(at)) for at in paths): item for paths in labels for item in items}
            if name == "scores":  # each may be under its team's name
                teams = {str(record.get(f"{side}_team")): side for side in SIDES}
                labelled |= {teams[team]: item.get("score") for item in items if (team := item.get("name")) in [*teams]}
            record[name] = labelled or items
    return record
