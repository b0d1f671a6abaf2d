"""Opaque things that stay put while the scene moves behind them: captions, crosshairs and posts."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.estimation import FramePyramid
from framefill.motion.masks import clear_view
from framefill.motion.pyramid import unpad
from framefill.pixels.regions import Box, fitted, hold_between
from framefill.synthesis.stages.overlays.evidence import block_of, unit_of
from framefill.synthesis.stages.overlays.static_mask import (
    DISTURBED,
    IN_BRIGHTNESS,
    IN_COLOUR,
    LEAST_STATIC,
    StaticMask,
    static_mask_at,
)
from framefill.synthesis.stages.stage import Draft, References, Stage, edited, log

GONE, GONE_FRACTION = 40, 0.15  # An overlay has switched where this fraction of its pixels change by this much.


@dataclass(frozen=True)
class StaticOverlay(Stage):
    """Masks of all still things, of the captions among them, of those in both frames, and of those in only one.

    Only captions are inpainted or switched, since either would do much harm to something that is nearly still.
    """

    box: Box
    mask: Plane
    captions: Plane | None
    held: Plane | None
    switched: tuple[Plane | None, Plane | None]

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        """They are judged over the frames up to three away."""
        interval, earlier, later = references.interval, references.fit.earlier, references.fit.later
        # The last one comes first: the thread with the gap before is at work on the others.
        nearby = [static_mask_at(interval.frames, interval.flows, interval.left + offset) for offset in (2, 1, 0, -1)]
        if not (found := [static for static in nearby if static]):
            return None
        coming, late, early, leaving = nearby
        (stayed, gone), (come, arrived) = _parted(leaving, earlier, later), _parted(coming, earlier, later)
        masks = [_union([early and early.mask, late and late.mask, stayed, come]), gone, arrived]
        for box, inked in references.inked:  # Over a plain part of the scene, a translucent logo is still too.
            masks = [None if mask is None else mask * (box.placed(inked, mask.shape) == 0) for mask in masks]
        if (mask := _union(masks)) is None or not mask.any():
            return None
        boxes, blocks = np.array([static.box for static in found]), _union([static.in_caption for static in found])
        box, captions = Box(*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist()), None
        if blocks is not None and blocks.any():
            captions = mask[box.area] & IN_BRIGHTNESS * box.spread(blocks, block_of(mask.shape))
        log(references, "static: holds %s in %s", "pixels" if captions is None else "a caption", box)
        return cls(box, mask, captions, masks[0], (masks[1], masks[2]))

    def amend(self, references: References) -> References:
        if self.captions is not None:
            references = references.with_frames(edited(references.frames, partial(self._inpaint, self.captions)))
        return replace(references, clear=references.clear * clear_view(self.mask, *references.fit.analysis_level))

    def _inpaint(self, covered: Plane, planes: Planes) -> None:
        """Fill captions from their surroundings, so that no copy of them travels with the scene."""
        unit = unit_of(self.mask.shape)
        for plane in planes:
            part = self.box.of(plane, self.mask.shape)
            shown = (~_covers(covered, part)).astype(np.float32)
            size = (max(24 * unit * len(part) // len(covered), 1) | 1,) * 2
            near = cv2.blur(part * shown, size), cv2.blur(shown, size)
            np.copyto(part, (near[0] + 1e-3 * part) / (near[1] + 1e-3), "unsafe", shown == 0)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        """Holding a pixel between its two values does little harm if it is no still thing. A caption is not faded."""
        fit, is_late = draft.references.fit, draft.phase > 0.5
        for index, same in enumerate(zip(planes, fit.earlier.frame.planes, fit.later.frame.planes, strict=True)):
            part, *limits = (self.box.of(plane, self.mask.shape) for plane in same)
            for mask, (one, other) in ((self.held, limits), (self.switched[is_late], [limits[is_late]] * 2)):
                if mask is not None:
                    hold_between(
                        part, one, other, _covers(mask[self.box.area] & (IN_COLOUR if index else IN_BRIGHTNESS), part)
                    )
        return planes


def _covers(mask: Plane, part: Plane) -> Plane:
    """Whether the mask touches each sample of a plane."""
    return fitted(mask * np.uint8(64), part) > 0


def _union(masks: list[Plane | None]) -> Plane | None:
    given = [mask for mask in masks if mask is not None]
    return reduce(np.bitwise_or, given) if given else None


def _parted(static: StaticMask | None, earlier: FramePyramid, later: FramePyramid) -> tuple[Plane | None, Plane | None]:
    """Of the captions on one side of the gap: the part that lasts across it too, and the part that switches."""
    if static is None or not static.in_caption.any():
        return None, None
    shape, block, box = static.mask.shape, block_of(static.mask.shape), static.box
    first, second = (unpad(end.luma)[box.area] for end in (earlier, later))
    mask = static.mask[box.area] * box.spread(static.in_caption, block)
    change, level = cv2.absdiff(first, second), earlier.frame.layout.peak / 255
    changed: Plane = mask * (change > int(GONE * level))
    calm, switches = change <= int(DISTURBED * level), np.zeros(mask.shape, bool)
    if np.count_nonzero(changed) > LEAST_STATIC:
        near = [cv2.boxFilter(some, cv2.CV_32F, (5 * block, 2 * block)) for some in (changed, mask)]
        switches = near[0] > GONE_FRACTION * near[1]
    parts = mask * (calm & ~switches), mask * switches
    kept, switched = (box.placed(part, shape) if part.any() else None for part in parts)
    return kept, switched
