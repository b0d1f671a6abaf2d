"""Run a part of the method on a few tiny frames of a job's kind, which leaves its kernels in the cache.

Their pyramids and flow are made up, so that no part needs another's kernels. As a program, this takes the kind as
its argument, and the number of one part after another from standard input.
"""

import gc
import os
import pickle
import sys
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np

from framefill.analysis.difference import difference
from framefill.frame import Frame, Layout
from framefill.motion.compensate import compensate
from framefill.motion.estimation import FlowPair, FramePyramid, estimate_flow, prepare
from framefill.motion.letterbox import NO_BARS, Bars
from framefill.motion.presets import PRESETS
from framefill.motion.pyramid import empty_pyramid, halvings, pad
from framefill.motion.stacks import Stack
from framefill.pixels.normalise import to_working
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import stage_types
from framefill.synthesis.stages.stage import Draft, References
from framefill.synthesis.trajectory_fit import TrajectoryFit

SEARCH, WARP, FLOW = "the second search", "the warp", "the optical flow"
STAGES, FRAMES = "the stages", "the pyramids"
PARTS = SEARCH, WARP, FLOW, STAGES, FRAMES  # The longest come first, so that the processes end together.
SIDE, PAN, BAR = 112, 4, 8  # of the tiny frames, in analysis pixels


class Kind(NamedTuple):
    """What decides which variants of the kernels a job runs. `channels` are the number of planes in each stack."""

    layout: Layout
    dtype: np.dtype
    channels: tuple[int, ...]
    is_reduced: bool
    quality: str


def kind_of(frame: Frame, quality: str) -> Kind:
    working = to_working(frame)
    shapes = [plane.shape for plane in working.planes]
    is_reduced = halvings(shapes[0], PRESETS[quality].pixels) > 0
    return Kind(working.layout, working.planes[0].dtype, tuple(Counter(shapes).values()), is_reduced, quality)


def parts_for(kind: Kind) -> list[str]:
    return [part for part in PARTS if part != SEARCH or "second-search" in PRESETS[kind.quality].stages]


def run_part(part: str, kind: Kind) -> None:
    fit = TrajectoryFit(interval := _interval(kind, Bars(BAR, 0, 0, 0) if part == STAGES else NO_BARS))
    references = References(interval, fit, fit.references)
    if part == FRAMES:
        levels = prepare(fit.earlier.frame, fit.earlier.preset).levels
        difference(levels, levels)
    if part == FLOW:
        estimate_flow(fit.earlier, fit.later)
    if part == WARP:
        compensate(fit.earlier, fit.later, references.analysis, fit.candidates(references.analysis)(0.5), 0.5)
    names = {SEARCH: {"second-search"}, STAGES: interval.stages - {"refiner", "second-search"}}.get(part, set())
    for stage_type in stage_types(interval.stages & names):
        if stage := stage_type.analyse(references):
            faded = tuple(cv2.blur(plane, (5, 5)) for plane in fit.earlier.frame.planes)
            stage.apply(faded, Draft(stage.remove(references), np.empty(0, np.float32), 0.5))


def _interval(kind: Kind, bars: Bars) -> Interval:
    """A grainy pan behind a white post, with a ball."""
    rng, frames = np.random.default_rng(0), []
    scene = rng.uniform(0.3, 0.4, (SIDE, SIDE))
    for number in range(4):
        picture = np.roll(scene, PAN * number, 1) + rng.uniform(0, 0.02, scene.shape)
        picture[64:, 56:58] = picture[40:48, 16 * number + 16 :][:, :8] = 1
        frames.append(_prepared(picture, number, kind, bars))
    cell = frames[0].preset.cell
    flow = np.full((SIDE // cell, SIDE // cell, 3), (PAN, 0, 0), np.float32)
    return Interval(tuple(frames), tuple(FlowPair(flow, -flow, 1 + kind.is_reduced, cell, PAN) for _ in frames[1:]), 1)


def _prepared(picture: np.ndarray, number: int, kind: Kind, bars: Bars) -> FramePyramid:
    luma = np.kron(picture * kind.layout.peak, np.ones((1 + kind.is_reduced,) * 2)).astype(kind.dtype)
    sizes = zip((luma, luma[::2, ::2]), kind.channels, strict=False)
    stacks = tuple(Stack(pad(plane).repeat(channels, 1), plane.shape, channels) for plane, channels in sizes)
    planes = [luma] * kind.channels[0]
    planes[1:1] = [luma[::2, ::2].copy()] * sum(kind.channels[1:])
    frame = Frame(tuple(planes), kind.layout, Fraction(number), Fraction(1))
    levels = empty_pyramid(pad(luma).shape, int(kind.is_reduced))
    levels.samples[:], levels.largest[:] = 0, pad(255 * picture)
    return FramePyramid(frame, PRESETS[kind.quality], stacks, pad(luma), bars, levels)


if __name__ == "__main__":
    sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba would load it for linear algebra.
    gc.disable()  # Compiling makes a great many objects, and this process soon ends.
    while asked := os.read(0, 1):  # The processes share one pipe, and each takes a part when it is free.
        run_part(PARTS[asked[0]], pickle.loads(bytes.fromhex(sys.argv[1])))
        print(PARTS[asked[0]], flush=True)
    os._exit(0)  # Freeing them all would take a while.
