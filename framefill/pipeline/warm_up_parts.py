"""Run a part of the method on a few tiny frames, which leaves its kernels in the cache.

Their flow is made up, so that a part needs few of another's kernels. As a program, this takes the fields of a `Kind`
as its arguments, and the number of one part after another from standard input.
"""

import gc
import os
import sys
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Frame, Layout
from framefill.motion.compensate import compensate
from framefill.motion.estimation import FlowPair, estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import STAGES, MotionCurve
from framefill.synthesis.stages.fallback.confidence import judge, suspect
from framefill.synthesis.stages.stage import Draft, References
from framefill.synthesis.trajectory_fit import TrajectoryFit

# Each with the stages that it runs. The longest come first, so that the processes end together.
PARTS = {
    "the second search": {"second-search"},
    "the warp": set(),
    "the optical flow": set(),
    "the refiner": {"refiner"},
    "the other stages": STAGES.keys() - {"second-search", "refiner"},
    "the fallback": set(),
}
SIDE, PAN = 112, 4  # of the tiny frames, in analysis pixels


class Kind(NamedTuple):
    """What decides which variants of the kernels a job runs. `scale` is 2 if it analyses a reduced picture, else 1."""

    quality: str
    dtype: str
    scale: int


def parts_for(kind: Kind) -> list[str]:
    return [part for part, stages in PARTS.items() if not stages or stages & PRESETS[kind.quality].stages]


def run_part(part: str, kind: Kind) -> None:
    fit = TrajectoryFit(interval := _interval(kind))
    references = References.of(interval, fit)
    if part == "the optical flow":
        estimate_flow(fit.earlier, fit.later)
    elif part == "the warp":
        compensate(fit.earlier, fit.later, references.analysis, fit.candidates(references.analysis)(0.5), 0.5)
    elif part == "the fallback":
        candidates = fit.candidates(references.analysis)(0.5)
        judge(fit.earlier.pyramid.largest, Draft(references, candidates, 0.5), suspect(references))
    elif part == "the refiner":
        MotionCurve(interval).picture(0.5)
    else:
        for stage in filter(None, (STAGES[name].analyse(references) for name in PARTS[part] & interval.stages)):
            faded = (cv2.blur(fit.earlier.frame.planes[0], (5, 5)),)
            stage.apply(faded, Draft(stage.amend(references), np.empty(0, np.float32), 0.5))


def _interval(kind: Kind) -> Interval:
    """A grainy pan behind a white post, with a ball."""
    rng, frames, preset = np.random.default_rng(0), [], PRESETS[kind.quality]._replace(pixels=SIDE * SIDE)
    scene = rng.uniform(70, 100, (SIDE, SIDE))
    for number in range(4):
        picture = np.roll(scene, PAN * number, 1) + rng.uniform(0, 5, scene.shape)
        picture[64:, 56:58] = picture[40:48, 16 * number + 16 :][:, :8] = 255
        luma = np.kron(picture, np.ones((kind.scale, kind.scale))).astype(kind.dtype)
        frames.append(prepare(Frame((luma,), Layout("grey"), Fraction(number), Fraction(1)), preset))
    flow = np.full((SIDE // preset.cell, SIDE // preset.cell, 3), (PAN, 0, 5), np.float32)
    return Interval(tuple(frames), tuple(FlowPair(flow, -flow, kind.scale, preset.cell, PAN) for _ in frames[1:]), 1)


if __name__ == "__main__":
    gc.disable()  # Compiling makes a great many objects, and this process soon ends.
    while asked := os.read(0, 1):  # The processes share one pipe, and each takes a part when it is free.
        run_part(name := list(PARTS)[asked[0]], Kind(sys.argv[1], sys.argv[2], int(sys.argv[3])))
        print(name, flush=True)
    os._exit(0)  # Freeing them all would take a while.
