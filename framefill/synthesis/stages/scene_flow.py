"""How the scene moves behind whatever is thin.

Optical flow follows contrast, so bright letters or posts can capture it over a wide area. Here a few motions compete
for each block by how many pixels they explain, whatever their contrast.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32

from framefill.jit.cache import brief_kernel, inlined, kernel
from framefill.jit.simd import PATCH, clamp, load_patch, magnitude, total
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.motion.patch_matching import sample_patch
from framefill.motion.pyramid import MARGIN, Floats
from framefill.synthesis.stages.cache import cached_by_first

MODES, BINS = 4, 64  # standing still and the commonest vectors, and the bins, of two pixels, in which they are counted
RARE, UNTRIED = 0.01, float32(9)  # a fraction of the vectors that makes no mode, and the cost of one that has fewer
MOSTLY = float32(0.5)  # the cost beyond which standing still may be doubted
ALIKE = float32(2)  # in analysis pixels
# In 8-bit levels. A pixel is wholly wrong if it differs by this much, or by twice the texture. Edges count less.
WRONG, EDGE = float32(4), float32(10)
# On a plain ground any motion will do. So there are charges, as fractions of the pixels: for each pixel of the main
# motion's speed, for each by which a block departs from that motion, and the most for departing.
SPEED, DEPARTURE, APART = float32(0.005), float32(0.03), float32(0.14)


class Vote(NamedTuple):
    """The local `flow` and the `modes`, which are (dx, dy, mean cost), and what each of them `costs` in each block."""

    flow: Floats
    modes: Floats
    costs: Floats

    def winners(self, doubt: float = 0) -> Floats:
        """(dx, dy) for each patch of 8 x 8 pixels. A `doubt` counts against standing still, where that fails."""
        flow = self.flow.copy()
        _choose(self.costs, self.modes, self.modes[self.modes[:, 2].argmin()], float32(doubt), flow)
        return flow


@cached_by_first
def scene_flow(step: FlowPair, earlier: FramePyramid, later: FramePyramid) -> Floats:
    return scene_vote(step, earlier, later).winners()


def vote(step: FlowPair, earlier: FramePyramid, later: FramePyramid, more: Floats | None = None) -> Vote:
    """The local flow competes with the commonest of its own vectors and of `more`."""
    every, number = PATCH // step.cell, min(earlier.levels)
    parts = cv2.split(step.forward[::every, ::every])[:2]  # OpenCV's median is quick only for a single channel.
    flow, vectors = cv2.merge([cv2.medianBlur(part, 5) for part in parts]), cv2.merge(parts).reshape(-1, 2)
    vectors = vectors if more is None else np.concatenate([vectors, np.resize(more, vectors.shape)])
    modes, costs = np.zeros((MODES, 3), float32), np.empty((*flow[::2, ::2].shape[:2], MODES + 1), float32)
    levels = tuple(end.levels_without(earlier.bars.shared_with(later.bars))[number] for end in (earlier, later))
    _try_motions(levels, flow, vectors, np.zeros((BINS, BINS, 3), float32), modes, costs)
    return Vote(np.asarray(flow), modes, np.asarray(cv2.GaussianBlur(costs, (7, 7), 1.3)))


scene_vote = cached_by_first(vote)


@inlined
def _bin(shift: float32) -> int:
    return clamp(int(shift / ALIKE + float32(BINS / 2 + 0.5)), 1, BINS - 2)


@inlined
def _find_modes(vectors: Floats, sums: Floats, modes: Floats) -> None:
    for dx, dy in vectors:
        summed = sums[_bin(dy), _bin(dx)]
        summed[0], summed[1], summed[2] = summed[0] + dx, summed[1] + dy, summed[2] + 1
    for mode in modes[1:]:
        row = column = 1
        for dx, dy in vectors:
            if sums[_bin(dy), _bin(dx), 2] > sums[row, column, 2]:
                row, column = _bin(dy), _bin(dx)
        count = max(sums[row, column, 2], float32(1))
        mode[0], mode[1] = sums[row, column, 0] / count, sums[row, column, 1] / count
        mode[2] = SPEED * (abs(mode[0]) + abs(mode[1])) if count > RARE * len(vectors) else UNTRIED
        sums[row - 1 : row + 2, column - 1 : column + 2] = 0


@inlined
def _staying(patch: int, shift: float32, size: int) -> int:
    """Where a patch starts in a padded level, or the nearest one that stays in the picture."""
    last = max(size - MARGIN - PATCH, MARGIN)
    return clamp(clamp(MARGIN + PATCH * patch + int(shift), MARGIN, last) - int(shift), MARGIN, last)


@kernel
def _try_motions(levels: Floats, flow: Floats, vectors: Floats, sums: Floats, modes: Floats, costs: Floats) -> None:
    """Fill `modes` with (dx, dy, mean cost), and `costs` from the two patches on each block's diagonal."""
    _find_modes(vectors, sums, modes)
    for row, column, option in np.ndindex(costs.shape):
        vector, wrong = modes[option] if option < MODES else flow[2 * row, 2 * column], float32(0)
        if option < MODES and modes[option, 2] >= UNTRIED:
            costs[row, column, option] = UNTRIED
            continue
        for along in range(2):
            y = _staying(2 * row + along, vector[1], levels[0].shape[0])
            x = _staying(2 * column + along, vector[0], levels[0].shape[1])
            there = sample_patch(levels[1], float32(y) + vector[1], float32(x) + vector[0])
            here = load_patch(levels[0], y, x)
            texture = total(min(magnitude(here - load_patch(levels[0], y + 1, x + 1)), EDGE)) / float32(PATCH**2)
            most = max(WRONG, texture + texture)
            wrong += total(min(magnitude(there - here), most)) / (most * float32(2 * PATCH**2))
        costs[row, column, option] = wrong
        if option < MODES:
            modes[option, 2] += wrong / float32(costs[..., 0].size)


@brief_kernel
def _choose(costs: Floats, modes: Floats, main: Floats, doubt: float32, flow: Floats) -> None:
    for row, column in np.ndindex(flow.shape[:2]):
        own, best, least = flow[row, column], main, UNTRIED
        for option, cost in enumerate(costs[row // 2, column // 2]):
            vector = modes[option] if option < MODES else own
            cost += min(DEPARTURE * (abs(vector[0] - main[0]) + abs(vector[1] - main[1])), APART)
            if abs(vector[0]) + abs(vector[1]) < 1:
                cost += doubt * max(costs[row // 2, column // 2, option] - MOSTLY, float32(0))
            if cost < least:
                best, least = vector, cost
        if abs(best[0] - own[0]) + abs(best[1] - own[1]) > ALIKE:
            own[0], own[1] = best[0], best[1]
