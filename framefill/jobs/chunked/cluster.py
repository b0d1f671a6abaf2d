"""Chunks on a Dask cluster. Dask schedules them, and gives a lost worker's chunks to another."""

import logging
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from framefill.errors import FramefillError
from framefill.jobs.chunked.encode import encode_chunks
from framefill.jobs.chunked.fingerprint import content, input_files, model_content, versions
from framefill.jobs.chunked.store import Store
from framefill.jobs.job import Job
from framefill.jobs.report import Observer
from framefill.timing.chunk import Chunk

try:
    from distributed import Client, KilledWorker, as_completed
    from distributed.comm import CommClosedError
    from distributed.utils import silence_logging_cmgr
except ImportError as error:
    raise FramefillError("--scheduler needs Dask: install framefill with its extra, framefill[cluster]") from error

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Requirements:
    """What a worker must have. `token` is a new file in the work folder: only a shared folder shows it."""

    versions: str
    input: Path
    input_content: str
    token: Path
    model_content: str | None = None

    def problem(self, files: tuple[Path, ...]) -> str | None:
        """What this machine lacks, if anything. `files` are those of the input."""
        if versions() != self.versions:
            return f"has {versions()}, not {self.versions}"
        if _content_here(files, self.token) != self.input_content:
            return f"does not see the same {self.input}: the input must be on a shared path"
        try:
            self.token.open("r+b").close()
        except OSError:
            return f"cannot write to {self.token.parent}: the output must be on a shared path"
        return None


@lru_cache(maxsize=8)
def _content_here(files: tuple[Path, ...], token: Path) -> str | None:
    """The `token` is new in each run, so a worker reads the input once for a run, and not for each chunk."""
    try:
        return content(files)
    except OSError:
        return None


def encode_on_cluster(
    address: str, job: Job, store: Store, chunks: list[Chunk], workers: int, observer: Observer
) -> None:
    """Check the cluster's workers, then have them save the chunks."""
    files = input_files(job)
    needs = Requirements(versions(), job.source.path, content(files), store.temporary_path(), model_content(job))
    needs.token.touch()
    # Dask would log a traceback for each failure that it also raises.
    with silence_logging_cmgr(logging.CRITICAL), _connect(address) as client:
        try:
            _check_cluster(client, needs, files, observer)
            # A job holds the time of every frame, so it travels once. Unlike scattered data, a task outlives a worker.
            shared = client.submit(_unchanged, job, pure=False)
            tasks = as_completed(loop=client.loop)
            for chunk in chunks:
                tasks.add(
                    client.submit(_encode, shared, store, chunk, workers, needs, pure=False, priority=-chunk.number)
                )
            for task in tasks:
                observer.advance(task.result())
                task.release()  # Or Dask would make the chunk again if the worker that holds its result were lost.
        except KilledWorker as error:
            raise FramefillError("a chunk killed every Dask worker that took it: do they lack memory?") from error
        except (CancelledError, CommClosedError) as error:
            raise FramefillError(f"lost the Dask scheduler at {address}") from error


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise FramefillError(f"--scheduler: cannot connect to {address}: {error}") from error


def _check_cluster(client: Client, needs: Requirements, files: tuple[Path, ...], observer: Observer) -> None:
    if not client.nthreads():
        observer.tell("Waiting for a Dask worker to join")
        client.wait_for_workers(1)
    for worker, problem in client.run(needs.problem, files, on_error="return").items():
        if isinstance(problem, Exception):
            problem = f"cannot run {needs.versions}: {problem}"
        if problem:
            raise FramefillError(f"the Dask worker at {worker} {problem}")
    try:
        client.run_on_scheduler(versions)  # It has to load the tasks that it hands out.
    except ImportError as error:
        raise FramefillError(f"the Dask scheduler needs framefill too: {error}") from error


def _unchanged(job: Job) -> Job:
    return job


def _has_model(job: Job, needs: Requirements) -> bool:
    try:
        return model_content(job) == needs.model_content
    except OSError:
        return False


def _encode(job: Job, store: Store, chunk: Chunk, workers: int, needs: Requirements) -> int:
    if problem := needs.problem(input_files(job)):  # This worker may have joined after the check.
        raise FramefillError(f"a Dask worker {problem}")
    if not _has_model(job, needs):
        raise FramefillError(f"a Dask worker does not see the same model {job.settings.model}: put it on a shared path")
    return encode_chunks(job, store, [chunk], workers, Observer())
