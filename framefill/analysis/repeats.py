"""Repeated frames: short runs of steps that hold nothing but noise, between steps that move.

Differences are peaks, not means, so that a pointer or a mouth counts however small it is. They are in 8-bit levels,
on the picture at a quarter of its width, where grain and dither have averaged out.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, starmap
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Frame, Plane
from framefill.motion.pyramid import Floats, unpad
from framefill.stream import Measured, windows, with_previous

LEVEL = 2
LOCAL_NOISE = 5.0  # The most that a codec changes in one place while it leaves the rest alone.
SPREAD_NOISE = 16.0  # The most that it changes when it codes the whole picture again.
SPREAD_GAIN = 150.0  # From the one to the other, per level of mean difference beyond dither.
DITHER = 1.0
COLLAPSE = 3.0  # The steps around a repeat are at least this many times as large as its own.
AHEAD = 3


class Scored(NamedTuple):
    """A frame, and how much it differs from the previous one."""

    measured: Measured
    score: float


def reach(pause: Fraction, rate: Fraction) -> int:
    """How many earlier frames can decide whether a frame is a repeat: those of its run, and their history."""
    return 2 * longest_run(pause, rate) + 3


def longest_run(pause: Fraction, rate: Fraction) -> int:
    return int(pause * rate) - 1


def mark_repeats(stream: Iterable[Measured], pause: Fraction, rate: Fraction) -> Iterator[Measured]:
    """Set `repeat` on each frame that shows the previous one again, unless that lasts longer than `pause` seconds."""
    longest = longest_run(pause, rate)
    recent: deque[float] = deque(maxlen=longest + 1)
    run: list[Scored] = []
    before: Scored | None = None  # The frame that the run repeats. There is none in a pause.
    for window, _ in windows(starmap(_scored, with_previous(stream)), 0, AHEAD):
        here = window[0]
        movement = max(*recent, *(scored.score for scored in window), 0)
        recent.append(here.score)
        if here.measured.step is None or not _is_noise(here.score, movement):
            yield from _judge(before, run, here, pause) if before and run else ()
            yield here.measured
            before, run = here, []
        elif before and len(run) < longest:
            run.append(here)
        else:
            yield from (scored.measured for scored in (*run, here))
            before, run = None, []
    yield from (scored.measured for scored in run)


def drop_repeats(stream: Iterable[Measured]) -> Iterator[Measured]:
    """Take out the repeats that can be rebuilt, which those before a cut cannot.

    The next frame keeps its step: it leads from a repeat, and so from the picture that is repeated.
    """
    run: list[Measured] = []
    for measured in stream:
        if measured.cut:
            yield from (*run, measured)
        elif measured.repeat:
            run.append(measured)
            continue
        else:
            border = any(shown.border for shown in (*run, measured))
            yield replace(measured, border=border, dropped=tuple(repeat.frame.time for repeat in run))
        run = []


def _judge(before: Scored, run: list[Scored], after: Scored, pause: Fraction) -> Iterator[Measured]:
    movement = min(before.score, after.score) if before.measured.step else after.score
    is_stall = movement > LOCAL_NOISE and after.measured.frame.time - before.measured.frame.time <= pause
    for previous, here in pairwise([before, *run]):
        is_repeat = (
            is_stall
            and _is_noise(here.score, movement)
            and _is_noise(_colour_difference(previous.measured.prepared.frame, here.measured.prepared.frame), movement)
        )
        yield replace(here.measured, repeat=is_repeat)


def _is_noise(difference: float, movement: float) -> bool:
    return difference <= min(SPREAD_NOISE, movement / COLLAPSE)


def _scored(previous: Measured | None, measured: Measured) -> Scored:
    if previous is None:
        return Scored(measured, 0.0)
    earlier, later = previous.prepared.levels, measured.prepared.levels
    level = min(max(LEVEL, min(later)), max(later))
    return Scored(measured, _difference(unpad(earlier[level]), unpad(later[level])))


def _colour_difference(earlier: Frame, later: Frame) -> float:
    """The same in the planes besides the first. It is dear, so it is left until all else says "repeat"."""

    def reduced(plane: Plane) -> Floats:
        return np.multiply(cv2.pyrDown(cv2.pyrDown(plane)), 255 / later.layout.peak, dtype=np.float32)

    pairs = zip(earlier.planes[1:], later.planes[1:], strict=True)
    return max((_difference(reduced(one), reduced(other)) for one, other in pairs), default=0.0)


def _difference(one: Floats, other: Floats) -> float:
    """The largest difference. One that is too concentrated for a codec's noise counts as more than any noise."""
    peak = cv2.norm(one, other, cv2.NORM_INF)
    if LOCAL_NOISE < peak <= SPREAD_NOISE:
        spread = cv2.mean(np.maximum(cv2.absdiff(one, other), DITHER))[0] - DITHER
        if peak > LOCAL_NOISE + SPREAD_GAIN * spread:
            return peak + SPREAD_NOISE
    return peak
