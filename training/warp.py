"""Paint the refined picture from the network's offsets and weights, so that gradients reach both."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from framefill.motion.subpixel import FILTERS, PHASES, TAPS
from framefill.synthesis.refiner.flows import CELL
from framefill.synthesis.refiner.sampling import FIRST_TAP, SAMPLE_FRAMES, sample
from training.batches import Batch
from training.sampling import sample_slopes


def paint(batch: Batch, offsets: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum of the eight ends and the three stills. A guide pixel's weights serve all that it spans."""
    scale = batch.stills.shape[-1] // weights.shape[-1]
    read = read_by_gathering if offsets.is_cuda else read_by_kernel
    ends = read(batch.frames, batch.corners, scale * offsets.unflatten(1, (-1, 2)), CELL * scale)
    weights = F.interpolate(weights, scale_factor=scale) if scale > 1 else weights
    moved, unmoved = weights.split([ends.shape[1], batch.stills.shape[1]], 1)
    return (moved * ends).sum(1, keepdim=True) + (unmoved * batch.stills).sum(1, keepdim=True)


class _Reading(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, frames: Tensor, corners: Tensor, offsets: Tensor, cell: int) -> Tensor:
        context.given = frames.numpy(), [*map(tuple, corners.tolist())], offsets.detach().contiguous().numpy()
        ends = torch.empty(*offsets.shape[:2], *(cell * side for side in offsets.shape[3:]))
        for arguments in zip(*context.given, ends.numpy(), strict=True):
            sample(*arguments)
        return ends

    @staticmethod
    def backward(context: Any, pulls: Tensor) -> tuple[None, None, Tensor, None]:
        slopes = torch.empty(context.given[2].shape)
        for arguments in zip(*context.given, pulls.contiguous().numpy(), slopes.numpy(), strict=True):
            sample_slopes(*arguments)
        return None, None, slopes, None


read_by_kernel = _Reading.apply


def read_by_gathering(frames: Tensor, corners: Tensor, offsets: Tensor, cell: int) -> Tensor:
    """The same in PyTorch's own operations, for a GPU."""
    offsets, device = offsets.repeat_interleave(cell, 3).repeat_interleave(cell, 4), offsets.device
    filters, (height, width) = torch.from_numpy(FILTERS).to(device), offsets.shape[3:]

    def taps(offset: Tensor, pixels: Tensor, corner: Tensor, size: int) -> tuple[Tensor, Tensor]:
        whole = offset.detach().floor()
        phase = ((offset - whole) * PHASES)[..., None]
        below = phase.detach().long().clamp(max=PHASES - 1)
        first = whole.long() + pixels + corner[:, None, None, None] + FIRST_TAP
        places = (first[..., None] + torch.arange(TAPS, device=device)).clamp(0, size - 1)
        return places, filters[below[..., 0]].lerp(filters[below[..., 0] + 1], phase - below)

    xs, across = taps(offsets[:, :, 0], torch.arange(width, device=device), corners[:, 1], frames.shape[3])
    ys, down = taps(offsets[:, :, 1], torch.arange(height, device=device)[:, None], corners[:, 0], frames.shape[2])
    sources = frames[:, list(SAMPLE_FRAMES)].flatten(2)
    rows = (sources.gather(2, (y[..., None] * frames.shape[3] + xs).flatten(2)).view_as(xs) for y in ys.unbind(-1))
    return (torch.stack([(row * across).sum(-1) for row in rows], -1) * down).sum(-1)
