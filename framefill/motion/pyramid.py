"""A frame's brightness at ever smaller sizes, with the margins that let kernels read past the edge."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Plane

Floats = NDArray[np.float32]

MARGIN = 24  # a 16-pixel block and its filter fit wholly inside it
SMALLEST_PIXELS = 500  # on the last level, a search of 8 pixels spans about a third of the picture
_LUMA_WEIGHTS = np.array([(0.299, 0.587, 0.114)])


class Pyramid(NamedTuple):
    """Padded levels in 8-bit units, numbered by their halvings from `first`. Pixel i of level n lies over i * 2**n."""

    levels: tuple[Floats, ...]
    first: int

    @property
    def largest(self) -> Floats:
        return self.levels[0]

    @property
    def last(self) -> int:
        return self.first + len(self.levels) - 1

    def nearest(self, number: int) -> Floats:
        """That level, or the nearest that there is, without its margin."""
        return unpad(self.levels[min(max(number, self.first), self.last) - self.first])


def pad(picture: Plane, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> Plane:
    """With a margin that repeats the edge. So many of the picture's own lines on each side are covered too."""
    inside = picture[top : len(picture) - bottom, left : picture.shape[1] - right]
    return cv2.copyMakeBorder(
        inside, MARGIN + top, MARGIN + bottom, MARGIN + left, MARGIN + right, cv2.BORDER_REPLICATE
    )


def unpad(picture: Plane) -> Plane:
    return picture[MARGIN:-MARGIN, MARGIN:-MARGIN]


def brightness(frame: Frame) -> Plane:
    """Luma, at the frame's own depth. Alpha is mixed in, so that a plain shape shows its outline."""
    luma = frame.planes[0]
    if frame.layout.family == "rgb":
        luma = cv2.transform(cv2.merge(frame.planes[:3]), _LUMA_WEIGHTS)
    return cv2.addWeighted(luma, 0.75, frame.planes[-1], 0.25, 0) if frame.layout.alpha else luma


def halvings(shape: tuple[int, ...], pixels: int) -> int:
    """How often a picture must be halved to have no more than `pixels`."""
    count = 0
    while shape[0] * shape[1] > pixels << 2 * count:
        count += 1
    return count


def build_pyramid(luma: Plane, peak: int, first: int) -> Pyramid:
    for _ in range(first):
        luma = cv2.pyrDown(luma)
    levels = [np.multiply(luma, 255 / peak, dtype=np.float32)]
    for _ in range(halvings(luma.shape, SMALLEST_PIXELS)):
        levels.append(cv2.pyrDown(levels[-1]))
    return Pyramid(tuple(map(pad, levels)), first)
