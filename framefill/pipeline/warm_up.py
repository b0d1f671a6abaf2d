"""Compile the kernels that a job needs side by side, in several processes. Numba compiles one at a time."""

import logging
import os
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from subprocess import DEVNULL, Popen

from framefill.frame import Frame
from framefill.jit.cache import Entry, folder
from framefill.jit.kernels import announce, is_compiled
from framefill.pipeline import warm_up_parts
from framefill.pipeline.warm_up_parts import PARTS, Kind, kind_of, parts_for, run_part
from framefill.synthesis import stages

_log = logging.getLogger(__name__)


def warmed_up(frames: Iterable[Frame], quality: str, workers: int) -> Iterator[Frame]:
    """The same frames. The first waits until the kernels for it are ready."""
    for number, frame in enumerate(frames):
        if not number and workers > 1 and folder() and sys.executable and not getattr(sys, "frozen", False):
            _warm_up(kind_of(frame, quality), workers)
        yield frame


@cache
def _warm_up(kind: Kind, workers: int) -> None:
    """It is tried once for each kind. The job itself compiles whatever is left."""
    if (done := Entry(__name__, repr(kind), [Path(stages.__file__).parent])).read() is None:
        missing = [part for part in parts_for(kind) if not is_compiled(partial(run_part, part, kind))]
        if len(missing) > 1:
            _compile(missing, kind, min(workers, len(missing)))
        done.write(b"")


def _compile(parts: list[str], kind: Kind, processes: int) -> None:
    announce()
    command = [sys.executable, "-Pm", warm_up_parts.__name__, pickle.dumps(kind).hex()]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    (orders, ordering), (reports, reporting) = os.pipe(), os.pipe()
    os.write(ordering, bytes(map(PARTS.index, parts)))
    os.close(ordering)
    with os.fdopen(reports) as finished, ExitStack() as running:
        with os.fdopen(orders) as stdin, os.fdopen(reporting, "w") as stdout:
            for _ in range(processes):
                process = Popen(command, stdin=stdin, stdout=stdout, stderr=DEVNULL, env=environment)
                running.callback(running.enter_context(process).kill)
        for number, part in enumerate(finished, 1):
            _log.info("Compiled %s (%d of %d).", part.strip(), number, len(parts))
