"""The stream of measured frames, which every detector between decoding and planning reads and yields."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, TypeVar

from framefill.analysis.difference import NO_DIFFERENCE, Difference, difference
from framefill.frame import Frame
from framefill.motion.estimation import FlowPair, FramePyramid, estimate_flow, prepare
from framefill.motion.presets import Preset
from framefill.pixels.normalise import to_working
from framefill.pool import Pool

Item = TypeVar("Item")


@dataclass(eq=False)
class AnalysedFrame:
    """A source frame with what is known of it. Detectors add to that with `dataclasses.replace`.

    Attributes:
        frame: The frame as it was decoded.
        prepared: The same in its working form, ready for matching.
        flow: The motion from the stream's previous frame. Only the first frame has none.
        difference: How it differs from that frame.
        cut: A new shot starts here. The previous frame is held until then, and nothing is mixed across.
        border: Two segments of a shot share this frame. No neighbourhood reaches past it.
        repeat: This frame repeats the previous one.
        dropped: The times of the frames just before this one that were taken out, to be rebuilt.
        redrawn: This is no longer the decoded frame, since a part of it was repaired.
        clip_end: When the clip ended, if this frame follows it only to close a loop.
    """

    frame: Frame
    prepared: FramePyramid
    flow: FlowPair | None = None
    difference: Difference = NO_DIFFERENCE
    cut: bool = False
    border: bool = False
    repeat: bool = False
    dropped: tuple[Fraction, ...] = ()
    redrawn: bool = False
    clip_end: Fraction | None = None

    @property
    def distance(self) -> float:
        """How many pixels the picture has moved since the previous frame."""
        return self.flow.distance if self.flow else 0.0


class Detector(NamedTuple):
    """A pass of the analysis, and how many frames before and after a frame can decide what it says of that frame."""

    run: Callable[[Iterable[AnalysedFrame]], Iterator[AnalysedFrame]]
    back: int = 0
    ahead: int = 0


def measure(frames: Iterable[Frame], preset: Preset, pool: Pool) -> Iterator[AnalysedFrame]:
    """Prepare each frame and measure the motion that leads to it."""

    def link(pair: tuple[AnalysedFrame | None, AnalysedFrame]) -> AnalysedFrame:
        earlier, later = pair
        later.flow, later.difference = _compared(earlier, later)  # Nothing else has seen it yet.
        return later

    unlinked = pool.map(lambda frame: AnalysedFrame(frame, prepare(to_working(frame), preset)), frames)
    return pool.map(link, with_previous(unlinked))


def relinked(stream: Iterable[tuple[AnalysedFrame, bool]]) -> Iterator[AnalysedFrame]:
    """Measure the flow again to each frame that is marked, since it or the frame before it has changed."""
    for previous, (measured, is_stale) in with_previous(stream):
        yield linked(previous[0] if previous else None, measured) if is_stale else measured


def linked(earlier: AnalysedFrame | None, later: AnalysedFrame) -> AnalysedFrame:
    """The later frame with the flow that leads to it."""
    flow, apart = _compared(earlier, later)
    return replace(later, flow=flow, difference=apart)


def _compared(earlier: AnalysedFrame | None, later: AnalysedFrame) -> tuple[FlowPair | None, Difference]:
    if earlier is None:
        return None, NO_DIFFERENCE
    one, other = with_range_of(earlier, later).prepared, later.prepared
    return estimate_flow(one, other), difference(one.pyramid, other.pyramid, other.thumbnail_level)


def with_range_of(measured: AnalysedFrame, other: AnalysedFrame) -> AnalysedFrame:
    """Working forms can be compared and mixed only in the same value range, and a stream's may change as it goes."""
    if measured.frame.value_range == other.frame.value_range:
        return measured
    frame = replace(measured.frame, value_range=other.frame.value_range)
    return replace(measured, frame=frame, prepared=prepare(to_working(frame), measured.prepared.preset))


def retimed(measured: AnalysedFrame, time: Fraction, duration: Fraction) -> AnalysedFrame:
    frame, working = (
        replace(frame, time=time, duration=duration) for frame in (measured.frame, measured.prepared.frame)
    )
    return replace(measured, frame=frame, prepared=replace(measured.prepared, frame=working))


def with_previous(items: Iterable[Item]) -> Iterator[tuple[Item | None, Item]]:
    previous = None
    for item in items:
        yield previous, item
        previous = item


def windows(items: Iterable[Item], before: int, after: int) -> Iterator[tuple[tuple[Item, ...], int]]:
    """For each item, yield it among its neighbours, and its index there. Windows are shorter at the ends."""
    remaining = iter(items)
    window, index = deque(islice(remaining, after + 1)), 0
    while index < len(window):
        yield tuple(window), index
        if index == before:
            window.popleft()
        else:
            index += 1
        window.extend(islice(remaining, 1))
