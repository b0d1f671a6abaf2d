"""The peak signal-to-noise ratio, by which packing chooses and evaluation scores."""

import math

import cv2

from framefill.frame import Plane

HIGHEST_PSNR = 100.0  # Stands for equal planes, so that means stay finite.


def psnr(truth: Plane, other: Plane, peak: int) -> float:
    """The PSNR in dB of two planes of any depth. `peak` is the largest sample value: `Layout.peak`."""
    error = cv2.norm(truth, other, cv2.NORM_L2SQR) / (truth.size * peak**2)
    return min(-10 * math.log10(error), HIGHEST_PSNR) if error else HIGHEST_PSNR
