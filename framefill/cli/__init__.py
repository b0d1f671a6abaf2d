"""The command line. Each command is the `command` of its own module, which is imported only when it is used."""

import atexit
import ctypes
import gc
import os
import platform
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from framefill.cli.console import complain, reopen_closed_streams
from framefill.cli.interrupts import handle_interrupts
from framefill.errors import FramefillError, ReaderLeft

# The name is also the module's. Anything else as a first word goes to the main command, `fill`.
SUBCOMMANDS: dict[str, str] = {
    "ui": "choose, preview and convert in a browser",
    "play": "watch a film at 60 frames a second, in mpv or ffplay",
    "scenes": "list and plot the shots of a video",
    "evaluate": "score the methods on your own footage",
    "pack": "store a video in fewer bytes, by dropping frames",
    "unpack": "restore every frame of a packed file",
    "roundtrip": "measure what packing saves on a clip",
}

INTERRUPTED = 128 + signal.SIGINT
BROKEN_PIPE = 141  # as a shell reports SIGPIPE

MALLOC_OPTIONS = {-1: 256 << 20, -3: 32 << 20, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. A failure is one line on standard error."""
    module, name, rest = "fill", "framefill", list(arguments) or ["--help"]
    if rest[0] in SUBCOMMANDS:
        module = rest.pop(0)
        name = f"{name} {module}"
    command: click.Command = import_module(f"{__name__}.{module}").command
    try:
        return command.main(rest, name, standalone_mode=False) or 0
    except click.ClickException as error:
        complain(error.format_message())
        return error.exit_code
    except ReaderLeft:
        return BROKEN_PIPE
    except (FramefillError, OSError, MemoryError) as error:
        complain(error)
        return 1
    except click.Abort:
        complain("interrupted")
        return INTERRUPTED


def _keep_freed_memory() -> None:
    """glibc would hand each large frame back to the system, and take a fault on every page of the next."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for option, value in MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def main() -> None:
    reopen_closed_streams()
    _keep_freed_memory()
    # BLAS would start a thread per core to compete with ours, and ours use it only on tiny matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    handle_interrupts()
    atexit.register(gc.freeze)  # Sweeping Numba's many objects would take a fifth of a short job's time.
    sys.exit(run(sys.argv[1:]))
