"""For --replace: take out the listed frames, so that their neighbours fill their places."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from framefill.analysis.stream import AnalysedFrame, relinked, retimed
from framefill.errors import FramefillError


def drop_listed(stream: Iterable[AnalysedFrame], runs: Sequence[tuple[Fraction, Fraction]]) -> Iterator[AnalysedFrame]:
    """`runs` are half-open times, in order. At either end of the clip, the nearest good frame is shown instead."""
    return relinked(_good(stream, runs))


def _good(
    stream: Iterable[AnalysedFrame], runs: Sequence[tuple[Fraction, Fraction]]
) -> Iterator[tuple[AnalysedFrame, bool]]:
    last: AnalysedFrame | None = None
    dropped: list[Fraction] = []
    end = Fraction(0)
    for measured in stream:
        time, end = measured.frame.time, measured.frame.time + measured.frame.duration
        if (passed := bisect_right(runs, time, key=lambda run: run[0])) and time < runs[passed - 1][1]:
            dropped.append(time)
            continue
        is_stale = bool(dropped)
        if dropped and last is None:
            yield _stand_in(measured, dropped[0], time - dropped.pop(0)), True
        yield replace(measured, dropped=tuple(dropped)), is_stale
        last, dropped = measured, []
    if dropped and last is None:
        raise FramefillError("--replace lists every frame, so there are none to draw them from")
    if dropped and last:
        yield replace(_stand_in(last, dropped[-1], end - dropped[-1]), dropped=tuple(dropped[:-1])), True


def _stand_in(good: AnalysedFrame, time: Fraction, duration: Fraction) -> AnalysedFrame:
    return replace(retimed(good, time, duration), redrawn=True)
