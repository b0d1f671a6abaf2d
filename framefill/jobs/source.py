"""Feeding a job's file to the chain, and writing the frames that come out."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from math import ceil, inf, prod

from framefill.errors import FramefillError
from framefill.jobs.analysis import frames_with_range
from framefill.jobs.chunked.chunks import first_to_read
from framefill.jobs.compare import compared
from framefill.jobs.counting import Feed, counted, must_count
from framefill.jobs.job import Job
from framefill.jobs.report import Observer
from framefill.jobs.retouched import retouched_frames
from framefill.media import Writer
from framefill.media.messages import clock_time
from framefill.media.reading.reader import PIPE, Frames
from framefill.pipeline import chain
from framefill.pipeline.any_order import LONGEST_PASS, ListedPlan, in_order_of, passes
from framefill.pipeline.rate_plan import RatePlan
from framefill.pipeline.render import Rendered
from framefill.pipeline.tally import Tally
from framefill.pipeline.warm_up import warmed_up
from framefill.pool import Pool
from framefill.timing.chunk import WHOLE, Chunk

WAITING_BYTES, FEWEST_WAITING = 1 << 30, 100  # of the frames that are drawn before their turn


def plan_of(job: Job) -> RatePlan:
    end = None if job.source.end is None or job.settings.loop else job.source.end - job.source.start
    return RatePlan(job.settings, job.timeline, job.cuts, bad=job.bad, forced=job.forced, end=end)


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
    source, settings = job.source, job.settings

    def drawn(feed: Feed) -> Iterator[Rendered]:
        frames = warmed_up(feed.frames, settings.quality, workers) if settings.method == "motion" else feed.frames
        return takewhile(feed.is_wanted, chain.fill(frames, feed.plan, pool))

    with ExitStack() as opened:
        pool = Pool(workers, source.width * source.height, is_live=source.duration is None)
        rendered: Iterator[Rendered]
        if job.retouched:
            rendered = opened.enter_context(closing(retouched_frames(job.retouched, source, chunk)))
        elif settings.remap:
            rendered = opened.enter_context(closing(_remapped(job, chunk, drawn)))
            opened.enter_context(pool)
        else:
            feed = opened.enter_context(feeding(job, chunk))
            opened.enter_context(pool)
            # Reading, planning and writing must each go in order, so each gets a thread.
            rendered = pool.prefetch(drawn(feed._replace(frames=pool.prefetch(feed.frames))))
        yield compared(rendered, job) if settings.compare else rendered


def _remapped(job: Job, chunk: Chunk, drawn: Callable[[Feed], Iterator[Rendered]]) -> Generator[Rendered, None, None]:
    """The source is read forwards in passes. Each starts early enough to draw what an unbroken job would."""
    source, rate, plan, frame_times = job.source, job.timeline.rate, plan_of(job), job.source.frame_times()

    def draw(times: list[Fraction]) -> Generator[Rendered, None, None]:
        first = first_to_read(source, frame_times, times[0], plan.look_back)
        part = Chunk(read_from=frame_times[first], frames_before=first)
        with closing(frames_of(job, part.read_from)) as frames:
            rendered = drawn(Feed(frames, ListedPlan(**vars(replace(plan, chunk=part)), times=times)))
            if (opening := next(rendered, None)) is None:
                raise FramefillError(f"{source.path}: no frame can be read at {clock_time(source.start + times[0])}")
            yield opening
            yield from rendered

    picture, folder = source.reader.picture, job.output.path.parent
    frame_bytes = sum(map(prod, picture.plane_shapes)) * ceil(picture.layout.bits / 8)
    # Without seeking, every pass would read from the start.
    most_waiting = min(max(WAITING_BYTES // frame_bytes, FEWEST_WAITING), LONGEST_PASS) if source.seekable else inf
    farthest = (plan.look_back + plan.look_ahead) / source.rate if source.seekable else inf
    end = job.timeline.time_map.length(frame_times[-1])
    numbers = range(ceil(chunk.start * rate), ceil(min(chunk.stop or end, end) * rate))
    remaining, previous = iter(numbers), None
    beside_output = folder if job.output.path != PIPE and folder.is_dir() else None  # The usual place may be memory.
    for times in passes((job.timeline.time_map.source_time(n / rate) for n in numbers), most_waiting, farthest):
        for time, (frame, tally, shown) in zip(times, in_order_of(times, draw, beside_output), strict=False):
            frame = replace(frame, time=next(remaining) / rate, duration=1 / rate)
            tally = replace(tally, lost=[lost._replace(time=float(frame.time)) for lost in tally.lost])
            yield Rendered(frame, Tally(held=1) if time == previous else tally, shown)
            previous = time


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
