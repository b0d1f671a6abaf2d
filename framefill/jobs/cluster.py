"""Chunks on a Dask cluster. Dask schedules them, and gives a lost worker's chunks to another."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from framefill.errors import FramefillError
from framefill.jobs.chunks import Chunk
from framefill.jobs.encode import encode_chunks
from framefill.jobs.fingerprint import sample, versions
from framefill.jobs.job import Job
from framefill.jobs.report import Observer
from framefill.jobs.store import Receipt, Store

try:
    from distributed import Client, KilledWorker, as_completed
except ImportError as error:
    raise FramefillError("--scheduler needs Dask: install framefill with its extra, framefill[cluster]") from error

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Requirements:
    """What a worker must have. `token` is a new file in the work folder: only a shared folder shows it."""

    versions: str
    input: Path
    input_sample: str
    token: Path

    def problem(self) -> str | None:
        """What this machine lacks, if anything."""
        if versions() != self.versions:
            return f"has {versions()}, not {self.versions}"
        if not self.input.exists() or sample(self.input) != self.input_sample:
            return f"does not see the same {self.input}: the input must be on a shared path"
        try:
            self.token.open("r+b").close()
        except OSError:
            return f"cannot write to {self.token.parent}: the output must be on a shared path"
        return None


def encode_on_cluster(
    address: str, job: Job, store: Store, chunks: list[Chunk], workers: int, observer: Observer
) -> Iterator[tuple[int, Receipt]]:
    """Check the cluster's workers, then yield each chunk's number and receipt as one of them finishes it."""
    input = job.source.path
    needs = Requirements(versions(), input, sample(input), store.folder / f"{uuid4().hex}.token")
    needs.token.touch()
    with _connect(address) as client:
        _check_workers(client, address, needs)
        futures = {
            client.submit(_encode, job, store, chunk, workers, needs, pure=False, priority=-chunk.number): chunk.number
            for chunk in chunks
        }
        for future in as_completed(futures):
            number = futures.pop(future)
            try:
                receipt = future.result()
            except KilledWorker as error:
                raise FramefillError(
                    f"chunk {number} killed every worker that took it: do they lack memory?"
                ) from error
            except CancelledError as error:
                raise FramefillError(f"lost the Dask scheduler at {address}: run again to carry on") from error
            future.release()  # Or Dask would make the chunk again if the worker that holds its receipt were lost.
            observer.advance(receipt.tally.frames)
            yield number, receipt


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise FramefillError(f"--scheduler: cannot connect to {address}: {error}") from error


def _check_workers(client: Client, address: str, needs: Requirements) -> None:
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
    except TimeoutError as error:
        raise FramefillError(f"the Dask scheduler at {address} has no workers") from error
    for worker, problem in client.run(needs.problem, on_error="return").items():
        if isinstance(problem, Exception):
            problem = f"cannot run {needs.versions}: {problem}"
        if problem:
            raise FramefillError(f"the Dask worker at {worker} {problem}")


def _encode(job: Job, store: Store, chunk: Chunk, workers: int, needs: Requirements) -> Receipt:
    if problem := needs.problem():  # This worker may have joined after the check.
        raise FramefillError(f"a Dask worker {problem}")
    return encode_chunks(job, store, [chunk], workers, Observer())[0]
