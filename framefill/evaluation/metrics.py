"""How close a plane is to the true one. `peak` is the largest sample value: `Layout.peak`."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from framefill.fidelity import comparable, psnr
from framefill.frame import Plane

__all__ = ["psnr", "ssim"]

SSIM_WINDOW, SSIM_SIGMA = 11, 1.5
SSIM_C1, SSIM_C2 = 0.01**2, 0.03**2


def ssim(truth: ArrayLike, other: ArrayLike, peak: float) -> float:
    """The mean structural similarity of Wang et al. (2004), with their Gaussian window. Equal planes give 1.

    Windows that reach past the edge are left out, unless the plane is too small to have any others.
    """

    def local_mean(values: Plane) -> Plane:
        return cv2.GaussianBlur(values, (SSIM_WINDOW, SSIM_WINDOW), SSIM_SIGMA)

    # Centred, so that float32 keeps the small variances of bright areas.
    x, y = (plane * np.float32(1 / peak) - np.float32(0.5) for plane in comparable(truth, other, peak))
    mean_x, mean_y = local_mean(x), local_mean(y)
    covariance = local_mean(x * y) - mean_x * mean_y
    variances = local_mean(x * x + y * y) - mean_x * mean_x - mean_y * mean_y
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    luminance = (2 * mean_x * mean_y + SSIM_C1) / (mean_x * mean_x + mean_y * mean_y + SSIM_C1)
    similarity = luminance * (2 * covariance + SSIM_C2) / (variances + SSIM_C2)
    edge = SSIM_WINDOW // 2
    inner = similarity[edge:-edge, edge:-edge]
    return float((inner if inner.size else similarity).mean(dtype=np.float64))
