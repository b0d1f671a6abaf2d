"""The worst local error of a rebuilt frame. Something small that blinks barely moves a whole frame's PSNR."""

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Plane
from framefill.pixels.alpha import premultiply

SPOT = 3  # An error is the mean over a square with this side, in samples of its own plane.
DRIFT = np.ones((5, 5), np.uint8)  # The encoder's own error may have moved within this.
SURROUNDINGS = 33

# A limb that is slightly out of place is hidden by the motion round it. So is an error among many like it.
MOTION_MASKING = 4.0
ERROR_MASKING = 8.0
MOST_MASKED = 64.0  # in 8-bit levels


class LocalError:
    """Looks at the dropped frames between two kept ones: `earlier` and `later`, decoded and premultiplied.

    `truth` is the source of the earlier one, and shows what the encoder loses with nothing dropped.
    """

    def __init__(self, truth: Frame, earlier: Frame, later: Frame) -> None:
        self._level = 255 / earlier.layout.peak
        coded = zip(premultiply(truth).planes, earlier.planes, strict=True)
        self._coding = [cv2.dilate(self._difference(*pair, SPOT), DRIFT) for pair in coded]
        self._motion = [
            np.minimum(MOTION_MASKING * self._difference(*pair, SURROUNDINGS), MOST_MASKED)
            for pair in zip(earlier.planes, later.planes, strict=True)
        ]

    def worst(self, truth: Frame, rebuilt: Frame) -> float:
        """By how many 8-bit levels the worst spot of any plane is wrong, beyond the encoder's error and masking."""
        pairs = zip(premultiply(truth).planes, premultiply(rebuilt).planes, strict=True)
        worst = 0.0
        for pair, coding, motion in zip(pairs, self._coding, self._motion, strict=True):
            masked = np.minimum(ERROR_MASKING * self._difference(*pair, SURROUNDINGS), motion)
            worst = max(worst, float((self._difference(*pair, SPOT) - coding - masked).max()))
        return worst

    def _difference(self, one: Plane, other: Plane, side: int) -> NDArray:
        """The mean absolute difference in the square round each sample, in 8-bit levels."""
        return cv2.boxFilter(cv2.absdiff(one, other), cv2.CV_32F, (side, side)) * np.float32(self._level)
