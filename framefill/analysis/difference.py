"""How two pictures differ where they stand, in 8-bit levels."""

from math import sqrt
from typing import NamedTuple

from numpy import float32, uint64

from framefill.jit.kernels import kernel
from framefill.jit.scratch import part_of
from framefill.jit.simd import clamp
from framefill.motion.pyramid import MARGIN, Pyramid, locate

DITHER = float32(1)
LEVEL = 2  # A quarter of the width, where grain and dither have averaged out.


class Difference(NamedTuple):
    """The `peak` and the mean `excess` over dither on `LEVEL`, and the root mean square on the thumbnails."""

    peak: float
    excess: float
    overall: float


NO_DIFFERENCE = Difference(0.0, 0.0, 0.0)


def difference(earlier: Pyramid, later: Pyramid, thumbnail_level: int = LEVEL) -> Difference:
    return Difference._make(_measure(earlier, later, thumbnail_level))


@kernel
def _measure(earlier: Pyramid, later: Pyramid, thumbnail_level: int) -> tuple[float, float, float]:
    peak, excess, _ = _on_level(earlier, later, LEVEL)
    return peak, excess, _on_level(earlier, later, thumbnail_level)[2]


@kernel
def _on_level(earlier: Pyramid, later: Pyramid, number: int) -> tuple[float, float, float]:
    """Or on the nearest level that the pyramids have."""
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
    return float(peak), excess / (height * width), sqrt(squares / (height * width))
