"""Debris: patches of a new frame that resemble nothing in the real frames around it.

A thing that is whole but out of place is no debris, and neither is a copy of a real frame. So read it beside the PSNR.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from framefill.frame import Plane

SHORTER_SIDE = 360  # Larger pictures are reduced to this. The lengths below are in the reduced picture's pixels.
PATCH = 12
REACHES = (4, 80)  # Most patches have their like close by, and are spared the wide search.
SOFTENING = 0.7  # The Gaussian that keeps grain and fractions of a pixel from counting.
TOLERANCE = 12  # The root mean square difference, in 8-bit levels, up to which two patches are alike.


def debris(new: Plane, real: Sequence[Plane]) -> float:
    """The percentage of patches of an 8-bit grey picture that have no like in any of the `real` ones."""
    new, *real = map(_softened, (new, *real))
    side = min(PATCH, *new.shape)
    rows, columns = (length // side for length in new.shape)
    squares = (np.square(new - other)[: rows * side, : columns * side] for other in real)
    in_place = np.min([cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in squares], axis=0)

    def has_like(top: int, left: int) -> bool:
        patch = new[top : top + side, left : left + side]
        areas = (
            other[max(top - reach, 0) : top + side + reach, max(left - reach, 0) : left + side + reach]
            for reach in REACHES
            for other in real
        )
        return any(cv2.matchTemplate(area, patch, cv2.TM_SQDIFF).min() <= patch.size * TOLERANCE**2 for area in areas)

    return 100 * sum(not has_like(*corner) for corner in side * np.argwhere(in_place > TOLERANCE**2)) / in_place.size


def _softened(plane: Plane) -> Plane:
    scale = min(SHORTER_SIDE / min(plane.shape), 1)
    small = cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small.astype(np.float32), (0, 0), SOFTENING)
