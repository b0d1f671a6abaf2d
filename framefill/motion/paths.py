"""Choose a few paths for each tile of a new frame, by a vote of the tracks that pass through it.

Tiles are 16 x 16 pixels of the guide level and overlap by half. Tile (r, c) is centred on pixel (8r, 8c).
"""

from math import floor
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.motion.compiling import inlined, kernel
from framefill.motion.lanes import ROW, load, store
from framefill.motion.pyramid import Floats
from framefill.motion.tracks import AFTER, BEFORE, BEND_AFTER, BEND_BEFORE, CHORD, START, TRUST, UNIT

TILE = ROW
STRIDE = TILE // 2
# A path holds its (x, y) offsets to the four frames, then the votes for it, or 0 if it is unused.
EARLIER, SUPPORT = 2, 8

CANDIDATES = 8  # the most distinct motions that a tile keeps count of
SAME_MOTION = float32(1.0)  # tracks whose chords differ by less, in guide pixels, are averaged
HOME_VOTE = float32(0.01)  # a track also votes where it starts and ends, for tiles that nothing passes through
JITTER = float32(0.25)  # in pixels of the picture; motion this small is as likely noise, and counts half
LEAST_SUPPORT = float32(0.01)  # as a share of the tile's strongest path


class Moment(NamedTuple):
    """Where a track is in the new frame: this much of its chord, plus this much of each bend."""

    share: float32
    bend_before: float32
    bend_after: float32


def choose_paths(tracks: Floats, moment: Moment, guide_shape: tuple[int, ...], scale: int, most: int) -> Floats:
    """Up to `most` paths per tile, the strongest first, shaped (rows, columns, most, 9)."""
    rows, columns = (-(-side // STRIDE) + 1 for side in guide_shape)
    paths = np.zeros((rows, columns, most, SUPPORT + 1), np.float32)
    sums, counts = np.empty((rows * columns * CANDIDATES, ROW), np.float32), np.zeros((rows, columns), np.int64)
    _elect(tracks, moment, float32(scale), sums, counts, paths)
    return paths


@inlined
def _travel(tracks: Floats, index: int, axis: int, moment: Moment) -> float32:
    return (
        moment.share * tracks[index, CHORD + axis]
        + moment.bend_before * tracks[index, BEND_BEFORE + axis]
        + moment.bend_after * tracks[index, BEND_AFTER + axis]
    )


@inlined
def _cast(vote: Any, chord: Any, tolerance: float32, sums: Floats, first: int, count: int) -> int:
    """Add a vote to the first candidate that moves alike, or start a new one. Returns how many there are then."""
    for slot in range(first, first + count):
        weight = sums[slot, UNIT]
        apart = abs(sums[slot, CHORD] - weight * chord[0]) + abs(sums[slot, CHORD + 1] - weight * chord[1])
        if apart < tolerance * weight:
            store(sums, slot, 0, load(sums, slot, 0) + vote)
            return count
    if count < CANDIDATES:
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
    track: Any, chord: Any, y: float32, x: float32, tolerance: float32, sums: Floats, counts: NDArray[np.int64]
) -> None:
    """Share a vote among the four tiles around (y, x), which is in tiles."""
    top, left = floor(y), floor(x)
    for row in range(max(top, 0), min(top + 2, counts.shape[0])):
        for column in range(max(left, 0), min(left + 2, counts.shape[1])):
            nearness = (float32(1.001) - abs(y - float32(row))) * (float32(1.001) - abs(x - float32(column)))
            first = (row * counts.shape[1] + column) * CANDIDATES
            counts[row, column] = _cast(track * nearness, chord, tolerance, sums, first, counts[row, column])


@kernel
def _elect(
    tracks: Floats,
    moment: Moment,
    scale: float32,
    sums: Floats,
    counts: NDArray[np.int64],
    paths: Floats,
) -> None:
    tolerance, per_pixel = SAME_MOTION * scale, float32(1 / (STRIDE * scale))
    for index in range(len(tracks)):
        track, chord = load(tracks, index, 0), (tracks[index, CHORD], tracks[index, CHORD + 1])
        x, y = tracks[index, START], tracks[index, START + 1]
        now_x, now_y = x + _travel(tracks, index, 0, moment), y + _travel(tracks, index, 1, moment)
        vote = track * tracks[index, TRUST]
        _vote(vote, chord, now_y * per_pixel, now_x * per_pixel, tolerance, sums, counts)
        if index >= len(tracks) // 2:  # found in the later frame
            x, y = x + chord[0], y + chord[1]
        if abs(now_x - x) + abs(now_y - y) > float32(2) * scale:
            _vote(track * HOME_VOTE, chord, y * per_pixel, x * per_pixel, tolerance, sums, counts)
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            first = (row * counts.shape[1] + column) * CANDIDATES
            _rank(sums[first : first + counts[row, column]], moment, paths[row, column])


@inlined
def _rank(sums: Floats, moment: Moment, paths: Floats) -> None:
    paths[0, SUPPORT] = HOME_VOTE  # a tile without votes stands still
    for rank in range(min(len(paths), len(sums))):
        best = 0
        for slot in range(1, len(sums)):
            if sums[slot, UNIT] > sums[best, UNIT]:
                best = slot
        support = sums[best, UNIT]
        if rank and support < LEAST_SUPPORT * paths[0, SUPPORT]:
            return
        length = sums[best, CHORD] ** 2 + sums[best, CHORD + 1] ** 2
        # A still background then stays exactly still.
        belief = length / (length + (JITTER * support) ** 2) / support
        for axis in range(2):
            travelled = _travel(sums, best, axis, moment) * belief
            paths[rank, axis] = sums[best, BEFORE + axis] / support - travelled
            paths[rank, 2 + axis] = -travelled
            paths[rank, 4 + axis] = sums[best, CHORD + axis] * belief - travelled
            paths[rank, 6 + axis] = sums[best, AFTER + axis] / support - travelled
        paths[rank, SUPPORT], sums[best, UNIT] = support, 0
