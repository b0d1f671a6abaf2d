"""The stage. The network draws the doubtful regions of a gap, which are found in its middle, or the whole picture."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.candidates import STRIDE
from framefill.motion.pyramid import halvings, unpad
from framefill.pixels.regions import Box, grown, warped
from framefill.synthesis.model.motion import network_motion
from framefill.synthesis.stages.fallback.confidence import judge, suspect, tile_means
from framefill.synthesis.stages.fallback.redraw import Redrawing, redraw, resampled
from framefill.synthesis.stages.fallback.stage import Fallback
from framefill.synthesis.stages.stage import Draft, References, Stage, log

# The picture is halved for the network until it has no more pixels than this, which bounds the memory.
# Lost motion is large, so regions need less detail.
WHOLE_PIXELS, REGION_PIXELS = 2_400_000, 600_000
CONTEXT = 48  # pixels round the regions that the network is shown
# A region starts where the loss reaches the first, and takes in the tiles with the second, or with less trust.
DOUBTFUL, TOUCHED, TRUSTED = 0.3, 0.05, 0.3
GHOST = 16  # in 8-bit levels: if the network mixes pixels that differ by more on average, it has lost the motion too


@dataclass(frozen=True)
class Model(Stage):
    """It draws the `tiles` of a mask, or everywhere."""

    tiles: Plane | None = None
    _kept: dict[float, Redrawing] = field(default_factory=dict)

    @classmethod
    def find(
        cls, references: References, middle: Callable[[], tuple[Planes, Draft]], fallback: Fallback | None
    ) -> Self | None:
        """Its regions hold those of the `fallback`. They can be wider, since it stops no motion."""
        if (suspicion := suspect(references)).highest < DOUBTFUL and not fallback:
            return None
        planes, draft = middle()
        confidence = judge(draft.level_of(planes), draft, suspicion)
        seeds = (confidence.loss >= DOUBTFUL) | (fallback.lost if fallback else False)
        if not seeds.any():
            return None
        unsure = seeds | (confidence.loss >= TOUCHED) | (confidence.trust < TRUSTED)
        labels = cv2.connectedComponents(unsure.view(np.uint8))[1]
        tiles = grown(np.isin(labels, labels[seeds]), 3)
        log(references, "model: draws %.0f%% of the picture", 100 * tiles.mean())
        return cls(tiles)

    def remaining(self, fallback: Fallback, middle: Draft) -> Fallback | None:
        """The fallback in those of its regions where the network would draw a double image."""
        maps = self._kept[middle.phase] = self._redrawing(middle)  # Most jobs want this very picture next.
        analysis = middle.references.analysis
        first, second = map(unpad, analysis.lumas[1:3])
        placing = np.eye(2, 3) * analysis.scale / maps.spacing
        offsets, later = (resampled(each, placing, first.shape) for each in (maps.offsets, maps.later))
        offsets /= analysis.scale
        apart = cv2.absdiff(warped(first, offsets[..., :2]), warped(second, offsets[..., 2:]))
        ghosts = tile_means(apart * (1 - abs(2 * later - 1)))
        labels: Plane = cv2.connectedComponents(fallback.lost.view(np.uint8))[1]
        lost = fallback.lost & (np.bincount(labels.ravel(), ghosts.ravel() - GHOST) > 0)[labels]
        return replace(fallback, lost=lost) if lost.any() else None

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        kept = self._kept.pop(draft.phase, None)
        redraw(planes, draft.references, kept or self._redrawing(draft))
        return planes

    def _redrawing(self, draft: Draft) -> Redrawing:
        fit = draft.references.fit
        whole = fit.earlier.frame.planes[0].shape
        times = halvings(whole, WHOLE_PIXELS if self.tiles is None else REGION_PIXELS)
        shape, spacing = tuple(-(-side >> times) for side in whole), 1 << times
        if self.tiles is None:
            opacity = np.ones(shape, np.float32)
        else:
            placing = np.array([(spacing, 0, 0.5), (0, spacing, 0.5)]) / (STRIDE * fit.flow.scale)
            softened: Plane = cv2.blur(self.tiles.astype(np.float32), (3, 3))
            opacity = resampled(softened, placing, shape)
        box = Box.around(grown(opacity > 0, 2 * CONTEXT + 1), 1, shape)
        return Redrawing(opacity, *network_motion(draft, box, times), spacing)
