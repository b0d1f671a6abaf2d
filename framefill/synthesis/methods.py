"""The table of methods."""

from collections.abc import Callable
from typing import NamedTuple

from framefill.synthesis.blend import BlendCurve
from framefill.synthesis.interval import Curve, Interval
from framefill.synthesis.lqr import LinearCurve, LqrCurve
from framefill.synthesis.motion import MotionCurve


class Method(NamedTuple):
    """What makes its curve, and how many source frames it reads on each side of a gap."""

    fit: Callable[[Interval], Curve]
    reach: int


METHODS = {
    "motion": Method(MotionCurve, reach=3),
    "lqr": Method(LqrCurve, reach=4),
    "linear": Method(LinearCurve, reach=4),
    "blend": Method(BlendCurve, reach=1),
}
