"""Closing a loop."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from framefill.analysis.repeats import LOCAL_NOISE, is_repeat_beside
from framefill.analysis.stream import AnalysedFrame, linked, with_previous
from framefill.frame import Frame
from framefill.motion.estimation import prepare
from framefill.motion.presets import Preset
from framefill.pixels.normalise import to_working


def close_loop(
    stream: Iterable[AnalysedFrame], count: int, preset: Preset, opening: Iterable[Frame] | None = None
) -> Iterator[AnalysedFrame]:
    """Follow the stream with the clip's first `count` frames again, so that its last gap leads back to them.

    A clip that has moved back to its first frame already loses its last, which would be shown twice.
    A stream that starts in mid-clip needs the clip's `opening`.
    """
    head: list[Frame] = []
    previous = last = None
    for previous, last in with_previous(stream):
        if opening is None and len(head) < count:
            head.append(last.frame)
        yield from [previous] if previous else []
    if last is None:
        return

    def again(original: Frame, end: Fraction) -> AnalysedFrame:
        frame = replace(original, time=original.time + end)
        return AnalysedFrame(frame, prepare(to_working(frame), preset), clip_end=end)

    head, end = list(islice(opening or head, count)), last.frame.time + last.frame.duration
    dropped: tuple[Fraction, ...] = ()
    has_moved = last.difference.peak > LOCAL_NOISE
    if previous and has_moved and is_repeat_beside(linked(last, again(head[0], end)), last):
        last, end, dropped = previous, last.frame.time, last.dropped
    else:
        yield last
    for original in head:
        if original.time < end:
            last, dropped = linked(last, replace(again(original, end), dropped=dropped)), ()
            yield last
