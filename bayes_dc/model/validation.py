"""Checking the settings of a `Model`, its `Priors` and its kinds of evidence.

These are plain dataclasses because pricing a saved fit builds them, and pydantic's import would slow that by a tenth.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from bayes_dc.errors import BayesDCError, check_choice


def checked_number(name: str, value: Any, least: float, most: float) -> float:
    """The value as a float. It is refused unless it is a number from `least` to `most`."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise BayesDCError(f"{name} must be a number from {least:g} to {most:g}; got {value!r}.")
    return float(value)


def check_numbers(spec: object, **ranges: tuple[float, float]) -> None:
    """Turn these fields of a frozen dataclass into floats within their ranges. A default, such as None, stays."""
    settings = vars(spec)
    for name, limits in ranges.items():
        if settings[name] is not getattr(type(spec), name):
            settings[name] = checked_number(name, settings[name], *limits)


def from_table[T](cls: type[T], given: Any, what: str) -> T:
    """An instance of a dataclass, from one or from a table of its settings. A message calls each setting a `what`."""
    if isinstance(given, cls):
        return given
    if not isinstance(given, Mapping):
        raise BayesDCError(f"Expected dc.{cls.__name__}(...), or a table of its settings as in TOML; got {given!r}.")
    for name in given:
        check_choice(what, name, cls.__dataclass_fields__, suggest=True)  # type: ignore[attr-defined]
    return cls(**given)
