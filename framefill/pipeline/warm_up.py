"""Compile the kernels that a job needs side by side, in several processes. Numba compiles one at a time.

Each part runs some of the method on a few tiny frames of the job's kind, which leaves its kernels in the cache.
"""

import gc
import logging
import os
import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from functools import cache, partial
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Frame, Layout
from framefill.jit.cache import announce, is_compiled
from framefill.motion.compensate import compensate
from framefill.motion.estimation import FlowPair, estimate_flow, prepare
from framefill.motion.presets import Preset
from framefill.motion.pyramid import halvings
from framefill.pixels.normalise import to_working
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import stage_types
from framefill.synthesis.stages.stage import Draft, References
from framefill.synthesis.trajectory_fit import TrajectoryFit

PARTS = SEARCH, WARP, STAGES, FLOW = "the second search", "the warp", "the stages", "the optical flow"
SIDE, PAN = 112, 4  # of the tiny frames, in analysis pixels
_log = logging.getLogger(__name__)


class Kind(NamedTuple):
    """What decides which variants of the kernels a job runs."""

    layout: Layout
    dtype: np.dtype
    planes: int
    is_reduced: bool
    preset: Preset


def warmed_up(frames: Iterable[Frame], preset: Preset, workers: int) -> Iterator[Frame]:
    """The same frames. The first waits until the kernels for it are ready."""
    for number, frame in enumerate(frames):
        if not number and workers > 1 and sys.executable and not getattr(sys, "frozen", False):
            layout, (luma, *others) = (working := to_working(frame)).layout, working.planes
            kind = Kind(layout, luma.dtype, 1 + len(others), halvings(luma.shape, preset.pixels) > 0, preset)
            _warm_up(kind, workers)
        yield frame


@cache
def _warm_up(kind: Kind, workers: int) -> None:
    """If a process fails, the job itself compiles what is left."""
    if is_compiled(partial(_run, WARP, kind)):
        return
    parts = (part for part in PARTS if part != SEARCH or "second-search" in kind.preset.stages)
    missing = [part for part in parts if not is_compiled(partial(_run, part, kind))]
    if (count := min(workers, len(missing))) < 2:
        return
    announce(True)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command, (reading, writing) = [sys.executable, "-Pm", __name__], os.pipe()
    with os.fdopen(reading) as finished, ExitStack() as running:
        with os.fdopen(writing, "w") as shared:
            for first in range(count):
                process = Popen(command, bufsize=0, stdin=PIPE, stdout=shared, stderr=DEVNULL, env=environment)
                running.callback(running.enter_context(process).kill)
                assert process.stdin
                pickle.dump((missing[first::count], kind), process.stdin)
        for number, part in enumerate(finished, 1):
            _log.info("Compiled %s (%d of %d).", part.strip(), number, len(missing))


def _interval(kind: Kind) -> Interval:
    """A grainy pan below a black bar, with a ball. Its flow is given, so that no part needs another's kernels."""
    rng, scale, frames = np.random.default_rng(0), 1 + kind.is_reduced, []
    preset, scene = kind.preset._replace(pixels=SIDE**2), rng.uniform(0.3, 0.4, (SIDE, SIDE))
    for number in range(4):
        picture = np.roll(scene, PAN * number, 1) + rng.uniform(0, 0.02, scene.shape)
        picture[:8], picture[40:48, 16 * number + 16 :][:, :8] = 0, 1
        planes = ((picture * kind.layout.peak).astype(kind.dtype).repeat(scale, 0).repeat(scale, 1),) * kind.planes
        frames.append(prepare(Frame(planes, kind.layout, Fraction(number), Fraction(1)), preset))
    flow = np.full((*(SIDE // preset.cell,) * 2, 3), (PAN, 0, 0), np.float32)
    return Interval(tuple(frames), tuple(FlowPair(flow, -flow, scale, preset.cell, PAN) for _ in frames[1:]), 1)


def _run(part: str, kind: Kind) -> None:
    fit = TrajectoryFit(interval := _interval(kind))
    references = References(interval, fit, fit.references)
    if part == FLOW:
        estimate_flow(fit.earlier, fit.later)
    if part == WARP:
        compensate(fit.earlier, fit.later, references.analysis, fit.candidates(references.analysis, 0.5), 0.5)
    names = {SEARCH: {"second-search"}, STAGES: interval.stages - {"refiner", "second-search"}}.get(part, set())
    for stage_type in stage_types(interval.stages & names):
        if stage := stage_type.analyse(references):
            faded = tuple(cv2.blur(plane, (5, 5)) for plane in fit.earlier.frame.planes)
            stage.apply(faded, Draft(stage.remove(references), np.empty(0, np.float32), 0.5))


if __name__ == "__main__":
    gc.disable()  # Compiling makes a great many objects, and this process soon ends.
    parts, job_kind = pickle.load(sys.stdin.buffer)
    for name in parts:
        _run(name, job_kind)
        print(name, flush=True)
    gc.freeze()
