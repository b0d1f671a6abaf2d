"""A frame's planes in the form that the warp reads: those of one size interleaved, and padded."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy import uint64

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import part_of
from framefill.jit.simd import clamp
from framefill.motion.letterbox import NO_BARS, Bars
from framefill.motion.pyramid import MARGIN
from framefill.pixels.regions import shrink_of


class Stack(NamedTuple):
    """`samples` has a row of whole pixels per line, and holds the frame's planes with these `indices`."""

    samples: Plane
    indices: tuple[int, ...]


def stack_planes(planes: Planes, bars: Bars = NO_BARS) -> tuple[Stack, ...]:
    """The full-size planes, then the smaller chroma planes if there are any. Their edge is repeated over the `bars`."""
    stacks, dtype = [], planes[0].dtype
    for indices, sides, shape in _plan(tuple([plane.shape for plane in planes]), bars):
        stacks.append(stack := Stack(np.empty(shape, dtype), indices))
        if not _interleave(own := tuple([planes[index] for index in indices]), sides, stack.samples):
            _interleave(tuple(plane.copy() for plane in own), sides, stack.samples)
    return tuple(stacks)


def stacked_indices(shapes: Sequence[tuple[int, ...]]) -> tuple[tuple[int, ...], ...]:
    """Which of the planes with these shapes go in each stack."""
    return tuple(tuple(index for index, own in enumerate(shapes) if own == shape) for shape in dict.fromkeys(shapes))


@lru_cache(maxsize=64)
def _plan(shapes: tuple[tuple[int, ...], ...], bars: Bars) -> list[tuple[tuple[int, ...], Bars, tuple[int, int]]]:
    """For each stack: its planes, the bars in their samples, and its shape."""
    plan = []
    for indices in stacked_indices(shapes):
        height, width = shapes[indices[0]]
        down, across = shrink_of((height, width), shapes[0])
        sides = Bars(*(-(-side // step) for side, step in zip(bars, (down, down, across, across), strict=True)))
        plan.append((indices, sides, (height + 2 * MARGIN, (width + 2 * MARGIN) * len(indices))))
    return plan


@kernel
def _interleave(planes: Planes, bars: Bars, stack: Plane) -> bool:
    """It fails unless the samples of each row are adjacent. Only then is the loop over them vectorised."""
    for plane in planes:
        if plane.strides[1] != plane.itemsize and plane.shape[1] > 1:
            return False
    (height, width), count = planes[0].shape, len(planes)
    for y in range(len(stack)):
        row = clamp(y - MARGIN, bars.top, height - bars.bottom - 1)
        pixels = part_of(stack[y], (0, (width + 2 * MARGIN, count)))
        for x in range(uint64(width)):
            for channel in range(count):
                pixels[uint64(MARGIN) + x, channel] = part_of(planes[channel][row], (0, (width,)))[x]
        first, last = MARGIN + bars.left, MARGIN + width - bars.right - 1
        for start, end, edge in ((0, first, first), (last + 1, len(pixels), last)):
            for channel in range(count):
                sample = pixels[edge, channel]
                for x in range(uint64(start), uint64(end)):
                    pixels[x, channel] = sample
    return True


def split_planes(samples: Plane, shape: tuple[int, ...], count: int) -> Planes:
    """The planes that are interleaved in the top left of `samples`."""
    pixels = samples[: shape[0], : shape[1] * count]
    if count == 1:
        return (np.ascontiguousarray(pixels),)
    # To allocate the results itself, OpenCV would wait for Python's lock once more for each.
    return tuple(cv2.split(pixels.reshape(*shape, count), [np.empty(shape, samples.dtype) for _ in range(count)]))


@inlined
def halvings_to(samples: int, pixels: int) -> int:
    """How often a side of the picture was halved to that of a plane."""
    count = 0
    while -(-pixels >> count) > samples:
        count += 1
    return count
