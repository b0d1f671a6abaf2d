"""The slopes of the ends by their offsets, for training on a CPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import HALF, load_half, total
from framefill.motion.pyramid import Floats
from framefill.motion.subpixel import FILTERS, PHASES
from framefill.synthesis.refiner.sampling import SAMPLE_FRAMES, VECTORS, filter_pair, in_vectors, locate

_SLOPES = in_vectors(np.gradient(FILTERS, 1 / PHASES, axis=0).astype(float32))


def sample_slopes(
    frames: Sequence[Plane], corner: tuple[int, int], offsets: Floats, pulls: Floats, slopes: Floats
) -> None:
    """Fill `slopes` with the gradient by the offsets, given the gradient by the ends as `pulls`."""
    _slopes(frames, corner, offsets, VECTORS, _SLOPES, pulls, slopes)


@inlined
def _pulled(rows: Any, taps: Floats, phase: np.uint64, pulls: Floats, top: int, left: int) -> float32:
    first, second = load_half(taps, phase, 0), load_half(taps, phase, HALF)
    upper = first * pulls[top, left] + second * pulls[top, left + 1]
    return total(rows[0] * upper + rows[1] * (first * pulls[top + 1, left] + second * pulls[top + 1, left + 1]))


@kernel
def _slopes(
    frames: Sequence[Plane],
    corner: tuple[int, int],
    offsets: Floats,
    taps: Floats,
    tap_slopes: Floats,
    pulls: Floats,
    out: Floats,
) -> None:
    cell = pulls.shape[1] // offsets.shape[2]
    for end in range(len(pulls)):
        frame, pull = frames[SAMPLE_FRAMES[end]], pulls[end]
        for row in range(offsets.shape[2]):
            for column in range(offsets.shape[3]):
                across = down = float32(0)
                for top in range(row * cell, (row + 1) * cell, 2):
                    for left in range(column * cell, (column + 1) * cell, 2):
                        y, y_phase = locate(corner[0] + top, offsets[end, 1, row, column], frame.shape[0])
                        x, x_phase = locate(corner[1] + left, offsets[end, 0, row, column], frame.shape[1])
                        across += _pulled(filter_pair(frame, y, x, taps, y_phase), tap_slopes, x_phase, pull, top, left)
                        down += _pulled(filter_pair(frame, y, x, tap_slopes, y_phase), taps, x_phase, pull, top, left)
                out[end, 0, row, column], out[end, 1, row, column] = across, down
