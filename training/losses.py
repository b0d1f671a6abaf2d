"""How wrong a picture is. Each term is a logarithm, so a window counts by its relative error, as in a mean of PSNRs."""

import torch
import torch.nn.functional as F
from torch import Tensor

_CONTRAST = (0.03 * 255) ** 2  # SSIM's second constant


def loss_of(picture: Tensor, truth: Tensor, draft: Tensor) -> Tensor:
    """The squared error alone is lowest for a blur, so the other terms ask for the truth's edges and contrast."""
    error = picture - truth
    edges = _mean(error.diff(dim=2).abs()) + _mean(error.diff(dim=3).abs())
    terms = (
        0.25 * torch.log(_mean(error.square()) + 1)
        + 0.3 * torch.log(_mean(error.abs()) + 0.5)
        + 0.15 * torch.log(edges + 1)
        + 0.15 * torch.log(_mean(_dissimilarity(picture - 128, truth - 128)) + 0.005)
        + 0.3 * _mean(F.relu(_outlines(truth) - _outlines(picture)))
        + 0.05 * torch.log(_mean(_seams(picture, truth, draft).square()) + 1)
    )
    return terms.mean()


def _mean(values: Tensor) -> Tensor:
    return values.mean((1, 2, 3))


def _outlines(picture: Tensor) -> Tensor:
    """How strong the edges are in squares of 16 pixels, wherever in them they lie. A limb that fades loses by it."""
    half = F.avg_pool2d(picture, 2)
    slopes = half.diff(dim=2)[..., 1:].square() + half.diff(dim=3)[:, :, 1:].square()
    return 0.5 * torch.log(F.avg_pool2d(slopes, 7, 4) + 10)


def _seams(picture: Tensor, truth: Tensor, draft: Tensor) -> Tensor:
    """Sharp steps that neither the truth nor the draft has nearby. They would pass for outlines."""
    own, true, drafted = (
        F.max_pool2d(each.diff(2, dim=2)[..., 1:-1].abs() + each.diff(2, dim=3)[:, :, 1:-1].abs(), 2)
        for each in (picture, truth, draft)
    )
    return F.relu(own - F.max_pool2d(torch.maximum(true, drafted), 3, 1, 1))


def _dissimilarity(a: Tensor, b: Tensor) -> Tensor:
    """One less SSIM's terms for contrast and structure, in squares of 8 pixels that overlap by half."""
    means = F.avg_pool2d(F.avg_pool2d(torch.cat([a, b, a * a + b * b, a * b], 1), 4), 2, 1)
    a, b, squares, product = means.split(1, 1)
    return 1 - (2 * (product - a * b) + _CONTRAST) / (squares - a * a - b * b + _CONTRAST)
