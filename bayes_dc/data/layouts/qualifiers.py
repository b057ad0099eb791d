"""The words that make a price something other than a back bet on the goals of 90 minutes."""

import re
from typing import NamedTuple

from bayes_dc.data.tables import cells

_HALF = r"(half(?! ?time)|halbzeit|hz|tiempo|tempo|mi[- ]temps|helft|parte|period)"
_QUALIFIER = re.compile(
    r"(?<![\w.])(?:"
    rf"(?P<second_half>(2nd|second|2\.?|zweite|segund[oa]|secondo|2e|2ème|2[º°o]|tweede) ?{_HALF}|half 2|2h|h2|2t|2hz)|"
    rf"(?P<first_half>(1st|first|1\.?|erste|primer[a]?|primo|primeiro|1re|1ère|1er|1e|1[º°o]|eerste) ?{_HALF}|half 1|"
    r"half[- ]?time|halbzeit|descanso|intervalo|mi[- ]temps|ht|1h|h1|fh|1t|1hz|hz)|"
    r"(?P<full_time>full[- ]?(time|match|game)|ft|regular time|regulation( time)?|90 ?min\w*|endstand)|"
    r"(?P<lay>lay)|back|"
    r"(?P<subject>corners?|cards?|bookings?|yellows?|reds|shots?|sot|fouls?|offsides?|throw[- ]?ins?|saves|ecken|"
    r"karten|c[oó]rn[ée]r(s|es)|esquinas?|escanteios|cantos|tarjetas|cart[oõ]es|cartons|cartellini|angoli|hoekschoppen|"
    r"qualify|qualification|extra ?time|overtime|penalt(y|ies)|minutes?|mins?|half|halves|live|in[- ]?play|"
    r"(first|1st|next|last) (goal|to score)|scores? (first|last)|race to|possession|clean sheet|to nil)"
    r")(?!\w|\.\d)"
)


class Qualifiers(NamedTuple):
    """What a label says beside its market."""

    period: str = ""  # "first_half", "second_half", or empty for the whole match
    lay: bool = False
    subject: str = ""  # what is counted in place of goals, such as "corners"

    @property
    def side(self) -> str:
        """The price's side of an exchange."""
        return "lay" if self.lay else "back"

    def market(self, name: str) -> str:
        """The name of a market with these qualifiers. One with another subject cannot be priced."""
        return ":".join(filter(None, [self.subject, self.period, name.removeprefix(f"{self.period}:")]))


def split_qualifiers(label: str) -> tuple[str, Qualifiers]:
    """A label in lower case without its qualifiers, and what they say: "1X2 (1st half)" gives "1x2" and first_half."""
    text = cells.fold(label).replace("_", " ")
    found = {each.lastgroup: each[0] for each in _QUALIFIER.finditer(text)}
    halves = [half for half in ("first_half", "second_half") if half in found]
    subject = "several periods" if len(halves) + ("full_time" in found) > 1 else found.get("subject", "")
    rest = " ".join(re.sub(r"\(\s*\)", "", _QUALIFIER.sub(" ", text)).split())
    return re.sub(r"^[\s:,/]+|^- |[\s:,/-]+$", "", rest), Qualifiers("".join(halves), "lay" in found, subject)
