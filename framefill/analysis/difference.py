"""How two pictures differ where they stand, in 8-bit levels."""

from math import sqrt
from typing import NamedTuple

import cv2

from framefill.motion.pyramid import Pyramid

DITHER = 1
LEVEL = 2  # A quarter of the width, where grain and dither have averaged out.


class Difference(NamedTuple):
    """The `peak` and the mean `excess` over dither on `LEVEL`, and the root mean square on the thumbnails."""

    peak: float
    excess: float
    overall: float


NO_DIFFERENCE = Difference(0.0, 0.0, 0.0)


def difference(earlier: Pyramid, later: Pyramid, thumbnail_level: int = LEVEL) -> Difference:
    apart, thumbnail = abs(earlier.nearest(LEVEL) - later.nearest(LEVEL)), later.nearest(thumbnail_level)
    overall = cv2.norm(earlier.nearest(thumbnail_level), thumbnail) / sqrt(thumbnail.size)
    return Difference(float(apart.max()), cv2.mean(apart.clip(DITHER))[0] - DITHER, overall)
