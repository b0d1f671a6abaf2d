"""Repeated frames: short runs of steps that hold nothing but noise, between steps that move.

Differences are peaks, not means, so that a pointer or a mouth counts however small it is. They are in 8-bit levels.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise

from framefill.analysis.difference import LEVEL, Difference, difference
from framefill.analysis.stream import AnalysedFrame, Detector, windows
from framefill.frame import Frame
from framefill.motion.pyramid import build_pyramid

FAINT_NOISE = 3.0
LOCAL_NOISE = 6.0  # The most that a codec changes in one place while it leaves the rest alone.
SPREAD_NOISE = 16.0  # The most that it changes when it codes the whole picture again.
SPREAD_GAIN = 150.0  # From the one to the other, per level of mean difference beyond dither.
COLLAPSE = 3.0  # The steps around a repeat are at least this many times as large as its own.
FLOW_COLLAPSE = 2.0  # The same for the length of their flow, of which noise has some too.
AHEAD = 3
LONGEST_HOLD, LONGEST_HOLD_SECONDS = 3, Fraction(1, 3)  # Animation is drawn on twos and threes.


def marking(pause: Fraction, rate: Fraction) -> Detector:
    """Whether a frame is a repeat depends on the frames of its run, and on their history."""
    run = longest_run(pause, rate)
    return Detector(partial(mark_repeats, pause=pause, rate=rate), back=2 * run + 3, ahead=run + AHEAD)


def longest_run(pause: Fraction, rate: Fraction) -> int:
    return int(pause * rate) - 1


def mark_repeats(stream: Iterable[AnalysedFrame], pause: Fraction, rate: Fraction) -> Iterator[AnalysedFrame]:
    """Set `repeat` on each frame that shows the previous one again, unless that lasts longer than `pause` seconds."""
    longest = longest_run(pause, rate)
    recent: deque[float] = deque(maxlen=longest + 1)
    run: list[AnalysedFrame] = []
    before: AnalysedFrame | None = None  # The frame that the run repeats. There is none in a pause.
    for window, _ in windows(stream, 0, AHEAD):
        here = window[0]
        movement = max(*recent, *[near.difference.peak for near in window], 0)
        recent.append(here.difference.peak)
        if here.flow is None or not _is_noise(here.difference, movement):
            yield from _judge(before, run, here, pause) if before and run else ()
            yield here
            before, run = here, []
        elif before and len(run) < longest:
            run.append(here)
        else:
            yield from (*run, here)
            before, run = None, []
    yield from run


def drop_repeats(stream: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
    """Take out the repeats that can be rebuilt."""
    for run, following in _runs(stream):
        yield from _without(run, following)


def drop_holds(stream: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
    """Take out the repeats of each drawing that is held on twos or threes, as is the one before or after it."""
    waiting, was_held = None, False
    for run, following in _runs(stream):
        shown = (following.frame.time - run[0].frame.time) * (1 + Fraction(1, len(run))) if run else 0
        is_held = 0 < len(run) < LONGEST_HOLD and shown <= LONGEST_HOLD_SECONDS
        if waiting:
            yield from _without(*waiting) if is_held else (*waiting[0], waiting[1])
        waiting = (run, following) if is_held and not was_held and not following.cut else None
        if not waiting:
            yield from _without(run, following) if is_held and was_held else (*run, following)
        was_held = is_held and not following.cut
    yield from (*waiting[0], waiting[1]) if waiting else ()


def _runs(stream: Iterable[AnalysedFrame]) -> Iterator[tuple[list[AnalysedFrame], AnalysedFrame]]:
    """Each frame that is no repeat, after the repeats of the one before. A stream never ends with a repeat."""
    run: list[AnalysedFrame] = []
    for measured in stream:
        if measured.repeat and not measured.cut:
            run.append(measured)
        else:
            yield run, measured
            run = []


def _without(run: list[AnalysedFrame], following: AnalysedFrame) -> list[AnalysedFrame]:
    """Repeats before a cut stay. Else the next frame keeps its flow, which leads from the picture that is repeated."""
    if following.cut or not run:
        return [*run, following]
    dropped = (time for repeat in run for time in (*repeat.dropped, repeat.frame.time))
    border = any(shown.border for shown in (*run, following))
    return [replace(following, border=border, dropped=(*dropped, *following.dropped))]


HOLDS = Detector(drop_holds, back=2 * LONGEST_HOLD, ahead=2 * LONGEST_HOLD)


def is_repeat_beside(measured: AnalysedFrame, moved: AnalysedFrame) -> bool:
    """Whether a frame only repeats the previous one, judged by how the picture has changed on the way to `moved`."""
    return _is_still(measured, moved.distance) and _is_noise(measured.difference, moved.difference.peak)


def _is_still(measured: AnalysedFrame, distance: float) -> bool:
    """A slow pan can pass for a picture that was coded again, but does not collapse in the embedding."""
    return measured.difference.peak <= FAINT_NOISE or measured.distance <= distance / FLOW_COLLAPSE


def _judge(
    before: AnalysedFrame, run: list[AnalysedFrame], after: AnalysedFrame, pause: Fraction
) -> Iterator[AnalysedFrame]:
    ends = [end for end in (before, after) if end.flow]
    movement, distance = min(end.difference.peak for end in ends), min(end.distance for end in ends)
    is_stall = movement > LOCAL_NOISE and after.frame.time - before.frame.time <= pause
    for previous, here in pairwise([before, *run]):
        # Colour is dear to compare, so it is asked last.
        parts = chain([here.difference], _colour_differences(previous.prepared.frame, here.prepared.frame))
        is_repeat = is_stall and _is_still(here, distance) and all(_is_noise(part, movement) for part in parts)
        yield replace(here, repeat=is_repeat)


def _is_noise(apart: Difference, movement: float) -> bool:
    return apart.peak <= min(LOCAL_NOISE + SPREAD_GAIN * apart.excess, SPREAD_NOISE, movement / COLLAPSE)


def _colour_differences(earlier: Frame, later: Frame) -> Iterator[Difference]:
    for planes in zip(earlier.planes[1:], later.planes[1:], strict=True):
        one, other = (build_pyramid(plane, later.layout.peak, LEVEL) for plane in planes)
        yield difference(one, other)
