"""Motion blur: each output frame is the mean of pictures from the time for which its shutter is open."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import groupby, islice

import numpy as np

from framefill.pipeline.gaps import Gap
from framefill.timing.timeline import OutputSlot, Timeline

MOST_PICTURES, FINEST = 32, 256  # for one frame, and the most steps into which its whole time is divided
SPACING = 1.5  # how far apart the copies of a fast thing may lie, in pixels at the analysis resolution


def exposures(
    timeline: Timeline, degrees: Fraction, gaps: Iterable[Gap], end: Fraction | None
) -> Iterator[OutputSlot[Gap]]:
    """The shutter opens at the frame's own time, and closes early at a cut."""
    steps, period = min(round(MOST_PICTURES * 360 / degrees), FINEST), 1 / timeline.rate
    open_steps = max(round(steps * degrees / 360), 1)
    fine = replace(timeline, rate=timeline.rate * steps).slots(gaps, until=end)
    for number, slots in groupby(fine, lambda slot: slot.time // period):
        previous, time = next(slots), number * period
        seconds = timeline.time_map.source_time(time + period * degrees / 360) - previous.source_time
        stride = max(open_steps // _pictures(previous.span, seconds * timeline.source_rate), 1)
        for slot in islice(slots, stride - 1, open_steps - 1, stride):
            if previous.span.before_cut and slot.span is not previous.span:
                break
            yield OutputSlot(previous.span, previous.source_time, time, period, is_partial=True)
            previous = slot
        yield OutputSlot(previous.span, previous.source_time, time, period)


def _pictures(gap: Gap, frames: Fraction) -> int:
    """How many it takes to cover so many source frames that move as this gap does."""
    flow = gap.interval.flows[gap.interval.left].forward if gap.interval else np.zeros((1, 1, 2))
    speed = float(np.percentile(np.hypot(flow[..., 0], flow[..., 1]), 99))
    return int(frames * max(speed / SPACING, 2)) + 1
