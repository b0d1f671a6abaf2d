"""Sum up the many weighed candidates of a draft as three motions for each cell of 2 x 2 analysis pixels.

The first motion is the one that has the most weight in the cell, the second the strongest that differs from it, and
the third the strongest that differs from both. Each is the weighted mean of the candidates that move like it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.jit.kernels import borrowed, inlined, kernel
from framefill.jit.simd import ROW, clamp, load, spread, store
from framefill.motion.blend_weights import SCRATCH_SHAPE, AnalysisFrames, weigh
from framefill.motion.candidates import STRIDE, SUPPORT, TILE
from framefill.motion.layers import Weighed, make_weighed, slot_start
from framefill.motion.pyramid import MARGIN, Floats

MOTIONS, CELL = 3, 2
# A motion holds its (x, y) offsets to the four frames in analysis pixels, and its candidates' mean support. Then come,
# for each of its two reference samples, its weight in the cell, and whether it is clear of edges and overlays.
WEIGHTS, CLEAR, FIELDS = 9, 11, 13

ALIKE = float32(1.5)  # candidates whose chords differ by less, in analysis pixels, are averaged
DISTINCT = float32(3.0)  # and by about this much, they may lead a further motion

_SIDE = STRIDE // CELL  # a block's cells fill one vector


class _Block(NamedTuple):
    """The candidates of the four tiles round a block.

    Attributes:
        earlier, later: The weight of each candidate's samples in each cell.
        left, kept: The weight that no motion has explained yet, and the fraction of it that the newest one leaves.
        alike, distinct: From 0 to 1, for each pair of candidates.
        sums: The fields of a motion for each cell, then a row of scratch space for each candidate.
    """

    candidates: Floats
    earlier: Floats
    later: Floats
    left: Floats
    kept: Floats
    alike: Floats
    distinct: Floats
    sums: Floats


def find_motions(
    analysis: AnalysisFrames, candidates: Floats, phase: float, corner: tuple[int, int] = (0, 0)
) -> Floats:
    """Shaped (MOTIONS, FIELDS, rows, columns). `candidates` may be those from the tile at `corner` on."""
    motions = np.empty((MOTIONS, FIELDS, *((side - 1) * _SIDE for side in candidates.shape[:2])), float32)
    spare = make_weighed(candidates), _make_block(4 * candidates.shape[2]), np.empty(SCRATCH_SHAPE, float32)
    _find((analysis, candidates, motions, spare), float32(phase), corner)
    return motions


def _make_block(most: int) -> _Block:
    (earlier, later, left, kept), pairs = np.empty((4, most, ROW), float32), np.empty((2, most, most), float32)
    candidates, sums = np.empty((most, SUPPORT + 1), float32), np.empty((most + CLEAR, ROW), float32)
    return _Block(candidates, earlier, later, left, kept, pairs[0], pairs[1], sums)


@kernel
def _find(arrays: Any, phase: float32, corner: tuple[int, int]) -> None:
    analysis, candidates, motions, (weighed, block, scratch) = borrowed(arrays)
    for row in range(candidates.shape[0]):
        for column in range(candidates.shape[1]):
            top, left = (corner[0] + row - 1) * STRIDE, (corner[1] + column - 1) * STRIDE
            for rank in range(candidates.shape[2]):
                candidate, weights = (
                    candidates[row, column, rank],
                    weighed.weights[slot_start(weighed, row, column, rank) :],
                )
                if candidate[SUPPORT]:
                    weigh(analysis, top, left, candidate, phase, scratch, weights)
            if row and column:
                count = _collect(candidates, weighed, row - 1, column - 1, float32(analysis.scale), block)
                _compare(block, count)
                for index in range(MOTIONS):
                    _extract(block, count)
                    _write(
                        block.sums, analysis.clear, top, left, (row - 1) * _SIDE, (column - 1) * _SIDE, motions[index]
                    )


@inlined
def _pool(weights: Floats, top: int, left: int, cells: Floats) -> None:
    for cell in range(ROW):
        y, x = np.uint64(top + CELL * (cell // _SIDE)), np.uint64(left + CELL * (cell % _SIDE))
        below, beside = y + np.uint64(1), x + np.uint64(1)
        cells[cell] = weights[y, x] + weights[y, beside] + weights[below, x] + weights[below, beside] + float32(1e-12)


@inlined
def _collect(candidates: Floats, weighed: Weighed, row: int, column: int, scale: float32, block: _Block) -> int:
    """Fill in the block's candidates and their weights, which sum to one in each cell. Returns how many there are."""
    count, summed = 0, spread(0)
    for corner in range(4):
        down, across = corner >> 1, corner & 1
        for rank in range(candidates.shape[2]):
            candidate = candidates[row + down, column + across, rank]
            if candidate[SUPPORT]:
                top = slot_start(weighed, row + down, column + across, rank) + STRIDE * (1 - down)
                _pool(weighed.weights, top, STRIDE * (1 - across), block.earlier[count])
                _pool(weighed.weights, top + TILE, STRIDE * (1 - across), block.later[count])
                for field in range(SUPPORT):
                    block.candidates[count, field] = candidate[field] / scale
                block.candidates[count, SUPPORT] = candidate[SUPPORT]
                summed += load(block.earlier, count, 0) + load(block.later, count, 0)
                count += 1
    for index in range(count):
        earlier, later = load(block.earlier, index, 0) / summed, load(block.later, index, 0) / summed
        store(block.earlier, index, 0, earlier)
        store(block.later, index, 0, later)
        store(block.left, index, 0, earlier + later)
    return count


@inlined
def _compare(block: _Block, count: int) -> None:
    candidates, one = block.candidates, float32(1)
    for i in range(count):
        for j in range(i + 1):
            across = candidates[i, 4] - candidates[i, 2] - candidates[j, 4] + candidates[j, 2]
            down = candidates[i, 5] - candidates[i, 3] - candidates[j, 5] + candidates[j, 3]
            apart = across * across + down * down
            near, far = apart / (ALIKE * ALIKE), apart / (apart + DISTINCT * DISTINCT)
            block.alike[i, j] = block.alike[j, i] = one / (one + near * near)
            block.distinct[i, j] = block.distinct[j, i] = far * far + float32(1e-5)


@inlined
def _extract(block: _Block, count: int) -> None:
    """Put each cell's strongest remaining motion in the first rows of `sums`, and take it out of what is left."""
    sums = block.sums
    for field in range(CLEAR):
        store(sums, field, 0, spread(0))
    for i in range(count):
        backing = spread(0)
        for j in range(count):
            backing += load(block.left, j, 0) * block.alike[i, j]
        store(sums, CLEAR + i, 0, backing)
    for cell in range(ROW):
        leader, most = 0, sums[CLEAR, cell]
        for i in range(1, count):
            if sums[CLEAR + i, cell] > most:
                leader, most = i, sums[CLEAR + i, cell]
        for j in range(count):
            sums[CLEAR + j, cell] = block.alike[leader, j]
            block.kept[j, cell] = block.distinct[leader, j]
    mass = spread(1e-30)
    for j in range(count):
        alike, left = load(sums, CLEAR + j, 0), load(block.left, j, 0)
        mass += alike * left
        for field in range(WEIGHTS):
            store(sums, field, 0, load(sums, field, 0) + alike * left * block.candidates[j, field])
        store(sums, WEIGHTS, 0, load(sums, WEIGHTS, 0) + alike * load(block.earlier, j, 0))
        store(sums, WEIGHTS + 1, 0, load(sums, WEIGHTS + 1, 0) + alike * load(block.later, j, 0))
        store(block.left, j, 0, left * load(block.kept, j, 0))
    for field in range(WEIGHTS):
        store(sums, field, 0, load(sums, field, 0) / mass)


@inlined
def _write(sums: Floats, clear: Floats, top: int, left: int, row: int, column: int, motion: Floats) -> None:
    for cell in range(ROW):
        down, across = cell // _SIDE, cell % _SIDE
        for field in range(CLEAR):
            motion[field, row + down, column + across] = sums[field, cell]
        for end in range(2):
            y = int(float32(MARGIN + top + CELL * down + 1) + sums[3 + 2 * end, cell])
            x = int(float32(MARGIN + left + CELL * across + 1) + sums[2 + 2 * end, cell])
            seen = clear[clamp(y, 0, clear.shape[0] - 1), clamp(x, 0, clear.shape[1] - 1)]
            motion[CLEAR + end, row + down, column + across] = seen
