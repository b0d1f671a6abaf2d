"""The stage that closes a loop."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from framefill.alpha import premultiply
from framefill.frame import Frame
from framefill.motion.step import measure_step, prepare
from framefill.stream import Measured


def close_loop(stream: Iterable[Measured], head: Sequence[Frame], quality: str) -> Iterator[Measured]:
    """Follow the stream with the clip's first frames again, so that its last gap leads back to them."""
    last = None
    for last in stream:
        yield last
    if last is None:
        return
    end = last.frame.time + last.frame.duration
    for original in head:
        frame = replace(original, time=original.time + end)
        prepared = prepare(premultiply(frame), quality)
        last = Measured(frame, prepared, measure_step(last.prepared, prepared), clip_end=end)
        yield last
