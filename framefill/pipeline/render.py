"""Making the planned frames."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, groupby
from typing import NamedTuple, TypeVar

import numpy as np

from framefill.frame import Frame, Planes
from framefill.pipeline.gaps import Gap
from framefill.pipeline.tally import LostMotion, Tally
from framefill.pixels.alpha import premultiply, straighten
from framefill.pixels.normalise import from_working
from framefill.pool import Pool, batches
from framefill.timing.timeline import OutputSlot

FRAMES_PER_TASK = 4  # However many frames a gap gets, only a few of them are in memory at once.

AnyGap = TypeVar("AnyGap", bound=Gap)


class Renderer(NamedTuple):
    """For a gap: what gives the working form of the picture at a source time, and the share in which motion is lost."""

    picture: Callable[[Fraction], Planes]
    lost_area: float = 0.0


class Rendered(NamedTuple):
    """An output frame, what kind it is, and the source frame that is on show at its time."""

    frame: Frame
    tally: Tally
    shown: Frame


def render(
    slots: Iterable[OutputSlot[AnyGap]], renderer_of: Callable[[AnyGap], Renderer | None], pool: Pool
) -> Iterator[Rendered]:
    """Make a frame for each slot. The slots of a gap share one renderer."""

    def fit(together: list[OutputSlot[AnyGap]]) -> tuple[Renderer | None, list[OutputSlot[AnyGap]]]:
        gap = together[0].span
        return None if together[-1].source_time == gap.times[0] else renderer_of(gap), together

    by_gap = (list(together) for _, together in groupby(slots, key=lambda slot: slot.span))
    orders = (
        (renderer, few) for renderer, together in pool.map(fit, by_gap) for few in batches(together, FRAMES_PER_TASK)
    )
    drawn = pool.map(lambda order: [(draw(order[0], slot), slot.is_partial) for slot in order[1]], orders)
    return _averaged(chain.from_iterable(drawn))


def _averaged(parts: Iterator[tuple[Rendered, bool]]) -> Iterator[Rendered]:
    for first, is_partial in parts:
        if not is_partial:
            yield first
            continue
        working = premultiply(first.frame)
        sums, count = [plane.astype(np.float32) for plane in working.planes], 1
        while is_partial:
            part, is_partial = next(parts)
            for summed, plane in zip(sums, premultiply(part.frame).planes, strict=True):
                summed += plane
            count += 1
            first.tally.lost = first.tally.lost or part.tally.lost
        means = (summed / count if working.layout.is_float else np.rint(summed / count) for summed in sums)
        planes = straighten(tuple(mean.astype(working.planes[0].dtype) for mean in means), first.frame)
        yield Rendered(replace(first.frame, planes=planes), replace(first.tally, kept=0, held=0, new=1), first.shown)


def draw(renderer: Renderer | None, slot: OutputSlot[AnyGap]) -> Rendered:
    first = slot.span.first
    planes = first.frame.planes
    tally = Tally(after_repeat=int(first.repeat))
    if slot.source_time == first.frame.time:
        tally.kept, tally.new = int(not first.redrawn), int(first.redrawn)
    elif renderer is None:
        tally.held, tally.before_cut = 1, int(slot.span.before_cut)
    else:
        tally.new = 1
        last = first.frame if slot.span.before_cut else slot.span.last
        planes = from_working(renderer.picture(slot.source_time), first.frame, last)
        if renderer.lost_area:
            tally.lost.append(LostMotion(float(slot.time), float(slot.source_time), renderer.lost_area))
    return Rendered(Frame(planes, first.frame.layout, slot.time, slot.duration), tally, first.frame)
