"""Making chunks: the work that is the same on this machine and on a cluster's workers."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from framefill.jobs.chunked.store import Receipt, Store
from framefill.jobs.job import Job
from framefill.jobs.report import Observer
from framefill.jobs.source import fill, write_frames
from framefill.pipeline.tally import Tally
from framefill.timing.chunk import Chunk


def encode_chunks(job: Job, store: Store, chunks: Sequence[Chunk], workers: int, observer: Observer) -> int:
    """Save consecutive chunks, and count their frames. They come from one stream: only the encoder restarts."""
    count, starts = 0, [chunk.start for chunk in chunks]
    with fill(job, workers, replace(chunks[0], stop=chunks[-1].stop)) as frames:
        stretches = groupby(frames, lambda rendered: bisect_right(starts, rendered.frame.time) - 1)
        ahead = next(stretches, None)
        for index, chunk in enumerate(chunks):
            tally, unfinished = Tally(), store.temporary_path()
            if ahead and ahead[0] == index:
                with job.output.chunk_writer(unfinished) as writer:
                    tally = write_frames(ahead[1], writer, observer)
                ahead = next(stretches, None)
            with job.output.destination.reporting():
                if tally.frames:
                    unfinished.replace(store.chunk_path(chunk.number))
                store.save(chunk.number, Receipt(tally, job.source.findings()))
            count += tally.frames
    return count
