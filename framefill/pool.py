"""Threads that work on a stream, in order and only a little ahead of its reader."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from threading import RLock
from typing import Self, TypeVar

import cv2

from framefill.errors import FramefillError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Handing a task to a thread costs as much as some of the work on a small frame, so small frames go in batches.
PIXELS_PER_TASK = 600_000
LARGEST_BATCH = 12
MOST_BY_DEFAULT = 8  # workers. More wait for Python's lock so much that a job gets slower.
LIVE_TASKS = 2  # for each pass over a live stream. Every further one would delay it by a frame.

# OpenCV's threads would compete with a pool's. Pools may end in any order: the last takes back what the first put here.
_opencv_threads: list[int] = []
_opencv_lock = RLock()


def count_workers(asked: int | None) -> int:
    """By default the cores that this process may use, within its affinity and its container's quota."""
    if asked is not None and asked < 1:
        raise FramefillError(f"--workers must be at least 1, not {asked}")
    return asked or min(cv2.getNumberOfCPUs(), MOST_BY_DEFAULT)


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Pool:
    """A context in which all passes over a stream share `workers` threads. One worker is the caller's own thread.

    It turns OpenCV's threads off, for the whole process. Where a user's code runs meanwhile, enter `closing(pool)`.

    `pixels` is the size of the frames. It reads no further ahead than keeps its workers busy, and less if `is_live`.
    """

    def __init__(self, workers: int, pixels: int, largest_batch: int = LARGEST_BATCH, is_live: bool = False) -> None:
        self._workers, self._ahead = workers, min(workers, LIVE_TASKS) if is_live else workers
        self._batch_size = 1 if is_live else min(max(PIXELS_PER_TASK // pixels, 1), largest_batch)
        self._executor = ThreadPoolExecutor(workers, thread_name_prefix="framefill")
        self._readers: list[ThreadPoolExecutor] = []
        self._is_live = is_live

    def __enter__(self) -> Self:
        with _opencv_lock:
            _opencv_threads.append(cv2.getNumThreads())
            cv2.setNumThreads(1)
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
        with _opencv_lock:
            cv2.setNumThreads(_opencv_threads.pop())

    def close(self) -> None:
        for executor in (self._executor, *self._readers):
            executor.shutdown(cancel_futures=True)

    def prefetch(self, items: Iterable[Item]) -> Iterator[Item]:
        """The same items, made a little early by a thread of their own. Close their source only after the pool.

        The caller makes the first, and all of a live stream: only there can Ctrl-C end a long wait.
        """
        if self._workers == 1 or self._is_live:
            yield from items
            return
        remaining = iter(items)
        self._readers.append(reader := ThreadPoolExecutor(1, thread_name_prefix="framefill-prefetch"))
        yield from islice(remaining, 1)
        waiting = batches(remaining, self._batch_size)
        coming = reader.submit(next, waiting, None)
        while batch := coming.result():
            coming = reader.submit(next, waiting, None)
            yield from batch

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like the built-in `map`. A worker's exception is raised in the reader."""
        if self._workers == 1:
            yield from map(function, items)
            return
        running: deque[Future[list[Result]]] = deque()
        for batch in batches(items, self._batch_size):
            running.append(self._executor.submit(list, map(function, batch)))
            if len(running) > self._ahead:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
