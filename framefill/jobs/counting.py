"""Frame numbers on a pipe, whose frames' times are known only as they come.

The job was planned as if they kept to one rate. Here each planned time is moved to the frame of that number.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from framefill.frame import Frame
from framefill.jobs.job import NEIGHBOURS, Job
from framefill.pipeline.rate_plan import RatePlan, overlaps
from framefill.pipeline.render import Rendered
from framefill.settings.parsing import FrameNumber

INSTANT = Fraction(1, 10**9)  # seconds


class Feed(NamedTuple):
    """What the chain needs, and whether one of its frames still belongs to the job."""

    frames: Iterator[Frame]
    plan: RatePlan
    is_wanted: Callable[[Rendered], bool] = lambda rendered: True


def must_count(job: Job) -> bool:
    settings = job.settings
    has_lists = job.cuts or job.bad or job.forced
    has_numbers = has_lists or any(isinstance(time, FrameNumber) for time in (settings.start, settings.end))
    return bool(has_numbers) and job.source.duration is None and not job.source.fields


def counted(job: Job, frames: Iterable[Frame], plan: RatePlan) -> Feed:
    """All of a pipe's `frames` as those of the job, on its clock, and their plan. This waits for the job's start."""
    source, settings = job.source, job.settings
    numbered, listed = enumerate(frames), set(job.cuts or ())
    head = deque[tuple[int, Frame]](maxlen=1 + NEIGHBOURS * (not settings.loop and settings.scenes != "mlbf"))
    zero = source.start
    for number, frame in numbered:
        head.append((number, frame))
        if _reaches(settings.start, number, frame, source.start):
            zero = frame.time
            break
    # These grow as the frames are read, always ahead of their readers.
    cuts: list[Fraction] = []
    bad: list[tuple[Fraction, Fraction]] = []
    forced: list[tuple[Fraction, Fraction]] = []
    ends: list[Fraction] = []

    def on_clock() -> Iterator[Frame]:
        surplus = 0 if settings.loop else NEIGHBOURS
        for number, frame in chain(head, numbered):
            planned, time = number / source.rate - source.start, frame.time - zero
            if source.end is not None and _reaches(settings.end, number, frame, source.end):
                ends.append(time)
                if len(ends) > surplus:
                    return
            if planned in listed:
                cuts.append(time)
            for runs, found in (job.bad, bad), (job.forced, forced):
                if overlaps(runs, planned, planned + INSTANT):
                    found.append((time, time + INSTANT))
            yield replace(frame, time=time)

    def is_wanted(rendered: Rendered) -> bool:
        rate, time_map = job.timeline.rate, job.timeline.time_map
        return not ends or rendered.frame.time * rate < max(round(time_map.output_time(ends[0]) * rate), 1)

    return Feed(
        on_clock(), replace(plan, cuts=None if job.cuts is None else cuts, bad=bad, forced=forced, end=None), is_wanted
    )


def _reaches(asked: object, number: int, frame: Frame, planned: Fraction) -> bool:
    return number >= asked.number if isinstance(asked, FrameNumber) else frame.time >= planned
