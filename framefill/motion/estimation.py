"""Frames prepared for matching, and the motion from one to the next."""

from dataclasses import dataclass, replace

import numpy as np

from framefill.frame import Frame, Plane
from framefill.motion.letterbox import Bars, cover_bars, find_bars
from framefill.motion.optical_flow import measure_flows
from framefill.motion.presets import Preset
from framefill.motion.pyramid import Floats, brightness, build_pyramid, halvings, pad, unpad
from framefill.motion.stacks import Stack, stack_planes
from framefill.pixels.regions import shrink_of

GREY_PIXELS = 40_000


@dataclass(frozen=True, eq=False)
class FramePyramid:
    """A frame with padded copies: its planes as `stacks`, its `luma`, and the `levels` of that luma's pyramid."""

    frame: Frame
    preset: Preset
    stacks: tuple[Stack, ...]
    luma: Plane
    bars: Bars
    levels: dict[int, Floats]

    @property
    def grey(self) -> Floats:
        """A small picture in 8-bit units, the same in every preset."""
        return unpad(self.levels[halvings(self.frame.planes[0].shape, GREY_PIXELS)])


@dataclass(frozen=True, eq=False)
class FlowPair:
    """The motion between two frames.

    Attributes:
        forward: (dx, dy, mismatch) for each square cell of a reduced copy of the earlier frame.
            Vectors are in that copy's pixels, and the mismatch is a root mean square in 8-bit units.
        backward: The same from the later frame.
        scale: How many pixels of the picture one pixel of that copy spans.
        cell: The side of a cell, in that copy's pixels.
        distance: The vectors' mean length, in pixels of the picture.
    """

    forward: Floats
    backward: Floats
    scale: int
    cell: int
    distance: float


def prepare(frame: Frame, preset: Preset) -> FramePyramid:
    luma = brightness(frame)
    stacks = stack_planes(frame.planes)
    levels = build_pyramid(luma, frame.layout.peak, halvings(luma.shape, preset.pixels))
    return FramePyramid(
        frame,
        preset,
        stacks,
        stacks[0].samples if stacks[0].indices == (0,) else pad(luma),
        find_bars(luma, frame.layout.peak),
        levels,
    )


def without_bars(source: FramePyramid, bars: Bars) -> FramePyramid:
    """The frame to warp from, with the picture's edge repeated over the bars.

    In a corner, one reference sample can lie in each of two bars. They would match, and be drawn as a black block.
    """
    if not any(bars):
        return source
    stacks, shape = [], source.frame.planes[0].shape
    for stack in source.stacks:
        pixels = unpad(stack.samples.reshape(len(stack.samples), -1, len(stack.indices)))
        down, across = shrink_of(pixels.shape[:2], shape)
        top, bottom, left, right = -(-np.array(bars) // (down, down, across, across))
        inside = pixels[top : len(pixels) - bottom, left : pixels.shape[1] - right]
        padded = pad(inside, top, bottom, left, right)
        stacks.append(stack._replace(samples=padded.reshape(len(padded), -1)))
    number = min(source.levels)
    levels = source.levels | {number: cover_bars(source.levels[number], bars, 1 << number)}
    luma = stacks[0].samples if stacks[0].indices == (0,) else source.luma
    return replace(source, stacks=tuple(stacks), luma=luma, levels=levels)


def estimate_flow(earlier: FramePyramid, later: FramePyramid) -> FlowPair:
    bars, scale = earlier.bars.shared_with(later.bars), 1 << min(earlier.levels)
    first, second = (
        [cover_bars(level, bars, 1 << number) for number, level in end.levels.items()] for end in (earlier, later)
    )
    flows = measure_flows(first, second, earlier.preset)
    length = np.sqrt(flows[..., 0] ** 2 + flows[..., 1] ** 2).mean()
    return FlowPair(flows[0], flows[1], scale, earlier.preset.cell, float(length) * scale)
