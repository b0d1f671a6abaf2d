"""The interface of the stages, and what they are given."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.blend_weights import NO_CLAIMS, AnalysisFrames, Claims
from framefill.motion.estimation import FramePyramid, prepare
from framefill.motion.letterbox import NO_BARS, Bars
from framefill.motion.pyramid import Floats, brightness, build_pyramid
from framefill.pixels.regions import Box
from framefill.synthesis.interval import Interval
from framefill.synthesis.trajectory_fit import TrajectoryFit

Edit = Callable[[Planes], None]  # changes a frame's planes in place

_log = logging.getLogger("framefill.stages")


@dataclass(eq=False, frozen=True)
class References:
    """The four frames round a gap, and what the stages have found in them. Each stage adds to that.

    Attributes:
        sources: The frames, with translucent overlays taken out of the inner two.
        frames: What the draft is warped from. Here opaque overlays and bars are filled in too.
        clear: On the analysis level, 1 where the scene shows, and 0 under bars and overlays.
        inked: Masks of the pixels near translucent overlays, each with its box.
        trajectories: Further ones, which vote for the motion candidates.
    """

    interval: Interval
    fit: TrajectoryFit
    sources: Sequence[FramePyramid]
    frames: Sequence[FramePyramid]
    clear: Floats
    bars: Bars = NO_BARS
    inked: tuple[tuple[Box, Plane], ...] = ()
    trajectories: tuple[Floats, ...] = ()
    claims: Claims = NO_CLAIMS

    @classmethod
    def of(cls, interval: Interval, fit: TrajectoryFit) -> Self:
        return cls(interval, fit, fit.references, fit.references, fit.inside(NO_BARS))

    @property
    def analysis(self) -> AnalysisFrames:
        return self.fit.analysis(self.frames, self.clear, self.claims)

    def with_frames(self, frames: Sequence[FramePyramid]) -> Self:
        before, earlier, later, after = frames
        return replace(self, frames=(before, earlier.without(self.bars), later.without(self.bars), after))


def edited(frames: Sequence[FramePyramid], edit: Edit) -> list[FramePyramid]:
    """The four frames, with edited copies of the inner two."""
    copies = [replace(source.frame, planes=tuple(map(np.copy, source.frame.planes))) for source in frames[1:3]]
    for copy in copies:
        edit(copy.planes)
    return [frames[0], *(prepare(copy, frames[1].preset) for copy in copies), frames[3]]


class Draft(NamedTuple):
    """How the picture at one phase was made by motion compensation alone."""

    references: References
    candidates: Floats
    phase: float

    def level_of(self, planes: Planes) -> Floats:
        """The padded analysis level of its picture."""
        earlier = self.references.fit.earlier
        picture = brightness(replace(earlier.frame, planes=planes))
        return build_pyramid(picture, earlier.frame.layout.peak, earlier.pyramid.first).largest


class Stage:
    """One is made for each interval, and may be used from several threads. Each step does nothing by default."""

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        """Do what all pictures of the interval share. None means that there is nothing to do in it."""
        return cls()

    def amend(self, references: References) -> References:
        """Add what it has found, and take out what must not be warped with the scene."""
        return references

    def adjust(self, references: References, phase: float) -> References:
        """Change the references for one picture."""
        return references

    def apply(self, planes: Planes, draft: Draft) -> Planes:
        """Improve the picture, in place or as a copy."""
        return planes


def log(references: References, message: str, *values: object) -> None:
    """Say what a stage did, and when the interval starts."""
    _log.debug(f"%.3f s, {message}", references.fit.earlier.frame.time, *values)
