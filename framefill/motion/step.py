"""Frames prepared for matching, and the motion from one to the next."""

from dataclasses import dataclass

import numpy as np

from framefill.frame import Frame, Plane
from framefill.motion.flow import measure_flows
from framefill.motion.pyramid import Floats, brightness, build_pyramid, halvings, unpad
from framefill.motion.tiers import TIERS, Tier

GREY_PIXELS = 40_000


@dataclass(frozen=True, eq=False)
class Prepared:
    """A frame with its brightness: `luma` at full size and depth, and the padded `levels` of its pyramid."""

    frame: Frame
    tier: Tier
    luma: Plane
    levels: dict[int, Floats]

    @property
    def grey(self) -> Floats:
        """A small picture in 8-bit units, the same in every tier."""
        return unpad(self.levels[halvings(self.luma.shape, GREY_PIXELS)])


@dataclass(frozen=True, eq=False)
class Step:
    """The motion between two frames.

    Attributes:
        forward: (dx, dy, mismatch) for each cell of 4 x 4 pixels of a reduced copy of the earlier frame.
            Vectors are in that copy's pixels, and the mismatch is a root mean square in 8-bit units.
        backward: The same from the later frame.
        scale: How many pixels of the picture one pixel of that copy spans.
        distance: The vectors' mean length, in pixels of the picture.
    """

    forward: Floats
    backward: Floats
    scale: int
    distance: float


def prepare(frame: Frame, quality: str) -> Prepared:
    tier, luma = TIERS[quality], brightness(frame)
    return Prepared(frame, tier, luma, build_pyramid(luma, frame.layout.peak, halvings(luma.shape, tier.guide_pixels)))


def measure_step(earlier: Prepared, later: Prepared) -> Step:
    finest = halvings(earlier.luma.shape, earlier.tier.flow_pixels)
    first, second = ([level for number, level in end.levels.items() if number >= finest] for end in (earlier, later))
    flows = measure_flows(first, second, earlier.tier)
    length = np.sqrt(flows[..., 0] ** 2 + flows[..., 1] ** 2).mean()
    return Step(flows[0], flows[1], 1 << finest, float(length) * (1 << finest))
