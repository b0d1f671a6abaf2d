"""The refiner: a small U-Net that mends the three motions and weighs what the new picture is mixed from."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from framefill.synthesis.refiner.flows import CELL, CLEAR, WEIGHTS
from training.features import CELL_FEATURES, PIXEL_FEATURES, bends_of, cell_features, pixel_features, squash

VOTES, SIGNED, NUDGES = 9, 2, 20
DOUBTFUL = 8.0  # 8-bit levels


class Body(nn.ModuleList):
    """Only sums lie on the skip path: with an activation there, the coarse levels die in training."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(depth))

    def forward(self, state: Tensor) -> Tensor:
        for layer in self:
            state = state + layer(F.relu(state))
        return state


class Refiner(nn.Module):
    """Its levels have a state for each square of 2, 4 and 8 guide pixels."""

    def __init__(self, fine: int = 32, middle: int = 48, coarse: int = 64) -> None:
        super().__init__()
        self.enter = nn.Linear(CELL**2 * PIXEL_FEATURES + CELL_FEATURES, 2 * fine)
        self.narrow = nn.Conv2d(2 * fine, fine, 1)
        self.down_fine, self.to_middle = Body(fine, 1), nn.Conv2d(fine, middle, 2, 2)
        self.down_middle, self.to_coarse = Body(middle, 1), nn.Conv2d(middle, coarse, 2, 2)
        self.bottom, self.from_coarse = Body(coarse, 3), nn.Conv2d(coarse, middle, 1)
        self.up_middle, self.from_middle = Body(middle, 2), nn.Conv2d(middle, fine, 1)
        self.up_fine, self.widen = Body(fine, 1), nn.Conv2d(fine, 2 * fine, 1)
        self.head = nn.Linear(2 * fine, CELL**2 * (VOTES + SIGNED) + NUDGES)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, pictures: Tensor, motions: Tensor, conditioning: Tensor) -> tuple[Tensor, Tensor]:
        bends = bends_of(motions, conditioning)
        features = pixel_features(pictures), cell_features(motions, conditioning, bends)
        with torch.autocast(
            conditioning.device.type, torch.bfloat16, enabled=self.training and _has_bfloat16(conditioning)
        ):
            output = self._think(self._entered(*features)).float()
        nudges, opinions = output.split([NUDGES, CELL**2 * (VOTES + SIGNED)], 1)
        return _offsets(motions, conditioning, bends, nudges, _doubt(pictures)), _weights(
            motions, conditioning, opinions
        )

    def _think(self, entered: Tensor) -> Tensor:
        fine = self.down_fine(self.narrow(F.relu(entered)))
        middle = self.down_middle(self.to_middle(F.relu(fine)))
        coarse = self.bottom(self.to_coarse(middle))
        middle = self.up_middle(middle + F.interpolate(self.from_coarse(coarse), scale_factor=2))
        fine = self.up_fine(fine + F.interpolate(self.from_middle(middle), scale_factor=2))
        return self._left(F.relu(entered + self.widen(fine)))

    # In training, a matrix product also changes the memory layout to or from the convolutions', for nothing.
    # ONNX Runtime is faster with the same sums as convolutions.

    def _entered(self, pixels: Tensor, cells: Tensor) -> Tensor:
        if self.training:
            features, weight = torch.cat([F.pixel_unshuffle(pixels, CELL), cells], 1), self.enter.weight.T
            product = torch.baddbmm(self.enter.bias, features.flatten(2).mT, weight.expand(len(features), -1, -1))
            return product.mT.unflatten(2, cells.shape[2:])
        of_pixels, of_cells = self.enter.weight[:, :-CELL_FEATURES], self.enter.weight[:, -CELL_FEATURES:, None, None]
        of_pixels = of_pixels.reshape(-1, PIXEL_FEATURES, CELL, CELL)
        return F.conv2d(pixels, of_pixels, self.enter.bias, CELL) + F.conv2d(cells, of_cells)

    def _left(self, state: Tensor) -> Tensor:
        if not self.training:
            return F.conv2d(state, self.head.weight[..., None, None], self.head.bias)
        weight = self.head.weight.expand(len(state), -1, -1)
        return torch.baddbmm(self.head.bias[:, None], weight, state.flatten(2)).unflatten(2, state.shape[2:])


def _has_bfloat16(tensor: Tensor) -> bool:
    return torch.cuda.is_bf16_supported(False) if tensor.is_cuda else torch.cpu._is_avx512_bf16_supported()


def _doubt(pictures: Tensor) -> Tensor:
    """From 0 where the first motion's ends agree, to 1. A sound path that is nudged only softens the picture."""
    squares = F.avg_pool2d((pictures[:, 1:2] - pictures[:, 2:3]).square(), CELL)
    mismatch = F.avg_pool2d(squares, 5, 1, 2, count_include_pad=False)
    return mismatch / (mismatch + DOUBTFUL**2)


def _offsets(motions: Tensor, conditioning: Tensor, bends: Tensor, nudges: Tensor, doubt: Tensor) -> Tensor:
    phase = conditioning[:, 1:2, None, None]
    speeds, shifts, outer, gains = (nudges * (0.5 + nudges.abs())).split([6, 6, 4, 4], 1)
    speeds, shifts = doubt * speeds, doubt * shifts
    chord = motions[:, 0, 4:6] - motions[:, 0, 2:4]
    ways = torch.cat(
        [
            squash(bends / 4),
            squash(chord / 8)[:, None],
            4 * (conditioning[:, :1, None, None] - phase)[:, None] * chord[:, None],
        ],
        1,
    )
    common = (gains[:, :, None] * ways).sum(1)
    inner = motions[:, :, 2:6].split(2, 2)
    shifts = (shifts.unflatten(1, (3, 2)) + common[:, None]) * (4 * phase * (1 - phase))[:, None]
    speeds = speeds.unflatten(1, (3, 2))
    back, forth = shifts - phase[:, None] * speeds, shifts + (1 - phase[:, None]) * speeds
    earlier, later = (inner[0] + back).unbind(1), (inner[1] + forth).unbind(1)
    before, after = motions[:, 0, :2] + back[:, 0] + outer[:, :2], motions[:, 0, 6:8] + forth[:, 0] + outer[:, 2:]
    return torch.cat([before, earlier[0], later[0], after, earlier[1], later[1], earlier[2], later[2]], 1)


def _weights(motions: Tensor, conditioning: Tensor, opinions: Tensor) -> Tensor:
    votes, signed = opinions.unflatten(1, (VOTES + SIGNED, CELL**2)).split([VOTES, SIGNED], 1)
    draft_weights = motions[:, :, WEIGHTS:CLEAR].flatten(1, 2)
    phase = conditioning[:, 1:2, None, None]
    others = torch.cat([torch.ones_like(phase), 0.01 * (1 - phase), 0.01 * phase], 1)
    priors = torch.cat([draft_weights, others.expand(-1, -1, *draft_weights.shape[2:])], 1) + 1e-3
    odds = priors[:, :, None] * torch.exp(3 * votes.clamp(-20, 20))  # ONNX Runtime's softmax is slow on this axis.
    mix = odds / odds.sum(1, keepdim=True)
    outer = torch.tanh(signed) * conditioning[:, 2:4, None, None, None] / 2
    inner, rest = mix.split([2, VOTES - 2], 1)
    before, after = outer.split(1, 1)
    return F.pixel_shuffle(torch.cat([before, inner - outer, after, rest], 1).flatten(1, 2), CELL)
