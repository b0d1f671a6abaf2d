"""Find the pixels that the scene's motion explains in neither direction, and take a seed from each few of them.

Background that is being covered still matches the frame before, and what was uncovered matches the frame after. So
only things that are thinner than their step against the scene are left.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.frame import Plane
from framefill.jit.kernels import borrowed, inlined, kernel
from framefill.jit.simd import PATCH, clamp, load_patch, magnitude, store, total
from framefill.motion.pyramid import MARGIN, Floats
from framefill.synthesis.stages.colours import Colours

SPACING = 4  # between seeds, in analysis pixels
FAINTEST = float32(24)  # the least distance in colour, in 8-bit levels, that makes a seed
JERK, JERK_PER_PIXEL = float32(3), float32(0.5)  # A scene that changes its motion by more was not followed.

# `scene` and `shift` are the motions of the scene and of the seed, as (dx, dy). `bends` say how far from its line
# it is in each outer frame. `cost` is its mismatch in the later frame, and `score` that in all frames.
_PAIRS = ("scene", "flow", "shift")
_NUMBERS = ("contrast", "area", "cost", "score", "vote", "trust", "searched", "alone")
_FIELDS = [("y", np.int32), ("x", np.int32), ("colour", float32, 3), ("bends", float32, (2, 2))]
SEED = np.dtype([*_FIELDS, *((name, float32, 2) for name in _PAIRS), *((name, float32) for name in _NUMBERS)])


class Seeds(NamedTuple):
    """The first `used` of `seeds` are in use, in reading order. `grid` has the number of each square's, or -1."""

    seeds: NDArray[np.void]
    grid: NDArray[np.int32]
    unexplained: Plane  # for each padded pixel, in 8-bit levels
    used: int
    scene: Floats  # its motion in each patch


@inlined
def _difference(own: Colours, other: Colours, y: int, x: int, dx: float32, dy: float32, tolerant: bool) -> Any:
    """If `tolerant`, how far each pixel lies outside the colours within a pixel of where the motion leads."""
    top, left = clamp(y + round(dy), 1, other.shape[1] - PATCH - 1), clamp(x + round(dx), 1, other.shape[2] - PATCH - 1)
    summed = load_patch(own[0], y, x) * float32(0)
    for plane in range(3):
        here = load_patch(own[plane], y, x)
        lowest = highest = load_patch(other[plane], top, left)
        if tolerant:
            for down, across in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                beside = load_patch(other[plane], top + down, left + across)
                lowest, highest = min(lowest, beside), max(highest, beside)
        summed += magnitude(here - clamp(here, lowest, highest))
    return summed


@inlined
def _has_seed(differences: Any) -> bool:
    return total(max(differences - FAINTEST, float32(0))) > 0


@inlined
def _measure(frames: Any, y: int, x: int, motion: Floats, back: Floats, span: float32, scratch: Floats) -> bool:
    """Put how far a patch's pixels are unexplained, and their contrast, in `scratch`, unless none could be a seed."""
    (own, other, outer), dx, dy, back_x, back_y = frames, motion[0], motion[1], back[0], back[1]
    contrast = _difference(own, other, y, x, dx, dy, False)
    if not _has_seed(contrast):
        return False
    if span < 0 or abs(back_x + span * dx) + abs(back_y + span * dy) > JERK + JERK_PER_PIXEL * (abs(dx) + abs(dy)):
        back_x, back_y = -span * dx, -span * dy
    contrast = min(contrast, _difference(own, outer, y, x, back_x, back_y, False))
    if not _has_seed(contrast):
        return False
    ahead, behind = _difference(own, other, y, x, dx, dy, True), _difference(own, outer, y, x, back_x, back_y, True)
    store(scratch, 0, 0, min(min(ahead, behind), 255))
    store(scratch, 1, 0, contrast)
    return True


@inlined
def _moved(mask: Floats, top: int, left: int, motion: Floats) -> Any:
    y, x = top + round(motion[1]), left + round(motion[0])
    return load_patch(mask, clamp(y, 0, len(mask) - PATCH), clamp(x, 0, mask.shape[1] - PATCH))


def find_seeds(frames: Any, flows: Any, span: float, masks: tuple[Floats, Floats]) -> Seeds:
    """`frames` are the seeds' own, the other of the gap, and a third that lies `span` intervals behind the first.

    `flows` are the optical flow and the scene's to the second, and the scene's to the third. `masks` are 1 within
    the bars, and 1 where no overlay hides the scene either.
    """
    grid = np.full((2 * flows[1].shape[0], 2 * flows[1].shape[1]), -1, np.int32)
    found = Seeds(np.empty(grid.size, SEED), grid, np.zeros(masks[0].shape, np.uint8), 0, flows[1])
    return found._replace(used=_find(frames, flows, float32(span), masks, found))


@kernel
def _find(frames: Any, flows: Any, span: float32, masks: tuple[Floats, Floats], found: Seeds) -> int:
    frames, (flow, scene, outward), (inside, clear), (seeds, grid, amounts, count, _) = borrowed(
        (frames, flows, masks, found)
    )
    every, scratch = -(-flow.shape[0] // scene.shape[0]), np.empty((3, PATCH * PATCH), float32)
    for row, column in np.ndindex(scene.shape[:2]):
        top, left, motion = MARGIN + PATCH * row, MARGIN + PATCH * column, scene[row, column]
        if not _measure(frames, top, left, motion, outward[row, column], span, scratch):
            continue
        own = flow[row * every, column * every]
        shown = _moved(clear, top, left, motion) * _moved(inside, top, left, own)
        store(scratch, 2, 0, shown * load_patch(inside, top, left))
        for below, beside in np.ndindex(2, 2):
            seed, most = seeds[count], FAINTEST
            for y in range(top + SPACING * below, top + SPACING * (below + 1)):
                for x in range(left + SPACING * beside, left + SPACING * (beside + 1)):
                    place = (y - top) * PATCH + x - left
                    unexplained = scratch[0, place] * scratch[2, place]
                    amounts[y, x] = unexplained * clear[y, x]
                    if unexplained > most:
                        most, seed.y, seed.x, seed.contrast = unexplained, y, x, scratch[1, place]
            if most > FAINTEST:
                for plane in range(3):
                    seed.colour[plane] = frames[0][plane, seed.y, seed.x]
                for axis in range(2):
                    seed.flow[axis], seed.scene[axis] = own[axis], motion[axis]
                seed.vote = clear[seed.y, seed.x] > 0.5
                grid[2 * row + below, 2 * column + beside], count = count, count + 1
    return count
