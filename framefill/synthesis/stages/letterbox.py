"""Black bars stay where they are."""

from typing import Self

from framefill.frame import Planes
from framefill.pixels.regions import Box
from framefill.synthesis.stages.holding import hold_outside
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
        fit, (height, width) = draft.references.fit, planes[0].shape
        picture = Box(fit.bars.top, fit.bars.left, height - fit.bars.bottom, width - fit.bars.right)
        hold_outside(planes, fit.earlier.frame.planes, fit.later.frame.planes, picture)
        return planes
