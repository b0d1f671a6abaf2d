"""Frames prepared for matching, and the motion from one to the next."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame


@dataclass(frozen=True, eq=False)
class Prepared:
    """A frame with what matching needs of it. `grey` is its brightness, reduced, in 8-bit levels."""

    frame: Frame
    quality: str
    grey: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Step:
    """The motion between two frames. `distance` is its mean length in pixels."""

    distance: float


def prepare(frame: Frame, quality: str) -> Prepared:
    grey = cv2.resize(frame.planes[0], (160, 120), interpolation=cv2.INTER_AREA)
    return Prepared(frame, quality, grey.astype(np.float32) * np.float32(255 / frame.layout.peak))


def measure_step(earlier: Prepared, later: Prepared) -> Step:
    pair = [prepared.grey.astype(np.uint8) for prepared in (earlier, later)]
    flow = cv2.DISOpticalFlow.create(0).calc(pair[0], pair[1], np.zeros((120, 160, 2), np.float32))
    return Step(float(np.linalg.norm(flow, axis=2).mean()) * earlier.frame.planes[0].shape[1] / 160)
