"""Draw regions of a picture again from the two frames, along dense flows."""

from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.pyramid import Floats
from framefill.pixels.regions import Box, assign, shrink_of, warped
from framefill.synthesis.stages.stage import References


class Redrawing(NamedTuple):
    """Maps whose samples lie `spacing` pixels of the picture apart, from its first.

    Attributes:
        opacity: How much of the new picture is replaced.
        offsets: The (dx, dy) to the earlier frame and to the later, in pixels of the picture.
        later: The later frame's share.
    """

    opacity: Floats
    offsets: Floats
    later: Floats
    spacing: float


def redraw(planes: Planes, references: References, maps: Redrawing) -> None:
    """In place. Beyond the picture and under its bars, a frame repeats its edge."""
    earlier, later = (source.frame for source in references.frames[1:3])
    whole, (left, top, width, height) = planes[0].shape, cv2.boundingRect((maps.opacity > 0).view(np.uint8))
    box = Box(*(max(round(side * maps.spacing), 0) for side in (top - 1, left - 1, top + height, left + width)))
    bars = references.bars
    inside = Box(bars.top, bars.left, whole[0] - bars.bottom, whole[1] - bars.right)
    for plane, *sources in zip(planes, earlier.planes, later.planes, strict=True):
        if not (part := box.of(plane, whole)).size:
            continue
        down, across = shrink_of(plane.shape, whole)
        corner = -(-box.left // across), -(-box.top // down)
        start = np.add(corner, (-inside.left // across, -inside.top // down), dtype=np.float32)
        placing = np.array([(across, 0, across * corner[0]), (0, down, down * corner[1])]) / maps.spacing
        opacity, offsets, share = (resampled(each, placing, part.shape) for each in maps[:3])
        mixed = part * (1 - opacity)
        for side, weight in enumerate((opacity * (1 - share), opacity * share)):
            if weight.any():
                flow = offsets[..., 2 * side : 2 * side + 2] / np.array([across, down], np.float32) + start
                mixed += weight * warped(inside.of(sources[side], whole), flow, cv2.INTER_CUBIC)
        assign(part, mixed, earlier.layout.peak)


def resampled(values: Floats, placing: Plane, shape: tuple[int, ...]) -> Plane:
    """`placing` is the matrix that takes a pixel of the result to its place among the values."""
    how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, placing, shape[::-1], flags=how, borderMode=cv2.BORDER_REPLICATE)
