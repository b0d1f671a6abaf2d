"""One new picture between two arrays."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framefill.errors import FramefillError
from framefill.frame import Frame, Layout
from framefill.motion.step import measure_step, prepare
from framefill.motion.tiers import TIERS
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import MotionCurve

Picture = NDArray[Any]


def between(a: Picture, b: Picture, t: float = 0.5, *, quality: str = "balanced") -> Picture:
    """The picture at `t` on the way from `a` (t = 0) to `b` (t = 1), along straight motion paths.

    `a` and `b` are RGB, shaped (height, width, 3), and both uint8 or both uint16. So is the result.

    >>> dark, light = np.zeros((48, 64, 3), np.uint8), np.full((48, 64, 3), 200, np.uint8)
    >>> int(between(dark, light, 0.25).mean())
    50
    """
    a, b = np.asarray(a), np.asarray(b)
    for name, picture in (("a", a), ("b", b)):
        if picture.shape[2:] != (3,) or not picture.size or picture.dtype not in (np.uint8, np.uint16):
            raise FramefillError(
                f"{name} must be uint8 or uint16 and shaped (height, width, 3), not {picture.dtype} {picture.shape}"
            )
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        raise FramefillError(f"a is {a.dtype} {a.shape} but b is {b.dtype} {b.shape}; they must be alike")
    if not 0 <= t <= 1:
        raise FramefillError(f"t must be from 0 to 1, not {t}")
    if quality not in TIERS:
        raise FramefillError(f"quality must be one of {', '.join(TIERS)}, not {quality!r}")
    if t in (0, 1):
        return (b if t else a).copy()
    layout = Layout("rgb", 8 * a.itemsize)
    earlier, later = (
        prepare(Frame(tuple(picture.transpose(2, 0, 1).copy()), layout, Fraction(time), Fraction(1)), quality)
        for time, picture in enumerate((a, b))
    )
    curve = MotionCurve(Interval((earlier, later), (measure_step(earlier, later),), left=0))
    return np.dstack(curve.picture(float(t)))
