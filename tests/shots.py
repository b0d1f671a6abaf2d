"""Shots to splice, and the marks that the analysis gives them."""

from fractions import Fraction

import cv2
import numpy as np

from framefill.analysis.stream import measure
from framefill.frame import Frame, Layout
from framefill.motion.presets import PRESETS
from framefill.pool import Pool

HEIGHT, WIDTH, RATE = 144, 192, 24


def view(seed, width=WIDTH, height=HEIGHT):
    """A picture with detail at every scale, as photographs have."""
    rng = np.random.default_rng(seed)
    layers = (rng.normal(size=(height // cell + 2, width // cell + 2)) * cell**0.3 for cell in (2, 4, 8, 16, 32, 64))
    picture = sum(cv2.resize(layer, (width, height), interpolation=cv2.INTER_CUBIC) for layer in layers)
    return 120 + 35 * picture / picture.std()


def pan(seed, offsets, width=WIDTH, height=HEIGHT):
    wide = view(seed, width + max(offsets), height)
    return [wide[:, x : x + width] for x in offsets]


def shot(seed, count=6, **size):
    return pan(seed, range(0, 2 * count, 2), **size)


def drawing(seed, count=6):
    """Flat shapes with outlines on a flat ground. One of them moves."""
    rng = np.random.default_rng(seed)
    ground, shapes = rng.integers(40, 220), rng.integers((20, 20, 10, 30), (170, 120, 30, 230), (3, 4)).tolist()
    pictures = [np.full((HEIGHT, WIDTH), ground, np.uint8) for _ in range(count)]
    for time, picture in enumerate(pictures):
        for number, (x, y, radius, fill) in enumerate(shapes):
            for level, thickness in ((fill, -1), (16, 2)):
                cv2.circle(picture, (x + 3 * time * (number == 2), y), radius, level, thickness, cv2.LINE_AA)
    return pictures


def dimmed(pictures, gain):
    return [16 + (picture - 16.0) * gain for picture in pictures]


def levels(pictures):
    return np.rint(pictures).clip(0, 255).astype(np.uint8)


def measured(pictures, quality="balanced"):
    """A stream of grey pictures or, where a picture is a tuple of planes, of YUV ones."""
    period = Fraction(1, RATE)
    frames = (
        Frame(tuple(map(levels, picture)), Layout("yuv"), number * period, period)
        if isinstance(picture, tuple)
        else Frame((levels(picture),), Layout("grey"), number * period, period)
        for number, picture in enumerate(pictures)
    )
    with Pool(1, HEIGHT * WIDTH) as pool:
        return list(measure(frames, PRESETS[quality], pool))


def marked(stream, mark):
    return [number for number, frame in enumerate(stream) if getattr(frame, mark)]
