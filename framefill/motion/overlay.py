"""Find what stays put while the scene moves behind it: bars, captions and game overlays."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.motion.bars import Bars
from framefill.motion.compiling import inlined, kernel
from framefill.motion.lanes import ROW, clamp, load, magnitude, total
from framefill.motion.pyramid import MARGIN, Floats, unpad

# All in 8-bit levels.
STILL = float32(6.0)  # the most that a pixel changes in a step if it is to give a caption away
DISTURBED = float32(14.0)  # the same for the rest of that caption, since codecs disturb its edges
RESTLESS = float32(3.0)  # the least that the scene beside it changes, in every step
CONTRAST = float32(30.0)  # and the least by which it stands out from that scene, in every frame

CALMER = float32(3.0)  # the scene must also change this many times as much as the caption
LEAST_EDGES = float32(4.0)  # how many such edge pixels must be found near one another


def find_overlay(lumas: Sequence[Plane], bars: Bars, peak: int, scale: int) -> Plane | None:
    """A mask of the pixels that must not move, given the padded luma of two to four frames in a row.

    `scale` grows with the picture, as captions do. In only two frames, too many pixels are still by chance.
    """
    captions = _find_captions(lumas, peak / 255, scale) if len(lumas) > 2 else None
    if not any(bars):
        return captions
    height, width = unpad(lumas[0]).shape
    mask = np.ones((height, width), np.uint8)
    picture = np.s_[bars.top : height - bars.bottom, bars.left : width - bars.right]
    mask[picture] = 0 if captions is None else captions[picture]
    return mask


def _find_captions(lumas: Sequence[Plane], level: float, scale: int) -> Plane | None:
    block, (height, width) = ROW * scale, unpad(lumas[0]).shape
    edges = np.zeros((-(-height // block), -(-width // block), 2), np.float32)
    _count_edges((*lumas, lumas[-2])[:4], float32(level), scale, edges)
    # An edge that slides along itself is still too, but it runs only one way.
    nearby = cv2.boxFilter(edges, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    found = np.minimum(nearby[..., 0], nearby[..., 1]) >= LEAST_EDGES * scale
    if not found.any():
        return None
    blocks = cv2.dilate((found & edges.any(axis=2)).view(np.uint8), np.ones((3, 3)))
    region = cv2.resize(blocks, None, fx=block, fy=block, interpolation=cv2.INTER_NEAREST)[:height, :width]
    change = reduce(cv2.max, (cv2.absdiff(unpad(a), unpad(b)) for a, b in pairwise(lumas)))
    return np.bitwise_and(region, change <= int(DISTURBED * level))


@inlined
def _history(lumas: Any, y: int, x: int) -> Any:
    """Over four frames, each pixel's least and greatest value, and its smallest and largest step."""
    a, b, c, d = load(lumas[0], y, x), load(lumas[1], y, x), load(lumas[2], y, x), load(lumas[3], y, x)
    first, second, third = magnitude(a - b), magnitude(b - c), magnitude(c - d)
    least, greatest = min(min(a, b), min(c, d)), max(max(a, b), max(c, d))
    return least, greatest, min(min(first, second), third), max(max(first, second), third)


@kernel
def _count_edges(lumas: tuple[Plane, ...], level: float32, scale: int, edges: Floats) -> None:
    """Count, in each block, the places where a still pixel stands out from a restless neighbour."""
    gap = min(2 + scale // 2, MARGIN - ROW)
    for y in range(MARGIN, lumas[0].shape[0] - MARGIN, 2 * scale):
        for x in range(MARGIN, lumas[0].shape[1] - MARGIN, ROW):
            low, high, calmest, wildest = _history(lumas, y, x)
            for way in range(2):
                other_low, other_high, other_calmest, other_wildest = _history(
                    lumas, y + way * gap, x + gap - way * gap
                )
                # Each term is positive where its condition holds, so min means "and" and max means "or".
                here = min(STILL * level - wildest, other_calmest - CALMER * wildest - RESTLESS * level)
                there = min(STILL * level - other_wildest, calmest - CALMER * other_wildest - RESTLESS * level)
                apart = max(low - other_high, other_low - high) - CONTRAST * level
                found = total(clamp(min(max(here, there), apart), float32(0), float32(1)))
                edges[(y - MARGIN) // (ROW * scale), (x - MARGIN) // (ROW * scale), way] += found


def clear_view(overlay: Plane | None, guide_shape: tuple[int, ...], scale: int) -> Floats:
    """The padded guide level with 1 where the scene shows, and 0 under the overlay and off the picture."""
    clear = np.zeros(guide_shape, np.float32)
    if overlay is None:
        unpad(clear)[:] = 1
    else:
        # A guide pixel that an overlay only touches would still carry a ghost of it along.
        touched = cv2.dilate(overlay, np.ones((scale + 2 | 1,) * 2))
        unpad(clear)[:] = touched[::scale, ::scale] == 0
    return clear


def keep_overlay(overlay: Plane, planes: Planes, earlier: Planes, later: Planes, share: float) -> None:
    """Put the overlay's pixels back into a new frame's planes."""
    for plane, first, second in zip(planes, earlier, later, strict=True):
        mask = cv2.resize(overlay, plane.shape[::-1], interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(cv2.addWeighted(first, 1 - share, second, share, 0), mask, plane)
