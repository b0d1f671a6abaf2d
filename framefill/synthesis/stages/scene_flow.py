"""How the scene moves behind whatever is thin.

Optical flow follows contrast, so bright letters or posts can capture it over a wide area. Here a few motions compete
for each block by how many pixels they explain, whatever their contrast.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from framefill.jit.cache import inlined, kernel
from framefill.jit.simd import HALF, PATCH, ROW, clamp, load, load_half, load_patch, magnitude, store, total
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
MEDIAN = 5  # the side of the filter that clears the local flow
_BELL = np.exp(-0.5 * (np.arange(-3, 4) / 1.3) ** 2)  # Costs are blurred by this, over the blocks.
_BELL = (_BELL / _BELL.sum()).astype(float32)


class Vote(NamedTuple):
    """The local `flow` and the `modes`, which are (dx, dy, mean cost), and what each of them `costs` in each block.

    A block's costs are padded to a whole vector.
    """

    flow: Floats
    modes: Floats
    costs: Floats

    def winners(self, doubt: float = 0.0) -> Floats:
        """(dx, dy) for each patch of 8 x 8 pixels. A `doubt` counts against standing still, where that fails."""
        flow = self.flow.copy()
        _choose(self.costs, self.modes, doubt, flow)
        return flow


@cached_by_first
def scene_flow(step: FlowPair, earlier: FramePyramid, later: FramePyramid) -> Floats:
    return scene_vote(step, earlier, later).winners()


def vote(step: FlowPair, earlier: FramePyramid, later: FramePyramid, more: Floats | None = None) -> Vote:
    """The local flow competes with the commonest of its own vectors and of `more`."""
    every, number = PATCH // step.cell, min(earlier.levels)
    patches, bars = np.ascontiguousarray(step.forward[::every, ::every]), earlier.bars.shared_with(later.bars)
    (rows, columns, _), vectors = patches.shape, patches.reshape(-1, 3)
    if more is not None:
        vectors = np.concatenate([vectors, np.resize(np.pad(more, ((0, 0), (0, 1))), vectors.shape)])
    blocks = (rows + 1) // 2, (columns + 1) // 2, HALF
    result = Vote(np.empty((rows, columns, 2), float32), np.zeros((MODES, 3), float32), np.empty(blocks, float32))
    lines = np.empty((MEDIAN + MEDIAN**2, 2 * (columns + MEDIAN) + ROW), float32)
    scratch = lines, np.empty((BINS, BINS, 3), float32), np.empty(blocks, float32)
    _vote((earlier.levels_without(bars)[number], later.levels_without(bars)[number]), patches, vectors, scratch, result)
    return result


scene_vote = cached_by_first(vote)


@kernel
def _vote(
    levels: tuple[Floats, Floats], patches: Floats, vectors: Floats, scratch: tuple[Floats, ...], result: Vote
) -> None:
    lines, sums, spare = scratch
    _median(patches, lines, result.flow)
    _find_modes(vectors, sums, result.modes)
    _try_motions(levels, result.flow, result.modes, result.costs)
    _blur(result.costs, spare)


@inlined
def _median(patches: Floats, lines: Floats, flow: Floats) -> None:
    """The first `lines` take the rows around one, with their ends repeated, and the others a vector's windows."""
    (rows, columns, _), reach, area = patches.shape, MEDIAN // 2, MEDIAN**2
    for row in range(rows):
        for down in range(MEDIAN):
            source = patches[clamp(row + down - reach, 0, rows - 1)]
            for place in range(2 * (columns + 2 * reach)):
                lines[down, place] = source[clamp((place >> 1) - reach, 0, columns - 1), place & 1]
        for start in range(0, 2 * columns, ROW):
            for index in range(area):
                store(lines, MEDIAN + index, 0, load(lines, index // MEDIAN, start + 2 * (index % MEDIAN)))
            for removed in range(area // 2 + 1):  # Each pass takes out the least, so the last takes the median.
                least = load(lines, MEDIAN + removed, 0)
                for index in range(MEDIAN + removed + 1, MEDIAN + area):
                    other = load(lines, index, 0)
                    store(lines, index, 0, max(least, other))
                    least = min(least, other)
                store(lines, MEDIAN, 0, least)
            for place in range(start, min(start + ROW, 2 * columns)):
                flow[row, place >> 1, place & 1] = lines[MEDIAN, place - start]


@inlined
def _mirrored(index: int, count: int) -> int:
    return max(min(abs(index), 2 * (count - 1) - abs(index)), 0)


@inlined
def _blur(costs: Floats, spare: Floats) -> None:
    rows, columns, _ = costs.shape
    for down, source, target in ((True, costs, spare), (False, spare, costs)):
        for row in range(rows):
            for column in range(columns):
                summed = load_half(source[row], column, 0) * float32(0)
                for tap in range(len(_BELL)):
                    step = tap - len(_BELL) // 2
                    y, x = (_mirrored(row + step, rows), column) if down else (row, _mirrored(column + step, columns))
                    summed += load_half(source[y], x, 0) * _BELL[tap]
                store(target[row], column, 0, summed)


@inlined
def _bin(shift: float32) -> int:
    return clamp(int(shift / ALIKE + float32(BINS / 2 + 0.5)), 1, BINS - 2)


@inlined
def _find_modes(vectors: Floats, sums: Floats, modes: Floats) -> None:
    sums[:] = 0
    for dx, dy, _ in vectors:
        summed = sums[_bin(dy), _bin(dx)]
        summed[0], summed[1], summed[2] = summed[0] + dx, summed[1] + dy, summed[2] + 1
    for mode in modes[1:]:
        row = column = 1
        for dx, dy, _ in vectors:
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


@inlined
def _try_motions(levels: tuple[Floats, Floats], flow: Floats, modes: Floats, costs: Floats) -> None:
    """Fill `costs` from the two patches on each block's diagonal, and add each mode's mean cost to it."""
    costs[:] = 0
    for row, column, option in np.ndindex((*costs.shape[:2], MODES + 1)):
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


@kernel
def _choose(costs: Floats, modes: Floats, doubt: float, flow: Floats) -> None:
    main = modes[0]
    for mode in modes:
        main = mode if mode[2] < main[2] else main
    for row, column in np.ndindex(flow.shape[:2]):
        own, best, least = flow[row, column], main, UNTRIED
        for option, cost in enumerate(costs[row // 2, column // 2, : MODES + 1]):
            vector = modes[option] if option < MODES else own
            cost += min(DEPARTURE * (abs(vector[0] - main[0]) + abs(vector[1] - main[1])), APART)
            if abs(vector[0]) + abs(vector[1]) < 1:
                cost += float32(doubt) * max(costs[row // 2, column // 2, option] - MOSTLY, float32(0))
            if cost < least:
                best, least = vector, cost
        if abs(best[0] - own[0]) + abs(best[1] - own[1]) > ALIKE:
            own[0], own[1] = best[0], best[1]
