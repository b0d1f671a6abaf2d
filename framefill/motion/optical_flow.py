"""Optical flow both ways between two frames, from the smallest pyramid level to the largest."""

from math import ceil, sqrt

import numpy as np
from numpy import float32

from framefill.jit.kernels import kernel
from framefill.jit.scratch import empty, part_of, zeros
from framefill.motion.patch_matching import CELL, SCRATCH_SHAPE, UNKNOWN, enlarge, reverse, search, sweep
from framefill.motion.presets import Preset
from framefill.motion.pyramid import MARGIN, Floats, Pyramid, locate

# Neighbours hold a vector firmly while it is being found, and loosely when only its precision is at stake.
COARSE_PULL, FINE_PULL = float32(0.04), float32(0.01)


def measure_flows(earlier: Pyramid, later: Pyramid, preset: Preset) -> tuple[Floats, float, float]:
    """The forward and the backward flow, and their mean length and mismatch.

    They are shaped (2, rows, columns, 3), in pixels of the first level. They propose vectors to each other in turn.
    """
    (height, width), cell = earlier.largest.shape, preset.cell
    flows = np.empty((2, ceil((height - 2 * MARGIN) / cell), ceil((width - 2 * MARGIN) / cell), 3), float32)
    length, mismatch = _measure(earlier, later, cell, preset.sweeps, preset.searched_pixels, flows)
    if preset.bitexact:  # Packed files depend on how NumPy's sum rounds.
        squares = np.square(flows).reshape(-1, 3)
        length = float(np.add.reduce(np.sqrt(squares[:, 0] + squares[:, 1])) / len(squares))
    return flows, length, mismatch


@kernel
def _measure(
    earlier: Pyramid, later: Pyramid, finest_cell: int, sweeps: tuple[int, ...], searched_pixels: int, result: Floats
) -> tuple[float, float]:
    flows = zeros((2, 1, 1, 3), float32)
    flows[0, 0, 0, 2] = flows[1, 0, 0, 2] = UNKNOWN
    for depth in range(earlier.last - earlier.first, -1, -1):
        number = earlier.first + depth
        place = locate(earlier, number)
        pair = part_of(earlier.samples, place), part_of(later.samples, place)
        height, width = pair[0].shape[0] - 2 * MARGIN, pair[0].shape[1] - 2 * MARGIN
        coarse, flows = flows, empty((2, -(-height // CELL), -(-width // CELL), 3), float32) if depth else result
        cell, pull = (CELL, COARSE_PULL) if depth else (finest_cell, FINE_PULL)
        searched = number == earlier.last or height * width <= searched_pixels
        _refine(pair, coarse, flows, cell, sweeps[min(depth, len(sweeps) - 1)], searched, pull)
    vectors, length, mismatch = part_of(result, (0, (result.size // 3, 3))), 0.0, 0.0
    for index in range(len(vectors)):
        dx, dy = vectors[index, 0], vectors[index, 1]
        length, mismatch = length + sqrt(dx * dx + dy * dy), mismatch + vectors[index, 2]
    return length / len(vectors), mismatch / len(vectors)


@kernel
def _refine(
    pair: tuple[Floats, Floats], coarse: Floats, flows: Floats, cell: int, sweeps: int, searched: bool, pull: float32
) -> None:
    """Fill the flows of one level, starting from those of the next smaller one."""
    proposals, scratch = empty(flows.shape, float32), empty(SCRATCH_SHAPE, float32)
    for way in range(2):
        enlarge(coarse[way], flows[way], cell)
    for turn in range(sweeps):
        for way in range(2):
            source, target, flow = pair[way], pair[1 - way], flows[way]
            reverse(flows[1 - way], flow, cell, proposals[0])
            count = 2 if searched and turn == 0 else 1
            if count == 2:
                search(source, target, flow, cell, proposals[1], scratch)
            sweep(source, target, flow, cell, proposals[:count], -1 if (turn + way) % 2 else 1, pull, scratch)
