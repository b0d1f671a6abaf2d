"""Optical flow both ways between two frames, from the smallest pyramid level to the largest."""

from collections.abc import Sequence

import numpy as np
from numpy import float32

from framefill.jit.cache import kernel
from framefill.motion.patch_matching import CELL, SCRATCH_SHAPE, UNKNOWN, enlarge, reverse, search, sweep
from framefill.motion.presets import Preset
from framefill.motion.pyramid import Floats, unpad

# Neighbours hold a vector firmly while it is being found, and loosely when only its precision is at stake.
COARSE_PULL, FINE_PULL = float32(0.04), float32(0.01)
_UNTRIED = np.full((2, 1, 1, 3), (0, 0, UNKNOWN), np.float32)


def measure_flows(earlier: Sequence[Floats], later: Sequence[Floats], preset: Preset) -> Floats:
    """The forward and the backward flow, shaped (2, rows, columns, 3), in pixels of the first level.

    The pyramids start with their largest level. The two flows take turns and propose vectors to each other.
    """
    scratch, flows = np.empty(SCRATCH_SHAPE, np.float32), _UNTRIED
    for number in reversed(range(len(earlier))):
        height, width = unpad(earlier[number]).shape
        cell, pull = (CELL, COARSE_PULL) if number else (preset.cell, FINE_PULL)
        coarse, flows = flows, np.empty((2, -(-height // cell), -(-width // cell), 3), np.float32)
        searched = number == len(earlier) - 1 or height * width <= preset.searched_pixels
        sweeps = preset.sweeps[min(number, len(preset.sweeps) - 1)]
        pair = earlier[number], later[number]
        _refine(pair, coarse, flows, cell, sweeps, searched, pull, np.empty_like(flows), scratch)
    return flows


def mean_length(flows: Floats) -> float:
    """NumPy does the sum, since packed files depend on how it rounds."""
    squares = np.square(flows).reshape(-1, 3)
    return float(np.add.reduce(np.sqrt(squares[:, 0] + squares[:, 1])) / len(squares))


@kernel
def _refine(
    pair: tuple[Floats, Floats],
    coarse: Floats,
    flows: Floats,
    cell: int,
    sweeps: int,
    searched: bool,
    pull: float32,
    proposals: Floats,
    scratch: Floats,
) -> None:
    """Fill the flows of one level, starting from those of the next smaller one."""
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
