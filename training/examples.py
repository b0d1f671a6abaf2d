"""Scenes with their drafts, without end."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Plane
from framefill.motion.candidates import STRIDE
from training.drafts import Sample, draw_draft
from training.scenes.clips import Clip
from training.scenes.mixture import make_scene

SIDE = 224  # of the analysis level
HALVED_EVERY = 10  # One example in so many is twice as large as its analysis level.
OUTER_FRAMES = {(0, 3): 0.76, (0,): 0.03, (3,): 0.03, (): 0.18}  # which of them an example has, and how often


class Example(NamedTuple):
    """A whole draft, and its squared error in each block. It is `real` if nothing in it is generated."""

    sample: Sample
    errors: Plane
    real: bool


class Examples(NamedTuple):
    clips: Sequence[Clip]
    seed: Sequence[int]

    def make(self, index: int) -> Example:
        """It depends only on the seed and the index."""
        rng, scale = np.random.default_rng([*self.seed, index]), scale_of(index)
        (before, earlier, truth, later, after), time, real = make_scene(rng, self.clips, SIDE * scale, scale)
        outer = list(OUTER_FRAMES)[rng.choice(len(OUTER_FRAMES), p=list(OUTER_FRAMES.values()))]
        given = before if 0 in outer else None, earlier, later, after if 3 in outer else None
        sample = draw_draft(given, time, truth[..., 0], scale)
        squares = np.square(sample.stills[0] - sample.truth[0].astype(np.float32))
        return Example(sample, cv2.resize(squares, (SIDE // STRIDE,) * 2, interpolation=cv2.INTER_AREA), real)


def scale_of(index: int) -> int:
    return 1 if (index + 1) % HALVED_EVERY else 2
