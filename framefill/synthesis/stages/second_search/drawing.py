"""Mark the pixels that trusted seeds cover, in the two frames and in a new picture, and draw those that it has lost."""

from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.kernels import borrowed, inlined, kernel, subroutine
from framefill.jit.simd import HALF, ROW, clamp, floor, load, shifted, store, total
from framefill.motion.blend_weights import SHIFT, TAKEN
from framefill.motion.candidates import PathCoefficients
from framefill.motion.estimation import FramePyramid
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.warp import limits_of
from framefill.pixels.regions import shrink_of
from framefill.synthesis.stages.colours import Colours, distance, load_row
from framefill.synthesis.stages.second_search.template import (
    ONE,
    RADII,
    ZERO,
    Template,
    aim,
    likeness,
    make_template,
    mismatch,
)

PLATEAU, PEAK = np.clip((HALF - RADII) / 3, 0, 1), np.exp(-((RADII / 4) ** 2))
PRESENT, MISSING = float32(0.07), float32(0.17)  # by so much, the draft matches worse than a mix of the two frames
BOLDEST = float32(3.2)  # in multiples of a seed's contrast
FAINTEST = 0.04  # the least opacity that is drawn
_SHARED = ROW  # rows of the template's scratch array, after its likeness


@subroutine
def _stamp(template: Template, seed: Any, later: Colours, maps: Plane, ranks: Plane, place: Any, mark: Any) -> None:
    """Mark what resembles the seed in both frames, and a rim where they agree, with an opacity and two bytes.

    `place` is a picture, a row and a column. Of the seeds that cover a pixel, the highest in rank sets its bytes.
    """
    opacity, rank, values = mark
    scratch, top, left = template.scratch, seed.y + round(seed.shift[1]) - HALF, seed.x + round(seed.shift[0]) - HALF
    for row in range(ROW):
        shared = min(load(scratch, row, 0), likeness(load_row(later, top + row, left), seed))
        store(scratch, _SHARED + row, 0, min(shared + shared, ONE))
    for row in range(1, ROW - 1):
        shared, y, x = load(scratch, _SHARED + row, 0), place[1] - HALF + row, place[2] - HALF
        near = max(max(load(scratch, _SHARED + row - 1, 0), load(scratch, _SHARED + row + 1, 0)), shared)
        ours = load_row(template.colours, seed.y - HALF + row, seed.x - HALF)
        apart = distance(ours, load_row(later, top + row, left))
        agreement = clamp(float32(1.5) - apart * (float32(3) / seed.contrast), ZERO, ONE)
        cover = max(max(max(shifted(near, 1), shifted(near, -1)), near) * agreement, shared)
        # The picture may be far bolder there than the seed ever was. Then that is the thing, and this its background.
        cover *= clamp(BOLDEST - distance(load_row(place[0], y, x), seed.colour) / seed.contrast, ZERO, ONE)
        store(maps[TAKEN], y, x, max(load(maps[TAKEN], y, x), cover * load(PLATEAU, row, 0) * (opacity * float32(255))))
        own, known = min((cover + shared) * load(PEAK, row, 0) * rank, 65535), load(ranks, y, x)
        wins = clamp((own - known) * float32(1e30), ZERO, ONE)
        store(ranks, y, x, max(own, known))
        for axis in range(2):
            old = load(maps[SHIFT + axis], y, x)
            store(maps[SHIFT + axis], y, x, old + (values[axis] - old) * wins)


@inlined
def _byte(shift: float32) -> float32:
    return clamp(shift + float32(128.5), ZERO, float32(255))


@kernel
def claim(seeds: Any, earlier: Colours, later: Colours, maps: Plane) -> None:
    """Fill in the motions of the two frames' `Claims`."""
    earlier, later, maps = borrowed((earlier, later, maps))
    template, ranks = make_template(earlier), np.zeros((2, later.shape[1], later.shape[2]), np.uint16)
    for seed in seeds:
        if seed.vote:
            aim(template, seed)
            motion = _byte(seed.shift[0]), _byte(seed.shift[1])
            mark = seed.trust, float32(1000) * seed.trust / (seed.score + float32(0.1)), motion
            for side, frame in enumerate((template.colours, later)):
                place = frame, seed.y + side * round(seed.shift[1]), seed.x + side * round(seed.shift[0])
                _stamp(template, seed, later, maps[side], ranks[side], place, mark)


@kernel
def splat(
    seeds: Any, path: PathCoefficients, earlier: Colours, later: Colours, draft: Colours, maps: Plane, offsets: Floats
) -> int:
    """Mark the seeds, each with its number, where their `path` takes them. Returns how many the draft has lost.

    `offsets` get each one's (dx, dy) from there to the two frames.
    """
    earlier, later, draft, maps = borrowed((earlier, later, draft, maps))
    template, ranks, lost = make_template(earlier), np.zeros(draft.shape[1:], np.uint16), 0
    for index, seed in enumerate(seeds):
        for axis in range(2):
            bend = path.bend_before * seed.bends[0, axis] + path.bend_after * seed.bends[1, axis]
            travel = path.phase * seed.shift[axis] + bend
            offsets[index, 0, axis], offsets[index, 1, axis] = -travel, seed.shift[axis] - travel
        y, x = seed.y - round(offsets[index, 0, 1]), seed.x - round(offsets[index, 0, 0])
        if not (ROW <= y < draft.shape[1] - ROW and ROW <= x < draft.shape[2] - ROW):
            continue
        aim(template, seed)
        excess = ONE
        for step in range(4, 13):  # It may be a pixel off.
            if excess > PRESENT:
                down, across = divmod(step % 9, 3)
                drawn = mismatch(template, seed, draft, y + down - 1, x + across - 1, False)
                excess = min(excess, drawn - seed.cost / float32(2))
        opacity = seed.trust * clamp((excess - PRESENT) / (MISSING - PRESENT), ZERO, ONE)
        # Of two things that cross, the one that stands out more is put in front, and above all one that stands still.
        rank = seed.trust * seed.contrast**2 / (float32(30) * seed.score + float32(3))
        rank *= float32(8) if abs(seed.shift[0]) + abs(seed.shift[1]) < ONE else ONE
        _stamp(
            template,
            seed,
            later,
            maps,
            ranks,
            (draft, y, x),
            (opacity, rank, (float32(index >> 8), float32(index & 255))),
        )
        lost += opacity > 0
    return lost


def composite(
    planes: Planes, maps: Plane, offsets: Floats, phase: float, earlier: FramePyramid, later: FramePyramid
) -> None:
    """`offsets` are each seed's (dx, dy) to the two frames, in analysis pixels."""
    scale, limits = 1 << earlier.pyramid.first, limits_of(planes[0].dtype, earlier.frame.layout.peak)
    for first, second in zip(earlier.stacks, later.stacks, strict=True):
        zoom = tuple(float32(scale / shrink) for shrink in shrink_of(first.shape, planes[0].shape))
        for channel, plane in enumerate(plane for plane in planes if plane.shape == first.shape):
            _draw(plane, (first.pixels, second.pixels, channel), zoom, maps, offsets, float32(phase), limits)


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


@kernel
def _draw(plane: Plane, source: Any, zoom: Any, maps: Plane, offsets: Floats, phase: float32, limits: Any) -> None:
    """`source` is the two frames' stacks and the plane's channel. `zoom` is its samples for each analysis pixel."""
    ((earlier, later, channel), maps), step = borrowed((source, maps)), int((ROW - 2) * zoom[1])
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
