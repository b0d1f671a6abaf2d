"""A frame's planes in the form that the warp reads: those of one size interleaved, and padded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import uint64

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import part_of
from framefill.jit.simd import clamp
from framefill.motion.letterbox import NO_BARS, Bars
from framefill.motion.pyramid import MARGIN


class Stack(NamedTuple):
    """`samples` has a row of whole pixels per line, and holds so many `channels`: planes of this `shape`."""

    samples: Plane
    shape: tuple[int, ...]
    channels: int


def stack_planes(planes: Planes, bars: Bars = NO_BARS) -> tuple[Stack, ...]:
    """The full-size planes, then U and V if they are smaller. Their edge is repeated over the `bars`."""
    whole = planes[0].shape
    if len(planes) < 3 or planes[1].shape == whole:
        return (_stack(planes, whole, bars),)
    return _stack(planes[:1] + planes[3:], whole, bars), _stack(planes[1:3], whole, bars)


def unstack(pictures: Sequence[Plane], like: Sequence[Stack], margin: int = 0) -> Planes:
    """The planes that are interleaved in each picture as in its stack, from `margin` pixels down and across."""
    full = _split(pictures[0], like[0], margin)
    return full[:1] + _split(pictures[1], like[1], margin) + full[1:] if len(like) > 1 else full


def _stack(planes: Planes, whole: tuple[int, ...], bars: Bars) -> Stack:
    height, width = shape = planes[0].shape
    samples = np.empty((height + 2 * MARGIN, (width + 2 * MARGIN) * len(planes)), planes[0].dtype)
    if not _interleave(planes, whole, bars, samples):
        _interleave(tuple(plane.copy() for plane in planes), whole, bars, samples)
    return Stack(samples, shape, len(planes))


def _split(picture: Plane, like: Stack, margin: int) -> Planes:
    _, shape, channels = like
    if channels == 1:
        return (np.ascontiguousarray(picture[margin : margin + shape[0], margin : margin + shape[1]]),)
    _deinterleave(picture, margin, planes := tuple([np.empty(shape, picture.dtype) for _ in range(channels)]))
    return planes


@kernel
def _interleave(planes: Planes, whole: tuple[int, int], bars: Bars, stack: Plane) -> bool:
    """It fails unless the samples of each row are adjacent. Only then is the loop over them vectorised."""
    for plane in planes:
        if plane.strides[1] != plane.itemsize and plane.shape[1] > 1:
            return False
    (height, width), count = planes[0].shape, len(planes)
    down, across = halvings_to(height, whole[0]), halvings_to(width, whole[1])
    first, last = MARGIN - (-bars.left >> across), MARGIN + width + (-bars.right >> across) - 1
    for y in range(len(stack)):
        row = clamp(y - MARGIN, -(-bars.top >> down), height + (-bars.bottom >> down) - 1)
        pixels = part_of(stack[y], (0, (width + 2 * MARGIN, count)))
        for x in range(uint64(width)):
            for channel in range(count):
                pixels[uint64(MARGIN) + x, channel] = part_of(planes[channel][row], (0, (width,)))[x]
        for start, end, edge in ((0, first, first), (last + 1, len(pixels), last)):
            for channel in range(count):
                sample = pixels[edge, channel]
                for x in range(uint64(start), uint64(end)):
                    pixels[x, channel] = sample
    return True


@kernel
def _deinterleave(picture: Plane, margin: int, planes: tuple[Plane, ...]) -> None:
    (height, width), count = planes[0].shape, len(planes)
    for y in range(height):
        pixels = part_of(picture[margin + y], (margin * count, (width, count)))
        for x in range(uint64(width)):
            for channel in range(count):
                planes[channel][y, x] = pixels[x, channel]


@inlined
def halvings_to(samples: int, pixels: int) -> int:
    """How often a side of the picture was halved to that of a plane."""
    count = 0
    while -(-pixels >> count) > samples:
        count += 1
    return count
