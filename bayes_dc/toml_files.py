"""Reading a TOML file of rules or settings, in which a mistyped key is refused with the nearest one."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from bayes_dc import limits
from bayes_dc.errors import DataError, did_you_mean, listing


class Section(BaseModel):
    """A table of such a file."""

    model_config = ConfigDict(frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}{did_you_mean(key, cls.model_fields)}")
        return given


def read_toml(path: Path, name: object) -> dict[str, Any]:
    """The content of a file, which messages call `name`."""
    if not path.is_file():
        raise DataError(f"There is no file {name}.")
    limits.check_limit(f"bytes in {name}", path.stat().st_size, limits.RULES_BYTES)
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is not valid TOML in UTF-8: {error}.") from None


def validate[T: Section](
    kind: type[T], stated: dict[str, Any], source: object, advice: Callable[[Any], str] = lambda fault: ""
) -> T:
    """The section that some keys state. An error lists each fault, with any `advice` on it."""
    try:
        return kind.model_validate(stated)
    except ValidationError as error:
        faults = [_describe(fault) + advice(fault) for fault in error.errors()]
        raise DataError(f"In {source}: {listing(faults)}.") from None


def _describe(fault: Any) -> str:
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    what = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    worth_quoting = fault["type"] != "value_error" and not isinstance(fault["input"], dict | list)
    found = f" (got {fault['input']!r})" if worth_quoting else ""
    return f"{where.removeprefix('.')}: {what}{found}".removeprefix(": ")
