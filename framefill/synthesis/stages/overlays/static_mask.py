"""Find what stays put through three frames, while the scene moves behind it."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Plane
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.motion.pyramid import Floats, unpad
from framefill.pixels.regions import Box, grown, square
from framefill.synthesis.stages.overlays.evidence import (
    CARRIED,
    CONTRASTS,
    HINTS,
    OUTLIERS,
    SEED,
    STATIC,
    SUSPECTS,
    Evidence,
    Samples,
    block_of,
    evidence_at,
    marks_of,
    samples_of,
    unit_of,
)

LEAST_STATIC = 6  # samples in 3 x 3 blocks
STATIC_FRACTION = 0.7  # of the outliers. What is still but behind the motion gets covered now and then.
STEADY_FRACTION = 0.35  # of all that the scene does not explain. Parts of rolling letters are steady too.
PURE = 0.85  # the same, if the scene is not seen to pass
SPREAD = 3  # blocks around that evidence in which mere hints count
CAPTION_CONTRAST, CAPTION_SAMPLES = 80, 60  # the mean contrast, in 8-bit levels, and the evidence that make a caption
OWN_EDGES = 0.5  # the fraction of the edges at and beside a caption that are in it
STROKE = 20  # the least by which a stroke differs from its surroundings, in every frame
DISTURBED = 14  # the most that the rest of a still thing changes in a step, since codecs disturb it

IN_BRIGHTNESS, IN_COLOUR = 1, 2  # the bits of a mask. Coarse chroma is too little evidence to hold the brightness.


class StaticMask(NamedTuple):
    """A mask of what lasts through three frames, and the blocks in which it is bold."""

    box: Box
    mask: Plane
    in_caption: Plane


def static_mask_at(frames: Sequence[FramePyramid], flows: Sequence[FlowPair], middle: int) -> StaticMask | None:
    evidence = evidence_at(frames, flows, middle)
    return evidence and flows[middle].memo.call(_static_mask, frames[middle - 1 : middle + 2], evidence)


def _static_mask(frames: Sequence[FramePyramid], evidence: Evidence) -> StaticMask | None:
    shape, chosen = frames[0].frame.planes[0].shape, [_blocks(sums, evidence.motions) for sums in evidence.sums]
    if not (found := [blocks for blocks in chosen if blocks]):
        return None
    block, mask = block_of(shape), np.zeros(shape, np.uint8)
    for samples, (blocks, _captions) in zip(compress(samples_of(frames), chosen), found, strict=True):
        box, marks = Box.around(blocks, block, shape), marks_of(samples, evidence.motions, blocks, unit_of(shape))
        traced = _traced(samples, box.of(marks, shape), box, shape)
        traced = traced.repeat(samples.shrink[0], 0).repeat(samples.shrink[1], 1) if samples.channels > 1 else traced
        inside = traced[: box.bottom - box.top, : box.right - box.left] & box.spread(blocks, block)
        mask[box.area] |= inside * np.uint8(IN_COLOUR if max(samples.shrink) > 1 else IN_COLOUR | IN_BRIGHTNESS)
    region, in_caption = found[0][0] | found[-1][0], found[0][1] | found[-1][1]
    box = Box.around(region, block, shape)
    bold = box.spread(in_caption, block)
    if in_caption.any() and not _owns_its_edges(mask[box.area] & IN_BRIGHTNESS * bold, frames[1], box):
        mask[box.area][bold > 0] = in_caption[:] = 0
    return StaticMask(box, mask, in_caption)


def _owns_its_edges(mask: Plane, frame: FramePyramid, box: Box) -> bool:
    """The inside of a dark leg that moves slowly is steady and bold too, but its edges lie beyond the steady part."""
    luma, unit = unpad(frame.luma), unit_of(frame.frame.planes[0].shape)
    contrast = cv2.morphologyEx(luma[box.area], cv2.MORPH_GRADIENT, square(3))
    edges = contrast > CAPTION_CONTRAST / 2 * frame.frame.layout.peak / 255
    own, near = (np.count_nonzero(edges & (grown(mask, side) > 0)) for side in (3, 4 * unit + 5))
    return bool(own >= OWN_EDGES * near)


def _firm(sums: Floats, motions: tuple[Floats, Floats]) -> Plane:
    """A mask of the blocks with firm evidence of a still thing."""
    static, hints, suspects, side = sums[..., STATIC], sums[..., HINTS], sums[..., SUSPECTS], 2 * SPREAD + 1
    is_passed = static >= np.maximum(LEAST_STATIC, STATIC_FRACTION * sums[..., OUTLIERS])
    # Where the scene is too plain to be seen passing, the motion of all that is around must speak for it.
    is_swept = grown(np.minimum(*(abs(motion).sum(2) for motion in motions)) == 0, side) == 0
    is_pure = (hints >= LEAST_STATIC) & (cv2.blur(hints - PURE * suspects, (side, side)) > 0)
    return (is_passed & (hints >= STEADY_FRACTION * suspects) | is_swept & is_pure).view(np.uint8)


def _blocks(sums: Floats, motions: tuple[Floats, Floats]) -> tuple[Plane, Plane] | None:
    """Masks of the blocks that hold a still thing, and of those that hold a caption."""
    if sums[..., HINTS].max() < LEAST_STATIC or not (found := _firm(sums, motions)).any():
        return None
    hinted = grown(sums[..., HINTS] >= LEAST_STATIC, 3)
    blocks = hinted & grown(found, 2 * SPREAD + 1)
    near = cv2.boxFilter(sums * found[..., None], -1, (4 * SPREAD + 1, 2 * SPREAD + 1), normalize=False)
    in_caption: Plane = (
        blocks & (near[..., STATIC] >= CAPTION_SAMPLES) & (near[..., CONTRASTS] >= CAPTION_CONTRAST * near[..., STATIC])
    )
    if in_caption.any():  # A caption runs along its line.
        lines = cv2.connectedComponents(hinted * in_caption.any(1, keepdims=True))[1]
        in_caption = hinted * np.isin(lines, lines[in_caption > 0])
    return blocks | in_caption, in_caption


def _traced(samples: Samples, marks: Plane, box: Box, shape: tuple[int, ...]) -> Plane:
    """The seeds, the strokes that stand out in every frame, and the steady samples near either."""
    unit, pictures = unit_of(shape) // samples.shrink[0], [box.of(picture, shape) for picture in samples.pictures()]
    pictures = [picture[..., 0] if samples.channels == 1 else picture for picture in pictures]
    surroundings = [cv2.blur(picture, (2 * unit + 5,) * 2) for picture in pictures]
    lighter = reduce(cv2.min, map(cv2.subtract, pictures, surroundings))
    darker = reduce(cv2.min, map(cv2.subtract, surroundings, pictures))
    strokes = _largest(cv2.max(lighter, darker)) > int(STROKE * samples.level)
    change = _largest(reduce(cv2.max, (cv2.absdiff(*pair) for pair in pairwise(pictures))))
    steady, side = change <= int(DISTURBED * samples.level), 4 * unit + 5
    marked = _largest(marks)
    sure = ((strokes & steady & (marked != CARRIED)) | (marked == SEED)).view(np.uint8)
    # Lone samples pass by chance in a busy scene. A stroke has most of a line's worth of them.
    dense = cv2.boxFilter(sure, cv2.CV_16U, (side, side), normalize=False) >= side * 2 // 3
    if samples.channels > 1:  # Colour is steady almost everywhere.
        return grown(dense, 3) & (sure | strokes)
    return grown(dense & sure, side // 2 | 1) & (steady | strokes)


def _largest(values: Plane) -> Plane:
    """Over the channels."""
    return values if values.ndim == 2 else reduce(np.maximum, values.transpose(2, 0, 1))
