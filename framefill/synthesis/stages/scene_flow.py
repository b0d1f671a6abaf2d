"""How the scene moves behind whatever is thin.

Optical flow follows contrast, so bright letters or posts can capture it over a wide area. Here a few motions compete
for each block by how many pixels they explain, whatever their contrast.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32

from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import PATCH, clamp, load_patch, magnitude, total
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.motion.patch_matching import sample_patch
from framefill.motion.pyramid import MARGIN, Floats

MODES, BINS = 4, 64  # standing still and the commonest vectors, and the bins, of two pixels, in which they are counted
RARE, UNTRIED = 0.01, float32(9)  # a fraction of the vectors that makes no mode, and the cost of one that has fewer
MOSTLY = float32(0.5)  # the cost beyond which standing still may be doubted
ALIKE = float32(2)  # in analysis pixels
# In 8-bit levels. A pixel is wholly wrong if it differs by this much, or by twice the texture. Edges count less.
WRONG, EDGE = float32(4), float32(10)
# On a plain ground any motion will do. So there are charges, as fractions of the pixels: for each pixel of the main
# motion's speed, for each by which a block departs from that motion, and the most for departing.
SPEED, DEPARTURE, APART = float32(0.005), float32(0.03), float32(0.14)
DOUBT = float32(3)  # Captions vote for standing still, even where nothing else does. This counts against that.


class SceneFlow(NamedTuple):
    """(dx, dy) for each patch of 8 x 8 pixels. In `moving`, standing still is doubted where it explains little."""

    plain: Floats
    moving: Floats


def scene_flow(flow: FlowPair, earlier: FramePyramid, later: FramePyramid) -> SceneFlow:
    return flow.memo.call(vote, flow, earlier, later)


def vote(flow: FlowPair, earlier: FramePyramid, later: FramePyramid, more: Floats | None = None) -> SceneFlow:
    """The local flow competes with the commonest of its own vectors and of `more`. A mode is (dx, dy, mean cost)."""
    every, bars = PATCH // flow.cell, earlier.bars.shared_with(later.bars)
    patches = flow.forward[::every, ::every]
    vectors, local = patches.reshape(-1, 3)[:, :2], cv2.medianBlur(patches, 5)
    if more is not None:
        vectors = np.concatenate([vectors, more[np.arange(len(vectors)) % len(more)]])
    modes, costs = np.zeros((MODES, 3), float32), np.empty((*local[::2, ::2].shape[:2], MODES + 1), float32)
    _find_modes(vectors.copy(), modes)
    _try_motions((earlier.pyramid_without(bars).largest, later.pyramid_without(bars).largest), local, modes, costs)
    _choose(cv2.GaussianBlur(costs, (7, 7), 1.3), modes, local, chosen := np.empty((2, *local.shape[:2], 2), float32))
    return SceneFlow(*chosen)


@inlined
def _bin(shift: float32) -> int:
    return clamp(int(shift / ALIKE + float32(BINS / 2 + 0.5)), 1, BINS - 2)


@kernel
def _find_modes(vectors: Floats, modes: Floats) -> None:
    sums = np.zeros((BINS, BINS, 3), float32)
    for index in range(len(vectors)):
        dx, dy = vectors[index, 0], vectors[index, 1]
        summed = sums[_bin(dy), _bin(dx)]
        summed[0], summed[1], summed[2] = summed[0] + dx, summed[1] + dy, summed[2] + 1
    for number in range(1, MODES):
        mode, row, column = modes[number], 1, 1
        for index in range(len(vectors)):
            y, x = _bin(vectors[index, 1]), _bin(vectors[index, 0])
            if sums[y, x, 2] > sums[row, column, 2]:
                row, column = y, x
        count = max(sums[row, column, 2], float32(1))
        mode[0], mode[1] = sums[row, column, 0] / count, sums[row, column, 1] / count
        mode[2] = SPEED * (abs(mode[0]) + abs(mode[1])) if count > RARE * len(vectors) else UNTRIED
        for near in range(9):
            summed = sums[row - 1 + near // 3, column - 1 + near % 3]
            summed[0] = summed[1] = summed[2] = 0


@inlined
def _staying(patch: int, shift: float32, size: int) -> int:
    """Where a patch starts in a padded level, or the nearest one that stays in the picture."""
    last = max(size - MARGIN - PATCH, MARGIN)
    return clamp(clamp(MARGIN + PATCH * patch + int(shift), MARGIN, last) - int(shift), MARGIN, last)


@kernel
def _try_motions(lumas: tuple[Floats, Floats], flow: Floats, modes: Floats, costs: Floats) -> None:
    """Fill `costs` from the two patches on each block's diagonal, and add each mode's mean cost to it."""
    for row, column, option in np.ndindex(costs.shape):
        vector, wrong = modes[option] if option < MODES else flow[2 * row, 2 * column], float32(0)
        if option < MODES and modes[option, 2] >= UNTRIED:
            costs[row, column, option] = UNTRIED
            continue
        for along in range(2):
            y = _staying(2 * row + along, vector[1], lumas[0].shape[0])
            x = _staying(2 * column + along, vector[0], lumas[0].shape[1])
            there = sample_patch(lumas[1], float32(y) + vector[1], float32(x) + vector[0])
            here = load_patch(lumas[0], y, x)
            texture = total(min(magnitude(here - load_patch(lumas[0], y + 1, x + 1)), EDGE)) / float32(PATCH**2)
            most = max(WRONG, texture + texture)
            wrong += total(min(magnitude(there - here), most)) / (most * float32(2 * PATCH**2))
        costs[row, column, option] = wrong
        if option < MODES:
            modes[option, 2] += wrong / float32(costs.shape[0] * costs.shape[1])


@kernel
def _choose(costs: Floats, modes: Floats, flow: Floats, chosen: Floats) -> None:
    main = modes[0]
    for mode in modes:
        main = mode if mode[2] < main[2] else main
    for doubts, row, column in np.ndindex(chosen.shape[:3]):
        own, best, least = flow[row, column], main, UNTRIED
        for option in range(MODES + 1):
            vector, cost = modes[option] if option < MODES else own, costs[row // 2, column // 2, option]
            cost += min(DEPARTURE * (abs(vector[0] - main[0]) + abs(vector[1] - main[1])), APART)
            if abs(vector[0]) + abs(vector[1]) < 1:
                cost += float32(doubts) * DOUBT * max(costs[row // 2, column // 2, option] - MOSTLY, float32(0))
            if cost < least:
                best, least = vector, cost
        best = best if abs(best[0] - own[0]) + abs(best[1] - own[1]) > ALIKE else own
        chosen[doubts, row, column, 0], chosen[doubts, row, column, 1] = best[0], best[1]
