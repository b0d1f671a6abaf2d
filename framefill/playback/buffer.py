"""The frames that wait for the player, and how much work each new one may cost."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Condition, Thread
from time import monotonic
from typing import Generic, TypeVar

from framefill.errors import ReaderLeft

LOW, HIGH = 0.35, 0.95  # fractions of a full buffer
SETTLING = 0.25  # of a full buffer: so many frames are made before a further step down
LONGEST_PATIENCE = 30  # full buffers
FILLING_SECONDS = 4  # for which a buffer that started early is judged by whether it gains

Item = TypeVar("Item")


class PlaybackBuffer(Generic[Item]):
    """A bounded queue of frames that a thread empties into the player, which shows `rate` of them a second.

    It starts once it holds `start_at` frames, by default when it is full, or when the film is over.
    """

    def __init__(self, send: Callable[[Item], None], capacity: int, rate: float, start_at: int | None = None) -> None:
        self.capacity, self.longest_wait = capacity, 0.0
        self._send, self._waiting, self._rate, self._start_at = send, deque[Item](), rate, start_at or capacity
        self._changed, self._is_over, self._has_left, self._was_full = Condition(), False, False, False
        self._count, self._began = 0, 0.0
        Thread(target=self._empty, name="framefill-player", daemon=True).start()

    @property
    def fullness(self) -> float:
        """How full it is. Before it starts nothing is at risk, and just after that it need only keep half its lead."""
        if not self._began:
            return 1
        elapsed = monotonic() - self._began
        if not self._was_full and elapsed < FILLING_SECONDS:
            lead = self._count - elapsed * self._rate
            return min(LOW + (lead - self._start_at / 2) / self.capacity, HIGH)
        return len(self._waiting) / self.capacity

    def put(self, frame: Item) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < self.capacity or self._has_left)
            if self._has_left:
                raise ReaderLeft("the player was closed")
            self._waiting.append(frame)
            self._count += 1
            self._was_full |= len(self._waiting) == self.capacity
            if self._count == self._start_at:
                self._began = monotonic()
            self._changed.notify_all()

    def finish(self) -> None:
        """Wait until all is sent."""
        with self._changed:
            self._is_over = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._has_left)

    def abandon(self) -> None:
        """Send no more."""
        with self._changed:
            self._has_left = True
            self._waiting.clear()
            self._changed.notify_all()

    def _empty(self) -> None:
        with suppress(OSError, ValueError):  # A closed pipe is reported in several ways.
            while (frame := self._take()) is not None:
                self._send(frame)
        self.abandon()

    def _take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._began or self._is_over or self._has_left)
            began = monotonic()
            self._changed.wait_for(lambda: self._waiting or self._is_over or self._has_left)
            self.longest_wait = max(self.longest_wait, monotonic() - began)
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None


class Governor:
    """Chooses a `level`, from 0 for the best frames to `lowest` for no new ones, by how full the buffer is."""

    def __init__(self, lowest: int, capacity: int) -> None:
        self.level, self._lowest, self._capacity = 0, lowest, capacity
        self._frames, self._patience = 0, 1.0

    def observe(self, fullness: float) -> None:
        """Called for each frame."""
        self._frames += 1
        since = self._frames / self._capacity
        if fullness < LOW and self.level < self._lowest and since > SETTLING:
            # A level that has just failed is not tried again so soon, unless it is the last with new frames.
            self._patience = min(4 * self._patience, LONGEST_PATIENCE) if since < LONGEST_PATIENCE else 1
            self.level, self._frames = self.level + 1, 0
        elif fullness > HIGH and self.level and since > (SETTLING if self.level == self._lowest else self._patience):
            self.level, self._frames = self.level - 1, 0
