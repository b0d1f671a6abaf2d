"""A frame's planes in the form that the warp reads: those of one size interleaved, and padded."""

from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.pyramid import pad


class Stack(NamedTuple):
    """`samples` has a row of whole pixels per line, and holds the frame's planes with these `indices`."""

    samples: Plane
    indices: tuple[int, ...]


def stack_planes(planes: Planes) -> tuple[Stack, ...]:
    """The full-size planes, then the smaller chroma planes if there are any."""
    stacks = []
    for shape in dict.fromkeys(plane.shape for plane in planes):
        indices = tuple(index for index, plane in enumerate(planes) if plane.shape == shape)
        padded = pad(cv2.merge([planes[index] for index in indices]) if indices[1:] else planes[indices[0]])
        stacks.append(Stack(padded.reshape(len(padded), -1), indices))
    return tuple(stacks)


def split_planes(samples: Plane, shape: tuple[int, ...], count: int) -> Planes:
    """The planes that are interleaved in the top left of `samples`."""
    pixels = samples[: shape[0], : shape[1] * count]
    return tuple(cv2.split(np.reshape(pixels, (*shape, count)))) if count > 1 else (np.ascontiguousarray(pixels),)
