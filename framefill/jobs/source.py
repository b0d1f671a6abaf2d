"""Feeding a job's file to the chain, and writing the frames that come out."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

from framefill.jobs.analysis import frames_with_range
from framefill.jobs.compare import compared
from framefill.jobs.counting import Feed, counted, must_count
from framefill.jobs.job import Job
from framefill.jobs.report import Observer
from framefill.media import Writer
from framefill.media.reading.reader import Frames
from framefill.pipeline import chain
from framefill.pipeline.rate_plan import RatePlan
from framefill.pipeline.render import Rendered
from framefill.pipeline.tally import Tally
from framefill.pipeline.warm_up import warmed_up
from framefill.pool import Pool
from framefill.timing.chunk import WHOLE, Chunk


def plan_of(job: Job) -> RatePlan:
    end = None if job.source.end is None or job.settings.loop else job.source.end - job.source.start
    return RatePlan(job.settings, job.timeline, job.cuts, bad=job.bad, end=end)


def frames_of(job: Job, from_time: Fraction = Fraction(0)) -> Frames:
    """The source's frames on the job's clock. Those before its range, read from 0, have negative times."""
    source = job.surroundings
    lead = job.source.start - source.start
    with closing(frames_with_range(source, from_time and from_time + lead)) as frames:
        yield from (replace(frame, time=frame.time - lead) for frame in frames) if lead else frames


@contextmanager
def feeding(job: Job, chunk: Chunk = WHOLE) -> Iterator[Feed]:
    if must_count(job):
        with closing(frames_with_range(replace(job.source, start=Fraction(0), end=None))) as frames:
            yield counted(job, frames, plan_of(job))
        return
    with closing(frames_of(job, chunk.read_from)) as frames, closing(frames_of(job)) as opening:
        yield Feed(frames, replace(plan_of(job), chunk=chunk, opening=opening if chunk.read_from else None))


@contextmanager
def fill(job: Job, workers: int, chunk: Chunk = WHOLE) -> Iterator[Iterator[Rendered]]:
    """Give the output's frames, or a chunk of them. Leaving the context ends all work."""
    source = job.source
    with (
        feeding(job, chunk) as feed,
        Pool(workers, source.width * source.height, is_live=source.duration is None) as pool,
    ):
        method, quality = job.settings.method, job.settings.quality
        frames = warmed_up(feed.frames, quality, workers) if method == "motion" else feed.frames
        rendered = takewhile(feed.is_wanted, chain.fill(frames, feed.plan, pool))
        yield compared(rendered, job) if job.settings.compare else rendered


def write_frames(frames: Iterable[Rendered], writer: Writer, observer: Observer) -> Tally:
    total, first = Tally(), None
    for frame, tally, _ in frames:
        writer.write(frame)
        total.count(tally)
        observer.advance(1)
        first = frame.time if first is None else first
    if first is not None:
        total.start, total.end = first, frame.time + frame.duration
    return total
