"""Pictures in colour on the analysis level, and how far apart two colours are."""

from typing import Any

import cv2
import numpy as np

from framefill.frame import Frame, Plane
from framefill.jit.kernels import inlined
from framefill.jit.simd import load, magnitude
from framefill.motion.estimation import FramePyramid
from framefill.motion.pyramid import MARGIN, brightness, unpad

Colours = Plane  # shaped (3, height, width) and padded: luma and two chroma planes, in 8 bits


def colours_of(source: FramePyramid) -> Colours:
    return source.memo.call(_of_source, source)


def _of_source(source: FramePyramid) -> Colours:
    return reduced(source.frame, source.pyramid.first, cv2.convertScaleAbs(unpad(source.pyramid.largest)))


def reduced(frame: Frame, halvings: int, luma: Plane | None = None) -> Colours:
    height, width = (-(-side >> halvings) for side in frame.planes[0].shape)

    def fitted(plane: Plane) -> Plane:
        while plane.shape[0] > height or plane.shape[1] > width:
            plane = cv2.pyrDown(plane)
        plane = plane if plane.dtype == np.uint8 else cv2.convertScaleAbs(plane, alpha=255 / frame.layout.peak)
        return plane if plane.shape == (height, width) else cv2.resize(plane, (width, height))

    planes = [fitted(brightness(frame)) if luma is None else luma]
    if frame.layout.family == "yuv":
        planes += map(fitted, frame.planes[1:3])
    elif frame.layout.family == "rgb":
        planes += [cv2.addWeighted(fitted(plane), 0.6, planes[0], -0.6, 128) for plane in frame.planes[0:3:2]]
    colours = np.zeros((3, height + 2 * MARGIN, width + 2 * MARGIN), np.uint8)
    for plane, padded in zip(planes, colours, strict=False):
        cv2.copyMakeBorder(plane, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE, padded)
    return colours


@inlined
def load_row(colours: Colours, y: int, x: int) -> Any:
    return load(colours[0], y, x), load(colours[1], y, x), load(colours[2], y, x)


@inlined
def distance(row: Any, other: Any) -> Any:
    """From a row of colours to another, or to one colour."""
    return magnitude(row[0] - other[0]) + magnitude(row[1] - other[1]) + magnitude(row[2] - other[2])


@inlined
def colour_distance(one: Any, other: Any) -> Any:
    return abs(one[0] - other[0]) + abs(one[1] - other[1]) + abs(one[2] - other[2])
