"""Cuts: steps that motion cannot explain, though it explains the steps around them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from framefill.analysis.change import change, relit_change, thumbnail
from framefill.stream import Measured, windows, with_previous

REACH = 4  # Steps on each side. It spans drawings held for four frames, and flashes of up to three.

SUSPECT_MISMATCH = 1.5  # Only a step whose flow fits this much worse than another nearby is looked at.
CUT_MARGIN = 0.35  # A cut's change exceeds these shares of its two neighbours' by this much.
LOWER_NEIGHBOUR, HIGHER_NEIGHBOUR = 0.8, 0.45
STILL, UNRELATED = 0.04, 0.75  # Beyond these changes, a step is a repeat or a cut itself, and no measure of the motion.
FADE_SHARE = 0.25  # In a fade, a neighbouring step moves the pixels at least this much of the same way,
FADE_COSINE = 0.7  # and moves them little else.
RELIT_SHARE = 0.6
FLASH_RATIO = 10  # A flash adds this many times more light than the picture loses elsewhere.


@dataclass
class _Link:
    """A frame and the step that leads to it. Its measures are taken on demand, since few steps need the dear one."""

    previous: Measured | None
    measured: Measured

    @cached_property
    def mismatch(self) -> float:
        step = self.measured.step
        return cv2.mean(step.forward)[2] + cv2.mean(step.backward)[2] if step else 0.0

    @cached_property
    def change(self) -> float:
        step = self.measured.step
        return change(self.previous.prepared, self.measured.prepared, step) if self.previous and step else 0.0


def mark_cuts(stream: Iterable[Measured]) -> Iterator[Measured]:
    """Set `cut` on the first frame of each new shot."""
    for window, index in windows((_Link(*pair) for pair in with_previous(stream)), REACH, REACH):
        link = window[index]
        # Each side starts beside the step and leads away from it.
        is_cut = index and _is_cut(window[index - 1 :: -1], link, window[index + 1 :])
        yield replace(link.measured, cut=True) if is_cut else link.measured


def _is_cut(before: Sequence[_Link], step: _Link, after: Sequence[_Link]) -> bool:
    if step.mismatch < SUSPECT_MISMATCH * min(link.mismatch for link in (*before, *after)) or step.change <= CUT_MARGIN:
        return False
    lower, higher = sorted(_usual_change(side) for side in (before, after))
    if step.change <= CUT_MARGIN + LOWER_NEIGHBOUR * lower + HIGHER_NEIGHBOUR * higher:
        return False
    earlier, later = ([link.measured for link in side] for side in (before, (step, *after)))
    return not any(
        _fades(side, other[0]) or _flashes(side, other[0], step.change)
        for side, other in ((earlier, later), (later, earlier))
    ) and not _is_relit(earlier[0], later[0], step.change)


def _usual_change(side: Iterable[_Link]) -> float:
    return next((link.change for link in side if STILL < link.change < UNRELATED), 0.0)


def _fades(side: Sequence[Measured], across: Measured) -> bool:
    """Whether the picture goes on changing along `side` as it did on coming from `across`."""
    start, near, *further = (thumbnail(measured.prepared) for measured in (across, *side))
    way = near - start
    onward = next((far - near for far in further if not np.array_equal(far, near)), None)
    if onward is None:
        return False
    length = cv2.norm(way)
    return bool((onward * way).sum() > length * max(FADE_SHARE * length, FADE_COSINE * cv2.norm(onward)))


def _flashes(side: Sequence[Measured], across: Measured, here: float) -> bool:
    """Whether `side` starts with a burst of light, after which the picture of `across` is back."""
    light = thumbnail(side[0].prepared) - thumbnail(across.prepared)
    if light.clip(min=0).sum() <= -FLASH_RATIO * light.clip(max=0).sum():
        return False
    return any(_is_relit(across, beyond, here) for beyond in side[1:REACH])


def _is_relit(one: Measured, other: Measured, here: float) -> bool:
    """Whether two frames show the same thing in another light: much more alike than a step with the change `here`."""
    return relit_change(one.prepared, other.prepared) < RELIT_SHARE * here
