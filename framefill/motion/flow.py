"""Optical flow both ways between two frames, from the smallest pyramid level to the largest."""

from collections.abc import Sequence

import numpy as np

from framefill.motion.matching import CELL, SCRATCH_SHAPE, enlarge, reverse, search, sweep
from framefill.motion.pyramid import Floats, unpad
from framefill.motion.tiers import Tier


def measure_flows(earlier: Sequence[Floats], later: Sequence[Floats], tier: Tier) -> Floats:
    """The forward and the backward flow, shaped (2, rows, columns, 3), in pixels of the first level.

    The pyramids start with their largest level. The two flows take turns and propose vectors to each other.
    """
    scratch = np.empty(SCRATCH_SHAPE, np.float32)
    coarse = np.zeros((2, 1, 1, 3), np.float32)
    for number in reversed(range(len(earlier))):
        pair = earlier[number], later[number]
        height, width = unpad(pair[0]).shape
        flows = np.empty((2, -(-height // CELL), -(-width // CELL), 3), np.float32)
        proposals = np.empty_like(flows)
        searched = number == len(earlier) - 1 or height * width <= tier.searched_pixels
        for way in (0, 1):
            enlarge(coarse[way], flows[way])
        for turn in range(tier.coarse_sweeps if number else tier.fine_sweeps):
            for way in (0, 1):
                source, target, flow = pair[way], pair[1 - way], flows[way]
                reverse(flows[1 - way], flow, proposals[0])
                count = 2 if searched and turn == 0 else 1
                if count == 2:
                    search(source, target, flow, proposals[1], scratch)
                sweep(source, target, flow, proposals[:count], -1 if (turn + way) % 2 else 1, scratch)
        coarse = flows
    return coarse
