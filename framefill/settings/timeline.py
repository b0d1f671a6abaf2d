"""The timeline that a job's settings ask for."""

from fractions import Fraction

from framefill.errors import FramefillError
from framefill.settings import Settings
from framefill.settings.parsing import LARGEST_FACTOR
from framefill.settings.rate_advice import in_step
from framefill.timing.time_map import TimeMap
from framefill.timing.timeline import Timeline

DEFAULT_FACTOR = 2


def plan_timeline(
    settings: Settings,
    source_rate: Fraction,
    constant: bool,
    fields_per_frame: int = 1,
    time_map: TimeMap | None = None,
) -> Timeline:
    """A factor counts whole frames, so 25i doubled is its own 50 fields."""
    time_map = time_map or TimeMap.steady(settings.slow)
    needs_constant = bool(settings.ramp or settings.remap or settings.shutter)
    keeps_rate = settings.repair or settings.replace or needs_constant or time_map.stretches
    if settings.fps is not None:
        rate = in_step(settings.fps, source_rate)
    elif settings.factor is None and keeps_rate:
        rate = source_rate
    else:
        rate = source_rate * (settings.factor or DEFAULT_FACTOR) / fields_per_frame
    constant = constant or needs_constant or bool(settings.fps or settings.retouched)
    timeline = Timeline(source_rate, rate, constant, time_map.fitted(1 / rate), settings.repair)
    if timeline.factor > LARGEST_FACTOR:
        asked = [
            "--fps" if settings.fps else "--factor",
            *["--ramp" if settings.ramp else "--slow"] * time_map.stretches,
        ]
        raise FramefillError(
            f"{' with '.join(asked)} needs a factor of {float(timeline.factor):g}, and the limit is {LARGEST_FACTOR}"
        )
    return timeline
