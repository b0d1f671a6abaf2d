"""The frames that wait for the player, and how much work each new one may cost."""

from collections import deque
from collections.abc import Callable
from threading import Condition, Thread
from time import monotonic

from framefill.errors import ReaderLeft

LOW, HIGH = 0.35, 0.95  # shares of a full reserve
SETTLING = 0.25  # of a full reserve: so many frames are made before a further step down
LONGEST_PATIENCE = 30  # full reserves


class PlaybackBuffer:
    """A bounded queue that a thread empties into the player. It starts once it is full, or the film is over."""

    def __init__(self, send: Callable[[list[bytes]], None], capacity: int) -> None:
        self.capacity, self.longest_wait = capacity, 0.0
        self._send, self._waiting = send, deque[list[bytes]]()
        self._changed, self._is_over, self._has_left, self._has_begun = Condition(), False, False, False
        self._thread = Thread(target=self._empty, name="framefill-player", daemon=True)
        self._thread.start()

    @property
    def share(self) -> float:
        """How full it is. While it fills for the first time, nothing is at risk."""
        return len(self._waiting) / self.capacity if self._has_begun else 1

    def put(self, parts: list[bytes]) -> None:
        with self._changed:
            self._changed.wait_for(lambda: len(self._waiting) < self.capacity or self._has_left)
            if self._has_left:
                raise ReaderLeft("the player was closed")
            self._waiting.append(parts)
            self._has_begun |= len(self._waiting) == self.capacity
            self._changed.notify_all()

    def finish(self) -> None:
        with self._changed:
            self._is_over = self._has_begun = True
            self._changed.notify_all()
        self._thread.join()

    def _empty(self) -> None:
        while (parts := self._take()) is not None:
            try:
                self._send(parts)
            except (OSError, ValueError):  # A closed pipe is reported in several ways.
                with self._changed:
                    self._has_left = True
                    self._changed.notify_all()
                return

    def _take(self) -> list[bytes] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._has_begun)
            began = monotonic()
            self._changed.wait_for(lambda: self._waiting or self._is_over)
            self.longest_wait = max(self.longest_wait, monotonic() - began)
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None


class Governor:
    """Chooses a `level`, from 0 for the best frames to `lowest` for no new ones, by how full the reserve is."""

    def __init__(self, lowest: int, capacity: int) -> None:
        self.level, self._lowest, self._capacity = 0, lowest, capacity
        self._frames, self._patience = 0, 1.0

    def observe(self, share: float) -> None:
        """Called for each frame."""
        self._frames += 1
        since = self._frames / self._capacity
        if share < LOW and self.level < self._lowest and since > SETTLING:
            # A level that has just failed is not tried again so soon, unless it is the last with new frames.
            self._patience = min(4 * self._patience, LONGEST_PATIENCE) if since < LONGEST_PATIENCE else 1
            self.level, self._frames = self.level + 1, 0
        elif share > HIGH and self.level and since > (SETTLING if self.level == self._lowest else self._patience):
            self.level, self._frames = self.level - 1, 0
