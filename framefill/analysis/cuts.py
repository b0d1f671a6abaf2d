"""Cuts: steps that motion cannot explain, though it explains the steps around them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from framefill.analysis.change import change, relit_change, thumbnail
from framefill.analysis.stream import AnalysedFrame, windows, with_levels_of, with_previous

REACH = 4  # Steps on each side. It spans drawings held for four frames, and flashes of up to three.

SUSPECT_RATIOS = (1.6, 2.5)  # A step is looked at only if one of its hints is this many times that of a step nearby.
CUT_MARGIN = 0.35  # A cut's change exceeds these fractions of its two neighbours' by this much.
LOWER_NEIGHBOUR, HIGHER_NEIGHBOUR = 0.8, 0.45
UNRELATED = 0.82  # A neighbour with more change is a cut itself, and does not tell how hard the motion is to follow.
STILL_CHANGE, STILL_LEVELS = 0.04, 1.5  # Nor does a repeat.
FADE_FRACTION = 0.25  # In a fade, a neighbouring step moves the pixels at least this much of the same way,
FADE_COSINE = 0.7  # and moves them little else.
RELIT_FRACTION = 0.6
FLASH_RATIO = 10  # A flash adds this many times more light than the picture loses elsewhere.


class _Hints(NamedTuple):
    """Cheap signs of a cut, in 8-bit levels. Grain can drown the flow's mismatch, and motion the plain difference."""

    mismatch: float
    difference: float


@dataclass
class _Link:
    """A frame and the step that leads to it. Its measures are taken on demand, since few steps need the dear one."""

    previous: AnalysedFrame | None
    measured: AnalysedFrame

    @cached_property
    def hints(self) -> _Hints:
        step = self.measured.step
        if not (self.previous and step):
            return _Hints(0.0, 0.0)
        one, other = thumbnail(self.previous.prepared), thumbnail(self.measured.prepared)
        return _Hints(cv2.mean(step.forward)[2] + cv2.mean(step.backward)[2], cv2.norm(one, other) / one.size**0.5)

    @cached_property
    def change(self) -> float:
        step = self.measured.step
        return change(self.previous.prepared, self.measured.prepared, step) if self.previous and step else 0.0


def mark_cuts(stream: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
    """Set `cut` on the first frame of each new shot."""
    links = (_Link(before and with_levels_of(before, now), now) for before, now in with_previous(stream))
    for window, index in windows(links, REACH, REACH):
        link = window[index]
        # Each side starts beside the step and leads away from it.
        is_cut = index and _is_cut(window[index - 1 :: -1], link, window[index + 1 :])
        yield replace(link.measured, cut=True) if is_cut else link.measured


def _is_cut(before: Sequence[_Link], step: _Link, after: Sequence[_Link]) -> bool:
    hints = zip(SUSPECT_RATIOS, step.hints, *(link.hints for link in (*before, *after) if link.previous), strict=True)
    if all(own < ratio * min(nearby, default=0) for ratio, own, *nearby in hints) or step.change <= CUT_MARGIN:
        return False
    lower, higher = sorted(_usual_change(side) for side in (before, after))
    if step.change <= CUT_MARGIN + LOWER_NEIGHBOUR * lower + HIGHER_NEIGHBOUR * higher:
        return False
    earlier, later = (
        [with_levels_of(link.measured, step.measured) for link in side] for side in (before, (step, *after))
    )
    return not any(
        _fades(side, other[0]) or _flashes(side, other[0], step.change)
        for side, other in ((earlier, later), (later, earlier))
    ) and not _is_relit(earlier[0], later[0], step.change)


def _usual_change(side: Iterable[_Link]) -> float:
    moving = (link for link in side if link.change > STILL_CHANGE or link.hints.difference > STILL_LEVELS)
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
