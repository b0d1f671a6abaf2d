"""From the detail of sampled tiles to how much grain and sharpness a new picture has lost."""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.motion.pyramid import Floats

CLASSES = 5
UNNOTICED = 0.03  # the fraction of the detail that may be missing
UNNOTICED_LEVELS = 0.05  # and this many 8-bit levels more
FINEST = 1.3  # The finest detail, whose pulse shows most, loses this many times as much as is measured.

# What is known of each tile: its detail, that of the two frames, how those differ there, and its corner.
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
        donors: The tiles whose detail is only grain.
    """

    strengths: Floats
    gains: Floats
    grain: float32
    donors: Plane


def measure_loss(tiles: Floats, synthesis: Synthesis) -> Loss | None:
    """The tiles that move are put in classes by their detail."""
    (phase, level, is_slow, is_refined), own = synthesis, tiles[OWN]
    moving = np.flatnonzero(tiles[CHANGE] > 0.1 * own)
    if (size := len(moving) // CLASSES) < 4:
        return None
    classes = moving[own[moving].argsort(stable=True)][: size * CLASSES].reshape(CLASSES, size)
    of_grain = 1 / sqrt(phase * phase + (1 - phase) * (1 - phase))
    # What goes unnoticed fades out towards the two frames, as the loss does.
    kept, ignored = (1.0, 0.0) if is_slow else (1 - UNNOTICED * 4 * phase * (1 - phase), UNNOTICED_LEVELS * level)
    most = of_grain * of_grain if is_refined else of_grain  # The refiner mixes up to four frames.
    ratios = np.sort(((tiles[WANTED] * kept - ignored) / (own + 1e-3)).clip(1, most)[classes])
    usual, sure, strengths = ratios[:, size // 2], ratios[:, size // 4], own[classes[:, size // 2]] + 1e-3
    if usual.max() < (1.005 if is_slow else 1.02):
        return None
    # Grain takes the same power from nearly every tile, and most of a plain one's. Missed motion takes from some.
    usually_lost, surely_lost = ((ratio**2 - 1) * strengths**2 for ratio in (usual, sure))
    graininess = np.clip(((sure[0] - 1) / (of_grain - 1) - 0.5) * 4, 0, 1)
    grain = graininess * min(usually_lost[0], 1.5 * surely_lost[1:3].min())
    gains = (np.sqrt(1 + (usually_lost - grain).clip(0) / strengths**2) - 1) * (FINEST if is_slow else 1)
    return Loss(strengths, gains, np.sqrt(grain, dtype=float32), classes[0])
