"""Five square frames cut from a real clip, at a random place, size and pace."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from training.scenes.chance import Reals, log_uniform
from training.scenes.clips import Clip, Pictures

GAPS = (2, 2, 2, 2, 2, 3, 4, 4, 6)  # source frames from one given frame to the next
ATTEMPTS = 50


def cut_footage(rng: Generator, clips: Sequence[Clip], side: int) -> tuple[Pictures, Reals] | None:
    """Frames and their times, or None if the clips are too small, short or still."""
    attempts = (_attempt(rng, clips[int(rng.integers(len(clips)))], side) for _ in range(ATTEMPTS))
    return next(filter(None, attempts), None)


def _attempt(rng: Generator, clip: Clip, side: int) -> tuple[Pictures, Reals] | None:
    gap, most_zoom = int(rng.choice(GAPS)), min(clip.luma.shape[1:]) / side
    if len(clip.luma) <= 3 * gap or most_zoom < 1:
        return None
    steps = np.array([-gap, 0, rng.integers(1, gap), gap, 2 * gap])
    chosen, times = steps + rng.integers(gap, len(clip.luma) - 2 * gap), steps / gap
    zoom = 1 if rng.random() < 0.15 else log_uniform(rng, 1, most_zoom)
    crop = int(side * zoom)
    room = np.array(clip.luma.shape[1:]) - crop
    # Whole pixels in each frame: a rounded path would shake, and teach the network to blur.
    speed = crop * log_uniform(rng, 0.004, 0.07) * (rng.random() < 0.35) / gap
    pan = steps[:, None] * np.rint(rng.normal(0, 0.7 * speed, 2)).astype(int)
    pan = (pan - pan.min(0)) * (np.ptp(pan, axis=0) <= room)

    def changes(corner: Reals) -> Reals:
        glimpses = [
            clip.luma[index, top : top + crop : 8, left : left + crop : 8]
            for index, (top, left) in zip(chosen, corner + pan, strict=True)
        ]
        return np.abs(np.diff(np.array(glimpses, np.float32), axis=0)).mean((1, 2))

    corner = max(rng.integers(0, room - pan.max(0) + 1, (3, 2)), key=lambda corner: changes(corner).sum())
    rates = changes(corner) / np.sqrt(np.diff(times))
    if rates.max() > 2.5 * rates.min() + 0.3 or rates.max() < rng.uniform(0, 4):  # a cut, a repeat, or nothing moves
        return None
    aliased = zoom < 2.5 and rng.random() < 0.4
    how = cv2.INTER_CUBIC if aliased else cv2.INTER_AREA
    pieces = (clip.cut(index, top, left, (crop, crop)) for index, (top, left) in zip(chosen, corner + pan, strict=True))
    return np.stack([cv2.resize(piece, (side, side), interpolation=how) for piece in pieces]), times
