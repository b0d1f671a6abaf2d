"""The same levels for a whole input, the same wherever the reading starts."""

from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from framefill.frame import Frame, Levels
from framefill.media import Source
from framefill.media.reading.reader import Frames
from framefill.pixels.levels import SAMPLED_FRAMES, may_need_levels, measure_levels, with_levels


def frames_with_levels(source: Source, from_time: Fraction = Fraction(0)) -> Frames:
    """The source's frames, with levels if they need one."""
    with closing(source.frames(from_time)) as frames:
        if not may_need_levels(source.layout):
            yield from frames
        elif source.duration is None:
            yield from with_levels(frames)
        else:
            levels = _measure_file(source, source.duration)
            yield from (replace(frame, levels=levels) for frame in frames)


def _measure_file(source: Source, duration: Fraction) -> Levels | None:
    samples: list[Frame] = []
    for number in range(SAMPLED_FRAMES):
        with closing(source.frames(duration * number / SAMPLED_FRAMES)) as frames:
            samples += islice(frames, 1)
    return measure_levels(samples) if samples else None
