"""Letting PyAV read through Python without losing a Ctrl-C.

PyAV passes on only the `Exception`s of its callbacks. It drops a KeyboardInterrupt or a SystemExit, and the input then
seems to have ended. So these are kept here, and raised once PyAV has returned.
"""

import threading
from collections.abc import Callable, Generator
from types import SimpleNamespace
from typing import Any

import av
from av.container import InputContainer

_kept = threading.local()


def open_through(
    read: Callable[[int], bytes | None], seeking: dict[str, Any] | None = None, **options: Any
) -> InputContainer:
    """Open what `read` gives. Call `raise_interrupt` after each read of the container, as `packets` does."""
    next(reads := _reads(read))
    file: Any = SimpleNamespace(read=reads.send, **seeking or {})
    try:
        return av.open(file, "r", **options)
    finally:
        raise_interrupt()


def raise_interrupt() -> None:
    if interrupt := vars(_kept).pop("interrupt", None):
        raise interrupt


def _reads(read: Callable[[int], bytes | None]) -> Generator[bytes, int, None]:
    """A generator resumes inside its `try`. A function would meet a waiting signal before it got there."""
    try:
        size = yield b""
        while True:
            size = yield read(size) or b""
    except GeneratorExit:
        raise
    except BaseException as interrupt:
        _kept.interrupt = interrupt
    while True:  # FFmpeg asks again at an end.
        yield b""
