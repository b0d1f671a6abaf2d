"""Filters for kernels, over the small grids of patches and blocks."""

import numpy as np
from numpy import float32

from framefill.jit.kernels import inlined
from framefill.jit.scratch import empty
from framefill.jit.simd import ROW, clamp, load, load_half, store
from framefill.motion.pyramid import Floats, mirrored

MEDIAN = 5  # the side of the median's window
_BELL = np.exp(-0.5 * (np.arange(-3, 4) / 1.3) ** 2)
_BELL = (_BELL / _BELL.sum()).astype(float32)


@inlined
def median(patches: Floats, flow: Floats) -> None:
    """Fill `flow` with the medians of the patches' dx and dy. The edges are repeated."""
    (rows, columns, _), reach, area = patches.shape, MEDIAN // 2, MEDIAN**2
    lines, windows = empty((MEDIAN, 2 * (columns + MEDIAN) + ROW), float32), empty((area, ROW), float32)
    for row in range(rows):
        for down in range(MEDIAN):
            y = clamp(row + down - reach, 0, rows - 1)
            for place in range(lines.shape[1]):
                lines[down, place] = patches[y, clamp((place >> 1) - reach, 0, columns - 1), place & 1]
        for start in range(0, 2 * columns, ROW):
            for index in range(area):
                store(windows, index, 0, load(lines, index // MEDIAN, start + 2 * (index % MEDIAN)))
            for removed in range(area // 2 + 1):  # Each pass takes out the least, so the last takes the median.
                least = load(windows, removed, 0)
                for index in range(removed + 1, area):
                    other = load(windows, index, 0)
                    store(windows, index, 0, max(least, other))
                    least = min(least, other)
                store(windows, 0, 0, least)
            for place in range(start, min(start + ROW, 2 * columns)):
                flow[row, place >> 1, place & 1] = windows[0, place - start]


@inlined
def blur(costs: Floats) -> None:
    """A Gaussian, in place, over blocks that each hold half a row vector. The edges are mirrored."""
    (rows, columns, _), spare = costs.shape, empty(costs.shape, float32)
    for down, source, target in ((True, costs, spare), (False, spare, costs)):
        for row in range(rows):
            for column in range(columns):
                summed = load_half(source[row], column, 0) * float32(0)
                for tap in range(len(_BELL)):
                    step = tap - len(_BELL) // 2
                    y, x = (mirrored(row + step, rows), column) if down else (row, mirrored(column + step, columns))
                    summed += load_half(source[y], x, 0) * _BELL[tap]
                store(target[row], column, 0, summed)
