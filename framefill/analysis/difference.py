"""How two pictures differ where they stand, in 8-bit levels."""

from math import sqrt

from numpy import float32, uint64

from framefill.jit.kernels import kernel
from framefill.jit.scratch import part_of
from framefill.jit.simd import clamp
from framefill.motion.pyramid import MARGIN, Pyramid, locate

DITHER = float32(1)


@kernel
def level_difference(earlier: Pyramid, later: Pyramid, number: int) -> tuple[float, float, float]:
    """The largest difference, the root mean square, and the mean of what exceeds dither.

    They are taken on the pyramids' level `number`, or on the nearest that they have.
    """
    place = locate(later, clamp(number, later.first, later.last))
    one, other = part_of(earlier.samples, place), part_of(later.samples, place)
    peak, squares, excess = float32(0), 0.0, 0.0
    height, width = one.shape[0] - 2 * MARGIN, one.shape[1] - 2 * MARGIN
    for y in range(MARGIN, MARGIN + height):
        row_squares = row_excess = float32(0)
        for x in range(uint64(MARGIN), uint64(MARGIN + width)):
            apart = abs(one[y, x] - other[y, x])
            peak = max(peak, apart)
            row_squares, row_excess = row_squares + apart * apart, row_excess + max(apart - DITHER, float32(0))
        squares, excess = squares + float(row_squares), excess + float(row_excess)
    return float(peak), sqrt(squares / (height * width)), excess / (height * width)
