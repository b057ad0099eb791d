"""Writing files safely: a failure leaves the old one whole, and a user's own file is not replaced unasked."""

import mmap
import os
import re
import shutil
import uuid
from pathlib import Path
from typing import Literal

from bayes_dc.errors import BayesDCError, check_switches

type PathLike = str | os.PathLike[str]
type Kind = Literal["fit", "backtest", "report", "model", "plot"]

MODEL_HEADING = "# Chosen by bayes-dc tune.\n"
PLOT_MARK = "Drawn by bayes_dc"
KEPT = "and will not be overwritten. Name another file, or replace it with force=True (--force)."
# How each kind of output begins, and what it holds further on. Plain bytes identify a damaged file too.
_PATTERNS = {
    "fit": rb'\x89HDF(?=.*bayes_dc_settings).*"kind": "fit"',
    "backtest": rb'\x89HDF(?=.*bayes_dc_settings).*"kind": "backtest"',
    "report": rb"<!DOCTYPE html>.*<footer>Made by bayes_dc",
    "model": MODEL_HEADING.strip().encode(),
    "plot": b".*" + PLOT_MARK.encode(),
}


def write_atomically(path: PathLike, content: bytes | memoryview) -> Path:
    """Write beside `path`, flush to disk, then rename over it."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise BayesDCError(f"{path} is not a plain file, so it cannot be written. Name a file.")
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)  # a private file stays private
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise BayesDCError(
            f"Could not write {path}: {error.strerror}. Any earlier file of that name is unchanged."
        ) from error
    return target


def check_replaceable(path: PathLike, kind: Kind, force: bool = False) -> None:
    """Refuse to write `kind` of output over a file that is not an earlier one of that kind, unless forced."""
    check_switches(force=force)
    target = Path(path).expanduser()
    try:
        if force or not has_content(target):
            return
        with target.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if re.match(_PATTERNS[kind], content, re.DOTALL):
                return
    except OSError as error:
        raise BayesDCError(f"Could not check what {path} holds: {error.strerror}. It is unchanged.") from error
    raise BayesDCError(f"{path} is not a {kind} that bayes_dc wrote, {KEPT}")


def has_content(path: Path) -> bool:
    """Whether there is a file here that has anything to lose."""
    return path.is_file() and path.stat().st_size > 0
