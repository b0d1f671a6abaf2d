"""When the output's frames fall, in exact fractions of a second."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Generic, NamedTuple, Protocol, TypeVar

from framefill.timing.keyframes import AnyTimeMap
from framefill.timing.time_map import ZERO, TimeMap

# A frame that stays up longer than this is a real pause, and is held. Repair fills the shorter stalls.
PAUSE_SECONDS = Fraction(1)
PAUSE_SECONDS_IN_REPAIR = Fraction(3, 10)
PAUSE_FRAMES = 4


class Span(Protocol):
    """A stretch of the source, given as the times of its frames and then its end."""

    @property
    def times(self) -> Sequence[Fraction]: ...


AnySpan = TypeVar("AnySpan", bound=Span)


class OutputSlot(NamedTuple, Generic[AnySpan]):
    """An output frame: it shows `source_time`, which lies in `span`, from `time` for `duration`.

    One that `is_partial` is averaged with those that follow, up to the first that is not.
    """

    span: AnySpan
    source_time: Fraction
    time: Fraction
    duration: Fraction
    is_partial: bool = False


@dataclass(frozen=True)
class Timeline:
    """The rule that places output frames. Both clocks start at 0.

    Attributes:
        source_rate: The source's nominal frames per second.
        rate: The output's.
        constant: Whether frames fall evenly at `rate`. If not, each source frame gets an equal number of them.
        time_map: How source time becomes output time. A ramp needs a constant rate. Keyframes place no slots.
        repair: Whether a short gap in the source's timestamps counts as the frames that are missing from it.
    """

    source_rate: Fraction
    rate: Fraction
    constant: bool
    time_map: AnyTimeMap = TimeMap()  # noqa: RUF009
    repair: bool = False

    @cached_property
    def factor(self) -> Fraction:
        """Output frames per source frame, where it plays slowest."""
        return self.rate * self.time_map.slowest / self.source_rate

    @property
    def pause(self) -> Fraction:
        return max(PAUSE_SECONDS_IN_REPAIR if self.repair else PAUSE_SECONDS, PAUSE_FRAMES / self.source_rate)

    def source_intervals(self, times: Iterable[Fraction]) -> Iterator[tuple[Fraction, Fraction]]:
        """The start and end of each source frame, counting those that repair puts back."""
        for start, end in pairwise(times):
            if self.repair and end - start <= self.pause:
                count = max(round((end - start) * self.source_rate), 1)
                yield from pairwise(start + (end - start) * n / count for n in range(count + 1))
            else:
                yield start, end

    def slots(
        self, spans: Iterable[AnySpan], intervals_before: int = 0, until: Fraction | None = None
    ) -> Iterator[OutputSlot[AnySpan]]:
        """Place frames in consecutive spans, from 0 `until` the clip's end. N frames become round(N * factor).

        To start in mid-clip at a variable rate, say how many source intervals came before.
        """
        time_map, period = self.time_map, 1 / self.rate

        def slot(span: AnySpan, number: int, source_time: Fraction, following: Fraction) -> OutputSlot[AnySpan]:
            if self.constant:
                return OutputSlot(span, source_time, number * period, period)
            return OutputSlot(
                span, source_time, time_map.output_time(source_time), (following - source_time) * time_map.slowest
            )

        # A frame waits for the next: that gives its duration, and the last may prove one too many.
        waiting: list[tuple[AnySpan, int, Fraction]] = []
        end = ZERO
        for span, start, end in self._intervals_in(spans, until):
            for number, source_time in self._place(start, end, intervals_before):
                waiting.append((span, number, source_time))
                if len(waiting) > 2:
                    yield slot(*waiting.pop(0), following=waiting[0][2])
            intervals_before += 1
        if waiting and ceil(length := self._position(end, intervals_before)) > max(round(length), 1):
            waiting.pop()
        while waiting:
            yield slot(*waiting.pop(0), following=waiting[0][2] if waiting else end)

    def _position(self, time: Fraction, intervals_before: int) -> Fraction:
        """Where a source frame's time falls, in output frames."""
        return self.time_map.output_time(time) * self.rate if self.constant else intervals_before * self.factor

    def _place(self, start: Fraction, end: Fraction, intervals_before: int) -> Iterator[tuple[int, Fraction]]:
        """The number and the source time of each output frame in one source interval."""
        low, high = self._position(start, intervals_before), self._position(end, intervals_before + 1)
        for number in range(ceil(low), ceil(high)):
            if low == number:
                yield number, start
            elif not self.constant:
                yield number, start + (number - low) * (end - start) / self.factor
            else:
                yield number, max(self.time_map.source_time(number / self.rate), start)

    def _intervals_in(
        self, spans: Iterable[AnySpan], until: Fraction | None
    ) -> Iterator[tuple[AnySpan, Fraction, Fraction]]:
        """Frames outside the clip serve only as neighbours."""
        for span in spans:
            for start, end in self.source_intervals(span.times):
                if end > 0 and (until is None or start < until):
                    yield span, max(start, ZERO), min(end, until) if until else end
                if until and end >= until:
                    return
