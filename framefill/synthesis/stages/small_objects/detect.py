"""Find small things that the scene's motion does not explain, and where each of them is in the other frames.

All of this is on the analysis level, in cells of 8 x 8 pixels.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.frame import Plane
from framefill.jit.cache import inlined, kernel
from framefill.jit.simd import PATCH, clamp, load_patch, magnitude, store, total
from framefill.motion.blend_weights import AnalysisFrames
from framefill.motion.estimation import FlowPair
from framefill.motion.pyramid import MARGIN, Floats, unpad
from framefill.synthesis.stages.cache import cached_by_first

# In 8-bit levels.
MISMATCH = float32(7.0)  # A cell that matches better than this, and moves as those around it do, holds no stray.
CONTRAST = float32(24.0)  # the least by which a stray's pixels differ from all that the scene would put there

LARGEST_CELLS = 5  # across a stray
FEWEST_PIXELS, MOST_STRAYS, MOST_POINTS = 5, 12, 48
RING, MOST_CLUTTER = 4, 0.7  # the width of what is looked at around a stray, and how much of it may be unexplained
HALO = float32(0.6)  # what it costs to be wholly surrounded by its own shade
FARTHEST = float32(0.25)  # of the picture's longer side, in one step
SWERVE = float32(0.3)  # of a step's length: how far from its line a thing may be in an outer frame
UNLIKE = float32(0.45)  # of its contrast: a thing that differs by more is another

# The columns of a stray's row. Pairs are (x, y). The costs are fractions of its contrast.
CENTRE, SCENE, CHORD, BEHIND, BEYOND = range(0, 10, 2)
AREA, STRENGTH, COST, BEHIND_COST, BEYOND_COST, SCORE, CLUTTER, RADIUS, SHADE, FIELDS = range(10, 20)

_DIRECTIONS = tuple((math.cos(n * math.pi / 6), math.sin(n * math.pi / 6)) for n in range(12))


class FrameContext(NamedTuple):
    """One frame of a gap: its level, then those of the other frame, of its own outer one, and of the other's.

    `flows` are for each cell: its own towards the other frame, then the scene's to that and to the outer one.
    """

    levels: tuple[Floats, Floats, Floats, Floats]
    has_outer: tuple[bool, bool]
    flows: tuple[Floats, Floats, Floats]


class Detections(NamedTuple):
    """Those of one frame. `boxes` are (left, top, width, height) in cells. `marks` has a row for each cell."""

    boxes: NDArray[np.int32]
    marks: Floats
    rows: Floats


def find_strays(analysis: AnalysisFrames, steps: Sequence[FlowPair], left: int) -> tuple[Detections, Detections] | None:
    """Those of the earlier frame and of the later, each with its likeliest match."""
    step, levels = steps[left], analysis.levels
    if max(step.forward[..., 2].max(), step.backward[..., 2].max()) < MISMATCH:
        return None
    grid = tuple(side // PATCH for side in unpad(levels[0]).shape)
    if min(grid) < LARGEST_CELLS:
        return None
    has_outer, (forward, backward) = (left > 0, left + 1 < len(steps)), _flows(step, grid)
    before, after = _flows(steps[max(left - 1, 0)], grid)[1], _flows(steps[min(left + 1, len(steps) - 1)], grid)[0]
    sides = (
        FrameContext((levels[1], levels[2], levels[0], levels[3]), has_outer, (*forward, before[1])),
        FrameContext((levels[2], levels[1], levels[3], levels[0]), has_outer[::-1], (*backward, after[1])),
    )
    points = np.empty((MOST_POINTS, 2), np.int64)
    first, second = (_strays_of(side, analysis.clear, points) for side in sides)
    if not len(first.boxes) + len(second.boxes):
        return None
    _match(sides[0], first, second.rows, points)
    _match(sides[1], second, first.rows, points)
    return first, second


@cached_by_first
def _flows(step: FlowPair, grid: tuple[int, ...]) -> list[tuple[Floats, Floats]]:
    """Forward and backward: each cell's own flow, and the scene's."""
    rows, columns = ((np.arange(count) * PATCH + PATCH // 2) // step.cell for count in grid)
    flows = (flow if step.cell == PATCH else flow[np.ix_(rows, columns)] for flow in (step.forward, step.backward))
    return [(flow, _median(flow)) for flow in flows]


def _median(flow: Floats) -> Plane:
    """Of 5 x 5 cells. OpenCV's is quick only for a single channel."""
    return cv2.merge([cv2.medianBlur(part, 5) for part in cv2.split(flow)[:2]])


def _strays_of(side: FrameContext, clear: Floats, points: Plane) -> Detections:
    rows, columns = (length // PATCH for length in unpad(clear).shape)
    ground = cv2.medianBlur(np.ascontiguousarray(unpad(side.levels[0])[PATCH // 2 :: PATCH, PATCH // 2 :: PATCH]), 5)
    marks, occupied = np.empty((rows * columns, PATCH * PATCH), np.float32), np.zeros((rows, columns), np.uint8)
    _mark(side, clear, ground, marks, occupied)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(occupied)
    small = np.flatnonzero(stats[1:, 2:4].max(1, initial=0) <= LARGEST_CELLS) + 1
    boxes, found = np.ascontiguousarray(stats[small, :4]), np.zeros((len(small), FIELDS), np.float32)
    _describe(side, labels, boxes, marks, found)
    order = np.argsort(-found[:, AREA] * found[:, STRENGTH], kind="stable")
    order = order[found[order, AREA] >= FEWEST_PIXELS][:MOST_STRAYS]
    return Detections(boxes[order], marks, found[order])


def mask_of(strays: Detections, number: int, columns: int) -> Plane:
    """The pixels of a stray's box that belong to it."""
    left, top, width, height = strays.boxes[number]
    cells = strays.marks.reshape(-1, columns, PATCH, PATCH)[top : top + height, left : left + width]
    return (cells.swapaxes(1, 2).reshape(height * PATCH, -1) > 0).view(np.uint8)


@inlined
def _patch(level: Floats, y: int, x: int) -> Any:
    return load_patch(level, clamp(y, 0, level.shape[0] - PATCH), clamp(x, 0, level.shape[1] - PATCH))


@inlined
def _unexplained(here: Any, level: Floats, y: int, x: int, flow: Floats) -> Any:
    """How far each pixel is from all within one pixel of where the flow leads, and what is right there."""
    y, x = y + int(np.rint(flow[1])), x + int(np.rint(flow[0]))
    lowest = highest = there = _patch(level, y, x)
    for down, across in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        beside = _patch(level, y + down, x + across)
        lowest, highest = min(lowest, beside), max(highest, beside)
    return max(lowest - here, here - highest), there


@kernel
def _mark(side: FrameContext, clear: Floats, ground: Floats, marks: Floats, occupied: Plane) -> None:
    """Give each pixel of a stray its contrast."""
    zero, one = float32(0), float32(1)
    for row in range(occupied.shape[0]):
        for column in range(occupied.shape[1]):
            own, scene = side.flows[0][row, column], side.flows[1][row, column]
            if own[2] < MISMATCH and abs(own[0] - scene[0]) + abs(own[1] - scene[1]) < float32(2):
                continue
            y, x = MARGIN + PATCH * row, MARGIN + PATCH * column
            here, usual = load_patch(side.levels[0], y, x), ground[row, column]
            odd, there = _unexplained(here, side.levels[1], y, x, scene)
            contrast = magnitude(here - there)
            if side.has_outer[0]:  # What is being covered or uncovered is explained from one side.
                odd = min(odd, _unexplained(here, side.levels[2], y, x, side.flows[2][row, column])[0])
            else:  # Where a stray will be is unexplained too, but there it is the other frame that stands out.
                odd = min(odd, CONTRAST + magnitude(here - usual) - magnitude(there - usual))
            shown = load_patch(clear, y, x) * _patch(clear, y + int(scene[1]), x + int(scene[0]))
            marked = clamp((odd - CONTRAST) * float32(100), zero, one) * shown
            store(marks, row * occupied.shape[1] + column, 0, marked * contrast)
            occupied[row, column] = total(marked) > float32(1.5)


@inlined
def _clutter(side: FrameContext, stray: Floats, row: int, column: int, inner: int) -> float32:
    """How many pixels around a stray differ from the scene too, for each of its own. A foot has a leg."""
    own, count, least = side.levels[0], 0, stray[STRENGTH] * float32(0.3)
    inward, outward = side.flows[1][row, column], side.flows[2][row, column]
    x, y, outer = int(stray[CENTRE]), int(stray[CENTRE + 1]), inner + RING
    ground = _pixel(side.levels[1], y, x, inward)
    for down in range(-outer, outer + 1):
        for across in range(-outer, outer + 1):
            if inner * inner < down * down + across * across <= outer * outer:
                here = _pixel(own, y + down, x + across, (0, 0))
                differs = abs(here - _pixel(side.levels[1], y + down, x + across, inward)) > least
                if side.has_outer[0]:
                    count += differs and abs(here - _pixel(side.levels[2], y + down, x + across, outward)) > least
                else:
                    count += differs and abs(here - ground) > least
    return float32(count) / stray[AREA]


@inlined
def _pixel(level: Floats, y: int, x: int, flow: Any) -> float32:
    y, x = MARGIN + y + int(np.rint(flow[1])), MARGIN + x + int(np.rint(flow[0]))
    return level[clamp(y, 0, level.shape[0] - 1), clamp(x, 0, level.shape[1] - 1)]


@kernel
def _describe(side: FrameContext, labels: Plane, boxes: Plane, marks: Floats, found: Floats) -> None:
    for number in range(len(boxes)):
        box, stray, squares = boxes[number], found[number], 0
        for row in range(box[1], box[1] + box[3]):
            for column in range(box[0], box[0] + box[2]):
                cell = marks[row * labels.shape[1] + column]
                for pixel in range(PATCH * PATCH):
                    if not labels[row, column]:
                        cell[pixel] = 0
                    elif cell[pixel]:
                        stray[AREA] += 1
                        stray[STRENGTH] += cell[pixel]
                        stray[SHADE] += _pixel(
                            side.levels[0], PATCH * row + pixel // PATCH, PATCH * column + pixel % PATCH, (0, 0)
                        )
                        stray[CENTRE] += PATCH * column + pixel % PATCH
                        stray[CENTRE + 1] += PATCH * row + pixel // PATCH
                        squares += (PATCH * column + pixel % PATCH) ** 2 + (PATCH * row + pixel // PATCH) ** 2
        for field in (CENTRE, CENTRE + 1, STRENGTH, SHADE):
            stray[field] /= stray[AREA]
        row, column = int(stray[CENTRE + 1]) // PATCH, int(stray[CENTRE]) // PATCH
        for axis in range(2):
            stray[SCENE + axis], stray[CHORD + axis] = (
                side.flows[1][row, column, axis],
                side.flows[0][row, column, axis],
            )
        if stray[AREA] < FEWEST_PIXELS:
            continue
        spread = max(squares / stray[AREA] - stray[CENTRE] ** 2 - stray[CENTRE + 1] ** 2, 0) ** 0.5
        stray[RADIUS] = 1.7 * spread + 3
        stray[CLUTTER] = _clutter(side, stray, row, column, int(stray[RADIUS])) + _halo(side.levels[0], stray, 0, 0)


@inlined
def _sample_points(strays: Detections, number: int, columns: int, points: Plane) -> int:
    """Fill `points` with places, evenly taken from the stray's pixels, and return how many there are."""
    box, count, seen = strays.boxes[number], 0, 0
    every = int(strays.rows[number, AREA]) // len(points) + 1
    for row in range(box[1], box[1] + box[3]):
        for column in range(box[0], box[0] + box[2]):
            for pixel in range(PATCH * PATCH):
                if strays.marks[row * columns + column, pixel]:
                    if seen % every == 0 and count < len(points):
                        points[count, 0] = MARGIN + PATCH * column + pixel % PATCH
                        points[count, 1] = MARGIN + PATCH * row + pixel // PATCH
                        count += 1
                    seen += 1
    return count


@inlined
def _seek(own: Floats, other: Floats, points: Plane, near: tuple[float32, float32], radius: int) -> Any:
    """The least mean difference within `radius` of an offset, and where it is. Of equals, the nearest wins."""
    middle_x, middle_y = int(np.rint(near[0])), int(np.rint(near[1]))
    least, best_x, best_y = float32(1e9), float32(middle_x), float32(middle_y)
    for dy in range(middle_y - radius, middle_y + radius + 1):
        for dx in range(middle_x - radius, middle_x + radius + 1):
            cost = float32(0.3 * len(points)) * float32(abs(dx - middle_x) + abs(dy - middle_y))
            for point in range(len(points)):
                x, y = points[point, 0], points[point, 1]
                cost += abs(own[y, x] - other[clamp(y + dy, 0, len(other) - 1), clamp(x + dx, 0, other.shape[1] - 1)])
                if cost > least:
                    break
            if cost < least:
                least, best_x, best_y = cost, float32(dx), float32(dy)
    return least / float32(len(points)), best_x, best_y


@inlined
def _halo(level: Floats, stray: Floats, dx: float32, dy: float32) -> float32:
    """The fraction of a circle around a stray's place that has its own shade. A part of something larger has much."""
    alike = 0
    for across, down in _DIRECTIONS:
        x, y = stray[CENTRE] + stray[RADIUS] * across, stray[CENTRE + 1] + stray[RADIUS] * down
        alike += abs(_pixel(level, int(y + 0.5), int(x + 0.5), (dx, dy)) - stray[SHADE]) < 0.3 * stray[STRENGTH]
    return float32(alike / len(_DIRECTIONS))


@inlined
def _find(own: Floats, other: Floats, stray: Floats, points: Plane, near: tuple[float32, float32], radius: int) -> Any:
    difference, dx, dy = _seek(own, other, points, near, radius)
    return difference / stray[STRENGTH] + HALO * _halo(other, stray, dx, dy), dx, dy


@kernel
def _match(side: FrameContext, strays: Detections, others: Floats, scratch: Plane) -> None:
    """Try each stray's own flow and each stray of the other frame, and keep what the outer frames bear out best."""
    own, columns = side.levels[0], (side.levels[0].shape[1] - 2 * MARGIN) // PATCH
    for number in range(len(strays.rows)):
        stray, points = strays.rows[number], scratch[: _sample_points(strays, number, columns, scratch)]
        flow = stray[CHORD], stray[CHORD + 1]
        stray[SCORE] = stray[COST] = 1000
        for other in range(-1, len(others) if stray[CLUTTER] < MOST_CLUTTER else -1):
            guess = flow
            if other >= 0:
                guess = others[other, CENTRE] - stray[CENTRE], others[other, CENTRE + 1] - stray[CENTRE + 1]
                is_far = max(abs(guess[0]), abs(guess[1])) > FARTHEST * float32(max(own.shape) - 2 * MARGIN)
                if is_far or max(others[other, AREA] / stray[AREA], stray[AREA] / others[other, AREA]) > 4:
                    continue
            cost, dx, dy = _find(own, side.levels[1], stray, points, guess, 1 + int(stray[RADIUS]) // 4)
            if cost > UNLIKE:
                continue
            radius = min(int(SWERVE * max(abs(dx), abs(dy))) + 2, 12)
            behind, beyond = (UNLIKE, -dx, -dy), (UNLIKE, dx + dx, dy + dy)
            if side.has_outer[0]:
                behind = _find(own, side.levels[2], stray, points, (behind[1], behind[2]), radius)
            if side.has_outer[1]:
                beyond = _find(own, side.levels[3], stray, points, (beyond[1], beyond[2]), radius)
            score = cost + float32(0.5) * (min(behind[0], UNLIKE) + min(beyond[0], UNLIKE))
            if score < stray[SCORE]:
                stray[SCORE], stray[COST], stray[CHORD], stray[CHORD + 1] = score, cost, dx, dy
                stray[BEHIND_COST], stray[BEHIND], stray[BEHIND + 1] = behind
                stray[BEYOND_COST], stray[BEYOND], stray[BEYOND + 1] = beyond
