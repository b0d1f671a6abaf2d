"""From the detail of sampled tiles to how much grain and sharpness a new picture has lost."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import empty
from framefill.jit.simd import clamp
from framefill.motion.pyramid import Floats

CLASSES = 5
UNNOTICED = 0.03  # the fraction of the detail that may be missing
UNNOTICED_LEVELS = 0.05  # and this many 8-bit levels more
FINEST = 1.3  # The finest detail, whose pulse shows most, loses this many times as much as is measured.

# What is known of each tile: its detail, that of its ends, how the two frames differ there, and its corner.
OWN, WANTED, CHANGE, TOP, LEFT, FACTS = range(6)


class Synthesis(NamedTuple):
    """How the picture was made. A slight loss is left alone unless it `is_slow`: then even that shows as a pulse."""

    phase: float
    level: float  # the size of an 8-bit level
    is_slow: bool
    is_refined: bool


class Loss(NamedTuple):
    """
    Attributes:
        strengths, gains: The detail of each class of tiles, and the fraction by which it is to be raised.
        grain: The strength of the grain to add.
        donors: The tiles whose detail is only grain. There are none if nothing is lost.
    """

    strengths: Floats
    gains: Floats
    grain: float32
    donors: Plane


@kernel
def measure_loss(tiles: Floats, synthesis: Synthesis) -> Loss:
    """The tiles that move are put in classes by their detail."""
    (phase, level, is_slow, is_refined), own = synthesis, tiles[OWN]
    order, count = empty(own.shape, np.int64), 0
    for tile in range(len(own)):
        if tiles[CHANGE, tile] > 0.1 * own[tile]:
            _insert(order, count, tile, own)
            count += 1
    size, of_grain = count // CLASSES, 1 / sqrt(phase * phase + (1 - phase) * (1 - phase))
    strengths, gains, ratios = empty((CLASSES,), float32), empty((CLASSES,), float32), empty((2, CLASSES), float32)
    if size < 4:
        return Loss(strengths, gains, float32(0), order[:0])
    # What goes unnoticed fades out towards the two frames, as the loss does.
    kept, ignored = (1.0, 0.0) if is_slow else (1 - UNNOTICED * 4 * phase * (1 - phase), UNNOTICED_LEVELS * level)
    most = of_grain * of_grain if is_refined else of_grain  # The refiner mixes up to four frames.
    each, ranked, largest = empty(own.shape, float32), empty((size,), np.int64), float32(0)
    for number in range(CLASSES):
        for rank in range(size):
            tile = order[number * size + rank]
            each[tile] = clamp((tiles[WANTED, tile] * kept - ignored) / (own[tile] + 1e-3), 1, most)
            _insert(ranked, rank, tile, each)
        strengths[number] = own[order[number * size + size // 2]] + float32(1e-3)
        ratios[0, number], ratios[1, number] = each[ranked[size // 2]], each[ranked[size // 4]]
        largest = max(largest, ratios[0, number])
    # Grain takes the same power from nearly every tile, and most of a plain one's. Missed motion takes from some.
    usual, sure = ratios[0], ratios[1]
    surely_lost = min(_power_lost(sure, strengths, 1), _power_lost(sure, strengths, 2))
    graininess = clamp(((sure[0] - 1) / (of_grain - 1) - 0.5) * 4, 0, 1)
    grain = graininess * min(_power_lost(usual, strengths, 0), 1.5 * surely_lost)
    for number in range(CLASSES):
        left = max(_power_lost(usual, strengths, number) - grain, 0) / (strengths[number] * strengths[number])
        gains[number] = (sqrt(1 + left) - 1) * (FINEST if is_slow else 1)
    return Loss(strengths, gains, float32(sqrt(grain)), order[: size * (largest >= (1.005 if is_slow else 1.02))])


@inlined
def _insert(order: Any, count: int, tile: int, keys: Floats) -> None:
    """Add a tile to the first `count`, which rise by their keys."""
    while count and keys[order[count - 1]] > keys[tile]:
        order[count], count = order[count - 1], count - 1
    order[count] = tile


@inlined
def _power_lost(ratios: Floats, strengths: Floats, number: int) -> float:
    return (ratios[number] * ratios[number] - 1) * strengths[number] * strengths[number]
