"""A few seconds from the middle of a job, without the rest of it."""

from bisect import bisect_right
from collections.abc import Callable, Generator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from framefill.errors import FramefillError
from framefill.frame import Planes
from framefill.jobs.chunked.chunks import chunks_from
from framefill.jobs.job import Job, PathName, plan_job
from framefill.jobs.numbering import seconds_of
from framefill.jobs.source import fill, plan_of
from framefill.media.display import to_rgb
from framefill.media.picture import Picture
from framefill.media.scratch import private_scratch
from framefill.pool import count_workers
from framefill.settings import Number, Options, Settings
from framefill.settings.parsing import parse_ratio, parse_time
from framefill.timing.chunk import Chunk

ToRgb = Callable[[Planes, Picture, int | None], NDArray[np.uint8]]


class PreviewFrame(NamedTuple):
    """A frame of the result, and the input's frame that is on show at that moment, as upright 8-bit RGB.

    It plays at `time` in the result, and shows `source_time` of the input. Its `kind` is "kept", "new" or "held".
    """

    time: Fraction
    duration: Fraction
    source_time: Fraction
    kind: str
    before: NDArray[np.uint8]
    after: NDArray[np.uint8]


def preview(
    input: PathName,
    at: Number = 0,
    seconds: Number = 1,
    *,
    factor: Number | None = None,
    longest_side: int | None = None,
    workers: int | None = None,
    **options: Unpack[Options],
) -> Generator[PreviewFrame, None, None]:
    """Yield the frames that `interpolate` would encode with these options, for `seconds` around the input's time `at`.

    Only that part of the input is worked on. Larger pictures are shrunk to `longest_side`.

    Example:
        >>> [frame.kind for frame in preview("samples/sample.mp4", at=2, seconds=0.12)]  # doctest: +SKIP
        ['new', 'kept', 'new']
    """
    with private_scratch() as folder:  # The input's own folder may not be writable.
        job = plan_job(Path(input), None, Settings.parse(factor=factor, **options), overwrite=False, into=folder)
    time = seconds_of(parse_time(at, "at"), job.source)
    return preview_job(job, time, parse_ratio(seconds, "seconds"), longest_side, workers)


def preview_job(
    job: Job,
    at: Fraction,
    seconds: Fraction,
    longest_side: int | None = None,
    workers: int | None = None,
    show: ToRgb = to_rgb,
) -> Generator[PreviewFrame, None, None]:
    source, time_map = job.source, job.timeline.time_map
    job = replace(job, settings=replace(job.settings, compare=False))
    picture, shown, before = source.reader.picture, None, np.empty(0, np.uint8)
    with fill(job, count_workers(workers), _chunk_around(job, at, seconds)) as frames:
        for frame, tally, original in frames:
            if original is not shown:
                shown, before = original, show(original.planes, picture, longest_side)
            after = before if frame.planes is original.planes else show(frame.planes, picture, longest_side)
            kind = "new" if tally.new else "held" if tally.held else "kept"
            source_time = source.start + time_map.source_time(frame.time)
            yield PreviewFrame(frame.time, frame.duration, source_time, kind, before, after)


def _chunk_around(job: Job, at: Fraction, seconds: Fraction) -> Chunk:
    """Near either end of the job, it moves inwards."""
    source, time_map, plan = job.source, job.timeline.time_map, plan_of(job)
    if source.duration is None:
        raise FramefillError(f"{source.path}: a pipe can be read only once, so it has no preview")
    seconds = max(seconds, 1 / job.timeline.rate)
    latest = time_map.length(source.duration) - seconds
    start = max(min(time_map.output_time(at - source.start) - seconds / 2, latest), Fraction(0))
    stop, times = start + seconds, source.frame_times()
    if not job.timeline.constant:  # The frame on show may have begun long before.
        start = time_map.output_time(times[bisect_right(times, time_map.source_time(start)) - 1])
    drops_frames = job.settings.repair or job.settings.replace
    look_back = plan.look_back if drops_frames else plan.reach_without_repeats[0]
    return chunks_from([start, stop], job, times, look_back)[0]
