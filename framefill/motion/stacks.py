"""A frame's planes in the form that the warp reads: those of one size interleaved, and padded."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.letterbox import NO_BARS, Bars
from framefill.motion.pyramid import pad
from framefill.pixels.regions import shrink_of

MOST_CHANNELS = 128  # that OpenCV takes in one array


class Stack(NamedTuple):
    """`samples` has a row of whole pixels per line, and holds so many `channels`: planes of this `shape`."""

    samples: Plane
    shape: tuple[int, ...]
    channels: int

    @property
    def pixels(self) -> Plane:
        """The samples with an axis for the channels."""
        return self.samples.reshape(len(self.samples), -1, self.channels)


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
    down, across = shrink_of(planes[0].shape, whole)
    covered = [-(-width // step) for width, step in zip(bars, (down, down, across, across), strict=True)]
    padded = [pad(plane, *covered) for plane in planes]
    samples = (
        padded[0] if len(padded) == 1 else cv2.merge(padded) if len(padded) <= MOST_CHANNELS else np.dstack(padded)
    )
    return Stack(samples.reshape(len(samples), -1), planes[0].shape, len(planes))


def _split(picture: Plane, like: Stack, margin: int) -> Planes:
    _, (height, width), channels = like
    pixels = picture[margin:, margin * channels :][:height, : width * channels].reshape(height, width, channels)
    if 1 < channels <= MOST_CHANNELS:
        return tuple(cv2.split(pixels))
    return tuple(map(np.ascontiguousarray, pixels.transpose(2, 0, 1)))
