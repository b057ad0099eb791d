"""The result of one check on a fit: a verdict, the figure behind it and what to do."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

type Verdict = Literal["pass", "note", "alarm"]


@dataclass(frozen=True)
class Check:
    """One question about a fit, answered.

    Attributes
    ----------
    name, title
        The key in a `Diagnosis`, and the same for a person.
    verdict
        "pass"; "note" for something to know; "alarm" if the prices should not be used as they are.
    value, finding
        The figure that the verdict rests on, and a sentence that states it.
    advice
        What to do. Empty for a pass.
    table
        The detail, where there is any.
    """

    name: str
    title: str
    verdict: Verdict
    value: float
    finding: str
    advice: str
    table: pd.DataFrame | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        vars(self).update(value=float(self.value), advice="" if self.verdict == "pass" else self.advice)


def grade(*, alarm: object = False, note: object = False) -> Verdict:
    """The worst verdict whose condition holds."""
    return "alarm" if alarm else "note" if note else "pass"
