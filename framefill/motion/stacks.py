"""A frame's planes in the form that the warp reads: those of one size interleaved, and padded."""

from functools import lru_cache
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
    for indices in _by_shape(tuple([plane.shape for plane in planes])):
        padded = pad(cv2.merge([planes[index] for index in indices]) if indices[1:] else planes[indices[0]])
        stacks.append(Stack(padded.reshape(len(padded), -1), indices))
    return tuple(stacks)


@lru_cache(maxsize=16)
def _by_shape(shapes: tuple[tuple[int, ...], ...]) -> list[tuple[int, ...]]:
    return [tuple(index for index, own in enumerate(shapes) if own == shape) for shape in dict.fromkeys(shapes)]


def split_planes(samples: Plane, shape: tuple[int, ...], count: int) -> Planes:
    """The planes that are interleaved in the top left of `samples`."""
    pixels = samples[: shape[0], : shape[1] * count]
    if count == 1:
        return (np.ascontiguousarray(pixels),)
    return tuple(cv2.split(pixels.reshape(*shape, count), [np.empty(shape, samples.dtype) for _ in range(count)]))
