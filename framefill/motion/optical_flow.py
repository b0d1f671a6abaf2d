"""Optical flow both ways between two frames, from the smallest pyramid level to the largest."""

import numpy as np
from numpy import float32

from framefill.jit.kernels import kernel
from framefill.motion.patch_matching import CELL, SCRATCH_SHAPE, UNKNOWN, enlarge, reverse, search, sweep
from framefill.motion.patterns import prefer_scene
from framefill.motion.presets import Preset
from framefill.motion.pyramid import Floats, Pyramid, unpad

# Neighbours hold a vector firmly while it is being found, and loosely when only its precision is at stake.
COARSE_PULL, FINE_PULL = float32(0.04), float32(0.01)

_NO_FLOWS = np.full((2, 1, 1, 3), (0, 0, UNKNOWN), float32)


def measure_flows(earlier: Pyramid, later: Pyramid, preset: Preset) -> Floats:
    """The forward and the backward flow, shaped (2, rows, columns, 3), in pixels of the first level."""
    flows = _NO_FLOWS
    for depth in reversed(range(len(earlier.levels))):
        pair = earlier.levels[depth], later.levels[depth]
        (height, width), (cell, pull) = unpad(pair[0]).shape, (CELL, COARSE_PULL) if depth else (preset.cell, FINE_PULL)
        searched = flows is _NO_FLOWS or height * width <= preset.searched_pixels
        coarse, flows = flows, np.empty((2, -(-height // cell), -(-width // cell), 3), float32)
        _refine(pair, coarse, flows, cell, preset.sweeps[min(depth, len(preset.sweeps) - 1)], searched, pull)
    if preset.prefers_scene:
        prefer_scene(pair, flows, cell)
    return flows


@kernel
def _refine(
    pair: tuple[Floats, Floats], coarse: Floats, flows: Floats, cell: int, sweeps: int, searched: bool, pull: float32
) -> None:
    """Fill the flows of one level, starting from those of the next smaller one. They propose vectors to each other."""
    proposals, scratch = np.empty(flows.shape, float32), np.empty(SCRATCH_SHAPE, float32)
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
