"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from pathlib import Path

from bayes_dc.errors import BayesDCError

type PathLike = str | os.PathLike[str]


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
