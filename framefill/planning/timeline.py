"""When the output's frames fall, in exact fractions of a second."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil
from typing import Generic, Protocol, TypeVar

from framefill.errors import FramefillError
from framefill.pace import Pace
from framefill.parsing import LARGEST_FACTOR
from framefill.settings import Settings

DEFAULT_FACTOR = 2

# A frame that stays up longer than this is a real pause, and is held. Repair fills the shorter stalls.
PAUSE_SECONDS = Fraction(1)
PAUSE_SECONDS_IN_REPAIR = Fraction(3, 10)
PAUSE_FRAMES = 4


class Span(Protocol):
    """A stretch of the source, given as the times of its frames and then its end."""

    @property
    def times(self) -> Sequence[Fraction]: ...


AnySpan = TypeVar("AnySpan", bound=Span)


@dataclass(frozen=True)
class Instant(Generic[AnySpan]):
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
        pace: How source time becomes output time. A ramp needs a constant rate.
        repair: Whether a short gap in the source's timestamps counts as the frames that are missing from it.
    """

    source_rate: Fraction
    rate: Fraction
    constant: bool
    pace: Pace = Pace()  # noqa: RUF009
    repair: bool = False

    @property
    def factor(self) -> Fraction:
        """Output frames per source frame, where it plays slowest."""
        return self.rate * self.pace.slowest / self.source_rate

    @property
    def pause(self) -> Fraction:
        return max(PAUSE_SECONDS_IN_REPAIR if self.repair else PAUSE_SECONDS, PAUSE_FRAMES / self.source_rate)

    def slots(self, times: Iterable[Fraction]) -> Iterator[tuple[Fraction, Fraction]]:
        """The start and end of each source frame, counting those that repair puts back."""
        for start, end in pairwise(times):
            if self.repair and end - start <= self.pause:
                count = max(round((end - start) * self.source_rate), 1)
                yield from pairwise(start + (end - start) * n / count for n in range(count + 1))
            else:
                yield start, end

    def moments(
        self, spans: Iterable[AnySpan], slots_before: int = 0, until: Fraction | None = None
    ) -> Iterator[Instant[AnySpan]]:
        """Place frames in consecutive spans, from 0 `until` the clip's end. N frames become round(N * factor).

        To start in mid-clip at a variable rate, say how many slots came before.
        """
        factor, pace, period = self.factor, self.pace, 1 / self.rate

        def moment(span: AnySpan, number: int, source_time: Fraction, following: Fraction) -> Instant[AnySpan]:
            if self.constant:
                return Instant(span, source_time, number * period, period)
            return Instant(span, source_time, pace.output_time(source_time), (following - source_time) * pace.slowest)

        # A frame waits for the next: that gives its duration, and the last may prove one too many.
        waiting: list[tuple[AnySpan, int, Fraction]] = []
        high, end = slots_before * factor, Fraction(0)
        for span, start, end in self._slots_in(spans, until):
            low = pace.output_time(start) * self.rate if self.constant else high
            high = pace.output_time(end) * self.rate if self.constant else high + factor
            seconds_per_frame = (end - start) / (high - low)
            for number in range(ceil(low), ceil(high)):
                if pace.is_steady or number == low:
                    waiting.append((span, number, start + (number - low) * seconds_per_frame))
                else:
                    waiting.append((span, number, max(pace.source_time(number * period), start)))
                if len(waiting) > 2:
                    yield moment(*waiting.pop(0), following=waiting[0][2])
        if waiting and ceil(high) > max(round(high), 1):
            waiting.pop()
        while waiting:
            yield moment(*waiting.pop(0), following=waiting[0][2] if waiting else end)

    def _slots_in(
        self, spans: Iterable[AnySpan], until: Fraction | None
    ) -> Iterator[tuple[AnySpan, Fraction, Fraction]]:
        """Frames outside the clip serve only as neighbours."""
        for span in spans:
            for start, end in self.slots(span.times):
                if end > 0 and (until is None or start < until):
                    yield span, max(start, Fraction(0)), min(end, until or end)
                if until and end >= until:
                    return


def plan_timeline(
    settings: Settings, source_rate: Fraction, constant: bool, fields_per_frame: int = 1, pace: Pace | None = None
) -> Timeline:
    """The timeline that the settings ask for. A factor counts whole frames, so 25i doubled is its own 50 fields."""
    pace = pace or Pace.steady(settings.slow)
    keeps_rate = settings.repair or settings.replace or settings.ramp or settings.shutter or pace.stretches
    if settings.fps is not None:
        rate = settings.fps
    elif settings.factor is None and keeps_rate:
        rate = source_rate
    else:
        rate = source_rate * (settings.factor or DEFAULT_FACTOR) / fields_per_frame
    constant = constant or bool(settings.fps or settings.ramp or settings.shutter)
    timeline = Timeline(source_rate, rate, constant, pace.fitted(1 / rate), settings.repair)
    if timeline.factor > LARGEST_FACTOR:
        asked = ["--fps" if settings.fps else "--factor", *["--ramp" if settings.ramp else "--slow"] * pace.stretches]
        raise FramefillError(
            f"{' with '.join(asked)} needs a factor of {float(timeline.factor):g}, and the limit is {LARGEST_FACTOR}"
        )
    return timeline
