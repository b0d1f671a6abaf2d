"""Gather the weighed candidates of four overlapping tiles into a few layers, for the block between their centres.

A layer is one reference sample of a candidate: a shift, and its weight in each of 9 x 9 analysis pixels. Neighbouring
tiles mostly move alike, so their candidates merge, and a block is warped far fewer times than it has candidates.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from framefill.jit.kernels import inlined
from framefill.jit.simd import ROW, load, load_half, spread, store, total
from framefill.motion.candidates import EARLIER, STRIDE, TILE
from framefill.motion.pyramid import Floats

SIDE = STRIDE + 1  # a block's weights include the next block's first row and column, to interpolate towards
MASS = 2  # a shift is (dx, dy), then the weight behind it; 0 marks a layer that is not warped

FAINTEST = float32(0.1)  # of an even weight among the layers of a block

_FLOOR = float32(1e-20)


class Weighed(NamedTuple):
    """The weights of two rows of tiles, used in rotation, with a slot for each candidate of each tile.

    Attributes:
        weights: For each slot a tile for the earlier sample, then one for the later. Since a tile's first row and
            column are zero, reading one past its last gives the zero that belongs there.
        masses: The sum of each slot's weights, or 0 if it is unused.
    """

    weights: Floats
    masses: Floats


class Layers(NamedTuple):
    """Even layers read the earlier frame and odd ones the later. Layer i has rows SIDE * i onwards of `weights`."""

    shifts: Floats
    weights: Floats


def make_weighed(candidates: Floats) -> Weighed:
    masses = np.zeros((2, candidates.shape[1], candidates.shape[2]), float32)
    return Weighed(np.zeros((masses.size * 2 * TILE + 2, TILE), float32), masses)


def make_layers(candidates: Floats) -> Layers:
    most = 2 * 4 * candidates.shape[2]
    return Layers(np.empty((most, MASS + 1), float32), np.empty((most * SIDE, ROW), float32))


@inlined
def slot_start(weighed: Weighed, row: int, column: int, rank: int) -> int:
    """The first row of a candidate's weights."""
    return (((row & 1) * weighed.masses.shape[1] + column) * weighed.masses.shape[2] + rank) * 2 * TILE


@inlined
def _find_alike(shifts: Floats, count: int, candidate: Floats, tolerance: float32) -> int:
    """The first of the pair of layers that moves as `candidate` does, or `count` if there is none."""
    for first in range(0, count, 2):
        apart = float32(0)
        for end in range(2):
            for axis in range(2):
                apart += abs(shifts[first + end, axis] - candidate[EARLIER + 2 * end + axis])
        if apart < tolerance:
            return first
    return count


@inlined
def _normalise(layers: Layers, count: int) -> None:
    for row in range(SIDE):
        summed = spread(0)
        for layer in range(count):
            if layers.shifts[layer, MASS]:
                summed += load(layers.weights, layer * SIDE + row, 0) + _FLOOR
        inverse = float32(1) / summed
        for layer in range(count):
            line = layer * SIDE + row
            store(layers.weights, line, 0, (load(layers.weights, line, 0) + _FLOOR) * inverse)


@inlined
def _drop_faint(layers: Layers, count: int) -> bool:
    """Mark the layers whose mean weight is too small to be worth painting, and tell whether there are any."""
    dropped = False
    for layer in range(count):
        summed = load_half(layers.weights, layer * SIDE, 0)
        for row in range(1, STRIDE):
            summed += load_half(layers.weights, layer * SIDE + row, 0)
        if total(summed) * float32(count) < FAINTEST * float32(STRIDE * STRIDE):
            layers.shifts[layer, MASS], dropped = 0, True
    return dropped


@inlined
def _merge(layers: Layers, first: int, candidate: Floats, mass: float32, tiles: Floats, left: int, fresh: bool) -> None:
    """Add a candidate, and a quarter of its two `tiles` of weights, to a pair of layers."""
    shifts, weights = layers
    for end in range(2):
        layer, held = first + end, float32(0) if fresh else shifts[first + end, MASS]
        shifts[layer, MASS] = held + mass
        for axis in range(2):
            shift = candidate[EARLIER + 2 * end + axis]
            shifts[layer, axis] = shift if fresh else shift + (shifts[layer, axis] - shift) * held / (held + mass)
        for row in range(SIDE):
            added = load(tiles, end * TILE + row, left)
            store(weights, layer * SIDE + row, 0, added if fresh else added + load(weights, layer * SIDE + row, 0))


@inlined
def gather(candidates: Floats, weighed: Weighed, row: int, column: int, tolerance: float32, layers: Layers) -> int:
    """Fill `layers` for the block that starts at the centre of tile (row, column), and return how many there are."""
    count = 0
    for rank in range(candidates.shape[2]):
        for corner in range(4):
            down, across = corner >> 1, corner & 1
            mass = weighed.masses[(row + down) & 1, column + across, rank]
            if mass:
                candidate = candidates[row + down, column + across, rank]
                first = _find_alike(layers.shifts, count, candidate, tolerance)
                top = slot_start(weighed, row + down, column + across, rank) + STRIDE * (1 - down)
                _merge(layers, first, candidate, mass, weighed.weights[top:], STRIDE * (1 - across), first == count)
                count = max(count, first + 2)
    _normalise(layers, count)
    if count > 2 and _drop_faint(layers, count):
        _normalise(layers, count)
    return count
