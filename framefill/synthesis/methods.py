"""The table of methods."""

from collections.abc import Callable
from typing import NamedTuple

from framefill.synthesis.interval import Curve, Interval
from framefill.synthesis.mixing import NEIGHBOURS, BlendCurve, LinearCurve, LqrCurve
from framefill.synthesis.motion import REACH, MotionCurve


class Method(NamedTuple):
    """How to make a curve, and from how many source frames on each side of its interval."""

    curve: Callable[[Interval], Curve]
    reach: int


# A window of 2k frames is too small to fall into two parts of k + 1, so Isomap's graph is always connected.
METHODS = {
    "motion": Method(MotionCurve, reach=REACH),
    "lqr": Method(LqrCurve, reach=NEIGHBOURS),
    "linear": Method(LinearCurve, reach=NEIGHBOURS),
    "blend": Method(BlendCurve, reach=1),
}
