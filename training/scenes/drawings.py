"""Thin, turning and drawn things, from the generators that benchmarks/stages.py measures the stages with."""

import cv2
import numpy as np

from benchmarks.scenes import HIDDEN_TIME, Pen, balls, cartoon, credits, flakes, lines, wheel
from training.scenes.stage import Stage

KINDS = balls, cartoon, cartoon, credits, flakes, lines, wheel


def add_drawing(stage: Stage) -> None:
    """The things are laid out on a larger page, so the stage shows a part of it that has some ink."""
    rng, side = stage.rng, stage.side
    times, corner = HIDDEN_TIME + stage.times - stage.times[2], None
    for layer in KINDS[rng.integers(len(KINDS))](rng):
        pens = [Pen(stage.scale) for _ in times]
        for pen, time in zip(pens, times, strict=True):
            layer.draw(pen, time)
        if corner is None:
            if (inked := cv2.findNonZero(pens[2].mask)) is None:
                continue
            middle = rng.choice(inked.reshape(-1, 2))[::-1]
            corner = (middle - rng.integers(side // 4, 3 * side // 4, 2)).clip(0, np.subtract(pens[2].mask.shape, side))
        colour = cv2.cvtColor(np.array([[layer.colour]], np.uint8), cv2.COLOR_RGB2YCrCb)[0, 0]
        for frame, pen in zip(stage.frames, pens, strict=True):
            mask = pen.mask[corner[0] :, corner[1] :][:side, :side]
            covered = mask.nonzero()
            frame[covered] += mask[covered][:, None] * (layer.opacity / 255) * (colour - frame[covered])
