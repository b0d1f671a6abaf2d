"""How close a plane is to the true one: PSNR and SSIM."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from framefill.errors import FramefillError
from framefill.frame import Plane

HIGHEST_PSNR = 100.0  # Stands for equal planes, so that means stay finite.
SSIM_WINDOW, SSIM_SIGMA = 11, 1.5
SSIM_C1, SSIM_C2 = 0.01**2, 0.03**2


def psnr(truth: ArrayLike, other: ArrayLike, peak: float) -> float:
    """The PSNR in dB of two planes of any depth. `peak` is the largest sample value: `Layout.peak`."""
    truth, other = _comparable(truth, other, peak)
    error = cv2.norm(truth, other, cv2.NORM_L2SQR) / (truth.size * float(peak) ** 2)
    return min(-10 * math.log10(error), HIGHEST_PSNR) if error else HIGHEST_PSNR


def ssim(truth: ArrayLike, other: ArrayLike, peak: float) -> float:
    """The mean structural similarity of Wang et al. (2004), with their Gaussian window. Equal planes give 1.

    Windows that reach past the edge are left out, unless the plane is too small to have any others.
    """

    def local_mean(values: Plane) -> Plane:
        return cv2.GaussianBlur(values, (SSIM_WINDOW, SSIM_WINDOW), SSIM_SIGMA)

    # Centred, so that float32 keeps the small variances of bright areas.
    x, y = (plane * np.float32(1 / peak) - np.float32(0.5) for plane in _comparable(truth, other, peak))
    mean_x, mean_y = local_mean(x), local_mean(y)
    covariance = local_mean(x * y) - mean_x * mean_y
    variances = local_mean(x * x + y * y) - mean_x * mean_x - mean_y * mean_y
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    luminance = (2 * mean_x * mean_y + SSIM_C1) / (mean_x * mean_x + mean_y * mean_y + SSIM_C1)
    similarity = luminance * (2 * covariance + SSIM_C2) / (variances + SSIM_C2)
    edge = SSIM_WINDOW // 2
    inner = similarity[edge:-edge, edge:-edge]
    return float((inner if inner.size else similarity).mean(dtype=np.float64))


def _comparable(truth: ArrayLike, other: ArrayLike, peak: float) -> tuple[Plane, Plane]:
    """The same values, in one type that OpenCV takes."""
    truth, other = np.asarray(truth), np.asarray(other)
    if truth.shape != other.shape or not truth.size:
        raise FramefillError(f"the pictures must have one shape and some pixels, not {truth.shape} and {other.shape}")
    if not peak > 0:
        raise FramefillError(f"peak must be the largest sample value, such as 255, not {peak}")
    if truth.dtype == other.dtype and truth.dtype in (np.uint8, np.uint16, np.float32):
        return truth, other
    return truth.astype(np.float64), other.astype(np.float64)
