"""Repeated frames: short runs of steps that hold nothing but noise, between steps that move.

Differences are peaks, not means, so that a pointer or a mouth counts however small it is. They are in 8-bit levels,
on the picture at a quarter of its width, where grain and dither have averaged out.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise, starmap
from typing import NamedTuple

from framefill.analysis.difference import level_difference
from framefill.analysis.stream import AnalysedFrame, Stage, windows, with_levels_of, with_previous
from framefill.frame import Frame
from framefill.motion.pyramid import build_pyramid

LEVEL = 2
FAINT_NOISE = 3.0
LOCAL_NOISE = 6.0  # The most that a codec changes in one place while it leaves the rest alone.
SPREAD_NOISE = 16.0  # The most that it changes when it codes the whole picture again.
SPREAD_GAIN = 150.0  # From the one to the other, per level of mean difference beyond dither.
COLLAPSE = 3.0  # The steps around a repeat are at least this many times as large as its own.
FLOW_COLLAPSE = 2.0  # The same for the length of their flow, of which noise has some too.
AHEAD = 3


class Difference(NamedTuple):
    """The largest difference between two pictures, and whether it is too concentrated for a codec's noise."""

    peak: float
    concentrated: bool = False

    def is_noise(self, movement: float) -> bool:
        return not self.concentrated and self.peak <= min(SPREAD_NOISE, movement / COLLAPSE)


class Scored(NamedTuple):
    """A frame, and how it differs from the previous one."""

    measured: AnalysedFrame
    difference: Difference


def marking(pause: Fraction, rate: Fraction) -> Stage:
    """Whether a frame is a repeat depends on the frames of its run, and on their history."""
    run = longest_run(pause, rate)
    return Stage(partial(mark_repeats, pause=pause, rate=rate), back=2 * run + 3, ahead=run + AHEAD)


def longest_run(pause: Fraction, rate: Fraction) -> int:
    return int(pause * rate) - 1


def mark_repeats(stream: Iterable[AnalysedFrame], pause: Fraction, rate: Fraction) -> Iterator[AnalysedFrame]:
    """Set `repeat` on each frame that shows the previous one again, unless that lasts longer than `pause` seconds."""
    longest = longest_run(pause, rate)
    recent: deque[float] = deque(maxlen=longest + 1)
    run: list[Scored] = []
    before: Scored | None = None  # The frame that the run repeats. There is none in a pause.
    for window, _ in windows(starmap(_scored, with_previous(stream)), 0, AHEAD):
        here = window[0]
        movement = max(*recent, *[scored.difference.peak for scored in window], 0)
        recent.append(here.difference.peak)
        if here.measured.step is None or not here.difference.is_noise(movement):
            yield from _judge(before, run, here, pause) if before and run else ()
            yield here.measured
            before, run = here, []
        elif before and len(run) < longest:
            run.append(here)
        else:
            yield from (scored.measured for scored in (*run, here))
            before, run = None, []
    yield from (scored.measured for scored in run)


def drop_repeats(stream: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
    """Take out the repeats that can be rebuilt, which those before a cut cannot.

    The next frame keeps its step: it leads from a repeat, and so from the picture that is repeated.
    """
    run: list[AnalysedFrame] = []
    for measured in stream:
        if measured.cut:
            yield from (*run, measured)
        elif measured.repeat:
            run.append(measured)
            continue
        else:
            border = any(shown.border for shown in (*run, measured))
            dropped = (time for repeat in run for time in (*repeat.dropped, repeat.frame.time))
            yield replace(measured, border=border, dropped=(*dropped, *measured.dropped))
        run = []


def _judge(before: Scored, run: list[Scored], after: Scored, pause: Fraction) -> Iterator[AnalysedFrame]:
    ends = [end for end in (before, after) if end.measured.step]
    movement, distance = min(end.difference.peak for end in ends), min(end.measured.distance for end in ends)
    is_stall = movement > LOCAL_NOISE and after.measured.frame.time - before.measured.frame.time <= pause
    for previous, here in pairwise([before, *run]):
        # A slow pan can pass for a picture that was coded again, but does not collapse in the embedding.
        is_still = here.difference.peak <= FAINT_NOISE or here.measured.distance <= distance / FLOW_COLLAPSE
        # Colour is dear to compare, so it is asked last.
        colours = _colour_differences(previous.measured.prepared.frame, here.measured.prepared.frame)
        is_repeat = is_stall and is_still and all(part.is_noise(movement) for part in chain([here.difference], colours))
        yield replace(here.measured, repeat=is_repeat)


def _scored(previous: AnalysedFrame | None, measured: AnalysedFrame) -> Scored:
    if previous is None:
        return Scored(measured, Difference(0.0))
    earlier, later = with_levels_of(previous, measured).prepared.levels, measured.prepared.levels
    return Scored(measured, _judged(*level_difference(earlier, later, LEVEL)))


def _colour_differences(earlier: Frame, later: Frame) -> Iterator[Difference]:
    for planes in zip(earlier.planes[1:], later.planes[1:], strict=True):
        one, other = (build_pyramid(plane, later.layout.peak, LEVEL) for plane in planes)
        yield _judged(*level_difference(one, other, LEVEL))


def _judged(peak: float, _: float, spread: float) -> Difference:
    return Difference(peak, LOCAL_NOISE + SPREAD_GAIN * spread < peak <= SPREAD_NOISE)
