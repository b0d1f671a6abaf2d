"""Frame numbers as users give and get them: from the file's first frame, whatever part of it a job reads."""

from bisect import bisect_left
from dataclasses import replace
from fractions import Fraction
from math import ceil
from pathlib import Path

from framefill.analysis.cut_list import read_cut_list
from framefill.errors import FramefillError
from framefill.media import Source


def first_number(source: Source) -> int:
    """The number of the first frame that the source gives."""
    if source.constant_rate or not source.start:
        return round(source.start * source.rate)
    return bisect_left(_uneven_times(_whole(source)), source.start)


def cut_times(path: Path, source: Source) -> tuple[Fraction, ...]:
    """When the cuts in a user's list fall, on the source's clock."""
    listed, whole = read_cut_list(path), _whole(source)
    scale = source.rate / source.reader.timing.rate if listed.as_stored else 1
    numbers = [ceil(number * scale) for number in listed.frames]
    times = None if source.constant_rate else _uneven_times(whole)
    count = whole.frame_count if times is None else len(times)
    if count is not None and max(numbers, default=0) > count:
        raise FramefillError(f"--cuts {path}: lists frame {numbers[-1]}, but {source.path.name} has only {count}")
    if times is None:
        return tuple(number / source.rate - source.start for number in numbers)
    return tuple(times[number] - source.start for number in numbers if number < len(times))


def _whole(source: Source) -> Source:
    return replace(source, start=Fraction(0), end=None)


def _uneven_times(source: Source) -> list[Fraction]:
    return source.frame_times() if source.seekable else [frame.time for frame in source.frames()]
