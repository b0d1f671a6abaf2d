"""Read the samples of the three motions with the warp's filter, at one offset for each cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import HALF, clamp, floor, load_half, total
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.subpixel import FILTERS, PHASES, TAPS

# The frame that each sample reads: all four for the first motion, and the inner two for the others.
SAMPLE_FRAMES = (0, 1, 2, 3, 1, 2, 1, 2)
FIRST_TAP = MARGIN - (TAPS // 2 - 1)  # from a pixel to its filter's first sample in the padded frame


def in_vectors(taps: Floats) -> Floats:
    """For each phase, the taps in whole vectors: for a pixel, then for its right neighbour."""
    return np.hstack([np.pad(taps, ((0, 0), (shift, HALF - TAPS - shift))) for shift in (0, 1)])


VECTORS = in_vectors(FILTERS)


def sample(frames: Sequence[Plane], corner: tuple[int, int], offsets: Floats, samples: Floats) -> None:
    """Fill `samples` (8, height, width) for the window at `corner`, from `offsets` (8, 2, rows, columns) in pixels."""
    _sample(frames, corner, offsets, VECTORS, samples)


@inlined
def locate(place: int, offset: float32, size: int) -> tuple[np.uint64, np.uint64]:
    whole = floor(offset)
    phase = int((offset - float32(whole)) * float32(PHASES) + float32(0.5))
    return np.uint64(clamp(place + whole + FIRST_TAP, 0, size - HALF)), np.uint64(clamp(phase, 0, PHASES))


@inlined
def filter_pair(frame: Plane, y: np.uint64, x: np.uint64, taps: Floats, phase: np.uint64) -> Any:
    """Two rows of filtered samples."""
    upper, lower = (
        load_half(frame, y, x) * taps[phase, 0],
        load_half(frame, y + np.uint64(TAPS), x) * taps[phase, TAPS - 1],
    )
    for tap in range(1, TAPS):
        samples = load_half(frame, y + np.uint64(tap), x)
        upper, lower = upper + samples * taps[phase, tap], lower + samples * taps[phase, tap - 1]
    return upper, lower


@kernel
def _sample(frames: Sequence[Plane], corner: tuple[int, int], offsets: Floats, taps: Floats, samples: Floats) -> None:
    cell = samples.shape[1] // offsets.shape[2]
    for end in range(len(samples)):
        frame, picture = frames[SAMPLE_FRAMES[end]], samples[end]
        for top in range(0, samples.shape[1], 2):
            across, down = offsets[end, 0, top // cell], offsets[end, 1, top // cell]
            for column in range(len(across)):
                for left in range(column * cell, (column + 1) * cell, 2):
                    y, y_phase = locate(corner[0] + top, down[column], frame.shape[0])
                    x, x_phase = locate(corner[1] + left, across[column], frame.shape[1])
                    upper, lower = filter_pair(frame, y, x, taps, y_phase)
                    first, second = load_half(taps, x_phase, 0), load_half(taps, x_phase, HALF)
                    picture[top, left], picture[top, left + 1] = total(upper * first), total(upper * second)
                    picture[top + 1, left], picture[top + 1, left + 1] = total(lower * first), total(lower * second)
