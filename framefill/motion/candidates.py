"""Choose a few motion candidates for each tile of a new frame, by a vote of the trajectories that pass through it.

Tiles are 16 x 16 pixels of the analysis level and overlap by half. Tile (r, c) is centred on pixel (8r, 8c).
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import ROW, floor, load, store
from framefill.motion.pyramid import Floats
from framefill.motion.trajectories import AFTER, BEFORE, BEND_AFTER, BEND_BEFORE, CHORD, START, TRUST, UNIT

TILE = ROW
STRIDE = TILE // 2
# A candidate holds its (x, y) offsets to the four frames, then the votes for it, or 0 if it is unused.
EARLIER, SUPPORT = 2, 8

CLUSTERS = 8  # the most distinct motions that a tile keeps count of
SAME_MOTION = float32(1.0)  # trajectories whose chords differ by less, in analysis pixels, are averaged
HOME_VOTE = float32(0.01)  # a trajectory also votes where it starts and ends, for tiles that nothing passes through
JITTER = float32(0.25)  # in pixels of the picture; motion this small is as likely noise, and counts half
LEAST_SUPPORT = float32(0.01)  # as a fraction of the tile's strongest candidate


class PathCoefficients(NamedTuple):
    """Where a trajectory is in the new frame: this much of its chord, plus this much of each bend."""

    phase: float32
    bend_before: float32
    bend_after: float32


def choose_candidates(
    trajectories: Floats, coefficients: PathCoefficients, analysis_shape: tuple[int, ...], scale: int, most: int
) -> Floats:
    """Up to `most` candidates per tile, the strongest first, shaped (rows, columns, most, 9)."""
    height, width = analysis_shape
    candidates = np.zeros((ceil(height / STRIDE) + 1, ceil(width / STRIDE) + 1, most, SUPPORT + 1), float32)
    _elect(trajectories, coefficients, float32(scale), candidates)
    return candidates


@inlined
def _travel(trajectories: Floats, index: int, axis: int, coefficients: PathCoefficients) -> float32:
    return (
        coefficients.phase * trajectories[index, CHORD + axis]
        + coefficients.bend_before * trajectories[index, BEND_BEFORE + axis]
        + coefficients.bend_after * trajectories[index, BEND_AFTER + axis]
    )


@inlined
def _cast(vote: Any, chord: Any, tolerance: float32, sums: Floats, first: int, count: int) -> int:
    """Add a vote to the first cluster that moves alike, or start a new one. Returns how many there are then."""
    for slot in range(first, first + count):
        weight = sums[slot, UNIT]
        apart = abs(sums[slot, CHORD] - weight * chord[0]) + abs(sums[slot, CHORD + 1] - weight * chord[1])
        if apart < tolerance * weight:
            store(sums, slot, 0, load(sums, slot, 0) + vote)
            return count
    if count < CLUSTERS:
        store(sums, first + count, 0, vote)
        return count + 1
    weakest = first
    for slot in range(first + 1, first + count):
        if sums[slot, UNIT] < sums[weakest, UNIT]:
            weakest = slot
    store(sums, weakest, 0, vote)
    return count


@inlined
def _vote(
    trajectory: Any, chord: Any, y: float32, x: float32, tolerance: float32, sums: Floats, counts: NDArray[np.int64]
) -> None:
    """Share a vote among the four tiles around (y, x), which is in tiles."""
    top, left = floor(y), floor(x)
    for row in range(max(top, 0), min(top + 2, counts.shape[0])):
        for column in range(max(left, 0), min(left + 2, counts.shape[1])):
            nearness = (float32(1.001) - abs(y - float32(row))) * (float32(1.001) - abs(x - float32(column)))
            first = (row * counts.shape[1] + column) * CLUSTERS
            counts[row, column] = _cast(trajectory * nearness, chord, tolerance, sums, first, counts[row, column])


@kernel
def _elect(trajectories: Floats, coefficients: PathCoefficients, scale: float32, candidates: Floats) -> None:
    counts: Any = np.zeros(candidates.shape[:2], np.int64)
    sums = np.empty((counts.size * CLUSTERS, ROW), float32)
    tolerance, per_pixel = SAME_MOTION * scale, float32(1 / (STRIDE * scale))
    for index in range(len(trajectories)):
        trajectory, chord = load(trajectories, index, 0), (trajectories[index, CHORD], trajectories[index, CHORD + 1])
        x, y = trajectories[index, START], trajectories[index, START + 1]
        now_x, now_y = (
            x + _travel(trajectories, index, 0, coefficients),
            y + _travel(trajectories, index, 1, coefficients),
        )
        vote = trajectory * trajectories[index, TRUST]
        _vote(vote, chord, now_y * per_pixel, now_x * per_pixel, tolerance, sums, counts)
        if index >= len(trajectories) // 2:  # found in the later frame
            x, y = x + chord[0], y + chord[1]
        if abs(now_x - x) + abs(now_y - y) > float32(2) * scale:
            _vote(trajectory * HOME_VOTE, chord, y * per_pixel, x * per_pixel, tolerance, sums, counts)
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            first = (row * counts.shape[1] + column) * CLUSTERS
            _rank(sums[first : first + counts[row, column]], coefficients, candidates[row, column])


@inlined
def _rank(sums: Floats, coefficients: PathCoefficients, candidates: Floats) -> None:
    candidates[0, SUPPORT] = HOME_VOTE  # a tile without votes stands still
    for rank in range(min(len(candidates), len(sums))):
        best = 0
        for slot in range(1, len(sums)):
            if sums[slot, UNIT] > sums[best, UNIT]:
                best = slot
        support = sums[best, UNIT]
        if rank and support < LEAST_SUPPORT * candidates[0, SUPPORT]:
            return
        length = sums[best, CHORD] ** 2 + sums[best, CHORD + 1] ** 2
        # A still background then stays exactly still.
        belief = length / (length + (JITTER * support) ** 2) / support
        for axis in range(2):
            travelled = _travel(sums, best, axis, coefficients) * belief
            candidates[rank, axis] = sums[best, BEFORE + axis] / support - travelled
            candidates[rank, 2 + axis] = -travelled
            candidates[rank, 4 + axis] = sums[best, CHORD + axis] * belief - travelled
            candidates[rank, 6 + axis] = sums[best, AFTER + axis] / support - travelled
        candidates[rank, SUPPORT], sums[best, UNIT] = support, 0
