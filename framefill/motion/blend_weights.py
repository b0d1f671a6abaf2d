"""Weigh one motion candidate, pixel by pixel across its tile, on the analysis level.

It has a reference sample in the frame on each side. Where they differ, one is occluded, and the outer
frames tell which.
"""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import inlined
from framefill.jit.simd import clamp, load, magnitude, shifted, spread, store, total
from framefill.motion.candidates import SUPPORT, TILE
from framefill.motion.pyramid import MARGIN, Floats

# Overlapping windows sum to one. The first entry is zero, on which `layers` relies.
WINDOW = (np.sin(np.arange(TILE) * np.pi / TILE) ** 2).astype(np.float32).reshape(1, TILE)
SCRATCH_SHAPE = (8 * TILE, TILE)

NOISE = float32(4.0)  # mismatch, in levels, below which candidates count about the same
COVERED_MISMATCH = float32(12.0)  # the most that is charged where a sample is off the picture or under an overlay
ONE_SIDED = float32(0.08)  # weight of a sample that only its outer frame confirms
OUTER_NOISE = float32(4.0)
LEANING = float32(0.5)  # how far a mismatched candidate leans to the sample that its outer frame confirms
LEANING_NOISE = float32(2.0)
LEANING_ONSET = float32(3.0)

CALM = float32(3.0)  # a candidate whose samples match this well across its tile is occluded in neither

SLACK, SLACK_PER_PIXEL = float32(2.5), float32(0.1)  # by which a candidate may differ from a claimed motion
SALIENT, MOST_SALIENT = float32(13), float32(5.5)  # Being unexplained by so many levels doubles a match's weight.

_SAMPLES, _MISMATCHES, _BLURRED = 0, 4 * TILE, 7 * TILE  # rows of the scratch array
_ONE = float32(1)


class Claims(NamedTuple):
    """What a second search knows of the pixels of the two inner frames.

    Attributes:
        maps: For each frame, four padded planes of bytes. A match between two UNEXPLAINED pixels counts for more. A
            pixel that is TAKEN, out of 256, moves by its SHIFT less 128, and is hidden from other motions.
        near: Whether the maps have anything near each square of 4 x 4 pixels.
    """

    maps: Plane
    near: Plane


TAKEN, SHIFT, UNEXPLAINED = 0, 1, 3
NO_CLAIMS = Claims(np.zeros((0, 0, 0, 0), np.uint8), np.zeros((1, 1), np.uint8))


class AnalysisFrames(NamedTuple):
    """The padded analysis level of the four frames around a new one, and what else decides the weights.

    `clear` is 1 where the scene shows, and 0 off the picture and under overlays. The outer frames are read only
    with `occlusion`.
    """

    lumas: tuple[Floats, Floats, Floats, Floats]
    clear: Floats
    scale: int
    occlusion: bool
    claims: Claims = NO_CLAIMS


@inlined
def _corner(level: Floats, top: int, left: int, candidate: Floats, frame: int, scale: int) -> Any:
    y = float32(top + MARGIN) + candidate[2 * frame + 1] / float32(scale)
    x = float32(left + MARGIN) + candidate[2 * frame] / float32(scale)
    zero = float32(0)
    return clamp(y, zero, float32(level.shape[0] - TILE - 2)), clamp(x, zero, float32(level.shape[1] - TILE - 2))


@inlined
def _sample(level: Floats, y: float32, x: float32, scratch: Floats, first: int) -> None:
    top, left = int(y), int(x)
    down, along = y - float32(top), x - float32(left)
    upper = load(level, top, left) * (_ONE - along) + load(level, top, left + 1) * along
    for row in range(TILE):
        lower = load(level, top + row + 1, left) * (_ONE - along) + load(level, top + row + 1, left + 1) * along
        store(scratch, first + row, 0, upper + (lower - upper) * down)
        upper = lower


@inlined
def _compare(scratch: Floats, frame: int) -> None:
    """The absolute difference from one frame's samples to the next's, blurred by (1, 2, 3, 2, 1) both ways."""
    first, two, three = _SAMPLES + frame * TILE, float32(2), float32(3)
    for row in range(TILE):
        gap = magnitude(load(scratch, first + row, 0) - load(scratch, first + TILE + row, 0))
        blurred = gap * three + (shifted(gap, 1) + shifted(gap, -1)) * two + shifted(gap, 2) + shifted(gap, -2)
        store(scratch, _BLURRED + row, 0, blurred * float32(1 / 81))
    far_above, above = load(scratch, _BLURRED + 1, 0), load(scratch, _BLURRED, 0)
    here, below = above, far_above
    for row in range(TILE):
        far_below = load(scratch, _BLURRED + min(row + 2, 2 * TILE - 3 - row), 0)
        summed = here * three + (above + below) * two + far_above + far_below
        store(scratch, _MISMATCHES + frame * TILE + row, 0, summed)
        far_above, above, here, below = above, here, below, far_below


@inlined
def _mean_mismatch(scratch: Floats) -> float32:
    summed = spread(0)
    for row in range(TILE):
        summed += load(scratch, _MISMATCHES + TILE + row, 0)
    return total(summed) / float32(TILE * TILE)


@inlined
def _is_near(near: Plane, y: float32, x: float32) -> bool:
    row, column = (int(y) + TILE // 2 - MARGIN) >> 2, (int(x) + TILE // 2 - MARGIN) >> 2
    return near[clamp(row, 0, near.shape[0] - 1), clamp(column, 0, near.shape[1] - 1)] > 0


@inlined
def _claimed(maps: Plane, y: int, x: int, dx: float32, dy: float32) -> Any:
    """From 0 to 1, how far a row's pixels are free to move like this; and how far they are unexplained."""
    apart = magnitude(load(maps[SHIFT], y, x) - (dx + 128)) + magnitude(load(maps[SHIFT + 1], y, x) - (dy + 128))
    per_slack = _ONE / (SLACK + SLACK_PER_PIXEL * (abs(dx) + abs(dy)))
    taken = clamp(apart * per_slack - _ONE, float32(0), _ONE) * load(maps[TAKEN], y, x) * float32(1 / 256)
    return _ONE - taken, load(maps[UNEXPLAINED], y, x)


@inlined
def weigh(
    analysis: AnalysisFrames, top: int, left: int, candidate: Floats, phase: float32, scratch: Floats, weights: Floats
) -> float32:
    """Fill `weights` with a tile for the candidate's earlier sample and one for its later, and return their sum."""
    occlusion = False
    for frame in (1, 2, 0, 3):
        if frame == 0:
            occlusion = analysis.occlusion and _mean_mismatch(scratch) > CALM
            if not occlusion:
                break
        y, x = _corner(analysis.clear, top, left, candidate, frame, analysis.scale)
        _sample(analysis.lumas[frame], y, x, scratch, _SAMPLES + frame * TILE)
        if frame != 1:
            _compare(scratch, max(frame - 1, 0))
    earlier_y, earlier_x = _corner(analysis.clear, top, left, candidate, 1, analysis.scale)
    later_y, later_x = _corner(analysis.clear, top, left, candidate, 2, analysis.scale)
    places, support = (earlier_y, earlier_x, later_y, later_x), candidate[SUPPORT]
    # Each call becomes a loop of its own, so that the usual one is not slowed by the claims.
    if _is_near(analysis.claims.near, earlier_y, earlier_x) or _is_near(analysis.claims.near, later_y, later_x):
        return _fill(analysis, places, support, phase, scratch, weights, occlusion, True)
    return _fill(analysis, places, support, phase, scratch, weights, occlusion, False)


@inlined
def _fill(
    analysis: AnalysisFrames,
    places: Any,
    support: float32,
    phase: float32,
    scratch: Floats,
    weights: Floats,
    occlusion: bool,
    is_claimed: bool,
) -> float32:
    (earlier_y, earlier_x, later_y, later_x), maps = places, analysis.claims.maps
    dx, dy = later_x - earlier_x, later_y - earlier_y
    half, least, summed = float32(0.5), float32(1e-3), spread(0)
    for row in range(TILE):
        earlier_clear = max(load(analysis.clear, int(earlier_y + half) + row, int(earlier_x + half)), least)
        later_clear = max(load(analysis.clear, int(later_y + half) + row, int(later_x + half)), least)
        boost = spread(1)
        if is_claimed:
            free, unexplained = _claimed(maps[0], int(earlier_y + half) + row, int(earlier_x + half), dx, dy)
            later_free, later_unexplained = _claimed(maps[1], int(later_y + half) + row, int(later_x + half), dx, dy)
            earlier_clear, later_clear = earlier_clear * free, later_clear * later_free
            salience = min(min(unexplained, later_unexplained) * (_ONE / SALIENT), MOST_SALIENT)
            boost = (_ONE + salience * salience * free * later_free) * max(free, later_free)
        mismatch = load(scratch, _MISMATCHES + TILE + row, 0)
        mismatch -= (_ONE - earlier_clear * later_clear) * max(mismatch - COVERED_MISMATCH, 0)
        earlier, later = earlier_clear * (_ONE - phase), later_clear * phase
        lone_earlier = lone_later = spread(0)
        if occlusion:
            before = load(scratch, _MISMATCHES + row, 0)
            after = load(scratch, _MISMATCHES + 2 * TILE + row, 0)
            lean = (
                LEANING * (after - before) * mismatch / ((before + after + LEANING_NOISE) * (mismatch + LEANING_ONSET))
            )
            lone_earlier = earlier * ONE_SIDED / ((before + OUTER_NOISE) * (before + OUTER_NOISE))
            lone_later = later * ONE_SIDED / ((after + OUTER_NOISE) * (after + OUTER_NOISE))
            earlier, later = earlier + earlier * lean, later - later * lean
        agreement = boost / ((mismatch + NOISE) * (mismatch + NOISE) * (earlier + later))
        window = load(WINDOW, 0, 0) * (WINDOW[0, row] * sqrt(support))
        earlier, later = (earlier * agreement + lone_earlier) * window, (later * agreement + lone_later) * window
        store(weights, row, 0, earlier)
        store(weights, TILE + row, 0, later)
        summed += earlier + later
    return total(summed)
