"""A regular pattern matches itself a period away too, and would then be drawn half a period out of place."""

from math import sqrt

import numpy as np
from numpy import float32

from framefill.jit.kernels import borrowed, inlined, kernel
from framefill.jit.simd import PATCH, load_patch, total
from framefill.motion.patch_matching import NOISE, patch_corner, patch_mismatch, sample_patch
from framefill.motion.pyramid import Floats

APART = float32(2)  # in pixels. Vectors that are nearer are the same motion.
AS_GOOD, WORSE = float32(1.4), float32(10)  # ratios of mismatches
AREA = float32(PATCH * PATCH)
REACH = 16  # pixels round a patch that shows a pattern, in which plainer ones are taken to be part of it


def prefer_scene(pair: tuple[Floats, Floats], flows: Floats, cell: int) -> None:
    """In a pattern, moving with the scene wins wherever it fits, and then standing still does."""
    dx, dy, _ = np.sort(flows[0].reshape(-1, 3), 0)[flows[0].size // 6]
    _prefer_both(pair, flows, cell, dx, dy)


@kernel
def _prefer_both(pair: tuple[Floats, Floats], flows: Floats, cell: int, dx: float32, dy: float32) -> None:
    (pair, flows), found = borrowed((pair, flows)), np.empty((2, flows.shape[1], flows.shape[2]), float32)
    for turn in range(0 if abs(dx) + abs(dy) > APART else 2, 4):
        way, sign = turn & 1, float32((1, -1, 0, 0)[turn])
        _prefer(pair[way], pair[1 - way], flows[way], cell, sign * dx, sign * dy, found)


@inlined
def _prefer(source: Floats, target: Floats, flow: Floats, cell: int, dx: float32, dy: float32, found: Floats) -> None:
    """A pattern shows where (dx, dy) fits as well as a patch's own vector, and a vector between the two does not.

    The scene's motion may itself be a period out, so it replaces only a faster one.
    """
    (rows, columns, _), reach, fits, is_near = flow.shape, REACH // cell, found[0], found[1]
    found[:] = -1
    for row, column in np.ndindex(rows, columns):
        across, down = flow[row, column, 0] - dx, flow[row, column, 1] - dy
        if abs(across) + abs(down) > APART and abs(dx) + abs(dy) < abs(across + dx) + abs(down + dy):
            y, x = patch_corner(row, cell), patch_corner(column, cell)
            patch, top, left = load_patch(source, y, x), float32(y) + dy, float32(x) + dx
            mismatch = patch_mismatch(sample_patch(target, top, left) - patch)
            ratio = (mismatch + NOISE) / (flow[row, column, 2] + NOISE)
            fits[row, column] = mismatch if ratio < AS_GOOD else -1
            contrast = sqrt(max(total(patch * patch) / AREA - (total(patch) / AREA) ** 2, float32(0)))
            if 1 / AS_GOOD < ratio < AS_GOOD and 2 * contrast > WORSE * (mismatch + NOISE):
                for part in (float32(0.5), float32(0.3)):  # Half way may be a whole period too.
                    between = sample_patch(target, top + part * down, left + part * across)
                    if patch_mismatch(between - patch) > WORSE * (mismatch + NOISE):
                        is_near[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1] = 1
    for row, column in np.ndindex(rows, columns):
        if is_near[row, column] > 0 and fits[row, column] >= 0:
            flow[row, column, 0], flow[row, column, 1], flow[row, column, 2] = dx, dy, fits[row, column]
