"""The motion networks of RIFE (Huang et al., "Real-Time Intermediate Flow Estimation", ECCV 2022).

A chain of blocks works from coarse to fine. Each sees both frames, warped by the flows so far, and corrects those.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

Shapes = Iterator[tuple[str, tuple[int, ...]]]

DEPTH = 8  # convolutions in the body of a block
ENCODER_WIDTH = 16
MESSAGE = 8  # channels that a block passes to the next, beside the flows and the mask
LEAK = 0.2
LARGE_STEP = 32  # If 4.0's second block corrects both flows by more pixels than this, it starts again at half the size.


class Architecture(NamedTuple):
    """The channels of each block, how many times each reduces the picture, and the channels of the frames' features."""

    widths: tuple[int, ...]
    scales: tuple[int, ...]
    features: int = 0

    @property
    def multiple(self) -> int:
        """What divides the sides of a picture. A block reduces its input four times more, and 4.0 may start again."""
        return self.scales[0] * (4 if self.features else 8)

    def shapes(self) -> Shapes:
        """Those of all weights, by their names."""
        if self.features:
            for index, inputs in enumerate((3, ENCODER_WIDTH, ENCODER_WIDTH)):
                yield from _convolution(f"encode.cnn{index}", inputs, ENCODER_WIDTH)
            yield from _enlargement("encode.cnn3", ENCODER_WIDTH, self.features)
        frames_and_time, passed = 2 * (3 + self.features) + 1, 5 + MESSAGE * bool(self.features)
        for index, width in enumerate(self.widths):
            block, body = f"blocks.{index}", [f"convblock.{layer}" for layer in range(DEPTH)]
            layers = {"conv0.0": (frames_and_time + passed * bool(index), width // 2), "conv0.1": (width // 2, width)}
            if self.features:
                for layer in body:
                    yield from _convolution(f"{block}.{layer}.conv", width, width)
                    yield f"{block}.{layer}.beta", (1, width, 1, 1)
                yield from _enlargement(f"{block}.lastconv.0", width, 4 * passed)
            else:
                layers |= dict.fromkeys(body, (width, width))
                yield from ((f"{block}.{layer}.1.weight", (outputs,)) for layer, (_, outputs) in layers.items())
                yield from _enlargement(f"{block}.lastconv", width, passed)
            for layer, channels in layers.items():
                yield from _convolution(f"{block}.{layer}.0", *channels)


ARCHITECTURES = {
    "4.0": Architecture((192, 128, 96, 64), (8, 4, 2, 1)),
    "4.25 or 4.26": Architecture((192, 128, 96, 64, 32), (16, 8, 4, 2, 1), 4),
    "4.25 lite": Architecture((192, 128, 96, 64, 24), (32, 16, 8, 4, 1), 4),
    "4.25 heavy": Architecture((384, 256, 192, 128, 64), (16, 8, 4, 2, 1), 4),
    "4.26 heavy": Architecture((192, 128, 96, 64, 32), (16, 8, 4, 2, 1), 16),
}


def _convolution(name: str, inputs: int, outputs: int) -> Shapes:
    yield from ((f"{name}.weight", (outputs, inputs, 3, 3)), (f"{name}.bias", (outputs,)))


def _enlargement(name: str, inputs: int, outputs: int) -> Shapes:
    yield from ((f"{name}.weight", (inputs, outputs, 4, 4)), (f"{name}.bias", (outputs,)))


@dataclass(frozen=True)
class Rife:
    architecture: Architecture
    weights: Mapping[str, Tensor]

    def motion(self, pair: Tensor, time: float) -> Tensor:
        """From two RGB frames, shaped (2, 3, height, width) and from 0 to 1, the motion of the frame at `time`.

        Its five planes are the flows (x, y) to the first frame and to the second, and the share of the first.
        """
        (height, width), multiple = pair.shape[2:], self.architecture.multiple
        pair = functional.pad(pair, (0, -width % multiple, 0, -height % multiple), "replicate")
        views = [pair, self._encode(pair)] if self.architecture.features else [pair]
        flows, mask = self._estimate(views, time, self.architecture.scales)
        return torch.cat([flows, mask.sigmoid()], 1)[0, :, :height, :width]

    def _estimate(self, views: Sequence[Tensor], time: float, scales: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The flows stay in single precision, whatever the blocks use: half has no fractions for a long vector."""
        size, is_old = views[0].shape[2:], not self.architecture.features
        flows = passed = torch.zeros(())
        for index, scale in enumerate(scales):
            seen = [_resized(_warp(view, flows) if index else view, size, scale) for view in views]
            inputs = [*(view.reshape(1, -1, *view.shape[2:]) for view in seen), torch.full_like(seen[0][:1, :1], time)]
            if index:
                inputs += [_resized(passed, size, scale), _resized(flows, size, scale) / scale]
            output = self._block(f"blocks.{index}", torch.cat(inputs, 1)).float()
            step = _resized(output[:, :4], size) * (size[0] / output.shape[2])
            if is_old and index == 1 and scales == self.architecture.scales and _is_large(step):
                return self._estimate(views, time, tuple(2 * each for each in scales))
            flows = flows + step
            passed = _resized(output[:, 4:], size) + (passed if is_old else 0)
        return flows, passed[:, :1]

    def _encode(self, pair: Tensor) -> Tensor:
        for index, stride in enumerate((2, 1, 1)):
            pair = functional.leaky_relu(self._convolve(f"encode.cnn{index}", pair, stride), LEAK)
        return self._enlarge("encode.cnn3", pair).float()

    def _block(self, name: str, inputs: Tensor) -> Tensor:
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        reduced = state = self._layer(f"{name}.conv0.1", self._layer(f"{name}.conv0.0", inputs, 2), 2)
        body = [f"{name}.convblock.{layer}" for layer in range(DEPTH)]
        if not self.architecture.features:
            for layer in body:
                state = self._layer(layer, state)
            return self._enlarge(f"{name}.lastconv", reduced + state)
        for layer in body:
            change = self._convolve(f"{layer}.conv", state) * self.weights[f"{layer}.beta"]
            state = functional.leaky_relu(state + change, LEAK)
        return functional.pixel_shuffle(self._enlarge(f"{name}.lastconv.0", state), 2)

    def _layer(self, name: str, inputs: Tensor, stride: int = 1) -> Tensor:
        outputs = self._convolve(f"{name}.0", inputs, stride)
        if self.architecture.features:
            return functional.leaky_relu(outputs, LEAK)
        return functional.prelu(outputs, self.weights[f"{name}.1.weight"])

    def _convolve(self, name: str, inputs: Tensor, stride: int = 1) -> Tensor:
        return functional.conv2d(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], stride, 1)

    def _enlarge(self, name: str, inputs: Tensor) -> Tensor:
        return functional.conv_transpose2d(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"], 2, 1)


def _resized(planes: Tensor, size: Sequence[int], reduction: int = 1) -> Tensor:
    wanted = size[0] // reduction, size[1] // reduction
    return planes if planes.shape[2:] == wanted else functional.interpolate(planes, wanted, mode="bilinear")


def _warp(pair: Tensor, flows: Tensor) -> Tensor:
    """Each of two frames, read along its own flow."""
    (height, width), device = pair.shape[2:], pair.device
    across, down = flows.reshape(2, 2, height, width).unbind(1)
    x = (torch.arange(width, device=device) + across) / (width - 1)
    y = (torch.arange(height, device=device)[:, None] + down) / (height - 1)
    # The clamp repeats the border, for which Apple's GPU has no padding mode.
    return functional.grid_sample(pair, torch.stack([x, y], -1).mul_(2).sub_(1).clamp_(-1, 1), align_corners=True)


def _is_large(step: Tensor) -> bool:
    return all(bool(flow.abs().max() > LARGE_STEP) for flow in step.chunk(2, 1))
