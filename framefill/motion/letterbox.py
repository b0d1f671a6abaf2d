"""Find black bars: letterbox and pillarbox, and the narrow, noisy edges that analogue captures have."""

from functools import lru_cache
from typing import NamedTuple

from numpy import float32

from framefill.frame import Plane
from framefill.jit.cache import brief_kernel, inlined
from framefill.motion.pyramid import MARGIN, Floats, repeat_edges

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


def find_bars(luma: Plane, peak: int) -> Bars:
    return Bars(*_measure_sides(luma[::-1], luma.T[::-1], float32(peak / 255)))


def cover_bars(level: Floats, bars: Bars, scale: int) -> Floats:
    """A padded pyramid level with the picture's edge repeated over the bars, so that no patch clings to them."""
    if not any(bars):
        return level
    top, bottom, left, right = _lines_under(bars, scale)
    if min(level.shape[0] - top - bottom, level.shape[1] - left - right) < 1:
        return level
    repeat_edges(covered := level.copy(), top, bottom, left, right)
    return covered


@lru_cache(maxsize=64)
def _lines_under(bars: Bars, scale: int) -> tuple[int, ...]:
    """With the margin, and one more where the pyramid has blurred a bar into it."""
    return tuple(MARGIN + -(-width // scale) + (scale > 1) if width else 0 for width in bars)


@brief_kernel
def _measure_sides(upward: Plane, leftward: Plane, level: float32) -> tuple[int, int, int, int]:
    top, bottom = _width(upward[::-1], level), _width(upward, level)
    return top, bottom, _width(leftward[::-1], level), _width(leftward, level)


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
