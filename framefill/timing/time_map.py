"""The map from the source's clock to the output's: a constant slow-down, or a ramp."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Self, TypeVar

PRECISION = 2**40  # of a time within an ease, as a fraction of its length
ZERO, ONE = Fraction(0), Fraction(1)
STEEPEST_PADDING = Fraction(15, 8)  # the slope of `_smootherstep` in its middle

Real = TypeVar("Real", float, Fraction)


class Padding(NamedTuple):
    """Output time that is added, or if negative saved, smoothly between two source times within one ease."""

    start: Fraction
    end: Fraction
    seconds: Fraction

    def until(self, time: Fraction) -> Fraction:
        return self.seconds * _smootherstep(min(max((time - self.start) / (self.end - self.start), ZERO), ONE))


@dataclass(frozen=True)
class TimeMap:
    """At each of the `points`, a source time and how many times slower it plays there. Both clocks start at 0.

    Between two points the slow-down eases by 3u² - 2u³, and outside them it is constant. So output time is a
    polynomial of source time, and exact.
    """

    points: tuple[tuple[Fraction, Fraction], ...] = ((ZERO, ONE),)
    paddings: tuple[Padding, ...] = ()

    @classmethod
    def steady(cls, slow: Fraction) -> Self:
        return cls(((ZERO, slow),))

    @cached_property
    def is_steady(self) -> bool:
        return len({slow for _, slow in self.points}) == 1

    @cached_property
    def slowest(self) -> Fraction:
        return max(slow for _, slow in self.points)

    @property
    def stretches(self) -> bool:
        return not self.is_steady or self.slowest != 1

    def later_by(self, seconds: Fraction) -> "TimeMap":
        paddings = (Padding(start + seconds, end + seconds, added) for start, end, added in self.paddings)
        return TimeMap(tuple((time + seconds, slow) for time, slow in self.points), tuple(paddings))

    def fitted(self, period: Fraction) -> "TimeMap":
        """Pad the eases by less than a `period`, so that every constant stretch is in step with the output's frames.

        Otherwise an ease ends between two of them, and no later frame is the source's own.
        """
        time_map, eases, last = self, [], self.points[-1]
        for (start, slow), (end, following) in pairwise([*self.points, (last[0] + 1, last[1])]):
            if slow != following and end > 0:
                eases.append((max(start, ZERO), end, min(slow, following)))
            elif eases:
                late = (time_map.output_time(start) - slow * start) % period
                first, stop, least = max(eases, key=lambda ease: self.output_time(ease[1]) - self.output_time(ease[0]))
                can_hurry = late <= period / 2 and late * STEEPEST_PADDING <= (stop - first) * least / 2
                padding = Padding(first, stop, -late if can_hurry else period - late)
                time_map, eases = replace(time_map, paddings=(*time_map.paddings, padding)) if late else time_map, []
        return time_map

    def output_time(self, time: Fraction) -> Fraction:
        return time * self.slowest if self.is_steady else self._integral(time) - self._origin

    def length(self, source_length: Fraction) -> Fraction:
        return self.output_time(source_length)

    def source_time(self, time: Fraction) -> Fraction:
        """The inverse. It is exact wherever the speed is constant, and never too late."""
        if self.is_steady:
            return time / self.slowest
        (start, slow), (end, following), passed = self._stretch(bisect_right(self._knots, time + self._origin))
        remaining = time + self._origin - passed
        if slow == following:
            return start + remaining / slow
        wanted, first, change = float(remaining / (end - start)), float(slow), float(following - slow)
        padding = self._padding_of.get(end, Padding(start, end, ZERO))
        skipped, added = float((padding.start - start) / (end - start)), float(padding.seconds / (end - start))

        def reached(step: int) -> float:
            phase = step / PRECISION
            return _eased(phase, first, change) + added * _smootherstep(max(phase - skipped, 0.0) / (1 - skipped))

        above = bisect_right(range(PRECISION), wanted, key=reached)
        return start + (end - start) * Fraction(max(above - 2, 0), PRECISION)

    def formula(self, time: str) -> str:
        """`output_time` in the language of FFmpeg's expressions."""
        terms = [f"{float(self.points[0][1])!r}*st(0,{time})", repr(float(self.points[0][1] * -self.points[0][0]))]
        for (start, slow), (end, following) in pairwise(self.points):
            phase = _phase_formula(start, end)
            eased = f"{float(end - start)!r}*pow({phase},3)*(1-{phase}/2)"
            terms.append(f"{float(following - slow)!r}*({eased}+max(ld(0)-({float(end)!r}),0))")
        for start, end, added in self.paddings:
            terms.append(f"{float(added)!r}*pow(st(1,{_phase_formula(start, end)}),3)*(10+ld(1)*(6*ld(1)-15))")
        return "(" + "+".join(f"({term})" for term in (*terms, repr(float(-self._origin)))) + ")"

    @cached_property
    def _knots(self) -> list[Fraction]:
        """The output time from the first point to each."""
        lengths = (
            (end - start) * (slow + following) / 2 + self._padded(end, end)
            for (start, slow), (end, following) in pairwise(self.points)
        )
        return list(accumulate(lengths, initial=ZERO))

    @cached_property
    def _padding_of(self) -> dict[Fraction, Padding]:
        """By the end of its ease."""
        return {padding.end: padding for padding in self.paddings}

    def _padded(self, ease_end: Fraction, time: Fraction) -> Fraction:
        return padding.until(time) if (padding := self._padding_of.get(ease_end)) else ZERO

    @cached_property
    def _origin(self) -> Fraction:
        return self._integral(ZERO)

    def _stretch(self, passed: int) -> tuple[tuple[Fraction, Fraction], tuple[Fraction, Fraction], Fraction]:
        """The points on either side once so many are passed, and the first one's knot."""
        before = max(passed - 1, 0)
        return self.points[before], self.points[min(passed, len(self.points) - 1)], self._knots[before]

    def _integral(self, time: Fraction) -> Fraction:
        (start, slow), (end, following), passed = self._stretch(bisect_right(self.points, time, key=lambda p: p[0]))
        if slow == following:
            return passed + (time - start) * slow
        phase = (time - start) / (end - start)
        return passed + (end - start) * _eased(phase, slow, following - slow) + self._padded(end, time)


def _eased(phase: Real, slow: Real, change: Real) -> Real:
    return phase * slow + change * phase**3 * (1 - phase / 2)


def _smootherstep(phase: Real) -> Real:
    return phase**3 * (10 + phase * (6 * phase - 15))


def _phase_formula(start: Fraction, end: Fraction) -> str:
    return f"clip((ld(0)-({float(start)!r}))/{float(end - start)!r},0,1)"
