"""The site's folder, which changes all at once or not at all."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from bayes_dc.errors import BayesDCError, listing
from bayes_dc.publishing.pages import Files

MANIFEST = "files.json"  # lists the files that we wrote, which are the only ones that we replace or remove


class SiteFolder:
    """A site is built in a folder beside this one, which then takes its place. The user's own files go with it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._new, self._old = (path.with_name(f".{path.name}.{age}") for age in ("new", "old"))
        self._recover()
        listed = []
        with suppress(FileNotFoundError, ValueError):
            listed = json.loads((path / MANIFEST).read_bytes())
        present = {file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()}
        self.files: Files = {name: (path / name).read_bytes() for name in listed if name in present}
        self.is_whole = present.issuperset(listed)
        self._others = present - {*self.files, *([MANIFEST] if listed else [])}

    def _recover(self) -> None:
        """Tidy up after an update that was killed."""
        if self._old.exists() and not self.path.exists():
            self._old.rename(self.path)
        for folder in (self._new, self._old):
            shutil.rmtree(folder, ignore_errors=True)

    def under(self, *starts: str) -> Files:
        """Our files whose paths start in one of these ways."""
        return {name: content for name, content in self.files.items() if name.startswith(starts)}

    def replace(self, files: Files) -> None:
        """Make these our files."""
        if files == self.files and self.is_whole:
            return
        if taken := sorted(self._others.intersection([*files, MANIFEST])):
            raise BayesDCError(
                f"{self.path} holds {listing(taken, 3)}, which bayes_dc did not write, and will not overwrite. "
                "Move them away, or name another folder under site."
            )
        ours = {self.path / name for name in [*self.files, MANIFEST]}
        try:
            if self._others:
                shutil.copytree(
                    self.path,
                    self._new,
                    symlinks=True,
                    ignore=lambda folder, names: [name for name in names if Path(folder, name) in ours],
                )
            for name, content in (files | {MANIFEST: json.dumps(sorted(files), indent=0).encode()}).items():
                (self._new / name).parent.mkdir(parents=True, exist_ok=True)
                (self._new / name).write_bytes(content)
            if self.path.exists():
                shutil.copymode(self.path, self._new)
                self.path.rename(self._old)
            self._new.rename(self.path)
        finally:
            self._recover()
