"""Mark the pixels that trusted seeds cover: in the two frames, and in a new picture that has lost them."""

from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import zeros
from framefill.jit.simd import HALF, ROW, clamp, load, shifted, store
from framefill.motion.blend_weights import SHIFT, TAKEN
from framefill.motion.candidates import PathCoefficients
from framefill.motion.pyramid import Floats
from framefill.synthesis.stages.second_search.colour import Colours, distance, load_row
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
_SHARED = ROW  # rows of the template's scratch array, after its likeness


@kernel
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
    template, ranks = make_template(earlier), zeros((2, later.shape[1], later.shape[2]), np.uint16)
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
    template, ranks, lost = make_template(earlier), zeros(draft.shape[1:], np.uint16), 0
    for index, seed in enumerate(seeds):
        for axis in range(2):
            bend = path.bend_before * seed.swerves[0, axis] + path.bend_after * seed.swerves[1, axis]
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
