"""The stage that makes the planned frames."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from framefill.alpha import straighten
from framefill.frame import Frame
from framefill.jobs.gaps import Gap
from framefill.jobs.report import Tally
from framefill.planning.timeline import Moment
from framefill.pool import Pool, batches
from framefill.synthesis.interval import Curve, Interval
from framefill.synthesis.methods import Method

FRAMES_PER_TASK = 4  # However many frames a gap gets, only a few of them are in memory at once.

Order = tuple[Curve | None, list[Moment[Gap]]]


class Rendered(NamedTuple):
    frame: Frame
    tally: Tally


def render(moments: Iterable[Moment[Gap]], method: Method, pool: Pool) -> Iterator[Rendered]:
    """Make a frame for each moment. The moments of a gap share one curve."""

    def fit(together: list[Moment[Gap]]) -> Order:
        gap = together[0].span
        if gap.interval is None or together[-1].source_time == gap.times[0] or _is_still(gap.interval):
            return None, together
        return method.curve(gap.interval), together

    by_gap = (list(together) for _, together in groupby(moments, key=lambda moment: moment.span))
    orders = ((curve, few) for curve, together in pool.map(fit, by_gap) for few in batches(together, FRAMES_PER_TASK))
    for frames in pool.map(lambda order: [_draw(order[0], moment) for moment in order[1]], orders):
        yield from frames


def _is_still(interval: Interval) -> bool:
    earlier, later = interval.frames[interval.left :][:2]
    pairs = zip((earlier.grey, *earlier.frame.planes), (later.grey, *later.frame.planes), strict=True)
    return all(np.array_equal(one, other) for one, other in pairs)


def _draw(curve: Curve | None, moment: Moment[Gap]) -> Rendered:
    first = moment.span.first
    planes = first.frame.planes
    tally = Tally(after_repeat=int(first.repeat), start=moment.time, end=moment.time + moment.duration)
    if moment.source_time == first.frame.time:
        tally.kept = 1
    elif curve is None:
        tally.held = 1
    else:
        tally.new = 1
        planes = straighten(curve.picture(curve.share_at(moment.source_time)), first.frame)
    return Rendered(Frame(planes, first.frame.layout, moment.time, moment.duration), tally)
