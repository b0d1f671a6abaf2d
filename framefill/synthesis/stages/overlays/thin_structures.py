"""A last look for thin still things that a new picture has lost, where the scene's motion was not found.

Such a pixel keeps its value through all the frames, and lies between two that keep changing and never look like it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.cache import inlined, kernel
from framefill.jit.simd import ROW, clamp, load, magnitude, store, total
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.motion.pyramid import MARGIN, Floats, brightness
from framefill.pixels.regions import shrink_of
from framefill.synthesis.stages.background_motion import unit_of
from framefill.synthesis.stages.stage import Draft, Stage

FRAMES, FEWEST_FRAMES = 6, 4
WIDEST = 12  # pixels of a small picture from a lost one to the scene
VOUCHED, WITNESSES = 8, 8  # the side of a cell in those pixels, and the sure ones that 3 x 3 cells need
# In 8-bit levels.
LOST = float32(20.0)  # the least by which the new picture differs
CALM = float32(12.0)  # the most that the pixel varies
RESTLESS, NOISY = float32(1.0), float32(0.5)  # In most steps the scene changes by this, and that fraction of it.
CONTRAST = float32(25.0)  # the least by which the scene differs from it in most frames


class History(NamedTuple):
    """The padded luma of so many `frames`, the last of them repeated, and the flow in the gap after number `left`."""

    lumas: tuple[Plane, ...]
    frames: int
    left: int
    flow: Floats
    flow_scale: float32
    cell: int
    level: float32
    unit: int


class Posts(Stage):
    def apply(self, planes: Planes, draft: Draft) -> Planes:
        interval = draft.references.interval
        _keep_posts(planes, interval.frames, draft.references.fit.step, interval.left, draft.phase)
        return planes


def _keep_posts(planes: Planes, frames: Sequence[FramePyramid], step: FlowPair, left: int, phase: float) -> None:
    if len(frames) < FEWEST_FRAMES or planes[0].shape[1] < ROW:
        return
    shown, shape = frames[left + (phase > 0.5)].frame, planes[0].shape
    lumas = tuple(frames[min(index, len(frames) - 1)].luma for index in range(FRAMES))
    flow = step.forward, float32(step.scale), step.scale * step.cell
    history = History(lumas, len(frames), left, *flow, float32(shown.layout.peak / 255), unit_of(shape))
    points = np.empty((planes[0].size // 16, 3), np.int32)
    picture = brightness(replace(shown, planes=planes), bitexact=False)
    count = _find_lost(picture, history, np.empty((2, ROW), np.float32), points)
    if not points[:count, 2].any():
        return
    lost = _near_the_sure(points[:count], history.unit)
    for plane, source in zip(planes, shown.planes, strict=True):
        places = tuple((lost // shrink_of(plane.shape, shape)).T)
        plane[places] = source[places]


def _near_the_sure(points: Plane, unit: int) -> Plane:
    """Where the scene is plain, only some of a post's pixels see it pass. They vouch for the others."""
    cells = points[:, :2] // (VOUCHED * unit)
    counts = np.zeros(cells.max(0) + 1, np.float32)
    np.add.at(counts, tuple(cells.T), points[:, 2])
    is_vouched = cv2.boxFilter(counts, -1, (3, 3), normalize=False)[tuple(cells.T)] >= WITNESSES * unit**2
    return points[is_vouched | (points[:, 2] > 0), :2]


@inlined
def _meets_scene(history: History, y: int, x: int, down: int, across: int, restless: float32) -> bool:
    """Whether one of the first pixels this way that are unlike the thing is the moving scene."""
    lumas, count, own, tries = history.lumas, history.frames, float32(history.lumas[0][y, x]), 0
    for _ in range(WIDEST):
        y, x, unlike, changes = y + down * history.unit, x + across * history.unit, 0, 0
        if not (0 <= y < lumas[0].shape[0] and 0 <= x < lumas[0].shape[1]):
            return False
        previous = float32(lumas[0][y, x])
        for index in range(count):
            value = float32(lumas[index][y, x])
            unlike += int(abs(value - own) > CONTRAST * history.level)
            changes += int(abs(value - previous) > restless)
            previous = value
        if 2 * unlike > count and 2 * changes > count - 1:
            return True
        tries += unlike > 0
        if tries > WIDEST // 3:
            return False
    return False


@inlined
def _is_carried(history: History, earlier: Plane, later: Plane, y: int, x: int, is_upright: bool) -> bool:
    """A fence that moves by one bar in each step looks still too."""
    flow = history.flow[(y - MARGIN) // history.cell, (x - MARGIN) // history.cell]
    down, across = int(np.rint(flow[1] * history.flow_scale)), int(np.rint(flow[0] * history.flow_scale))
    bottom, last, own = len(later) - 1, later.shape[1] - 1, float32(earlier[y, x])
    went = later[clamp(y + down, 0, bottom), clamp(x + across, 0, last)]
    came = earlier[clamp(y - down, 0, bottom), clamp(x - across, 0, last)]
    is_moving = abs(across if is_upright else down) > history.unit
    return is_moving and bool(max(abs(float32(went) - own), abs(float32(came) - own)) < CONTRAST * history.level)


@inlined
def _is_crossed(history: History, earlier: Plane, later: Plane, y: int, x: int, down: int, across: int) -> bool:
    """Whether something passes in front of it further along. It is then a stripe of the background."""
    own, unlike, hidden = float32(earlier[y, x]), CONTRAST * history.level, 0
    for step in range(-WIDEST * history.unit, WIDEST * history.unit + 1, history.unit):
        place = clamp(y + step * down, 0, len(later) - 1), clamp(x + step * across, 0, later.shape[1] - 1)
        first, second = abs(float32(earlier[place]) - own), abs(float32(later[place]) - own)
        hidden += int(max(first, second) > unlike and min(first, second) < CALM * history.level)
    return hidden > 1


@inlined
def _span(lumas: Any, y: int, x: int) -> Any:
    lowest = highest = load(lumas[0], y, x)
    for index in range(1, FRAMES):
        lowest, highest = min(lowest, load(lumas[index], y, x)), max(highest, load(lumas[index], y, x))
    return highest - lowest


@kernel
def _find_lost(picture: Plane, history: History, scratch: Floats, points: Plane) -> int:
    """List the calm pixels that are lost, as row, column, and whether it is sure that the scene passes them."""
    found, earlier, later, level = 0, history.lumas[history.left], history.lumas[history.left + 1], history.level
    for row in range(picture.shape[0]):
        for start in range(0, picture.shape[1], ROW):
            y, first = MARGIN + row, min(start, picture.shape[1] - ROW)
            one, other = load(earlier, y, MARGIN + first), load(later, y, MARGIN + first)
            # Each term is positive where its condition holds.
            lost = min(magnitude(load(picture, row, first) - one) - LOST * level, CALM * level - magnitude(one - other))
            if not total(max(lost, float32(0))):
                continue
            span = _span(history.lumas, y, MARGIN + first)
            store(scratch, 0, 0, min(lost, CALM * level - span))
            store(scratch, 1, 0, RESTLESS * level + NOISY * span)
            for column in range(start, first + ROW):
                x, restless = MARGIN + column, scratch[1, column - first]
                if scratch[0, column - first] <= 0 or found == len(points):
                    continue
                points[found, 0], points[found, 1], points[found, 2] = row, column, 0
                found += 1
                for down, across in ((0, 1), (1, 0)):
                    if _is_carried(history, earlier, later, y, x, across > 0):
                        continue
                    if _is_crossed(history, earlier, later, y, x, across, down):
                        continue
                    is_flanked = _meets_scene(history, y, x, down, across, restless)
                    if is_flanked and _meets_scene(history, y, x, -down, -across, restless):
                        points[found - 1, 2] = 1
                        break
    return found
