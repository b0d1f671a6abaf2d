"""Ctrl-C, and a polite kill, which cleans up in the same way.

Python raises KeyboardInterrupt at any line. An import that is broken off may swallow it, and Numba's bindings to LLVM
may free their memory twice. So a signal that arrives in one of those is sent again a moment later.
"""

import signal
import sys
from threading import Timer, get_ident
from traceback import walk_stack
from types import FrameType

FRAGILE_PACKAGES = {"importlib", "_frozen_importlib", "numba", "llvmlite"}
RETRY_SECONDS = 0.01


def handle_interrupts() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A shell's background jobs ignore it.
        signal.signal(signal.SIGINT, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    packages = (caller.f_globals.get("__name__", "").partition(".")[0] for caller, _ in walk_stack(frame))
    if FRAGILE_PACKAGES.isdisjoint(packages):
        raise KeyboardInterrupt
    retry = Timer(RETRY_SECONDS, _send, [get_ident(), number])
    retry.daemon = True
    retry.start()


def _send(thread: int, number: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(thread, number)  # Only this ends that thread's wait for input.
