"""From a stream of measured frames to the gaps between them, each with the neighbours that may shape it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from framefill.analysis.repeats import is_repeat_beside
from framefill.analysis.stream import AnalysedFrame, windows, with_previous, with_range_of
from framefill.frame import Frame
from framefill.synthesis.interval import Interval


@dataclass(eq=False)
class Gap:
    """The time from one frame to the next.

    Attributes:
        first: The frame that it starts with.
        last: The frame that it ends at, or the first again at the end of the clip.
        times: Its start, the times of the frames dropped from it, and its end.
        interval: What fills it, or None where nothing follows to mix with: before a cut, in a pause and at the end.
        lead_in: The interval before it, if it ends a shot.
        before_cut: Whether a new shot starts at its end.
    """

    first: AnalysedFrame
    last: Frame
    times: tuple[Fraction, ...]
    interval: Interval | None
    before_cut: bool = field(default=False, kw_only=True)
    lead_in: Interval | None = field(default=None, kw_only=True)


class _Link(NamedTuple):
    """A frame, and how many of those just before it may be mixed with it."""

    frame: AnalysedFrame
    joined: int


def find_gaps(
    stream: Iterable[AnalysedFrame], reach: int, pause: Fraction | None = None, doubts_repeats: bool = False
) -> Iterator[Gap]:
    """Yield a gap for each frame, with up to `reach` frames on each side. One shown longer than `pause` is held.

    A neighbour that repeats the frame beside it would confirm any match. If it `doubts_repeats`, neighbours end there.
    """
    for window, index in windows(_links(stream, pause), reach - 1, reach):
        first = window[index].frame
        start = first.frame.time
        if first.clip_end is not None:
            return
        if index + 1 == len(window):
            yield Gap(first, first.frame, (start, start + first.frame.duration), None, lead_in=_lead_in(window, index))
            return
        following, joined = window[index + 1]
        end = following.clip_end or following.frame.time
        times = (start, *[time for time in following.dropped if start < time < end], end)
        if joined:
            first, interval = _interval_at(window, index, doubts_repeats)
            yield Gap(first, following.frame, times, interval)
        elif following.cut:
            yield Gap(first, following.frame, times, None, before_cut=True, lead_in=_lead_in(window, index))
        else:
            yield Gap(first, following.frame, times, None)


def _links(stream: Iterable[AnalysedFrame], pause: Fraction | None) -> Iterator[_Link]:
    joined = 0
    for earlier, later in with_previous(stream):
        if earlier is None or later.cut or (pause is not None and _time_shown(earlier, later) > pause):
            joined = 0
        else:
            joined = 1 if earlier.border else joined + 1
        yield _Link(later, joined)


def _time_shown(earlier: AnalysedFrame, later: AnalysedFrame) -> Fraction:
    """A live frame cannot state how long it stays, so the next one's time is asked too."""
    return (
        earlier.frame.duration if later.dropped else max(earlier.frame.duration, later.frame.time - earlier.frame.time)
    )


def _interval_at(window: Sequence[_Link], index: int, doubts_repeats: bool = False) -> tuple[AnalysedFrame, Interval]:
    (later, joined), high = window[index + 1], len(window) - 1
    while window[high].joined < high - index:
        high -= 1
    low = max(index + 1 - joined, 0)
    if doubts_repeats:
        repeats = [n for n in range(low + 1, high + 1) if n != index + 1 and is_repeat_beside(window[n].frame, later)]
        low, high = max([low, *(n for n in repeats if n <= index)]), min([high, *(n - 1 for n in repeats if n > index)])
    near = [with_range_of(measured, later) for measured, _ in window[low : high + 1]]
    flows = tuple(measured.flow for measured in near[1:] if measured.flow)
    return near[index - low], Interval(tuple(measured.prepared for measured in near), flows, index - low)


def _lead_in(window: Sequence[_Link], index: int) -> Interval | None:
    return _interval_at(window[: index + 1], index - 1)[1] if index and window[index].joined else None
