"""A long job: make the chunks that are missing, here or on a cluster, and join them all."""

from collections.abc import Iterator
from itertools import groupby

from framefill.jobs.chunks import Chunk, plan_chunks
from framefill.jobs.encode import encode_chunks
from framefill.jobs.fingerprint import fingerprint
from framefill.jobs.job import Job
from framefill.jobs.pipeline import look_back
from framefill.jobs.report import Observer, Tally
from framefill.jobs.store import Receipt, Store, open_store
from framefill.pool import count_cores


def run_in_chunks(job: Job, workers: int | None, scheduler: str | None, observer: Observer) -> tuple[Tally, list[str]]:
    """Finish the job, whatever an earlier run left of it, and return its tally and its warnings."""
    chunks = plan_chunks(job, look_back(job))
    with open_store(job.output.path, fingerprint(job), job.output.chunk_suffix) as store:
        receipts = _resume(store, chunks, observer)
        missing = [chunk for chunk in chunks if chunk.number not in receipts]
        observer.begin(job.expected_frames, sum(receipt.tally.frames for receipt in receipts.values()))
        if scheduler is None:
            receipts.update(_encode_here(job, store, missing, workers or count_cores(), observer))
        else:
            from framefill.jobs.cluster import encode_on_cluster

            receipts.update(encode_on_cluster(scheduler, job, store, missing, workers or 1, observer))
        total, parts, warnings = Tally(), [], []
        for number, receipt in sorted(receipts.items()):
            total.extend(receipt.tally)
            warnings += receipt.warnings
            if receipt.tally.frames:
                parts.append((store.chunk_path(number), receipt.tally.start))
        job.output.join(parts, total.end)
    return total, list(dict.fromkeys(warnings))


def _resume(store: Store, chunks: list[Chunk], observer: Observer) -> dict[int, Receipt]:
    receipts = {chunk.number: receipt for chunk in chunks if (receipt := store.load(chunk.number))}
    if receipts:
        observer.tell(f"Resuming: {len(receipts)} of {len(chunks)} chunks are already done")
    elif store.has_receipts():
        observer.tell("Starting afresh: the earlier chunks are damaged, or from another input, settings or version")
    store.keep_only(list(receipts))
    return receipts


def _encode_here(
    job: Job, store: Store, chunks: list[Chunk], workers: int, observer: Observer
) -> Iterator[tuple[int, Receipt]]:
    for _, consecutive in groupby(enumerate(chunks), key=lambda pair: pair[1].number - pair[0]):
        run = [chunk for _, chunk in consecutive]
        yield from enumerate(encode_chunks(job, store, run, workers, observer), run[0].number)
