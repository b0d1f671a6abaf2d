"""Making chunks: the work that is the same on this machine and on a cluster's workers."""

from collections.abc import Sequence
from dataclasses import replace

from framefill.jobs.chunks import Chunk
from framefill.jobs.job import Job
from framefill.jobs.pipeline import fill
from framefill.jobs.report import Observer, Tally
from framefill.jobs.store import Receipt, Store


def encode_chunks(job: Job, store: Store, chunks: Sequence[Chunk], workers: int, observer: Observer) -> list[Receipt]:
    """Make consecutive chunks from one unbroken stream, so that only the encoder restarts between them."""
    receipts = []
    with fill(job, workers, replace(chunks[0], stop=chunks[-1].stop)) as frames:
        ahead = next(frames, None)
        for chunk in chunks:
            tally = Tally()
            if ahead and chunk.holds(ahead.frame.time):
                with store.drafting(chunk.number) as draft, job.output.chunk_writer(draft) as writer:
                    while ahead and chunk.holds(ahead.frame.time):
                        writer.write(ahead.frame)
                        tally.extend(ahead.tally)
                        observer.advance(1)
                        ahead = next(frames, None)
            receipts.append(Receipt(tally, list(job.source.warnings)))
            store.save(chunk.number, receipts[-1])
    return receipts
