"""Frames prepared for matching, and the motion from one to the next."""

from dataclasses import dataclass, field

from framefill.frame import Frame, Plane
from framefill.motion.letterbox import Bars, cover_bars, find_bars
from framefill.motion.optical_flow import measure_flows
from framefill.motion.presets import Preset
from framefill.motion.pyramid import Floats, Pyramid, brightness, build_pyramid, halvings, pad
from framefill.motion.stacks import Stack, stack_planes

GREY_PIXELS = 40_000


@dataclass(eq=False)
class FramePyramid:
    """A frame with padded copies: its planes as `stacks`, its `luma`, and the `levels` of that luma's pyramid."""

    frame: Frame
    preset: Preset
    stacks: tuple[Stack, ...]
    luma: Plane
    bars: Bars
    levels: Pyramid
    _covered: dict[Bars, Pyramid] = field(default_factory=dict, init=False)
    _bare: dict[Bars, "FramePyramid"] = field(default_factory=dict, init=False)

    def levels_without(self, bars: Bars) -> Pyramid:
        """With the picture's edge repeated over the bars. The gaps on both sides of the frame share them."""
        if bars not in self._covered:
            self._covered[bars] = cover_bars(self.levels, bars)
        return self._covered[bars]

    def without(self, bars: Bars) -> "FramePyramid":
        """The frame to warp from, with the picture's edge repeated over the bars.

        In a corner, one reference sample can lie in each of two bars. They would match, and be drawn as a black block.
        """
        if any(bars) and bars not in self._bare:
            stacks = stack_planes(self.frame.planes, bars)
            luma = stacks[0].samples if stacks[0].channels == 1 else self.luma
            self._bare[bars] = FramePyramid(self.frame, self.preset, stacks, luma, self.bars, self.levels_without(bars))
        return self._bare.get(bars, self)

    @property
    def grey(self) -> Floats:
        """A small picture in 8-bit units, the same in every preset."""
        return self.levels.nearest(halvings(self.frame.planes[0].shape, GREY_PIXELS))

    @property
    def thumbnail_level(self) -> int:
        """The level below `grey`, which every preset has and in which grain has averaged out."""
        return min(halvings(self.luma.shape, GREY_PIXELS) + 1, self.levels.last)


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


def prepare(frame: Frame, preset: Preset) -> FramePyramid:
    stacks, peak = stack_planes(frame.planes), frame.layout.peak
    samples, shape, channels = stacks[0]
    luma = samples if channels == 1 else pad(brightness(frame))
    levels = build_pyramid(luma, peak, halvings(shape, preset.pixels), preset.bitexact)
    return FramePyramid(frame, preset, stacks, luma, find_bars(luma, peak), levels)


def estimate_flow(earlier: FramePyramid, later: FramePyramid) -> FlowPair:
    bars, scale = earlier.bars.shared_with(later.bars), 1 << earlier.levels.first
    flows, length, mismatch = measure_flows(earlier.levels_without(bars), later.levels_without(bars), earlier.preset)
    return FlowPair(flows[0], flows[1], scale, earlier.preset.cell, length * scale, mismatch)
