"""Translucent logos: white or black ink with an opacity, which the scene reveals as it passes behind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import cv2
import numpy as np

from framefill.frame import Layout, Plane, Planes
from framefill.motion.estimation import FramePyramid
from framefill.motion.pyramid import Floats, unpad
from framefill.pixels.regions import Box, assign, fitted, grown
from framefill.synthesis.interval import Interval
from framefill.synthesis.stages.overlays.evidence import (
    LIGHTNESS,
    OUTLIERS,
    OWN_SQUARES,
    PRODUCTS,
    SCENE_SQUARES,
    STATIC,
    block_of,
    evidence_at,
    scene_motion,
    unit_of,
)
from framefill.synthesis.stages.stage import Draft, References, Stage, edited, log

LEAST_OUTLIERS = 15  # samples in 3 x 3 blocks
LEAST_FITS = 0.85, 0.94  # the correlation of their changes with the scene's, for twice as many and for fewer
THINNEST, THICKEST = 0.85, 0.15  # the fraction of the scene that shows through
OPAQUE = 0.2
SURELY_INKED = 0.78  # Chance mismatches look like an overlay that is thinner than this.
FEWEST_BLOCKS = 4
SURROUNDINGS = (5, 13)  # in blocks: how far a logo may reach beyond the evidence for it
LEFT_OVER = 0.4  # An overlay is believed if no more than this fraction of the squared mismatch remains without it.
SLOWEST = 4  # pixels of a small picture in a step. A slower scene reveals too little, and drags too little.
MOST_OVERLAYS = 4
SOFTENING = 4.0  # in 8-bit levels: where the scene is the ink's own colour, it tells nothing


@dataclass(frozen=True)
class TranslucentOverlay:
    """`transmittance` is the fraction of the scene that shows through, for each pixel of the box."""

    box: Box
    transmittance: Floats
    is_light: bool
    layout: Layout
    unit: int

    def remove(self, planes: Planes) -> None:
        for part, ink, transmittance in self._parts(planes):
            assign(part, ink + (part - ink) / transmittance, self.layout.peak)

    def composite(self, planes: Planes) -> None:
        for part, ink, transmittance in self._parts(planes):
            assign(part, ink + (part - ink) * transmittance, self.layout.peak)

    @property
    def surroundings(self) -> Plane:
        """A mask of the pixels of the box that are near ink, and not near any that is opaque."""
        near = 9 * self.unit
        return grown(self.transmittance < SURELY_INKED, near) * (
            grown(cv2.blur(self.transmittance, (2, 2)) < OPAQUE, near) == 0
        )

    def _parts(self, planes: Planes) -> Iterator[tuple[Plane, np.float32, Floats]]:
        family, peak = self.layout.family, self.layout.peak
        for number, plane in enumerate(planes[: 1 if family == "grey" else 3]):
            part, ink = self.box.of(plane, planes[0].shape), peak * self.is_light
            yield (
                part,
                np.float32((peak + 1) / 2 if number and family == "yuv" else ink),
                fitted(self.transmittance, part),
            )


@dataclass(frozen=True)
class TranslucentOverlays(Stage):
    overlays: list[TranslucentOverlay]

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        for overlay in (overlays := _find(references.interval)):
            log(references, "translucent: holds a logo in %s", overlay.box)
        return cls(overlays) if overlays else None

    def amend(self, references: References) -> References:
        inked = (*references.inked, *((overlay.box, overlay.surroundings) for overlay in self.overlays))
        sources, frames = (edited(four, self._erase) for four in (references.sources, references.frames))
        return replace(references, sources=sources, inked=inked).with_frames(frames)

    def _erase(self, planes: Planes) -> None:
        for overlay in self.overlays:
            overlay.remove(planes)

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        for overlay in self.overlays:
            overlay.composite(planes)
        return planes


def _find(interval: Interval) -> list[TranslucentOverlay]:
    frames, flows, left = interval.frames, interval.flows, interval.left
    found = [evidence.sums[0] for middle in (left, left + 1) if (evidence := evidence_at(frames, flows, middle))]
    if not found:
        return []
    sums = (found[0] + found[-1]) / 2
    if np.count_nonzero(is_inked := _is_translucent(sums)) < FEWEST_BLOCKS:
        return []
    products, lightness = sums[..., PRODUCTS], sums[..., LIGHTNESS]
    shape = frames[left].frame.planes[0].shape
    number, groups = cv2.connectedComponents(cv2.dilate(is_inked.view(np.uint8), np.ones(SURROUNDINGS)))
    motions, overlays = np.stack(list(map(scene_motion, flows, frames, frames[1:]))), []
    ranked = sorted(range(1, number), key=lambda group: -products[is_inked & (groups == group)].sum())
    for group in ranked[:MOST_OVERLAYS]:
        core = is_inked & (groups == group)
        box = Box.around((groups == group).view(np.uint8), block_of(shape), shape)
        places = np.cumsum([(0, 0), *np.median(motions[:, core], 1)], 0)
        if core.sum() < FEWEST_BLOCKS or np.abs(places[left + 1] - places[left]).max() < SLOWEST * unit_of(shape):
            continue
        is_light = bool(lightness[core].sum() > 0)
        if (transmittance := _transmittance(frames, places, box, is_light)) is not None:
            overlays.append(TranslucentOverlay(box, transmittance, is_light, frames[left].frame.layout, unit_of(shape)))
    return overlays


def _is_translucent(sums: Floats) -> Plane:
    """Whether each block's outliers change as the scene does, only less."""
    count, own, products, scene = (sums[..., part] for part in (OUTLIERS, OWN_SQUARES, PRODUCTS, SCENE_SQUARES))
    fits = products * products > np.where(count > 2 * LEAST_OUTLIERS, *LEAST_FITS) ** 2 * own * scene
    is_dimmed = (THICKEST * scene < products) & (products < SURELY_INKED * scene)
    return (count > LEAST_OUTLIERS) & (sums[..., STATIC] < 0.9 * count) & is_dimmed & fits


def _moved(picture: Plane, corner: Floats, shape: tuple[int, ...], outside: float) -> Plane:
    matrix, how = np.column_stack([np.eye(2), corner]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, shape[::-1], flags=how, borderValue=outside)


def _transmittance(frames: Sequence[FramePyramid], places: Floats, box: Box, is_light: bool) -> Floats | None:
    """Compare each pixel's distance from the ink with that of the same point of the scene in the other frames.

    Some of those lie under the overlay too. So the first guess trusts the clearer ones, and then corrects all.
    """
    peak, whole = frames[0].frame.layout.peak, frames[0].frame.planes[0].shape
    reach = np.ceil(np.ptp(places, axis=0)).astype(int) + 1
    top, left = max(box.top - reach[1], 0), max(box.left - reach[0], 0)
    wide, corner = np.s_[top : box.bottom + reach[1], left : box.right + reach[0]], (box.left - left, box.top - top)
    depths = [np.abs(unpad(end.luma)[wide] - np.float32(peak * is_light)) + SOFTENING * peak / 255 for end in frames]
    own = [
        _moved(depth, np.array(corner), shape := (box.bottom - box.top, box.right - box.left), 0) for depth in depths
    ]
    pairs = {
        apart: [(k, places[k + apart] - places[k]) for k in range(len(frames)) if 0 <= k + apart < len(frames)]
        for apart in (-1, 1, -2, 2, -3, 3)
        if abs(apart) < len(frames)
    }
    seen = {
        apart: [(own[k], _moved(depths[k + apart], corner + shift, shape, np.nan), shift) for k, shift in some]
        for apart, some in pairs.items()
    }

    def ratios(transmittance: Floats | None) -> Floats:
        """Sorted for each pixel, with NaN last where the other end is off the picture."""
        found: list[Any] = []
        for same in seen.values():
            bare = (
                other if transmittance is None else other / _moved(transmittance, shift, shape, 1)
                for _, other, shift in same
            )
            found.append(sum(here for here, _, _ in same) / sum(bare))
        return np.sort(found, 0)

    def ranked(values: Floats, fraction: float) -> Floats:
        rank = (fraction * (np.isfinite(values).sum(0, keepdims=True) - 1)).astype(int).clip(0)
        return np.nan_to_num(np.take_along_axis(values, rank, 0)[0], nan=1).clip(THICKEST, 1)

    transmittance = ranked(ratios(None), 0.25)
    for _ in range(2):
        transmittance = ranked(ratios(transmittance), 0.5)
    inked = grown(transmittance < THINNEST, 2 * unit_of(whole) + 1).view(bool)
    transmittance = np.where(inked, transmittance, np.float32(1))
    before = after = 0.0
    for here, other, shift in (*seen[1], *seen[-1]):
        before += np.nansum((here - other)[inked] ** 2)
        after += np.nansum((here - other * transmittance / _moved(transmittance, shift, shape, 1))[inked] ** 2)
    return transmittance if after < LEFT_OVER * before else None
