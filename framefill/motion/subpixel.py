"""The filter that reads a frame between its pixels.

It is the best linear estimate (kriging) for a picture with the usual spectrum, given that the result will be mixed
with the candidate's other sample. That one reads the scene at mirrored places, which cancels some of the aliasing,
so the filter can be sharper than one for a single frame. A whole number of pixels still copies the samples.
"""

import numpy as np

from framefill.motion.pyramid import Floats

TAPS = 6
PHASES = 64

LENS_CUTOFF = 0.4  # in cycles per pixel: power falls with the square of frequency, and then as a Gaussian of this width
PERSISTENCE = 0.5  # correlation of fine detail between the two frames


def _covariance(distances: np.ndarray) -> np.ndarray:
    frequencies = np.arange(0.02, 3 * LENS_CUTOFF, 0.04)
    power = np.exp(-((frequencies / LENS_CUTOFF) ** 2)) / frequencies**2
    return np.cos(2 * np.pi * distances[..., None] * frequencies) @ power


def design_filters() -> Floats:
    """The taps for each of PHASES + 1 fractions of a pixel, from 0 to 1. Each row sums to one."""
    places = np.arange(TAPS) - (TAPS // 2 - 1) - np.linspace(0, 1, PHASES + 1)[:, None]
    own, mirrored = (_covariance(places[:, :, None] + sign * places[:, None, :]) for sign in (-1, 1))
    system, wanted = np.ones((PHASES + 1, TAPS + 1, TAPS + 1)), np.ones((PHASES + 1, TAPS + 1, 1))
    system[:, :TAPS, :TAPS], system[:, TAPS, TAPS] = (own + PERSISTENCE * mirrored) / (1 + PERSISTENCE), 0
    wanted[:, :TAPS, 0] = _covariance(places)
    return np.linalg.solve(system, wanted)[:, :TAPS, 0].astype(np.float32)


FILTERS = design_filters()
