"""A part of the output that can be made alone."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Chunk:
    """The output's frames from `start` until `stop`. The last chunk has no stop, since lengths are estimates.

    To make them, read the source from the time `read_from`. That many of the source intervals, `intervals_before`,
    and of the source's frames, `frames_before`, precede it.
    """

    number: int = 0
    start: Fraction = Fraction(0)
    stop: Fraction | None = None
    read_from: Fraction = Fraction(0)
    intervals_before: int = 0
    frames_before: int = 0

    def holds(self, time: Fraction) -> bool:
        return self.start <= time and (self.stop is None or time < self.stop)


WHOLE = Chunk()
