"""Black bars stay where they are."""

from typing import Self

from numpy import uint64

from framefill.frame import Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import clamp
from framefill.motion.letterbox import Bars
from framefill.synthesis.stages.stage import Draft, References, Stage, log


class Letterbox(Stage):
    @classmethod
    def analyse(cls, references: References) -> Self | None:
        if not any(references.fit.bars):
            return None
        log(references, "letterbox: holds %s", references.fit.bars)
        return cls()

    def remove(self, references: References) -> References:
        return references.changed(bars=references.fit.bars)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        fit = draft.references.fit
        _hold_outside(planes, fit.earlier.frame.planes, fit.later.frame.planes, fit.bars)
        return planes


@kernel
def _hold_outside(planes: Planes, earlier: Planes, later: Planes, bars: Bars) -> None:
    """Keep each sample of the bars between its values in the two frames."""
    height, width = planes[0].shape
    for index in range(len(planes)):
        plane, first, second = planes[index], earlier[index], later[index]
        top, bottom = _samples_within(bars.top, height - bars.bottom, len(plane), height)
        left, right = _samples_within(bars.left, width - bars.right, plane.shape[1], width)
        for y in range(len(plane)):
            for start, end in ((0, left if top <= y < bottom else right), (right, plane.shape[1])):
                for x in range(uint64(start), uint64(end)):
                    plane[y, x] = clamp(plane[y, x], min(first[y, x], second[y, x]), max(first[y, x], second[y, x]))


@inlined
def _samples_within(start: int, end: int, samples: int, pixels: int) -> tuple[int, int]:
    """The range of those that start in a range of pixels, along a side that has so many of each."""
    halvings = 0
    while -(-pixels >> halvings) > samples:
        halvings += 1
    return -(-start >> halvings), -(-end >> halvings)
