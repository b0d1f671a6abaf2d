"""Compare the pixels round a seed that resemble it with another picture. The background has next to no say."""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.jit.kernels import inlined, subroutine
from framefill.jit.simd import HALF, ROW, clamp, load, magnitude, spread, store, total
from framefill.motion.pyramid import Floats
from framefill.synthesis.stages.colours import Colours, distance, load_row

UNLIKE = float32(0.6)  # of a seed's contrast: a colour this far off is another thing's
BACKGROUND = float32(0.05)  # the weight of the other pixels, which breaks ties
POINTS = 12
RADII = np.hypot(*np.mgrid[-HALF:HALF, -HALF:HALF]).astype(float32)
TAPER = np.exp(-((RADII / 6) ** 2)) / np.exp(-((RADII / 6) ** 2)).sum()
ONE, ZERO = float32(1), float32(0)
_LIKENESS, _SPARE, _POINTS = 0, ROW, 2 * ROW + 1  # rows of the scratch array


class Template(NamedTuple):
    """The window of 16 x 16 pixels round one seed at a time, in the frame with these `colours`."""

    colours: Colours
    scratch: Floats


@inlined
def make_template(colours: Colours) -> Template:
    return Template(colours, np.empty((_POINTS + POINTS, ROW), float32))


@inlined
def likeness(row: Any, seed: Any) -> Any:
    """From 0 to 1, how far each pixel resembles the seed."""
    full = float32(1.3)
    return clamp(full - distance(row, seed.colour) * (full / (UNLIKE * seed.contrast)), ZERO, ONE)


@inlined
def aim(template: Template, seed: Any) -> float32:
    """Turn to this seed. Returns the fraction of its window that resembles it."""
    area, template.scratch[_POINTS, 0] = spread(0), -ROW
    for row in range(ROW):
        alike = likeness(load_row(template.colours, seed.y - HALF + row, seed.x - HALF), seed)
        store(template.scratch, _LIKENESS + row, 0, alike)
        area += alike * load(TAPER, row, 0)
    return total(area)


@inlined
def _inside(colours: Colours, y: int, x: int) -> tuple[int, int]:
    return clamp(y, ROW, colours.shape[1] - ROW), clamp(x, ROW, colours.shape[2] - ROW)


@subroutine
def mismatch(template: Template, seed: Any, other: Colours, y: int, x: int, tolerant: bool) -> float32:
    """From 0 to 1: the mean difference, over its contrast, of the pixels that resemble the seed in either window.

    If `tolerant`, a pixel may lie half way to its neighbours, so that a thing may turn or fall between pixels.
    """
    (y, x), summed, weights, half = _inside(other, y, x), spread(0), spread(0), float32(0.5)
    for row in range(1, ROW):
        top, left = y - HALF + row, x - HALF
        ours, theirs = load_row(template.colours, seed.y - HALF + row, seed.x - HALF), load_row(other, top, left)
        weight, apart = max(load(template.scratch, _LIKENESS + row, 0), likeness(theirs, seed)), spread(0)
        if tolerant:
            for plane in range(3):
                a, b = load(other[plane], top - 1, left), load(other[plane], top + 1, left)
                c, d, e = load(other[plane], top, left - 1), load(other[plane], top, left + 1), theirs[plane]
                lowest, highest = min(min(min(a, b), min(c, d)), e), max(max(max(a, b), max(c, d)), e)
                apart += magnitude(ours[plane] - clamp(ours[plane], (lowest + e) * half, (highest + e) * half))
        else:
            weight, apart = weight + BACKGROUND, distance(ours, theirs)
        weight *= load(TAPER, row, 0)
        summed, weights = summed + weight * min(apart, seed.contrast), weights + weight
    return total(summed) / (total(weights) * seed.contrast)


@inlined
def _pick_points(template: Template, seed: Any) -> None:
    """The row, column and colour of a few pixels that resemble the seed, more of them near the middle."""
    scratch, summed = template.scratch, spread(0)
    for row in range(ROW):
        alike = load(scratch, _LIKENESS + row, 0)
        store(scratch, _SPARE + row, 0, alike * alike * alike * load(TAPER, row, 0))
        summed += load(scratch, _SPARE + row, 0)
    spacing, count = total(summed) / float32(POINTS), 0
    left = spacing / float32(2)
    for row, column in np.ndindex(ROW, ROW):
        left -= scratch[_SPARE + row, column]
        while left < 0 and count < POINTS:
            point, left, count = scratch[_POINTS + count], left + spacing, count + 1
            point[3], point[4] = row - HALF, column - HALF
            for plane in range(3):
                point[plane] = template.colours[plane, seed.y - HALF + row, seed.x - HALF + column]


@subroutine
def search_near(template: Template, seed: Any, other: Colours, y: int, x: int, pull: float32) -> tuple[int, int]:
    """The best place within 8 pixels, by a few points. Each pixel of distance costs `pull`, as a mismatch."""
    scratch, (y, x), lowest = template.scratch, _inside(other, y, x), spread(1e9)
    if scratch[_POINTS, 0] == -ROW:
        _pick_points(template, seed)
    for row in range(ROW):
        store(scratch, _SPARE + row, 0, load(RADII, row, 0) * (pull * float32(POINTS) * seed.contrast))
    for point in scratch[_POINTS:]:
        top, left, colour = y - HALF + int(point[3]), x - HALF + int(point[4]), (point[0], point[1], point[2])
        for row in range(ROW):
            cost = min(distance(load_row(other, top + row, left), colour), seed.contrast)
            store(scratch, _SPARE + row, 0, load(scratch, _SPARE + row, 0) + cost)
    for row in range(ROW):
        lowest = min(lowest, load(scratch, _SPARE + row, 0))
    store(scratch, _SPARE + ROW, 0, lowest)
    down = across = 0
    for column in range(ROW):
        across = column if scratch[_SPARE + ROW, column] < scratch[_SPARE + ROW, across] else across
    for row in range(ROW):
        down = row if scratch[_SPARE + row, across] < scratch[_SPARE + down, across] else down
    return y - HALF + down, x - HALF + across
