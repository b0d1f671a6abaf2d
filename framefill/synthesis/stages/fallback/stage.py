"""The stage. It judges the picture in the middle of a gap, so that its choice holds for the whole gap."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.candidates import STRIDE
from framefill.motion.pyramid import Floats, unpad
from framefill.pixels.regions import warped
from framefill.synthesis.stages.colours import colours_of, reduced
from framefill.synthesis.stages.fallback.confidence import judge, suspect, tile_means
from framefill.synthesis.stages.fallback.redraw import Redrawing, redraw, resampled
from framefill.synthesis.stages.fallback.regions import lost_regions, surrounding_motion
from framefill.synthesis.stages.stage import Draft, References, Stage, log

THRESHOLDS = 0.7, 0.175  # the loss that is given up when the option is near 0, and at 1
SUSPECT = 0.7  # of the threshold: with less suspicion than this, the picture is not looked at
VISIBLE, MOST_CHANGE = 24, 36  # distances in colour, in 8-bit levels
MOST_IN_A_MORPH = 0.75  # of the picture. To give up more would be a cut.


@dataclass(frozen=True)
class Fallback(Stage):
    """For each tile of the picture at `phase`: whether it is `lost`, and the `offsets` of its surroundings."""

    phase: float
    lost: Plane
    offsets: Floats

    @classmethod
    def find(cls, references: References, middle: Callable[[], tuple[Planes, Draft]]) -> Self | None:
        """It asks for the picture in the `middle` only if the optical flow gives it reason."""
        interval, (highest, lowest) = references.interval, THRESHOLDS
        threshold = highest * (lowest / highest) ** interval.fallback
        if not interval.fallback or (suspicion := suspect(references)).highest < SUSPECT * threshold:
            return None
        planes, draft = middle()
        if (confidence := judge(draft.level_of(planes), draft, suspicion)).loss.max() < threshold:
            return None
        offsets = surrounding_motion(confidence, threshold)
        lost = lost_regions(confidence, threshold, _change(planes, draft, offsets))
        if not lost.any() or (interval.is_morph and lost.mean() > MOST_IN_A_MORPH):
            return None
        log(references, "fallback: shows a source frame in %.0f%% of the picture", 100 * lost.mean())
        return cls(draft.phase, lost, offsets)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        references, phase = draft.references, draft.phase
        shape, scale = unpad(references.clear).shape, references.fit.flow.scale
        onward = (self.offsets[..., :2] - self.offsets[..., 2:]) * ((phase - self.phase) / STRIDE)
        opacity = warped(self.lost.astype(np.float32), onward)
        offsets = self.offsets * np.array([phase / self.phase, (1 - phase) / (1 - self.phase)], np.float32).repeat(2)
        opacity, offsets = (_dense(values, shape) for values in (opacity, offsets))
        redraw(
            planes, references, Redrawing(opacity, offsets * scale, np.full_like(opacity, phase > self.phase), scale)
        )
        return planes


def _dense(tiles: Floats, shape: tuple[int, ...]) -> Plane:
    return resampled(tiles, np.array([(1, 0, 0.5), (0, 1, 0.5)]) / STRIDE, shape)


def _change(planes: Planes, draft: Draft, offsets: Floats) -> Plane:
    """How far each tile differs from the frames when those move by the offsets."""
    frames, clear = draft.references.frames, unpad(draft.references.clear)
    own = reduced(replace(frames[1].frame, planes=planes), frames[1].pyramid.first)
    picture, *sources = (cv2.merge(list(map(unpad, each))) for each in (own, *map(colours_of, frames[1:3])))
    dense, changes = _dense(offsets, clear.shape), []
    for side, source in enumerate(sources):
        pair = picture, warped(source, dense[..., 2 * side : 2 * side + 2])
        apart = cv2.transform(cv2.absdiff(*(cv2.GaussianBlur(each, (3, 3), 0) for each in pair)), np.ones((1, 3)))
        changes.append(tile_means(np.minimum(apart, MOST_CHANGE) * clear))
    return np.maximum(*changes) / VISIBLE
