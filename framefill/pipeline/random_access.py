"""The chain's frames in any order. Each depends on a bounded window, so only that window is read."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate
from threading import Lock
from typing import Generic, TypeVar

from framefill.analysis.stream import AnalysedFrame, linked, retimed
from framefill.frame import Frame, Planes
from framefill.motion.estimation import prepare
from framefill.pipeline.gaps import Gap
from framefill.pipeline.rate_plan import RatePlan
from framefill.pipeline.render import Renderer, draw
from framefill.pixels.normalise import to_working
from framefill.timing.timeline import OutputSlot

Value = TypeVar("Value")

SPARE = 12  # Results that are kept beyond one window, for requests that come a little out of order.


class Recent(Generic[Value]):
    """A function's latest results. However many threads ask for one, it is worked out once."""

    def __init__(self, function: Callable[[int], Value], size: int) -> None:
        self._function, self._size, self._lock = function, size, Lock()
        self._results: OrderedDict[int, Future[Value]] = OrderedDict()

    def __call__(self, number: int) -> Value:
        with self._lock:
            is_new = number not in self._results
            result = self._results.setdefault(number, Future())
            self._results.move_to_end(number)
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        if is_new:
            try:
                result.set_result(self._function(number))
            except BaseException as error:
                with self._lock:
                    self._results.pop(number, None)  # A live source may have the frame later.
                result.set_exception(error)
        return result.result()


class Seeker:
    """Draws a source at any time. `read` gives a frame, and whether it is known to start a shot.

    Past the last frame, `read` raises EOFError. Only the frames' durations count, so their times need not be known.
    `spare` is how many frames apart the threads that ask may be.
    """

    def __init__(self, read: Callable[[int], tuple[Frame, bool]], plan: RatePlan, spare: int = 0) -> None:
        self._read, self._plan = read, plan
        self._back, self._ahead = plan.reach_without_repeats
        size = self._back + self._ahead + SPARE + spare
        self._unlinked, self._measured = Recent(self._prepare, size), Recent(self._link, size)
        self._gap = Recent(self._fit, SPARE + spare)

    def picture(self, number: int, t: Fraction) -> Planes:
        """What shows when `t` of the time from a source frame to the next has passed."""
        gap, renderer, start, end = self._gap(number)
        time = start + t * (end - start)
        return draw(renderer, OutputSlot(gap, time, time, Fraction(0))).frame.planes

    def _prepare(self, number: int) -> AnalysedFrame:
        frame, is_cut = self._read(number)
        return AnalysedFrame(frame, prepare(to_working(frame), self._plan.preset), cut=is_cut)

    def _link(self, number: int) -> AnalysedFrame:
        return linked(self._unlinked(number - 1), self._unlinked(number))

    def _fit(self, number: int) -> tuple[Gap, Renderer | None, Fraction, Fraction]:
        """The gap in which a frame shows, and from when until when."""
        first = max(number - self._back, 0)
        window = [self._unlinked(first), *map(self._measured, range(first + 1, number + 1))]
        with suppress(EOFError):
            for later in range(number + 1, number + self._ahead + 1):
                window.append(self._measured(later))
        times = list(accumulate((measured.frame.duration for measured in window), initial=Fraction(0)))
        timed = (
            retimed(measured, time, measured.frame.duration) for measured, time in zip(window, times, strict=False)
        )
        start, end = times[number - first :][:2]
        gap = next(gap for gap in self._plan.gaps(timed) if start < gap.times[-1])
        return gap, self._plan.renderer(gap), start, end
