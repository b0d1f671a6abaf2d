"""Where the scene shows. Reference samples under an overlay, in a bar or off the picture count for little."""

from functools import lru_cache

import numpy as np

from framefill.frame import Plane
from framefill.motion.letterbox import Bars
from framefill.motion.pyramid import Floats, unpad
from framefill.pixels.regions import grown


def with_bars(captions: Plane | None, bars: Bars, shape: tuple[int, ...]) -> Plane | None:
    if not any(bars):
        return captions
    (height, width), mask = shape, np.ones(shape, np.uint8)
    picture = np.s_[bars.top : height - bars.bottom, bars.left : width - bars.right]
    mask[picture] = 0 if captions is None else captions[picture]
    return mask


def clear_view(overlay: Plane | None, analysis_shape: tuple[int, ...], scale: int) -> Floats:
    """The padded analysis level with 1 where the scene shows, and 0 under the overlay and off the picture."""
    clear = np.zeros(analysis_shape, np.float32)
    if overlay is None:
        unpad(clear)[:] = 1
    else:
        # An analysis pixel that an overlay only touches would still carry a ghost of it along.
        touched = grown(overlay, scale + 2 | 1)
        unpad(clear)[:] = touched[::scale, ::scale] == 0
    return clear


@lru_cache(maxsize=4)
def clear_inside(bars: Bars, shape: tuple[int, ...], analysis_shape: tuple[int, ...], scale: int) -> Floats:
    """`clear_view` where there are only bars. They seldom change, so gaps share it."""
    return clear_view(with_bars(None, bars, shape), analysis_shape, scale)
