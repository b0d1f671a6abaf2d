"""Parts of a picture, in planes of any size."""

from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np

from framefill.frame import Plane


class Box(NamedTuple):
    """In pixels of the first plane."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, blocks: Plane, side: int, shape: tuple[int, ...]) -> Self:
        left, top, width, height = (side * count for count in cv2.boundingRect(blocks))
        return cls(top, left, min(top + height, shape[0]), min(left + width, shape[1]))

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def of(self, plane: Plane, whole: tuple[int, ...]) -> Plane:
        """A view of the samples that start inside the box. `whole` is the first plane's shape."""
        down, across = shrink_of(plane.shape, whole)
        return plane[-(-self.top // down) : -(-self.bottom // down), -(-self.left // across) : -(-self.right // across)]

    def placed(self, part: Plane, shape: tuple[int, ...]) -> Plane:
        whole = np.zeros(shape, part.dtype)
        whole[self.area] = part
        return whole

    def spread(self, blocks: Plane, side: int) -> Plane:
        """The value of its block for each pixel."""
        inside = blocks[self.top // side : -(-self.bottom // side), self.left // side : -(-self.right // side)]
        pixels = cv2.resize(inside, None, fx=side, fy=side, interpolation=cv2.INTER_NEAREST)
        return pixels[: self.bottom - self.top, : self.right - self.left]


@lru_cache(maxsize=64)
def shrink_of(shape: tuple[int, ...], whole: tuple[int, ...]) -> tuple[int, int]:
    """Pixels of the picture for each sample of a plane, down and across."""
    down, across = (next(n for n in (1, 2, 4, 8) if -(-whole[axis] // n) == shape[axis]) for axis in (0, 1))
    return down, across


def fitted(values: Plane, like: Plane) -> Plane:
    return values if values.shape == like.shape else cv2.resize(values, like.shape[::-1], interpolation=cv2.INTER_AREA)


def assign(part: Plane, values: Plane, peak: int) -> None:
    part[:] = values if part.dtype.kind == "f" else np.clip(values + np.float32(0.5), 0, peak)


def warped(plane: Plane, flow: Plane, interpolation: int = cv2.INTER_LINEAR) -> Plane:
    """Each pixel reads the plane at its own place plus its (dx, dy)."""
    return cv2.remap(plane, flow, None, interpolation | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REPLICATE)


def hold_between(part: Plane, one: Plane, other: Plane, where: Plane | bool = True) -> None:
    """Keep samples between their values in two frames. That does little harm even where they move."""
    np.clip(part, np.minimum(one, other), np.maximum(one, other), out=part, where=where)


def square(side: int) -> Plane:
    return np.ones((side, side), np.uint8)


def grown(mask: Plane, side: int) -> Plane:
    """A mask of 0 and 1, or of truth values, dilated by a square."""
    return cv2.dilate(mask.view(np.uint8), square(side))
