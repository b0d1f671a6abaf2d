"""The cross-fade."""

import cv2

from framefill.frame import Planes
from framefill.synthesis.interval import Curve, Interval


class BlendCurve(Curve):
    """A cross-fade, even in time."""

    def __init__(self, interval: Interval) -> None:
        self._earlier, self._later = (prepared.frame for prepared in interval.frames[interval.left :][:2])
        start, length = self._earlier.time, self._later.time - self._earlier.time
        self.phase_at = lambda time: float((time - start) / length)

    def picture(self, phase: float) -> Planes:
        pairs = zip(self._earlier.planes, self._later.planes, strict=True)
        return tuple(cv2.addWeighted(earlier, 1 - phase, later, phase, 0) for earlier, later in pairs)
