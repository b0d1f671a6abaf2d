"""Frame numbers as users give and get them: from the file's first frame, whatever part of it a job reads."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil
from pathlib import Path

import numpy as np

from framefill.analysis.cut_list import CutList, read_cut_list
from framefill.errors import FramefillError
from framefill.media import Source, open_source
from framefill.media.timecode import frames_in
from framefill.settings.parsing import FrameNumber, Time, Timecode

ROUNDING_SECONDS = 0.0011  # PySceneDetect writes milliseconds


def first_number(source: Source) -> int:
    """The number of the first frame that the source gives."""
    if source.constant_rate or not source.start:
        return round(source.start * source.rate)
    return bisect_left(_uneven_times(_whole(source)), source.start)


def seconds_of(time: Time, source: Source) -> Fraction:
    """How long after the file's first picture a user's time is."""
    if isinstance(time, FrameNumber):
        return _frame_times([time.number], source)[0]
    if isinstance(time, Timecode):
        contents, rate = source.reader.contents, source.reader.timing.rate
        if int(re.split("[:;]", time.label)[3]) >= round(rate):
            raise FramefillError(f"the timecode {time.label} counts past the {round(rate)} frames of a second")
        count = frames_in(time.label, rate) or 0
        first = frames_in(contents.tag("timecode") or "", rate) or 0
        return (count - first if count >= first else count) / rate
    return time


def run_times(
    runs: Sequence[range], source: Source, option: str = "--replace"
) -> tuple[tuple[Fraction, Fraction], ...]:
    """When each run of frames starts and ends, on the source's clock."""
    count = _whole(source).frame_count
    if runs and source.end is None and count is not None and runs[-1].stop > count:
        raise FramefillError(f"{option}: lists frame {runs[-1][-1]}, but {source.path.name} ends at {count - 1}")
    times = [time - source.start for time in _frame_times([n for run in runs for n in (run.start, run.stop)], source)]
    return tuple(zip(times[::2], times[1::2], strict=True))


def _frame_times(numbers: list[int], source: Source) -> list[Fraction]:
    """Past the last frame, they go on at the usual rate."""
    times = [Fraction(0)] if source.constant_rate or not numbers else _uneven_times(_whole(source))
    return [times[min(number, len(times) - 1)] + max(number - len(times) + 1, 0) / source.rate for number in numbers]


def cut_times(path: Path, source: Source) -> tuple[Fraction, ...]:
    """When the cuts in a user's list fall, on the source's clock."""
    listed, whole = read_cut_list(path), _whole(source)
    scale = source.rate / source.reader.timing.rate if listed.as_stored else 1
    numbers = [ceil(number * scale) for number in _stored_numbers(listed, path, source)]
    times = None if source.constant_rate else _uneven_times(whole)
    count = whole.frame_count if times is None else len(times)
    # With an end, the rest of the file has not been counted.
    if source.end is None and count is not None and max(numbers, default=0) > count:
        raise FramefillError(f"--cuts {path}: lists frame {numbers[-1]}, but {source.path.name} has only {count}")
    if times is None:
        return tuple(number / source.rate - source.start for number in numbers)
    return tuple(times[number] - source.start for number in numbers if number < len(times))


def _stored_numbers(listed: CutList, path: Path, source: Source) -> list[int]:
    """Where the rate varies, only one of PySceneDetect's two columns is true.

    Since its version 0.7 it states true times, and derives the frames from one rate. Before, it did the reverse.
    """
    if not listed.marks or not listed.frames or source.duration is None or not source.path.is_file():
        return listed.frames
    reader = open_source(source.path).reader  # all of the file, on its own clock
    if reader.timing.constant or all(mark.seconds is None for mark in listed.marks):
        return listed.frames
    times = np.array(reader.frame_times(), float)
    frames, seconds = np.array(listed.marks, float).T
    last = listed.end if listed.end and listed.end.seconds else max(listed.marks, key=lambda mark: mark.frame)
    at_one_rate = np.all(abs(seconds - frames * (last.seconds or 0) / max(last.frame, 1)) <= ROUNDING_SECONDS)
    nearest = np.searchsorted((times[:-1] + times[1:]) / 2, seconds)
    on_frames = np.all(abs(times[nearest] - seconds) <= ROUNDING_SECONDS)
    if at_one_rate and (last.frame == len(times) or not on_frames):
        return listed.frames
    if on_frames:
        return sorted(set(np.ravel(nearest).tolist()) - {0})
    raise FramefillError(
        f"--cuts {path}: the frame rate of {source.path.name} varies, and Start Time (seconds) does not fall on its "
        "frames; correct that column, or delete it to have Start Frame count the stored frames"
    )


def _whole(source: Source) -> Source:
    return replace(source, start=Fraction(0), end=None)


def _uneven_times(source: Source) -> list[Fraction]:
    return source.frame_times() if source.seekable else [frame.time for frame in source.frames()]
