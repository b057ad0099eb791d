"""The errors that a user can mend, the one kind of warning, and the checks and phrases that they share."""

import re
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Any


class BayesDCError(ValueError):
    """Base of every error that comes from the input and not from a fault in the package."""


class DataError(BayesDCError):
    """A file or table cannot be read as it stands."""


class NoOddsError(DataError):
    """A table was read for its odds, and has none."""


class UnknownTeamError(BayesDCError):
    """A team has no rating and was not declared new."""


class LimitError(BayesDCError):
    """The input is past one of the limits in `bayes_dc.limits`."""


class BayesDCWarning(UserWarning):
    """The result stands, but there is something to know before relying on it."""


def warn(message: str) -> None:
    """Issue a `BayesDCWarning` that points at the caller's own line."""
    warnings.warn(message, BayesDCWarning, skip_file_prefixes=(str(Path(__file__).parent),))


def without_warnings() -> warnings.catch_warnings:
    """A context that drops our warnings, for work whose warnings the user has had or can do nothing about."""
    return warnings.catch_warnings(action="ignore", category=BayesDCWarning)


def nearest(name: str, choices: Iterable[str], most: int = 3) -> list[str]:
    """The choices that `name` may be a misspelling or short form of, best first."""
    from rapidfuzz import fuzz, process, utils

    def telling(text: str) -> str:
        """Half of all clubs are an FC, so sharing that says nothing."""
        return re.sub(r"\b(a?fc|cf|sc)\b", "", utils.default_process(text)).strip()

    found = process.extract(name, list(choices), scorer=fuzz.WRatio, processor=telling, score_cutoff=72, limit=most)
    return [choice for choice, score, _ in found if score >= found[0][1] - 10]


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A clause to follow a quoted name in a message; empty if nothing is close."""
    close = nearest(name, choices)
    return f" (did you mean {' or '.join(map(repr, close))}?)" if close else ""


def check_choice(what: str, value: object, choices: Iterable[str], suggest: bool = False) -> None:
    """Refuse a value that is not among the choices, and list them. In a long list, `suggest` the nearest."""
    choices = list(choices)
    if value not in choices:
        close = did_you_mean(str(value), choices) if suggest else ""
        raise BayesDCError(f"Unknown {what} {value!r}{close}. Choose from: {', '.join(choices)}.")


def check_choices(what: str, values: object, choices: Collection[str]) -> list[str]:
    """One name or several, as a list. Each must be among the choices, and there must be one."""
    names = as_list(values)
    for name in names or [""]:
        check_choice(what, name, choices)
    return names


def check_type(value: object, kind: Any, wanted: str) -> None:
    """Refuse a value of another type, with a clause that says what is `wanted`."""
    if not isinstance(value, kind):
        raise BayesDCError(f"{wanted}; got {type(value).__name__}.")


def as_list(values: Any) -> list[Any]:
    """An argument that takes one value or several, as a list."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def check_switches(**switches: object) -> None:
    """Refuse what is neither true nor false, as Python takes a word such as "no" for true."""
    for name, value in switches.items():
        if value not in (True, False):
            raise BayesDCError(f"{name} must be True or False; got {value!r}.")


def count(number: int, noun: str) -> str:
    """A count such as "1 row" or "2,000 matches"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}{'es' if noun.endswith('ch') else 's'}"


def listing(items: Collection[object], most: int = 8) -> str:
    """The first few items, and a count of the rest."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, islice(items, most))) + rest


def needs_poisson_rates(what: str, name: str) -> BayesDCError:
    """The error for something that a model whose scores have the distribution `name` cannot do."""
    return BayesDCError(
        f"{what} needs the Poisson rates of dc.DixonColes, and this model's scores are {name}. Use a structure that "
        "returns dc.DixonColes.dist(home_rate, away_rate, rho), which for rho=0 is plain Poisson."
    )
