"""A caller's sample times, in whatever unit, as exact positions that count typical gaps."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, islice, pairwise
from typing import Any

from framefill.errors import FramefillError

SAMPLED_GAPS = 9
FINEST = 10**5  # Times that differ by less of a gap are the same, so 0.1 + 0.2 is the sample at 0.3.


class Clock:
    """Times may be numbers, `datetime`s or NumPy's, since they are only subtracted and divided."""

    def __init__(self, times: Iterable[Any]) -> None:
        with _naming("times"):
            remaining = iter(times)
            head = list(islice(remaining, SAMPLED_GAPS + 1))
            if not head:
                raise FramefillError("times is empty; it needs one time for each frame")
            if not all(earlier < later for earlier, later in pairwise(head)):
                raise FramefillError(f"times must rise, but they start with {', '.join(map(str, head))}")
            gaps = sorted(later - earlier for earlier, later in pairwise(head))
        self.origin, self.gap = head[0], gaps[(len(gaps) - 1) // 2] if gaps else 1
        self._times = chain(head, remaining)

    def position(self, time: Any, name: str) -> Fraction:
        with _naming(name):
            is_before = time < self.origin  # Unsigned numbers would wrap round.
            gaps = float((self.origin - time if is_before else time - self.origin) / self.gap)
            return Fraction(-gaps if is_before else gaps).limit_denominator(FINEST)

    def rate(self, per_unit: Fraction) -> Fraction:
        """A rate for each unit of time as one for each gap."""
        with _naming("times that go with fps"):
            return Fraction(float(per_unit) * float(self.gap)).limit_denominator(FINEST)

    def source_intervals(self) -> Iterator[tuple[Fraction, Fraction]]:
        """Where each sample starts and how long it lasts. The last lasts a typical gap."""
        positions = (self.position(time, "times") for time in self._times)
        start = next(positions)
        for number, end in enumerate(positions, 1):
            if end <= start:
                raise FramefillError(f"times must rise, but that of frame {number} does not")
            yield start, end - start
            start = end
        yield start, Fraction(1)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise FramefillError(f"{name} must be finite numbers or dates of one kind: {error}") from error
