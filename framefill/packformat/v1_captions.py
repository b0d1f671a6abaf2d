"""How version 1 of the packed format finds and holds captions and bars. Its results may never change."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import ROW, clamp, load, magnitude, total
from framefill.motion.estimation import FlowPair
from framefill.motion.letterbox import Bars
from framefill.motion.masks import with_bars
from framefill.motion.pyramid import MARGIN, Floats, unpad

# What gives a caption away: a calm pixel that stands out from a restless one. Amounts are in 8-bit levels.
CONTRAST = float32(50.0)  # the least by which it stands out, in every frame
STILL = float32(6.0)  # the most that it changes in a step
SHOWING = float32(0.3)  # plus this fraction of its contrast, since the scene shows through thin strokes
RESTLESS = float32(3.0)  # the least that the scene beside it changes in a step, on average
CALMER = float32(1.5)  # plus this many times the caption's own change
HARMLESS = 2.0  # in pixels; a scene that moves less cannot drag a caption far
LEAST_EDGES = 2  # how many such pixels must be found near one another, both across and down

# What then counts as part of it.
STROKE = 20  # the least by which a stroke differs from its surroundings, in every frame
DISTURBED = 14  # the most that the rest changes in a step, since codecs disturb it


def find_overlay(lumas: Sequence[Plane], flow: FlowPair, bars: Bars, peak: int) -> Plane | None:
    """A mask of the pixels that must not move, given the padded luma of two to four frames around `flow`.

    In only two frames, too many pixels are still by chance.
    """
    captions = _find_captions(lumas, flow, peak / 255) if len(lumas) > 2 else None
    return with_bars(captions, bars, unpad(lumas[0]).shape)


def _find_captions(lumas: Sequence[Plane], flow: FlowPair, level: float) -> Plane | None:
    scale = flow.scale  # It grows with the picture, as captions do.
    moving = (np.hypot(flow.forward[..., 0], flow.forward[..., 1]) >= HARMLESS / scale).view(np.uint8)
    if not moving.any():
        return None
    block, (height, width) = ROW * scale, unpad(lumas[0]).shape
    edges = np.zeros((-(-height // block), -(-width // block), 2), np.float32)
    _count_edges((*lumas, lumas[-2])[:4], float32(level), scale, edges)
    edges *= cv2.resize(cv2.dilate(moving, np.ones((3, 3))), edges.shape[1::-1])[..., None]
    # An edge that slides along itself is still too, but it runs only one way.
    nearby = cv2.boxFilter(edges, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    found = (np.minimum(nearby[..., 0], nearby[..., 1]) >= LEAST_EDGES * scale) & edges.any(axis=2)
    if not found.any():
        return None
    blocks = cv2.dilate(found.view(np.uint8), np.ones((3, 3)))
    left, top, columns, rows = (block * side for side in cv2.boundingRect(blocks))
    box, mask = np.s_[top : top + rows, left : left + columns], np.zeros((height, width), np.uint8)
    region = cv2.resize(blocks, None, fx=block, fy=block, interpolation=cv2.INTER_NEAREST)[:height, :width]
    mask[box] = region[box] & _trace([unpad(luma)[box] for luma in lumas], level, scale)
    return mask


def _trace(lumas: Sequence[Plane], level: float, scale: int) -> Plane:
    """Strokes that are lighter or darker than their surroundings in every frame, and the still pixels near them."""
    surroundings = [cv2.blur(luma, (2 * scale + 5,) * 2) for luma in lumas]
    lighter = reduce(cv2.min, map(cv2.subtract, lumas, surroundings))
    darker = reduce(cv2.min, map(cv2.subtract, surroundings, lumas))
    strokes = cv2.max(lighter, darker) > int(STROKE * level)
    still = reduce(cv2.max, (cv2.absdiff(*pair) for pair in pairwise(lumas))) <= int(DISTURBED * level)
    side = 4 * scale + 5
    # Lone pixels pass by chance in a busy scene. A stroke has a line's worth of them.
    dense = cv2.boxFilter((strokes & still).view(np.uint8), cv2.CV_16U, (side, side), normalize=False) >= side
    return np.bitwise_and(cv2.dilate(dense.view(np.uint8), np.ones((side // 2 | 1,) * 2)), still | strokes)


@inlined
def _history(lumas: Any, y: int, x: int) -> Any:
    """A row's values in four frames, and the mean and the largest of its steps."""
    a, b, c, d = load(lumas[0], y, x), load(lumas[1], y, x), load(lumas[2], y, x), load(lumas[3], y, x)
    first, second, third = magnitude(a - b), magnitude(b - c), magnitude(c - d)
    return (a, b, c, d), (first + second + third) * float32(1 / 3), max(max(first, second), third)


@kernel
def _count_edges(lumas: tuple[Plane, ...], level: float32, scale: int, edges: Floats) -> None:
    """Count, in each block, the places where a calm pixel stands out from a restless neighbour."""
    gap = min(2 + scale // 2, MARGIN - ROW)
    for y in range(MARGIN, lumas[0].shape[0] - MARGIN, 2 * scale):
        for x in range(MARGIN, lumas[0].shape[1] - MARGIN, ROW):
            ours, usual, wildest = _history(lumas, y, x)
            for way in range(2):
                theirs, other_usual, other_wildest = _history(lumas, y + way * gap, x + gap - way * gap)
                a, b, c, d = ours[0] - theirs[0], ours[1] - theirs[1], ours[2] - theirs[2], ours[3] - theirs[3]
                contrast = max(min(min(a, b), min(c, d)), float32(0) - max(max(a, b), max(c, d)))
                # Each term is positive where its condition holds, so min means "and" and max means "or".
                still = STILL * level + SHOWING * contrast
                here = min(still - wildest, other_usual - CALMER * wildest - RESTLESS * level)
                there = min(still - other_wildest, usual - CALMER * other_wildest - RESTLESS * level)
                found = total(clamp(min(max(here, there), contrast - CONTRAST * level), float32(0), float32(1)))
                edges[(y - MARGIN) // (ROW * scale), (x - MARGIN) // (ROW * scale), way] += found


def keep_overlay(overlay: Plane, planes: Planes, earlier: Planes, later: Planes) -> None:
    """Hold the overlay's pixels between their values in the two frames. That does little harm if it is no overlay."""
    for plane, first, second in zip(planes, earlier, later, strict=True):
        mask = cv2.resize(overlay, plane.shape[::-1], interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(cv2.min(cv2.max(plane, cv2.min(first, second)), cv2.max(first, second)), mask, plane)
