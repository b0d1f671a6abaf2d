"""Machine code that is kept on disk for the next run. Whatever is stale or damaged counts as missing."""

import hashlib
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

_PACKAGE = Path(__file__).parents[1]
_SHARED_SOURCES = _PACKAGE / "jit", _PACKAGE / "motion"  # Any kernel may depend on their constants.
_log = logging.getLogger(__name__)


class Entry:
    """One variant of something that is made from the Python files in and below the folders `sources`."""

    def __init__(self, name: str, variant: str, sources: Iterable[Path]) -> None:
        key = ascii((name, variant, _environment())).encode()
        # The sources are no part of the file's name, so that new code replaces the old.
        self._name = f"{name}.{hashlib.sha256(key).hexdigest()[:16]}.kernel"
        self._origin = key + b"".join(map(_digest, sorted({*sources, *_SHARED_SOURCES})))

    def read(self) -> bytes | None:
        if place := folder():
            with suppress(OSError):
                checksum, _, content = (place / self._name).read_bytes().partition(b"\n")
                return content if checksum == self._checksum(content) else None
        return None

    def write(self, content: bytes) -> None:
        if place := folder():
            try:
                (place / self._name).write_bytes(self._checksum(content) + b"\n" + content)
            except OSError:
                _regret(place)

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self._origin + content).hexdigest().encode()


@cache
def folder() -> Path | None:
    """The first that can be written to."""
    for place in _places():
        with suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            if os.access(place, os.W_OK):
                return place.absolute()
    return None


def _places() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "framefill")
    yield _PACKAGE / "jit" / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("framefill", appauthor=False)


def _environment() -> str:
    """All else that machine code depends on. Computers and installations may share a folder."""
    names = sorted(name for name in os.environ if name.startswith("NUMBA_") and name != "NUMBA_CACHE_DIR")
    return str((_PACKAGE, sys.version, np.__version__, _processor(), [(name, os.environ[name]) for name in names]))


@cache
def _processor() -> tuple[str, str, str]:
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@cache
def _digest(sources: Path) -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(sources.rglob("*.py")))).digest()


@cache
def _regret(place: Path) -> None:
    _log.info("The compiled code could not be kept in %s, so the next run compiles again.", place)
