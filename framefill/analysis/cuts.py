"""Cuts: steps that motion cannot explain, though it explains the steps around them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap

import cv2
import numpy as np

from framefill.analysis.change import change, relit_change, thumbnail
from framefill.analysis.stream import AnalysedFrame, windows, with_previous, with_range_of

REACH = 4  # Steps on each side. It spans drawings held for four frames, and flashes of up to three.

CUT_MARGIN = 0.35  # A cut's change exceeds these fractions of its two neighbours' by this much.
LOWER_NEIGHBOUR, HIGHER_NEIGHBOUR = 0.8, 0.45
UNRELATED = 0.82  # A neighbour with more change is a cut itself, and does not tell how hard the motion is to follow.
STILL_CHANGE, STILL_LEVELS = 0.04, 1.5  # Nor does a repeat.
FADE_FRACTION = 0.25  # In a fade, a neighbouring step moves the pixels at least this much of the same way,
FADE_COSINE = 0.7  # and moves them little else.
RELIT_FRACTION = 0.6
FLASH_RATIO = 10  # A flash adds this many times more light than the picture loses elsewhere.
# A step is looked at only if it has so many times the flow's mismatch, or the plain difference, of a step nearby.
# Grain can drown the one, and motion the other.
SUSPECT_MISMATCH, SUSPECT_DIFFERENCE = 1.6, 2.5


class _Link:
    """A frame and the step that leads to it. Its change is measured on demand, since that is dear and few need it."""

    def __init__(self, previous: AnalysedFrame | None, measured: AnalysedFrame) -> None:
        self.previous, self.measured = previous, measured
        self.mismatch, self.difference = measured.flow.mismatch if measured.flow else 0.0, measured.difference.overall

    @cached_property
    def change(self) -> float:
        if not (self.previous and (flow := self.measured.flow)):
            return 0.0
        return change(with_range_of(self.previous, self.measured).prepared, self.measured.prepared, flow)


def mark_cuts(stream: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
    """Set `cut` on the first frame of each new shot."""
    for window, index in windows(starmap(_Link, with_previous(stream)), REACH, REACH):
        link = window[index]
        # Each side starts beside the step and leads away from it.
        is_cut = index and _is_cut(window[index - 1 :: -1], link, window[index + 1 :])
        yield replace(link.measured, cut=True) if is_cut else link.measured


def _is_cut(before: Sequence[_Link], step: _Link, after: Sequence[_Link]) -> bool:
    if _is_usual(step, [*before, *after]) or step.change <= CUT_MARGIN:
        return False
    lower, higher = sorted(_usual_change(side) for side in (before, after))
    if step.change <= CUT_MARGIN + LOWER_NEIGHBOUR * lower + HIGHER_NEIGHBOUR * higher:
        return False
    earlier, later = (
        [with_range_of(link.measured, step.measured) for link in side] for side in (before, (step, *after))
    )
    return not any(
        _fades(side, other[0]) or _flashes(side, other[0], step.change)
        for side, other in ((earlier, later), (later, earlier))
    ) and not _is_relit(earlier[0], later[0], step.change)


def _is_usual(step: _Link, nearby: Sequence[_Link]) -> bool:
    mismatch, difference = step.mismatch / SUSPECT_MISMATCH, step.difference / SUSPECT_DIFFERENCE
    usual = [mismatch < link.mismatch and difference < link.difference for link in nearby if link.previous]
    return bool(usual) and all(usual)


def _usual_change(side: Iterable[_Link]) -> float:
    moving = (link for link in side if link.change > STILL_CHANGE or link.difference > STILL_LEVELS)
    return next((link.change for link in moving if link.change < UNRELATED), 0.0)


def _fades(side: Sequence[AnalysedFrame], across: AnalysedFrame) -> bool:
    """Whether the picture goes on changing along `side` as it did on coming from `across`."""
    start, near, *further = (thumbnail(measured.prepared) for measured in (across, *side))
    way = near - start
    onward = next((far - near for far in further if not np.array_equal(far, near)), None)
    if onward is None:
        return False
    length = cv2.norm(way)
    return bool((onward * way).sum() > length * max(FADE_FRACTION * length, FADE_COSINE * cv2.norm(onward)))


def _flashes(side: Sequence[AnalysedFrame], across: AnalysedFrame, here: float) -> bool:
    """Whether `side` starts with a burst of light, after which the picture of `across` is back."""
    light = thumbnail(side[0].prepared) - thumbnail(across.prepared)
    if light.clip(min=0).sum() <= -FLASH_RATIO * light.clip(max=0).sum():
        return False
    return any(_is_relit(across, beyond, here) for beyond in side[1:REACH])


def _is_relit(one: AnalysedFrame, other: AnalysedFrame, here: float) -> bool:
    """Whether two frames show the same thing in another light: much more alike than a step with the change `here`."""
    return relit_change(one.prepared, other.prepared) < RELIT_FRACTION * here
