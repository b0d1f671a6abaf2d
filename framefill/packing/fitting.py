"""Fitting a dropped frame's latents: for each tile, the place on the curve that looks most like it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame
from framefill.motion.pyramid import brightness
from framefill.packformat.bitstream import GRIDS, Offsets, grid_shape
from framefill.packformat.prediction import Predictor
from framefill.pixels.alpha import premultiply

BITS_BY_SIZE = np.array([0.5, 3.0, 4.2, 5.2, 5.8, 5.8])  # about what the bitstream spends on an offset
SMALLEST_TILE = 8
DECIBELS = 10 / np.log(10)
FAINTEST_ERROR = 1e-10  # of the peak's square


class Fit(NamedTuple):
    offsets: Offsets
    bytes: float


def fit_latents(predictor: Predictor, number: int, truth: Frame, choices: Sequence[int], price: float) -> Fit:
    """The grid and the offsets that gain the most PSNR, when a byte must bring `price` decibels."""
    luma = brightness(premultiply(truth))
    height, width = luma.shape
    grids = [grid_shape(n, width, height)[::-1] for n in GRIDS if n == 1 or n * SMALLEST_TILE <= max(width, height)]
    errors = []
    for offset in choices:
        picture = replace(predictor.earlier, planes=predictor.picture(number, offset))
        difference = cv2.subtract(brightness(picture), luma, dtype=cv2.CV_32F)
        errors.append(_shrink(difference * difference, grids[-1]) + FAINTEST_ERROR * picture.layout.peak**2)
    fits = [_fit_grid(np.array([_shrink(error, grid) for error in errors]), choices, price) for grid in grids]
    return min(fits, key=lambda fit: fit[0])[1]


def _shrink(error: NDArray, grid: tuple[int, ...]) -> NDArray:
    return cv2.resize(error, grid, interpolation=cv2.INTER_AREA)


def _fit_grid(errors: NDArray, choices: Sequence[int], price: float) -> tuple[float, Fit]:
    """`errors` are mean squares, shaped (choices, rows, columns). Returns the cost in decibels and the fit."""
    sizes = BITS_BY_SIZE[np.abs(choices)] / 8
    losses = DECIBELS * errors / errors.sum(axis=(1, 2)).min()
    chosen = (losses + price * sizes[:, None, None]).argmin(axis=0)
    size, error = float(sizes[chosen].sum()), np.take_along_axis(errors, chosen[None], 0).mean()
    return DECIBELS * np.log(error) + price * size, Fit(np.array(choices, np.int8)[chosen], size)
