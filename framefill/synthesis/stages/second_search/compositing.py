"""Draw what was splatted at full size, each pixel from both frames along its seed's motion."""

from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import part_of
from framefill.jit.simd import ROW, clamp, floor, load, total
from framefill.motion.blend_weights import SHIFT, TAKEN
from framefill.motion.estimation import FramePyramid
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.stacks import halvings_to
from framefill.motion.warp import limits_of
from framefill.synthesis.stages.second_search.template import ONE

FAINTEST = 0.04  # the least opacity that is drawn


def composite(planes: Planes, maps: Plane, offsets: Floats, phase: float, ends: tuple[FramePyramid, ...]) -> None:
    """`offsets` are each seed's (dx, dy) to the two frames, in analysis pixels."""
    (earlier, later), scale = [end.stacks for end in ends], 1 << ends[0].levels.first
    sources = (earlier[0].samples, later[0].samples), (earlier[-1].samples, later[-1].samples)
    limits = limits_of(planes[0].dtype, ends[0].frame.layout.peak)
    _composite(planes, sources, scale, maps, offsets, float(phase), limits)


@kernel
def _composite(
    planes: Planes, sources: Any, scale: int, maps: Plane, offsets: Floats, phase: float, limits: Any
) -> None:
    """`sources` are the two frames' stacks of full size, and those of the smaller planes."""
    height, width = planes[0].shape
    for index in range(len(planes)):
        plane, channel = planes[index], 0
        for other in range(index):
            channel += planes[other].shape == plane.shape
        earlier, later = sources[0] if plane.shape == planes[0].shape else sources[1]
        place = 0, (len(earlier), plane.shape[1] + 2 * MARGIN, earlier.shape[1] // (plane.shape[1] + 2 * MARGIN))
        down, across = halvings_to(len(plane), height), halvings_to(plane.shape[1], width)
        zoom = float32(scale / (1 << down)), float32(scale / (1 << across))
        source = part_of(earlier, place), part_of(later, place), channel
        _draw(plane, source, zoom, maps, offsets, float32(phase), limits)


@inlined
def _cubic(t: float32) -> Any:
    """Catmull and Rom's."""
    rest, bend = ONE - t, float32(0.5) * t * (t - ONE)
    return bend * rest, rest + bend * (t - rest - rest), t + bend * (rest - t - t), bend * t


@inlined
def _sample(stack: Plane, channel: int, y: float32, x: float32) -> float32:
    down, across, summed = _cubic(y - float32(floor(y))), _cubic(x - float32(floor(x))), float32(0)
    top, left = clamp(floor(y) + MARGIN - 1, 0, stack.shape[0] - 4), clamp(floor(x) + MARGIN - 1, 0, stack.shape[1] - 4)
    for row in range(4):
        for column in range(4):
            summed += down[row] * across[column] * stack[np.uint64(top + row), np.uint64(left + column), channel]
    return summed


@inlined
def _cover(maps: Plane, y: float32, x: float32) -> tuple[float32, int]:
    """The opacity between four analysis pixels, and the seed that has most of it."""
    top, left, opacity, most, owner = int(y), int(x), float32(0), float32(0), 0
    for row, column in ((top, left), (top, left + 1), (top + 1, left), (top + 1, left + 1)):
        part = float32(maps[TAKEN, row, column]) * (ONE - abs(y - float32(row))) * (ONE - abs(x - float32(column)))
        opacity += part
        if part > most:
            most, owner = part, 256 * maps[SHIFT, row, column] + maps[SHIFT + 1, row, column]
    return opacity / float32(255), owner


@inlined
def _draw(plane: Plane, source: Any, zoom: Any, maps: Plane, offsets: Floats, phase: float32, limits: Any) -> None:
    """`source` is the two frames' stacks and the plane's channel. `zoom` is its samples for each analysis pixel."""
    (earlier, later, channel), step = source, int((ROW - 2) * zoom[1])
    for y in range(len(plane)):
        row = float32(y) / zoom[0] + float32(MARGIN)
        for start in range(0, plane.shape[1], step):
            left = int(float32(start) / zoom[1]) + MARGIN
            if not total(load(maps[TAKEN], int(row), left) + load(maps[TAKEN], int(row) + 1, left)):
                continue
            for x in range(start, min(start + step, plane.shape[1])):
                opacity, owner = _cover(maps, row, float32(x) / zoom[1] + float32(MARGIN))
                if opacity > FAINTEST:
                    value, mix = float32(plane[y, x]), float32(0)
                    for end, (stack, weight) in enumerate(((earlier, ONE - phase), (later, phase))):
                        dx, dy = offsets[owner, end, 0] * zoom[1], offsets[owner, end, 1] * zoom[0]
                        mix += weight * _sample(stack, channel, float32(y) + dy, float32(x) + dx)
                    plane[y, x] = clamp(value + opacity * (mix - value) + limits[0], limits[1], limits[2])
