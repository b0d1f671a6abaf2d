"""A frame's brightness at ever smaller sizes, with the margins that let kernels read past the edge."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from framefill.frame import Frame, Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import empty, part_of
from framefill.jit.simd import HALF, ROW, even_lanes, load, spread, store

Floats = NDArray[np.float32]

MARGIN = 24  # a 16-pixel block and its filter fit wholly inside it
SMALLEST_PIXELS = 500  # on the last level, a search of 8 pixels spans about a third of the picture
_LUMA_WEIGHTS = np.array([(0.299, 0.587, 0.114)])


class Pyramid(NamedTuple):
    """Padded levels in 8-bit units, numbered by their halvings. Pixel i of level n lies over pixel i * 2**n.

    They follow one another in `samples`, so that one kernel can go through them all. `largest` is level `first`.
    """

    samples: Floats
    largest: Floats
    first: int
    last: int

    def level(self, number: int) -> Floats:
        start, end, shape = _places(self.largest.shape)[number - self.first]
        return self.samples[start:end].reshape(shape)

    def nearest(self, number: int) -> Floats:
        """That level, or the nearest that there is, without its margin."""
        return unpad(self.level(min(max(number, self.first), self.last)))

    def from_level(self, number: int) -> "Pyramid":
        start = _places(self.largest.shape)[number - self.first][0]
        return Pyramid(self.samples[start:], self.level(number), number, self.last)

    def with_samples(self, samples: Floats) -> "Pyramid":
        return Pyramid(samples, np.ndarray(self.largest.shape, float32, samples), self.first, self.last)


@lru_cache(maxsize=64)
def _places(padded: tuple[int, ...], first: int = 0) -> list[tuple[int, int, tuple[int, int]]]:
    """The start, end and shape of each level, from the `first` halving of a picture of this shape."""
    (height, width), places, end = (-((2 * MARGIN - side) >> first) for side in padded), [], 0
    for number in range(1 + halvings((height, width), SMALLEST_PIXELS)):
        rows, columns = (2 * MARGIN - (-side >> number) for side in (height, width))
        places.append((end, end := end + rows * columns, (rows, columns)))
    return places


@kernel
def locate(pyramid: Pyramid, number: int) -> tuple[int, tuple[int, int]]:
    """The start and the shape of a level, for a kernel to take that `part_of` the samples."""
    (height, width), start = pyramid.largest.shape, 0
    for _ in range(pyramid.first, number):
        start, height, width = start + height * width, _halved(height), _halved(width)
    return start, (height, width)


def pad(picture: Plane) -> Plane:
    return cv2.copyMakeBorder(picture, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE)


def unpad(picture: Plane) -> Plane:
    return picture[MARGIN:-MARGIN, MARGIN:-MARGIN]


def brightness(frame: Frame, bitexact: bool = True) -> Plane:
    """Luma, at the frame's own depth. Alpha is mixed in, so that a plain shape shows its outline.

    The quicker way with RGB rounds differently, so packed files need `bitexact`.
    """
    luma = frame.planes[0]
    if frame.layout.family == "rgb":
        colours = cv2.merge(frame.planes[:3])
        luma = cv2.transform(colours, _LUMA_WEIGHTS) if bitexact else cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    return cv2.addWeighted(luma, 0.75, frame.planes[-1], 0.25, 0) if frame.layout.alpha else luma


@lru_cache(maxsize=64)
def halvings(shape: tuple[int, ...], pixels: int) -> int:
    """How often a picture must be halved to have no more than `pixels`."""
    count = 0
    while shape[0] * shape[1] > pixels << 2 * count:
        count += 1
    return count


def empty_pyramid(padded: tuple[int, ...], first: int) -> Pyramid:
    """For a picture of this `padded` shape, from level `first` on."""
    places = _places(padded, first)
    samples = np.empty(places[-1][1], float32)
    return Pyramid(samples, np.ndarray(places[0][2], float32, samples), first, first + len(places) - 1)


def build_pyramid(luma: Plane, peak: int, first: int, bitexact: bool = False) -> Pyramid:
    """Of the padded `luma`, from level `first` on. Packed files need `bitexact`, since they depend on OpenCV's sums."""
    _fill(luma, 255 / peak, pyramid := empty_pyramid(luma.shape, first))
    if bitexact:
        for number in range(first, pyramid.last):
            pyramid.level(number + 1)[:] = pad(cv2.pyrDown(pyramid.nearest(number)))
    return pyramid


@kernel
def _fill(luma: Plane, gain: float, pyramid: Pyramid) -> None:
    """Down to the first level, samples keep their type."""
    rounding = float32(0.5 if luma.itemsize < 4 else 0)  # Only floats have four bytes.
    line, level = empty((1, luma.shape[1]), float32), pyramid.largest
    for _ in range(pyramid.first):
        whole, luma = luma, empty((_halved(len(luma)), _halved(luma.shape[1])), luma.dtype)
        _halve(whole, line, rounding, luma)
    for y in range(MARGIN, len(luma) - MARGIN):
        for x in range(uint64(MARGIN), uint64(luma.shape[1] - MARGIN)):
            level[y, x] = float32(luma[y, x]) * float32(gain)
    for number in range(pyramid.first, pyramid.last + 1):
        larger, level = level, part_of(pyramid.samples, locate(pyramid, number))
        if number > pyramid.first:
            _halve(larger, line, float32(0), level)
        repeat_edges(level, MARGIN, MARGIN, MARGIN, MARGIN)


@inlined
def _halved(padded: int) -> int:
    return (padded + 1) // 2 + MARGIN


@inlined
def mirrored(index: int, count: int) -> int:
    """An index reflected about the first and the last, as in OpenCV's filters."""
    return max(min(abs(index), 2 * (count - 1) - abs(index)), 0)


@inlined
def _halve(larger: Plane, line: Floats, rounding: float32, level: Plane) -> None:
    """`cv2.pyrDown` within the margins. For whole numbers of up to 16 bits, every sum is exact."""
    height, width, four, six = len(larger) - 2 * MARGIN, larger.shape[1] - 2 * MARGIN, float32(4), float32(6)
    for y in range(len(level) - 2 * MARGIN):
        a, b = MARGIN + mirrored(2 * y - 2, height), MARGIN + mirrored(2 * y - 1, height)
        d, e = MARGIN + mirrored(2 * y + 1, height), MARGIN + mirrored(2 * y + 2, height)
        for x in range(MARGIN, MARGIN + width, ROW):
            near = load(larger, MARGIN + 2 * y, x) * six + (load(larger, b, x) + load(larger, d, x)) * four
            store(line, 0, x - MARGIN + 2, (near + load(larger, a, x) + load(larger, e, x)) * float32(1 / 256))
        for x in (-2, -1, width, width + 1):
            line[0, x + 2] = line[0, mirrored(x, width) + 2]
        for x in range(0, level.shape[1] - 2 * MARGIN, HALF):
            near = load(line, 0, 2 * x + 2) * six + (load(line, 0, 2 * x + 1) + load(line, 0, 2 * x + 3)) * four
            summed = near + load(line, 0, 2 * x) + load(line, 0, 2 * x + 4)
            store(level, MARGIN + y, MARGIN + x, even_lanes(summed) + rounding)


@kernel
def repeat_edges(level: Floats, top: int, bottom: int, left: int, right: int) -> None:
    """Fill so many lines on each side from the nearest pixel within. Each count is 0, or at least a margin."""
    (height, width), last = level.shape, len(level) - bottom - 1
    for y in range(top, last + 1):
        for start, end, edge in ((0, left, left), (width - right, width, width - right - 1)):
            for x in range(start, end, ROW):
                store(level, y, min(x, end - ROW), spread(level[y, edge]))
    for first, end, edge in ((0, top, top), (last + 1, height, last)):
        for y in range(first, end):
            for x in range(0, width, ROW):
                store(level, y, min(x, width - ROW), load(level, edge, min(x, width - ROW)))
