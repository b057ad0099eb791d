"""The registry of what a match can tell about its teams besides the score. A new kind is one entry here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from bayes_dc.data.tables import column_name
from bayes_dc.errors import BayesDCError
from bayes_dc.model.validation import check_numbers, checked_number, from_table

GOALS = "goals"  # the score itself, beside which every other kind is weighed
MARKET_RATE = "market_rate"  # the goals that a match's odds imply
MOST_WEIGHT = 10_000


@dataclass(frozen=True)
class EvidenceKind:
    """A measure of how many goals each side of a past match deserved, such as its shots.

    Give it to `Model(evidence=...)`, or to `register_evidence` and then use its name. A fit saves
    the definition, so it loads anywhere.

    Parameters
    ----------
    name
        What `Model(evidence=...)` calls it.
    counts
        The columns that it reads, each with its share. `{"shots": 1}` reads `home_shots` and
        `away_shots`. By default, the columns of its own name. Each count is put on the scale of goals,
        and a match that lacks some of them uses the rest.
    weight
        What a match's count is worth, where its goals are worth 1.
    memory
        Its half-life, as a share of the half-life of goals.
    stretch
        How far to widen the differences between teams. Above 1 if the count understates them.
    ahead, red_card
        The goals to credit a side for having led, or for having been a man down, and to take from its
        opponent. Such a side sits back, so its counts understate it. Half-time scores and red cards
        are used where the matches have them.
    in_goals
        Whether the counts are expected goals already. Values on any other scale are then refused.
    forecast
        Whether it was made before the match, as odds are. It is then not put on the scale of
        goals, but moved a little towards what happened.
    """

    name: str = ""
    counts: Mapping[str, float] = field(default_factory=dict, hash=False)
    weight: float = 1.0
    memory: float = 1.0
    stretch: float = 1.0
    ahead: float = 0.0
    red_card: float = 0.0
    in_goals: bool = False
    forecast: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or column_name(self.name) in ("", GOALS):
            raise BayesDCError(f"A kind of evidence needs a name other than 'goals'; got {self.name!r}.")
        if not isinstance(self.counts, Mapping):
            raise BayesDCError(f"counts must give each count's share, such as {{'shots': 1}}; got {self.counts!r}.")
        counts = {
            column_name(str(count)): checked_number(f"The share of {count}", share, 0, MOST_WEIGHT)
            for count, share in (self.counts or {self.name: 1}).items()
        }
        vars(self).update(
            name=column_name(self.name),
            counts=counts,
            forecast=bool(self.forecast),
            in_goals=bool(self.in_goals or self.forecast),
        )
        check_numbers(
            self, weight=(0, MOST_WEIGHT), memory=(0.001, 1000), stretch=(0, 10), ahead=(-5, 5), red_card=(-5, 5)
        )


# The numbers were chosen against closing prices on seasons up to 2021/22; docs/model.md has the reasons.
REGISTRY = {
    kind.name: kind
    for kind in (
        EvidenceKind(
            "shots",
            {"shots": 0.45, "shots_on_target": 0.27, "corners": 0.28},
            weight=2.5,
            memory=0.16,
            stretch=1.46,
            ahead=0.23,
            red_card=0.17,
        ),
        EvidenceKind("corners", weight=1.2, memory=0.16, stretch=1.46, ahead=0.23, red_card=0.17),
        EvidenceKind("xg", weight=1.5, memory=0.4, stretch=1.38, red_card=0.33, in_goals=True),
        EvidenceKind("odds", {MARKET_RATE: 1}, weight=100, stretch=1.03, forecast=True),
    )
}
# `Model` has settings for these four. Any other kind is copied into a model as a user's own is, and is tuned likewise.
BUILT_IN = {name: REGISTRY[name] for name in ("shots", "corners", "xg", "odds")}


@cache
def built_in_kind(name: str, weight: float | None, corners_weight: float) -> EvidenceKind:
    """A built-in kind with a model's weight for it. Within shots, `corners_weight` scales the corners' part."""
    kind = BUILT_IN[name]
    shares = dict(kind.counts)  # which add up to 1
    if name == "shots":
        shares["corners"] *= corners_weight / BUILT_IN["corners"].weight
    return kind if weight is None else replace(kind, counts=shares, weight=weight * sum(shares.values()))


def own_kind(given: Any) -> EvidenceKind:
    """A user's kind of evidence, from itself or from the table of its settings."""
    kind = from_table(EvidenceKind, given, "evidence setting")
    if kind.name in BUILT_IN:
        raise BayesDCError(f"{kind.name!r} is built in. Give your kind of evidence another name.")
    return kind


def register_evidence(kind: EvidenceKind) -> None:
    """Let `Model(evidence=...)` take this kind by its name. Registering a name again replaces it."""
    kind = own_kind(kind)
    REGISTRY[kind.name] = kind
