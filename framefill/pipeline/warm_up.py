"""Compile the kernels that a job needs side by side, in several processes. Numba compiles one at a time."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, Popen

from framefill.frame import Frame
from framefill.jit.kernels import announce, cache_folder, source_digest
from framefill.motion.presets import PRESETS
from framefill.motion.pyramid import halvings
from framefill.pipeline import warm_up_parts
from framefill.pipeline.warm_up_parts import PARTS, Kind, parts_for
from framefill.pixels.normalise import to_working

_log = logging.getLogger(__name__)


def warmed_up(frames: Iterable[Frame], quality: str, workers: int) -> Iterator[Frame]:
    """The same frames. The first waits until the kernels for it are ready."""
    for number, frame in enumerate(frames):
        if not number and workers > 1 and sys.executable and not getattr(sys, "frozen", False):
            luma = to_working(frame).planes[0]
            _warm_up(Kind(quality, luma.dtype.name, 2 if halvings(luma.shape, PRESETS[quality].pixels) else 1), workers)
        yield frame


@cache
def _warm_up(kind: Kind, workers: int) -> None:
    """It is tried once for each kind. The job itself compiles whatever is left."""
    if folder := cache_folder("warm_up"):
        marker, sources = folder / "-".join(map(str, kind)), source_digest(Path(warm_up_parts.__file__))
        with suppress(OSError):
            if not marker.exists() or marker.read_bytes() != sources:
                _compile(kind, workers)
                marker.write_bytes(sources)


def _compile(kind: Kind, workers: int) -> None:
    announce()
    command, parts = [sys.executable, "-Pm", warm_up_parts.__name__, *map(str, kind)], parts_for(kind)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    (orders, ordering), (reports, reporting) = os.pipe(), os.pipe()
    os.write(ordering, bytes(map(list(PARTS).index, parts)))
    os.close(ordering)
    with os.fdopen(reports) as finished, ExitStack() as running:
        with os.fdopen(orders) as stdin, os.fdopen(reporting, "w") as stdout:
            for _ in range(min(workers, len(parts))):
                process = Popen(command, stdin=stdin, stdout=stdout, stderr=DEVNULL, env=environment)
                running.callback(running.enter_context(process).kill)
        for number, part in enumerate(finished, 1):
            _log.info("Compiled %s (%d of %d).", part.strip(), number, len(parts))
