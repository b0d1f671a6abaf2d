"""Find black bars: letterbox and pillarbox, and the narrow, noisy edges that analogue captures have."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.motion.pyramid import MARGIN, Pyramid, pad, unpad

# In 8-bit levels.
DARK = float32(45.0)  # the highest mean of a line in a bar
FLAT = float32(4.0)  # the most that a pixel of a clean bar differs from its first
RISE = float32(6.0)  # the least by which the picture beside a bar is brighter, along half of its length

NOISY_FRACTION = float32(0.03)  # lines that are dark but not flat may take this much of the picture
RAMP = float32(0.85)  # a line below this fraction of the picture's brightness still belongs to a soft edge
_RAMP_LINES = 2


class Bars(NamedTuple):
    """Widths in pixels."""

    top: int
    bottom: int
    left: int
    right: int

    def shared_with(self, other: "Bars") -> "Bars":
        """The bars that stay where they are. An edge that moves belongs to the scene."""
        if self == other:
            return self
        return Bars(*(min(ours, theirs) * (abs(ours - theirs) <= 1) for ours, theirs in zip(self, other, strict=True)))


NO_BARS = Bars(0, 0, 0, 0)


def find_bars(luma: Plane, peak: int) -> Bars:
    """The `luma` is padded."""
    return Bars._make(_measure_sides(luma, peak / 255))


def cover_bars(pyramid: Pyramid, bars: Bars) -> Pyramid:
    """With the picture's edge repeated over the bars, so that no patch clings to them."""
    levels = []
    for number, level in enumerate(pyramid.levels, pyramid.first):
        # One more line where the pyramid has blurred a bar into it.
        top, bottom, left, right = (width and -(-width >> number) + (number > 0) for width in bars)
        height, width = unpad(level).shape
        has_picture = top + bottom < height and left + right < width
        levels.append(pad(unpad(level), top, bottom, left, right) if has_picture else level)
    return Pyramid(tuple(levels), pyramid.first)


@kernel
def _measure_sides(luma: Plane, level: float) -> tuple[int, int, int, int]:
    picture, widths = luma[MARGIN:-MARGIN, MARGIN:-MARGIN], np.empty(4, int64)
    for side in range(4):
        lines = picture.T if side > 1 else picture
        widths[side] = _width(lines[:: -1 if side & 1 else 1], float32(level))
    return widths[0], widths[1], widths[2], widths[3]


@inlined
def _describe(line: Plane) -> tuple[float, int]:
    """A line's mean and range."""
    summed, least, greatest = 0, line[0], line[0]
    for sample in line:
        summed, least, greatest = summed + sample, min(least, sample), max(greatest, sample)
    return summed / len(line), greatest - least


@inlined
def _width(lines: Plane, level: float32) -> int:
    width, noisy, darkest = 0, 0, DARK * level
    while width + _RAMP_LINES < len(lines) // 2:
        mean, spread = _describe(lines[width])
        noisy += noisy > 0 or spread > FLAT * level
        if mean > DARK * level or noisy > NOISY_FRACTION * len(lines) or (noisy and mean > darkest + 2 * RISE * level):
            break
        width, darkest = width + 1, min(darkest, mean)
    if width == 0 or width + _RAMP_LINES >= len(lines) // 2 or noisy > NOISY_FRACTION * len(lines):
        return 0
    picture, brighter = lines[width + _RAMP_LINES], 0
    for sample in picture:
        brighter += sample > darkest + RISE * level
    if 2 * brighter < len(picture):
        return 0
    ramp_end = RAMP * _describe(picture)[0]
    for _ in range(_RAMP_LINES):
        width += _describe(lines[width])[0] < ramp_end
    return width
