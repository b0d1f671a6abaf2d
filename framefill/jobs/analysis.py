"""The one way from a source to frames that can be analysed, so that every command sees what a job sees."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from framefill.analysis.stream import AnalysedFrame, measure
from framefill.frame import Frame, ValueRange
from framefill.media import Source
from framefill.media.reading.reader import Frames
from framefill.motion.presets import PRESETS
from framefill.pixels.value_range import SAMPLED_FRAMES, may_need_range, measure_range, with_value_range
from framefill.pool import Pool


@contextmanager
def analysing(
    source: Source, quality: str, pool: Pool, from_time: Fraction = Fraction(0)
) -> Iterator[Iterator[AnalysedFrame]]:
    """The source's frames, each with the motion that leads to it."""
    with closing(frames_with_range(source, from_time)) as frames:
        yield measure(frames, PRESETS[quality], pool)


def frames_with_range(source: Source, from_time: Fraction = Fraction(0)) -> Frames:
    """The source's frames, with a value range if they need one. A file's is the same wherever the reading starts."""
    with closing(source.frames(from_time)) as frames:
        if not may_need_range(source.layout):
            yield from frames
        elif source.duration is None:
            yield from with_value_range(frames)
        else:
            value_range = _measure_file(source, source.duration)
            yield from (replace(frame, value_range=value_range) for frame in frames)


def _measure_file(source: Source, duration: Fraction) -> ValueRange | None:
    samples: list[Frame] = []
    for number in range(SAMPLED_FRAMES):
        with closing(source.frames(duration * number / SAMPLED_FRAMES)) as frames:
            samples += islice(frames, 1)
    return measure_range(samples) if samples else None
