"""How the scene moves in each block of the picture, whatever stands still in front of it."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy import float32

from framefill.jit.cache import brief_kernel, inlined
from framefill.jit.simd import HALF, ROW, clamp, load_half, magnitude, total
from framefill.motion.estimation import FlowPair
from framefill.motion.pyramid import Floats, halvings
from framefill.synthesis.stages.cache import cached_by_first

HARMLESS = float32(2.0)  # in pixels; a scene that moves less cannot drag anything far
LEAST_FRACTION = float32(0.35)  # of the blocks around, which must move alike
OWN_BONUS = float32(1.5)
RADIUS = 3  # in blocks
SMALL_PIXELS = 240_000


@lru_cache(maxsize=16)
def unit_of(shape: tuple[int, ...]) -> int:
    """Captions grow with the picture. This many of its pixels are like one of a small picture."""
    return 1 << halvings(shape, SMALL_PIXELS)


def block_of(shape: tuple[int, ...]) -> int:
    return ROW * unit_of(shape)


@cached_by_first
def scene_motion(step: FlowPair, shape: tuple[int, ...]) -> Floats:
    """(dx, dy) in pixels for each block, or 0 where most of what is around stands still."""
    block = block_of(shape)
    rows, columns = (-(-side // block) for side in shape)
    flow = np.empty((2, rows + 2 * RADIUS, columns + HALF - 1), np.float32)
    motion = np.zeros((rows, columns, 2), np.float32)
    _prevail(
        step.forward,
        float32(step.scale),
        float32(block / (step.scale * step.cell)),
        float32(unit_of(shape)),
        flow,
        motion,
    )
    return motion


@inlined
def _mirrored(block: int, cells_per_block: float32, count: int) -> int:
    """The cell at a block's centre. Blocks beyond the picture mirror those inside."""
    cell = int(abs(float32(block - RADIUS) + float32(0.5)) * cells_per_block)
    return max(min(cell, 2 * count - 1 - cell), 0)


@inlined
def _alike(across: Floats, down: Floats, row: int, column: int, dx: float32, dy: float32, unit: float32) -> Any:
    """How many of the blocks around move like this, and the sum of their vectors."""
    tolerance = unit + float32(0.15) * (abs(dx) + abs(dy))
    count = sum_x = sum_y = load_half(across, row, column) * float32(0)
    for line in range(row, row + 2 * RADIUS + 1):
        x, y = load_half(across, line, column), load_half(down, line, column)
        alike = clamp((tolerance - magnitude(x - dx) - magnitude(y - dy)) * float32(8), float32(0), float32(1))
        count, sum_x, sum_y = count + alike, sum_x + alike * x, sum_y + alike * y
    return total(count), total(sum_x), total(sum_y)


@brief_kernel
def _prevail(
    forward: Floats, scale: float32, cells_per_block: float32, unit: float32, flow: Floats, motion: Floats
) -> None:
    across, down = flow[0], flow[1]
    for row in range(flow.shape[1]):
        for column in range(flow.shape[2]):
            y, x = (
                _mirrored(row, cells_per_block, forward.shape[0]),
                _mirrored(column, cells_per_block, forward.shape[1]),
            )
            across[row, column], down[row, column] = forward[y, x, 0] * scale, forward[y, x, 1] * scale
    least = LEAST_FRACTION * float32(HALF * (2 * RADIUS + 1))
    for row in range(motion.shape[0]):
        for column in range(motion.shape[1]):
            most = float32(0)
            for below, beside in ((0, 0), (-2, 0), (2, 0), (0, -2), (0, 2), (-3, 1), (3, -1)):
                place = row + RADIUS + below, column + RADIUS + beside
                dx, dy = across[place], down[place]
                if abs(dx) + abs(dy) < HARMLESS:
                    continue
                count, sum_x, sum_y = _alike(across, down, row, column, dx, dy, unit)
                if count > max(most, least):
                    most = count if below or beside else OWN_BONUS * count
                    motion[row, column, 0], motion[row, column, 1] = sum_x / count, sum_y / count
                if most > float32(1.5) * least:
                    break
