"""Moving many files as if they were one."""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make every move, from the first path to the second, or none. Ctrl-C waits until that is so."""
    with _uninterrupted():
        try:
            for source, target in moves:
                source.replace(target)
        except BaseException:
            for source, target in reversed(moves):
                if not os.path.lexists(source):
                    target.replace(source)
            raise


@contextmanager
def _uninterrupted() -> Iterator[None]:
    heard: list[int] = []
    try:
        with ExitStack() as restoring:
            if threading.current_thread() is threading.main_thread():  # No other is ever interrupted.
                for number in (signal.SIGINT, signal.SIGTERM):
                    if (handler := signal.getsignal(number)) is not None:  # Python cannot restore one from C.
                        restoring.callback(signal.signal, number, handler)
                        signal.signal(number, lambda number, _: heard.append(number))
            yield
    finally:
        if heard:
            signal.raise_signal(heard[0])
