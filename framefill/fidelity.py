"""The peak signal-to-noise ratio, by which packing chooses and evaluation scores."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from framefill.errors import FramefillError
from framefill.frame import Plane

HIGHEST_PSNR = 100.0  # Stands for equal planes, so that means stay finite.


def psnr(truth: ArrayLike, other: ArrayLike, peak: float) -> float:
    """The PSNR in dB of two planes of any depth. `peak` is the largest sample value: `Layout.peak`."""
    truth, other = comparable(truth, other, peak)
    error = cv2.norm(truth, other, cv2.NORM_L2SQR) / (truth.size * float(peak) ** 2)
    return min(-10 * math.log10(error), HIGHEST_PSNR) if error else HIGHEST_PSNR


def comparable(truth: ArrayLike, other: ArrayLike, peak: float) -> tuple[Plane, Plane]:
    """The same values, in one type that OpenCV takes."""
    truth, other = np.asarray(truth), np.asarray(other)
    if truth.shape != other.shape or not truth.size:
        raise FramefillError(f"the pictures must have one shape and some pixels, not {truth.shape} and {other.shape}")
    if not peak > 0:
        raise FramefillError(f"peak must be the largest sample value, such as 255, not {peak}")
    if truth.dtype == other.dtype and truth.dtype in (np.uint8, np.uint16, np.float32):
        return truth, other
    return truth.astype(np.float64), other.astype(np.float64)
