"""Black bars stay where they are."""

from dataclasses import replace
from typing import Self

from framefill.frame import Plane, Planes
from framefill.jit.cache import brief_kernel
from framefill.pixels.regions import shrink_of
from framefill.synthesis.stages.stage import Draft, References, Stage, log


class Letterbox(Stage):
    @classmethod
    def analyse(cls, references: References) -> Self | None:
        if not any(references.fit.bars):
            return None
        log(references, "letterbox: holds %s", references.fit.bars)
        return cls()

    def remove(self, references: References) -> References:
        return replace(references, bars=references.fit.bars)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        fit, bars, (height, width) = draft.references.fit, draft.references.bars, planes[0].shape
        for same in zip(planes, fit.earlier.frame.planes, fit.later.frame.planes, strict=True):
            down, across = shrink_of(same[0].shape, (height, width))
            rows, columns = (-(-bars.top // down), -((bars.bottom - height) // down)), -(-bars.left // across)
            _hold_outside(*same, *rows, columns, -((bars.right - width) // across))
        return planes


@brief_kernel
def _hold_outside(plane: Plane, earlier: Plane, later: Plane, top: int, bottom: int, left: int, right: int) -> None:
    for y in range(len(plane)):
        for start, end in ((0, left if top <= y < bottom else right), (right, plane.shape[1])):
            for x in range(start, end):
                first, second = earlier[y, x], later[y, x]
                plane[y, x] = min(max(plane[y, x], min(first, second)), max(first, second))
