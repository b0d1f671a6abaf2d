"""The mix of real and generated scenes that the refiner learns from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from training.scenes.clips import Clip, Pictures
from training.scenes.drawings import add_drawing
from training.scenes.footage import cut_footage
from training.scenes.stage import Stage
from training.scenes.things import add_things
from training.scenes.wear import wear

FILMED = 0.75  # the fraction of scenes that start from footage
DRESSED = 0.25  # the fraction of those that get generated things in front
DRAWN = 0.3  # the fraction of scenes with generated things that also get thin or drawn ones
FLAT = 0.1  # the fraction of generated backdrops that are plain


class Scene(NamedTuple):
    """Frames at the times -1, 0, `time`, 1 and 2. It is `real` if nothing in it is generated."""

    frames: Pictures
    time: float
    real: bool


def make_scene(rng: Generator, clips: Sequence[Clip], side: int, scale: int) -> Scene:
    filmed = cut_footage(rng, clips, side) if rng.random() < FILMED else None
    times = filmed[1] if filmed else np.array([-1, 0, 0.5 if rng.random() < 0.5 else rng.uniform(0.05, 0.95), 1, 2])
    stage = Stage(rng, clips, side, scale, times)
    if filmed:
        stage.frames[:] = filmed[0]
        count = rng.integers(1, 4) * (rng.random() < DRESSED)
    else:
        (stage.paint_flat if rng.random() < FLAT else stage.paint_backdrop)()
        count = rng.integers(1, 8)
    if count and rng.random() < DRAWN:
        add_things(stage, int(count) // 3)
        add_drawing(stage)
    else:
        add_things(stage, int(count))
    return Scene(wear(rng, stage.frames, times, pristine=not filmed), float(times[2]), real=not count)
