"""From a stream of measured frames to the gaps between them, each with the neighbours that may shape it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from framefill.analysis.stream import AnalysedFrame, windows, with_levels_of
from framefill.frame import Frame
from framefill.synthesis.interval import Interval


@dataclass(frozen=True, eq=False)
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


def find_gaps(stream: Iterable[AnalysedFrame], reach: int, pause: Fraction | None = None) -> Iterator[Gap]:
    """Yield a gap for each frame, with up to `reach` frames on each side. One shown longer than `pause` is held."""

    @lru_cache(maxsize=2 * reach)  # Several gaps ask of each pair.
    def joined(earlier: AnalysedFrame, later: AnalysedFrame) -> bool:
        # A live frame cannot state how long it stays, so the next one's time is asked too.
        stays = max(earlier.frame.duration, 0 if later.dropped else later.frame.time - earlier.frame.time)
        return not later.cut and (pause is None or stays <= pause)

    def interval_at(window: Sequence[AnalysedFrame], index: int) -> tuple[AnalysedFrame, Interval]:
        low, high = index, index + 1
        while low > 0 and not window[low].border and joined(window[low - 1], window[low]):
            low -= 1
        while high + 1 < len(window) and not window[high].border and joined(window[high], window[high + 1]):
            high += 1
        near = [with_levels_of(measured, window[index + 1]) for measured in window[low : high + 1]]
        steps = tuple(measured.step for measured in near[1:] if measured.step is not None)
        return near[index - low], Interval(tuple(measured.prepared for measured in near), steps, index - low)

    def lead_in(window: Sequence[AnalysedFrame], index: int) -> Interval | None:
        return interval_at(window[: index + 1], index - 1)[1] if index and joined(*window[index - 1 :][:2]) else None

    for window, index in windows(stream, reach - 1, reach):
        first = window[index]
        start = first.frame.time
        if first.clip_end is not None:
            return
        if index + 1 == len(window):
            yield Gap(first, first.frame, (start, start + first.frame.duration), None, lead_in=lead_in(window, index))
            return
        following = window[index + 1]
        end = following.clip_end or following.frame.time
        times = (start, *(time for time in following.dropped if start < time < end), end)
        if joined(first, following):
            first, interval = interval_at(window, index)
            yield Gap(first, following.frame, times, interval)
        elif following.cut:
            yield Gap(first, following.frame, times, None, before_cut=True, lead_in=lead_in(window, index))
        else:
            yield Gap(first, following.frame, times, None)
