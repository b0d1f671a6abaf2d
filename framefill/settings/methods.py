"""The tables of methods and of stages. Their code loads only when it is used."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from framefill.synthesis.interval import Curve, Interval


@cache
def _class_at(home: str) -> Any:
    return resolve_name(f"framefill.{home}")


class Method(NamedTuple):
    """The class that draws it, and how many source frames it reads on each side of a gap."""

    curve: str
    reach: int

    def fit(self, interval: "Interval") -> "Curve":
        return _class_at(self.curve)(interval)


METHODS = {
    "motion": Method("synthesis.motion:MotionCurve", reach=3),
    "lqr": Method("synthesis.lqr:LqrCurve", reach=4),
    "linear": Method("synthesis.linear:LinearCurve", reach=4),
    "blend": Method("synthesis.blend:BlendCurve", reach=1),
}
# The stages of "motion", from front to back. They analyse in this order, and draw in the reverse.
STAGES = {
    "grain": "stages.grain:Grain",
    "letterbox": "stages.letterbox:Letterbox",
    "static": "stages.overlays.opaque:StaticOverlay",
    "translucent": "stages.overlays.translucent:TranslucentOverlays",
    "second-search": "stages.second_search.stage:SecondSearch",
    "refiner": "refiner.inference:Refiner",
    "deflicker": "stages.deflicker:Deflicker",
}
SKIPPABLE = (*STAGES, "extrapolation")  # The last takes the place of them all after a shot's last frame.
