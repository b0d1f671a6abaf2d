"""Closing a loop."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from framefill.analysis.stream import AnalysedFrame, linked
from framefill.frame import Frame
from framefill.motion.estimation import prepare
from framefill.motion.presets import Preset
from framefill.pixels.normalise import to_working


def close_loop(
    stream: Iterable[AnalysedFrame], count: int, preset: Preset, opening: Iterable[Frame] | None = None
) -> Iterator[AnalysedFrame]:
    """Follow the stream with the clip's first `count` frames again, so that its last gap leads back to them.

    A stream that starts in mid-clip needs the clip's `opening`.
    """
    head: list[Frame] = []
    last = None
    for last in stream:
        if opening is None and len(head) < count:
            head.append(last.frame)
        yield last
    if last is None:
        return
    end = last.frame.time + last.frame.duration
    for original in islice(opening or head, count):
        frame = replace(original, time=original.time + end)
        last = linked(last, AnalysedFrame(frame, prepare(to_working(frame), preset), clip_end=end))
        yield last
