"""Motion compensation: weigh and warp the candidates, one row of tiles at a time so that weights stay in the cache."""

import numpy as np
from numpy import float32

from framefill.frame import Planes
from framefill.jit.cache import kernel
from framefill.motion.blend_weights import SCRATCH_SHAPE, AnalysisFrames, weigh
from framefill.motion.candidates import STRIDE, SUPPORT
from framefill.motion.estimation import FramePyramid
from framefill.motion.layers import Layers, Weighed, gather, make_layers, make_weighed, slot_start
from framefill.motion.pyramid import Floats
from framefill.motion.stacks import split_planes
from framefill.motion.warp import WarpTarget, make_target, warp_block
from framefill.pixels.regions import shrink_of


def compensate(
    earlier: FramePyramid, later: FramePyramid, analysis: AnalysisFrames, candidates: Floats, phase: float
) -> Planes:
    planes, peak = list(earlier.frame.planes), earlier.frame.layout.peak
    blocks = candidates.shape[0] - 1, candidates.shape[1] - 1
    targets = []
    for first, second in zip(earlier.stacks, later.stacks, strict=True):
        shape, channels = planes[first.indices[0]].shape, len(first.indices)
        shrink = shrink_of(shape, planes[0].shape)
        targets.append(
            make_target(
                first.samples, second.samples, channels, peak, shrink, analysis.scale, blocks, earlier.preset.bitexact
            )
        )
    scratch = make_weighed(candidates), make_layers(candidates), np.empty(SCRATCH_SHAPE, float32)
    tolerance = float32(earlier.preset.merged * analysis.scale**0.5)
    # Always a pair, so that one compiled kernel serves frames with and without chroma.
    _compensate(analysis, candidates, float32(phase), tolerance, (targets[0], targets[-1]), len(targets), *scratch)
    for target, (_, indices) in zip(targets, earlier.stacks, strict=True):
        warped = split_planes(target.picture, planes[indices[0]].shape, len(indices))
        for index, plane in zip(indices, warped, strict=True):
            planes[index] = plane
    return tuple(planes)


@kernel
def _compensate(
    analysis: AnalysisFrames,
    candidates: Floats,
    phase: float32,
    tolerance: float32,
    targets: tuple[WarpTarget, WarpTarget],
    target_count: int,
    weighed: Weighed,
    layers: Layers,
    scratch: Floats,
) -> None:
    for row in range(candidates.shape[0]):
        for column in range(candidates.shape[1]):
            top, left = (row - 1) * STRIDE, (column - 1) * STRIDE
            for rank in range(candidates.shape[2]):
                candidate, weights = (
                    candidates[row, column, rank],
                    weighed.weights[slot_start(weighed, row, column, rank) :],
                )
                mass = (
                    weigh(analysis, top, left, candidate, phase, scratch, weights) if candidate[SUPPORT] else float32(0)
                )
                weighed.masses[row & 1, column, rank] = mass
            if row and column:
                count = gather(candidates, weighed, row - 1, column - 1, tolerance, layers)
                for index in range(target_count):
                    warp_block(targets[index], row - 1, column - 1, layers, count)
