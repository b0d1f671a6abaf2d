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
PIXELS_PER_TASK = 1_200_000
LARGEST_BATCH = 12
# A large frame pushes Python out of the processor's cache, and it is fetched again with its lock held. So each stage
# takes a few frames in its turn. Unlike a batch, they are shared among the threads. Longer turns cost too much memory.
PIXELS_PER_TURN = 8_400_000
LONGEST_TURN = 4

# OpenCV's threads would compete with a pool's. Pools may end in any order: the last takes back what the first put here.
_opencv_threads: list[int] = []
_opencv_lock = RLock()


def count_workers(asked: int | None) -> int:
    """By default the cores that this process may use, within its affinity and its container's quota."""
    if asked is not None and asked < 1:
        raise FramefillError(f"--workers must be at least 1, not {asked}")
    return asked or cv2.getNumberOfCPUs()


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Pool:
    """A context in which all stages of a stream share `workers` threads. One worker is the caller's own thread.

    `pixels` is the size of the frames. Unless it `is_eager`, it reads no further ahead than keeps its workers busy.
    """

    def __init__(self, workers: int, pixels: int, largest_batch: int = LARGEST_BATCH, is_eager: bool = False) -> None:
        self._workers = workers
        self._batch_size = min(max(PIXELS_PER_TASK // pixels, 1), largest_batch) if workers > 1 or is_eager else 1
        turn = min(PIXELS_PER_TURN // pixels, LONGEST_TURN, largest_batch) if is_eager else 1
        self._turn = max(turn // self._batch_size, 1) * self._batch_size
        self._executor = ThreadPoolExecutor(workers, thread_name_prefix="framefill")

    def __enter__(self) -> Self:
        with _opencv_lock:
            _opencv_threads.append(cv2.getNumThreads())
            cv2.setNumThreads(1)
        return self

    def __exit__(self, *error: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        with _opencv_lock:
            cv2.setNumThreads(_opencv_threads.pop())

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like the built-in `map`. A worker's exception is raised in the reader."""
        turns = batches(items, self._turn)
        if self._workers == 1:
            for turn in turns:
                yield from list(map(function, turn))
            return
        running: deque[Future[list[Result]]] = deque()
        for turn in turns:
            running += [self._executor.submit(list, map(function, batch)) for batch in batches(turn, self._batch_size)]
            while len(running) > self._workers:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
