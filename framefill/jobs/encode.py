"""Making chunks: the work that is the same on this machine and on a cluster's workers."""

from collections.abc import Sequence
from dataclasses import replace

from framefill.jobs.chunks import Chunk
from framefill.jobs.job import Job
from framefill.jobs.pipeline import fill
from framefill.jobs.report import Observer, Tally
from framefill.jobs.store import Receipt, Store


def encode_chunks(job: Job, store: Store, chunks: Sequence[Chunk], workers: int, observer: Observer) -> int:
    """Save consecutive chunks, and count their frames. They come from one stream: only the encoder restarts."""
    count = 0
    with fill(job, workers, replace(chunks[0], stop=chunks[-1].stop)) as frames:
        ahead = next(frames, None)
        for chunk in chunks:
            tally, draft = Tally(), store.draft_path()
            if ahead and chunk.holds(ahead.frame.time):
                with job.output.chunk_writer(draft) as writer:
                    while ahead and chunk.holds(ahead.frame.time):
                        writer.write(ahead.frame)
                        tally.extend(ahead.tally)
                        observer.advance(1)
                        ahead = next(frames, None)
            with job.output.destination.reporting():
                if tally.frames:
                    draft.replace(store.chunk_path(chunk.number))
                store.save(chunk.number, Receipt(tally, job.source.findings()))
            count += tally.frames
    return count
