"""Frames prepared for matching, and the motion from one to the next."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import cv2
import numpy as np

from framefill.frame import Frame, Plane
from framefill.motion.letterbox import Bars, cover_bars, find_bars
from framefill.motion.optical_flow import measure_flows
from framefill.motion.presets import Preset
from framefill.motion.pyramid import Floats, Pyramid, brightness, build_pyramid, halvings, pad
from framefill.motion.stacks import Stack, stack_planes

GREY_PIXELS = 40_000
BLANK = 0.1  # a contrast in 8-bit levels

Result = TypeVar("Result")


class Memo(dict[Hashable, Any]):
    """What was worked out from a frame or from a flow, for the several gaps that read it."""

    def call(self, function: Callable[..., Result], *arguments: Any, key: Hashable = None) -> Result:
        """The memo's owner and the `key` must decide the arguments. Two threads may both do the work."""
        if (function, key) not in self:
            self[function, key] = function(*arguments)
        return self[function, key]


@dataclass(eq=False)
class FramePyramid:
    """A frame with padded copies: its planes as `stacks`, its `luma`, and that luma's `pyramid`."""

    frame: Frame
    preset: Preset
    stacks: tuple[Stack, ...]
    luma: Plane
    bars: Bars
    pyramid: Pyramid
    memo: Memo = field(default_factory=Memo, init=False)

    def pyramid_without(self, bars: Bars) -> Pyramid:
        """With the picture's edge repeated over the bars. The gaps on both sides of the frame share them."""
        return self.memo.call(cover_bars, self.pyramid, bars, key=bars) if any(bars) else self.pyramid

    def without(self, bars: Bars) -> "FramePyramid":
        """The frame to warp from, with the picture's edge repeated over the bars.

        In a corner, one reference sample can lie in each of two bars. They would match, and be drawn as a black block.
        """
        return self.memo.call(_without_bars, self, bars, key=bars) if any(bars) else self

    @property
    def grey(self) -> Floats:
        """A small picture in 8-bit units, the same in every preset."""
        return self.pyramid.nearest(halvings(self.frame.planes[0].shape, GREY_PIXELS))

    @property
    def contrast(self) -> float:
        """The standard deviation of `grey`."""
        return float(self.memo.call(cv2.meanStdDev, self.grey)[1].item())

    @property
    def thumbnail_level(self) -> int:
        """The level below `grey`, which every preset has and in which grain has averaged out."""
        return min(halvings(self.luma.shape, GREY_PIXELS) + 1, self.pyramid.last)


@dataclass(eq=False)
class FlowPair:
    """The motion between two frames.

    Attributes:
        forward: (dx, dy, mismatch) for each square cell of a reduced copy of the earlier frame.
            Vectors are in that copy's pixels, and the mismatch is a root mean square in 8-bit units.
        backward: The same from the later frame.
        scale: How many pixels of the picture one pixel of that copy spans.
        cell: The side of a cell, in that copy's pixels.
        distance: The vectors' mean length, in pixels of the picture.
        mismatch: The mean of their mismatches.
    """

    forward: Floats
    backward: Floats
    scale: int
    cell: int
    distance: float
    mismatch: float = 0.0
    memo: Memo = field(default_factory=Memo, init=False)

    def per_pixel(self, cells: Plane, shape: tuple[int, ...]) -> Plane:
        """The (dx, dy) of one of its flows for each pixel of the reduced copy, which has this `shape`."""
        return cv2.resize(cells[..., :2], None, fx=self.cell, fy=self.cell)[: shape[0], : shape[1]]


def prepare(frame: Frame, preset: Preset) -> FramePyramid:
    stacks, peak, picture = stack_planes(frame.planes), frame.layout.peak, brightness(frame)
    luma = stacks[0].samples if stacks[0].channels == 1 else pad(picture)
    pyramid = build_pyramid(picture, peak, halvings(picture.shape, preset.pixels))
    return FramePyramid(frame, preset, stacks, luma, find_bars(luma, peak), pyramid)


def _without_bars(source: FramePyramid, bars: Bars) -> FramePyramid:
    stacks = stack_planes(source.frame.planes, bars)
    luma = stacks[0].samples if stacks[0].channels == 1 else source.luma
    return FramePyramid(source.frame, source.preset, stacks, luma, source.bars, source.pyramid_without(bars))


def estimate_flow(earlier: FramePyramid, later: FramePyramid) -> FlowPair:
    bars, scale = earlier.bars.shared_with(later.bars), 1 << earlier.pyramid.first
    flows = measure_flows(earlier.pyramid_without(bars), later.pyramid_without(bars), earlier.preset)
    if earlier.preset.prefers_scene and min(earlier.contrast, later.contrast) < BLANK:
        flows[..., :2] = 0  # Any motion fits the end of a fade equally badly.
    dx, dy, mismatch = flows.reshape(-1, 3).T
    distance = float(np.sqrt(dx * dx + dy * dy).mean()) * scale
    return FlowPair(flows[0], flows[1], scale, earlier.preset.cell, distance, float(mismatch.mean()))
