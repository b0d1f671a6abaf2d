"""Any map of time: keyframes of output time against source time, which may stand still, go back and jump."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from framefill.timing.time_map import ONE, ZERO, TimeMap

TICK = Fraction(1, 10**6)  # seconds, to which the map is inverted
SMALLEST_JUMP = Fraction(1, 20)  # seconds. Fitting a part to whole frames moves its end by less.
STEEPEST_END = 2  # of an eased part, in its mean speeds. At 3, it would come to a stop in its middle.


class Part(NamedTuple):
    """From `start` to `end` of the output, the source plays from `first` to `last`.

    It follows a cubic Hermite curve. `ease` has the speeds at its two ends, as multiples of the mean.
    """

    start: Fraction
    end: Fraction
    first: Fraction
    last: Fraction
    ease: tuple[Fraction, Fraction] = (ONE, ONE)

    @property
    def speed(self) -> Fraction:
        return (self.last - self.first) / (self.end - self.start)

    @property
    def direction(self) -> int:
        return (self.last > self.first) - (self.last < self.first)

    def source_time(self, time: Fraction) -> Fraction:
        """Outside the part, it goes on at the mean speed."""
        phase, (into, out_of) = (time - self.start) / (self.end - self.start), self.ease
        if 0 < phase < 1:
            phase += phase * (1 - phase) * ((into - 1) * (1 - phase) - (out_of - 1) * phase)
        return self.first + (self.last - self.first) * phase

    def leads_to(self, later: "Part") -> bool:
        return abs(later.first - self.last) < SMALLEST_JUMP


@dataclass(frozen=True)
class Run:
    """Parts that go one way without a jump. As a `TimeMap` does, it maps two rising clocks that start at 0."""

    parts: tuple[Part, ...]

    @cached_property
    def whole(self) -> Part:
        return Part(self.parts[0].start, self.parts[-1].end, self.parts[0].first, self.parts[-1].last)

    def source_time(self, time: Fraction) -> Fraction:
        time += self.whole.start
        return (_part_at(self.parts, time).source_time(time) - self.whole.first) * self.whole.direction

    def output_time(self, time: Fraction) -> Fraction:
        """The inverse, within the run."""
        length = self.whole.end - self.whole.start
        if not 0 < time < abs(self.whole.last - self.whole.first):
            return length if time > 0 else ZERO
        return TICK * bisect_left(range(length // TICK), time, key=lambda ticks: self.source_time(ticks * TICK))


@dataclass(frozen=True)
class Keyframes:
    """The `parts` fill the output, whose frames last a `period`. The source ends at `source_end`."""

    parts: tuple[Part, ...]
    period: Fraction
    source_end: Fraction

    is_steady = False
    stretches = True

    @cached_property
    def slowest(self) -> Fraction:
        return max((1 / abs(part.speed) for part in self.parts if part.direction), default=ONE)

    @cached_property
    def runs(self) -> list[Run]:
        runs: list[list[Part]] = []
        for part in self.parts:
            if not (runs and runs[-1][-1].direction == part.direction and runs[-1][-1].leads_to(part)):
                runs.append([])
            runs[-1].append(part)
        return [Run(tuple(parts)) for parts in runs]

    def length(self, source_length: Fraction) -> Fraction:
        """The output ends at the last keyframe, however long the source is."""
        return self.parts[-1].end

    def source_time(self, time: Fraction) -> Fraction:
        """The frame at `time` shows the earliest moment that it covers, so a reversed clip has the same frames."""
        part = _part_at(self.parts, time)
        shown = part.source_time(min(time + self.period, part.end) if part.direction < 0 else time)
        return shown if shown < self.source_end else max(self.source_end - self.period, ZERO)

    def output_time(self, time: Fraction) -> Fraction:
        """When a time of the source first shows, or 0 if it never does."""
        return next(self.spans(time, time + self.period), (ZERO, ZERO))[0]

    def spans(self, start: Fraction, end: Fraction) -> Iterator[tuple[Fraction, Fraction]]:
        """Each stretch of the output that shows the source's time from `start` to `end`."""
        found: list[tuple[Fraction, Fraction]] = []
        for run in self.runs:
            whole = run.whole
            if whole.direction:
                times = (run.output_time((time - whole.first) * whole.direction) for time in (start, end))
                since, until = sorted(whole.start + time for time in times)
            else:
                since, until = whole.start, whole.end if start <= self.source_time(whole.start) < end else whole.start
            if since < until:
                found.append((found.pop()[0] if found and found[-1][1] == since else since, until))
        return iter(found)


AnyTimeMap = TimeMap | Keyframes


def eased(parts: Sequence[Part]) -> Iterator[Part]:
    """A part is steady if it stands still, plays at the source's speed or has that of a neighbour.

    The others ease from the speed before them to the one after, and never overshoot (Fritsch and Butland, 1984).
    """
    before = [None, *(earlier if earlier.leads_to(later) else None for earlier, later in pairwise(parts))]
    after = [*(later if earlier.leads_to(later) else None for earlier, later in pairwise(parts)), None]
    steady = {
        part
        for part, *near in zip(parts, before, after, strict=True)
        if abs(part.speed) in (0, 1, *(other.speed * part.direction for other in near if other))
    }

    def speed_beside(part: Part, other: Part | None) -> Fraction:
        if other is None or part in steady:
            return ONE
        ratio = max(other.speed / part.speed, ZERO)
        return min(ratio, Fraction(STEEPEST_END)) if other in steady else 2 * ratio / (1 + ratio)

    for part, earlier, later in zip(parts, before, after, strict=True):
        yield part._replace(ease=(speed_beside(part, earlier), speed_beside(part, later)))


def _part_at(parts: Sequence[Part], time: Fraction) -> Part:
    return parts[max(bisect_right(parts, time, key=lambda part: part.start) - 1, 0)]
