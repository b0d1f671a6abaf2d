"""A long job: make the chunks that are missing, here or on a cluster, and join them all."""

from itertools import groupby

from framefill.errors import Cancelled, FramefillError
from framefill.jobs.chunked.chunks import plan_chunks
from framefill.jobs.chunked.encode import encode_chunks
from framefill.jobs.chunked.fingerprint import fingerprint, input_state
from framefill.jobs.chunked.store import Receipt, Store, open_store
from framefill.jobs.job import Job
from framefill.jobs.report import Observer
from framefill.jobs.source import plan_of
from framefill.pipeline.tally import Tally
from framefill.pool import count_workers
from framefill.timing.chunk import Chunk

ATTEMPTS = 2  # A chunk may be damaged or deleted while the job runs. If that happens twice, it would go on happening.


def run_in_chunks(job: Job, workers: int | None, scheduler: str | None, observer: Observer) -> Tally:
    """Finish the job, whatever an earlier run left of it."""
    chunks, state = plan_chunks(job, plan_of(job).look_back), input_state(job)
    with open_store(job.output.destination, fingerprint(job), job.output.chunk_suffix) as store:
        receipts = _resume(store, len(chunks), observer)
        try:
            for _ in range(ATTEMPTS):
                observer.begin(job.expected_frames, sum(receipt.tally.frames for receipt in receipts.values()))
                if missing := [chunk for chunk in chunks if chunk.number not in receipts]:
                    _make(job, store, missing, workers, scheduler, observer)
                observer.finish()
                if input_state(job) != state:
                    store.keep_only([])
                    raise FramefillError(f"{job.source.path}: the input changed while it was being read")
                receipts = store.receipts()  # FFmpeg would take a bad chunk for the end of the video.
                if len(receipts) == len(chunks):
                    return _join(job, store, receipts)
            raise FramefillError(f"{store.folder}: chunks keep being damaged or deleted")
        except Cancelled:
            store.keep_only([])
            raise
        except BaseException:
            if store.has_receipts():
                observer.tell(f"The finished chunks are kept in {store.folder.name}: the same command carries on")
            raise


def _resume(store: Store, count: int, observer: Observer) -> dict[int, Receipt]:
    receipts = store.receipts()
    if receipts:
        observer.tell(f"Resuming: {len(receipts)} of {count} chunks are already done")
    elif store.has_receipts():
        observer.tell("Starting afresh: the earlier chunks are damaged, or from another input, settings or version")
    store.keep_only(receipts)
    return receipts


def _make(
    job: Job, store: Store, chunks: list[Chunk], workers: int | None, scheduler: str | None, observer: Observer
) -> None:
    if scheduler is not None:
        from framefill.jobs.chunked.cluster import encode_on_cluster

        encode_on_cluster(scheduler, job, store, chunks, workers or 1, observer)
        return
    for _, consecutive in groupby(enumerate(chunks), key=lambda pair: pair[1].number - pair[0]):
        encode_chunks(job, store, [chunk for _, chunk in consecutive], count_workers(workers), observer)


def _join(job: Job, store: Store, receipts: dict[int, Receipt]) -> Tally:
    total, parts = Tally(), []
    for number, receipt in receipts.items():
        total.extend(receipt.tally)
        job.source.recall(receipt.findings)
        if receipt.tally.frames:
            parts.append((store.chunk_path(number), receipt.tally.start))
    job.output.join(parts, total.end)
    return total
