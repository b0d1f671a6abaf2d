"""Turn a view into numbers of about unit size that say how far each motion can be trusted. Nothing here is learned."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from framefill.synthesis.refiner.flows import CLEAR, WEIGHTS

PIXEL_FEATURES, CELL_FEATURES = 16, 48


def squash(values: Tensor) -> Tensor:
    """Linear near zero, and a root far from it."""
    return values * torch.rsqrt(1 + values.abs())


def pixel_features(pictures: Tensor) -> Tensor:
    before, earlier, later, after, *rivals, draft, still_earlier, still_later = pictures.split(1, 1)
    edged = F.pad(draft, [1, 1, 1, 1], "replicate")
    slopes = torch.cat([edged[..., 1:-1, 2:] - edged[..., 1:-1, :-2], edged[..., 2:, 1:-1] - edged[..., :-2, 1:-1]], 1)
    changes = [later - earlier, before - earlier, after - later, earlier + later - 2 * draft]
    for first, second in (rivals[:2], rivals[2:], (still_earlier, still_later)):
        changes += [(second - first).abs(), (first + second) / 2 - draft]
    seen, slopes = squash(torch.cat(changes, 1) / 6) / 2, squash(slopes / 10) / 2
    # A mismatch times the slope points the way that the path is off.
    return torch.cat([seen, slopes, seen[:, :1] * slopes, seen[:, :1].abs(), draft / 128 - 1], 1)


def bends_of(motions: Tensor, conditioning: Tensor) -> Tensor:
    """The first motion's acceleration at the earlier and at the later frame, or 0 where the outer frame is missing."""
    before, earlier, later, after = motions[:, 0, :8].split(2, 1)
    bends = torch.stack([before - 2 * earlier + later, earlier - 2 * later + after], 1)
    return bends * conditioning[:, 2:4, None, None, None]


def cell_features(motions: Tensor, conditioning: Tensor, bends: Tensor) -> Tensor:
    chords = motions[:, :, 4:6] - motions[:, :, 2:4]
    chord, rivals = chords[:, 0], chords[:, 1:] - chords[:, :1]
    local = chord - F.avg_pool2d(F.pad(chord, [1, 1, 1, 1], "replicate"), 3, 1)
    jerk = bends[:, 1:] - bends[:, :1]
    vectors = torch.cat([chord[:, None] / 4, rivals / 2, bends, jerk, 4 * local[:, None]], 1)
    lengths = torch.log(vectors.square().sum(2) + 0.01) / 4
    time, phase, has_before, has_after, scale = conditioning[..., None, None].split(1, 1)
    phases = torch.cos(2 * math.pi * scale * motions[:, 0, :8])
    known = torch.cat([4 * phase - 2, 8 * (time - phase), 1 - has_before, 1 - has_after, (scale - 1).clamp(max=1)], 1)
    features = [
        squash(vectors[:, :5].flatten(1, 2)) / 2,
        squash(4 * local),
        lengths,
        (phases[:, 0::2] + phases[:, 1::2]) / 2,
        (torch.log(motions[:, :, WEIGHTS:CLEAR] + 1e-3) / 2 + 1).flatten(1, 2),
        torch.log(motions[:, :, WEIGHTS - 1] + 0.01) / 2,
        2 - 2 * motions[:, :, CLEAR:].flatten(1, 2),
        known.expand(-1, -1, *chord.shape[2:]),
        squash((bends * chord[:, None]).sum(2) * torch.rsqrt(chord.square().sum(1, keepdim=True) + 1)) / 2,
        squash((bends[:, 0] * bends[:, 1]).sum(1, keepdim=True)) / 2,
        squash(16 * (time - phase) * chord) / 2,
    ]
    return torch.cat(features, 1)
