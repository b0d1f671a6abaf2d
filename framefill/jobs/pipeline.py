"""The streaming pipeline: decode, measure, analyse, plan, rebuild.

Each stage is a generator that looks a bounded number of frames back and ahead. So a frame comes out the same
on any number of threads, and wherever the reading began, if that was at least `look_back` frames earlier.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import chain, dropwhile, islice, takewhile

from framefill.analysis import cuts, repeats, scenes
from framefill.jobs.chunks import WHOLE, Chunk
from framefill.jobs.compare import render_compared
from framefill.jobs.gaps import find_gaps
from framefill.jobs.job import Job
from framefill.jobs.loop import close_loop
from framefill.jobs.render import Rendered, render
from framefill.pool import Pool
from framefill.stream import measure
from framefill.synthesis.methods import METHODS


def look_back(job: Job) -> int:
    """How many source frames before a gap can change what fills it."""
    return _span(job) + max(scenes.reach(job.settings.scenes), repeats.reach(_longest_stall(job), job.source.rate))


@contextmanager
def fill(job: Job, workers: int, chunk: Chunk = WHOLE) -> Iterator[Iterator[Rendered]]:
    """Give the output's frames, or a chunk of them. Leaving the context ends all work."""
    settings, source = job.settings, job.source
    method = METHODS[settings.method]
    with ExitStack() as stack:
        frames = stack.enter_context(closing(source.frames(chunk.read_from)))
        pool = stack.enter_context(Pool(workers, source.width * source.height))
        if settings.loop:
            # A pipe can be read only once, so its first frames are kept as they pass.
            opening = stack.enter_context(closing(source.frames())) if chunk.read_from else frames
            head = list(islice(opening, _span(job) + cuts.REACH))
            stream = measure(frames if chunk.read_from else chain(head, frames), settings.quality, pool)
            stream = close_loop(stream, head, settings.quality)
        else:
            stream = measure(frames, settings.quality, pool)
        stream = repeats.mark_repeats(stream, _longest_stall(job), source.rate)
        stream = scenes.mark_scenes(stream, settings.scenes, job.cuts, chunk.frames_before)
        if settings.repair:
            stream = repeats.drop_repeats(stream)
        moments = job.timeline.moments(find_gaps(stream, method.reach, job.timeline.pause), chunk.slots_before)
        wanted = takewhile(lambda m: chunk.holds(m.time), dropwhile(lambda m: m.time < chunk.start, moments))
        yield render_compared(wanted, method, pool, job) if settings.compare else render(wanted, method, pool)


def _longest_stall(job: Job) -> Fraction:
    """Repeats are counted even without --repair, and then by its rule, so that the summary can suggest it."""
    return replace(job.timeline, repair=True).pause


def _span(job: Job) -> int:
    """How many source frames a gap's neighbours on one side can span, with the repeats that are dropped among them."""
    run = repeats.longest_run(_longest_stall(job), job.source.rate) if job.settings.repair else 0
    return METHODS[job.settings.method].reach * (run + 1)
