"""A frame's brightness at ever smaller sizes, with the margins that let kernels read past the edge."""

from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Plane
from framefill.jit.cache import brief_kernel
from framefill.jit.simd import ROW, load, spread, store

Floats = NDArray[np.float32]

MARGIN = 24  # a 16-pixel block and its filter fit wholly inside it
SMALLEST_PIXELS = 500  # on the last level, a search of 8 pixels spans about a third of the picture
_LUMA_WEIGHTS = np.array([(0.299, 0.587, 0.114)])


def pad(picture: Plane, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> Plane:
    """By the margin, and so much more on each side."""
    height, width, *channels = picture.shape
    # To allocate a result itself, OpenCV would wait for Python's lock once more.
    padded = np.empty((height + 2 * MARGIN + top + bottom, width + 2 * MARGIN + left + right, *channels), picture.dtype)
    sides = MARGIN + top, MARGIN + bottom, MARGIN + left, MARGIN + right
    return cv2.copyMakeBorder(picture, *sides, cv2.BORDER_REPLICATE, padded)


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


def build_pyramid(luma: Plane, peak: int, first: int) -> dict[int, Floats]:
    """Padded levels in 8-bit units, keyed by their number of halvings, from `first` on.

    Pixel i of level n lies over pixel i * 2**n of the picture.
    """
    for _ in range(first):
        luma = cv2.pyrDown(luma)
    levels, (height, width), larger = {}, luma.shape, luma
    for number in range(first, first + 1 + halvings(luma.shape, SMALLEST_PIXELS)):
        levels[number] = level = np.empty((height + 2 * MARGIN, width + 2 * MARGIN), np.float32)
        if number == first:
            larger = np.multiply(luma, 255 / peak, unpad(level), dtype=np.float32)
        else:
            larger = cv2.pyrDown(larger, unpad(level))
        repeat_edges(level, MARGIN, MARGIN, MARGIN, MARGIN)
        height, width = (height + 1) // 2, (width + 1) // 2
    return levels


@brief_kernel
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
