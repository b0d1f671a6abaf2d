"""Motion compensation: weigh and warp the candidates, one row of tiles at a time so that weights stay in the cache."""

from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Planes
from framefill.jit.kernels import borrowed, kernel
from framefill.motion.blend_weights import SCRATCH_SHAPE, AnalysisFrames, weigh
from framefill.motion.candidates import STRIDE, SUPPORT
from framefill.motion.estimation import FramePyramid
from framefill.motion.layers import gather, make_layers, make_weighed, slot_start
from framefill.motion.pyramid import Floats
from framefill.motion.stacks import unstack
from framefill.motion.warp import make_target, plan_warp, warp_block


def compensate(
    earlier: FramePyramid, later: FramePyramid, analysis: AnalysisFrames, candidates: Floats, phase: float
) -> Planes:
    preset, peak, whole, targets = earlier.preset, earlier.frame.layout.peak, earlier.stacks[0].shape, []
    for (first, shape, channels), (second, _, _) in zip(earlier.stacks, later.stacks, strict=True):
        plan, size = plan_warp(shape, whole, channels, first.dtype, peak, analysis.scale)
        targets.append(make_target(first, second, np.empty(size, first.dtype), plan))
    # Always a pair, so that one compiled kernel serves frames with and without chroma.
    pair, tolerance = (targets[0], targets[-1]), float32(preset.merged * analysis.scale**0.5)
    spare = make_weighed(candidates), make_layers(candidates), np.empty(SCRATCH_SHAPE, float32)
    _compensate((analysis, candidates, pair, spare), float32(phase), tolerance, len(targets))
    return unstack([target.picture for target in targets], earlier.stacks)


@kernel
def _compensate(arrays: Any, phase: float32, tolerance: float32, target_count: int) -> None:
    analysis, candidates, targets, (weighed, layers, scratch) = borrowed(arrays)
    for row in range(candidates.shape[0]):
        for column in range(candidates.shape[1]):
            top, left = (row - 1) * STRIDE, (column - 1) * STRIDE
            for rank in range(candidates.shape[2]):
                candidate, mass = candidates[row, column, rank], float32(0)
                if candidate[SUPPORT]:
                    weights = weighed.weights[slot_start(weighed, row, column, rank) :]
                    mass = weigh(analysis, top, left, candidate, phase, scratch, weights)
                weighed.masses[row & 1, column, rank] = mass
            if row and column:
                count = gather(candidates, weighed, row - 1, column - 1, tolerance, layers)
                for index in range(target_count):
                    warp_block(targets[index], row - 1, column - 1, layers, count)
