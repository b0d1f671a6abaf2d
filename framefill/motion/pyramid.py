"""A frame's brightness at ever smaller sizes, with the margins that let kernels read past the edge."""

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Plane

Floats = NDArray[np.float32]

MARGIN = 24  # a 16-pixel block and its filter fit wholly inside it
SMALLEST_PIXELS = 500  # on the last level, a search of 8 pixels spans about a third of the picture
_LUMA_WEIGHTS = np.array([(0.299, 0.587, 0.114)])


def pad(picture: Plane, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> Plane:
    """By the margin, and so much more on each side."""
    return cv2.copyMakeBorder(
        picture, MARGIN + top, MARGIN + bottom, MARGIN + left, MARGIN + right, cv2.BORDER_REPLICATE
    )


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
    level = np.multiply(luma, 255 / peak, dtype=np.float32)
    levels = {first: pad(level)}
    for number in range(first + 1, first + 1 + halvings(level.shape, SMALLEST_PIXELS)):
        level = cv2.pyrDown(level)
        levels[number] = pad(level)
    return levels
