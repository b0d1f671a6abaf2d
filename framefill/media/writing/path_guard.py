"""Every file that a command reads or writes. They are compared as files, because one file can have many names."""

import os
import unicodedata
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from framefill.errors import FramefillError
from framefill.media.codecs import IMAGE_KINDS
from framefill.media.reading.reader import PIPE
from framefill.media.scratch import PREFIX, scratch

INPUT = "the input, which is never replaced"


class PathGuard:
    """Tell it all that is read, and then each thing that is written. It refuses a write that would cost a file."""

    def __init__(self, *inputs: Path) -> None:
        self._roles: dict[Hashable, str] = {}
        self._new: dict[Hashable, list[tuple[str, str]]] = {}  # names and roles, by folder and loosest spelling
        self.read(inputs)

    def read(self, paths: Iterable[Path], role: str = INPUT) -> None:
        """Protect these files, and the images in these folders. What is missing is for its reader to report."""
        for path in paths:
            if path == PIPE:
                self._protect(0, role)  # It may be redirected from a file.
            elif self._protect(path, role):
                for folder in path.resolve().parents:
                    if folder.name.startswith(PREFIX):  # A file salvaged from a killed job.
                        self._protect(folder, f"the folder of {role}")
                with suppress(OSError):
                    for file in path.iterdir():
                        if file.suffix.lower() in IMAGE_KINDS:
                            self._protect(file, f"an image of {role}")

    def write(self, path: Path, role: str, removing: Iterable[Path] = ()) -> None:
        """Claim `path` for something whose writing also deletes the files `removing`."""
        for file in removing:
            if other := self._roles.get(_identity(file)):
                raise FramefillError(f"{path}: writing it would delete {file.name}, and that is {other}")
        identity = _identity(path)
        if other := self._roles.get(identity) if identity else self._claim_new(path.resolve(), role):
            raise FramefillError(f"{path}: {role} is the same as {other}")
        self._protect(path, role)

    def _protect(self, file: Path | int, role: str) -> bool:
        if identity := _identity(file):
            self._roles.setdefault(identity, role)
        return identity is not None

    def _claim_new(self, path: Path, role: str) -> str | None:
        """Take a name that no file has yet, or tell what has taken it already."""
        alike = self._new.setdefault((_identity(path.parent), loose_name(path.name)), [])
        for name, other in alike:
            if _are_one_name(path.parent, name, path.name):
                return other
        alike.append((path.name, role))
        return None


def loose_name(path: Path | str) -> str:
    """The same for all spellings that some file system takes for one."""
    return unicodedata.normalize("NFD", str(path)).casefold()


def _identity(file: Path | int) -> Hashable | None:
    """What all names of a file share: through links, other spellings and other mounts. None if there is no file."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    if status.st_ino:
        return status.st_dev, status.st_ino
    return file.resolve() if isinstance(file, Path) else None  # Some network drives number no files.


def _are_one_name(folder: Path, first: str, second: str) -> bool:
    """Only the file system knows whether it tells case and the forms of an accent apart."""
    with scratch(folder) as trial:
        (trial / first).touch()
        return (trial / second).exists()
