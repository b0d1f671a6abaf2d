"""Black bars stay where they are."""

from dataclasses import replace
from itertools import compress
from typing import Self

from framefill.frame import Planes
from framefill.pixels.regions import Box, hold_between
from framefill.synthesis.stages.stage import Draft, References, Stage, log


class Letterbox(Stage):
    @classmethod
    def analyse(cls, references: References) -> Self | None:
        if not any(references.fit.bars):
            return None
        log(references, "letterbox: holds %s", references.fit.bars)
        return cls()

    def amend(self, references: References) -> References:
        bars = references.fit.bars
        clear = references.clear * references.fit.inside(bars)
        return replace(references, bars=bars, clear=clear).with_frames(references.frames)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        fit, (height, width) = draft.references.fit, planes[0].shape
        top, bottom, left, right = fit.bars
        across = Box(0, 0, top, width), Box(height - bottom, 0, height, width)
        down = Box(0, 0, height, left), Box(0, width - right, height, width)
        for box in compress((*across, *down), fit.bars):
            for same in zip(planes, fit.earlier.frame.planes, fit.later.frame.planes, strict=True):
                hold_between(*(box.of(plane, (height, width)) for plane in same))
        return planes
