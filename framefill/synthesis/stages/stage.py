"""The interface of the stages, and what they are given."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from framefill.frame import Plane, Planes
from framefill.motion.blend_weights import NO_CLAIMS, AnalysisFrames, Claims
from framefill.motion.estimation import FramePyramid, prepare
from framefill.motion.letterbox import Bars
from framefill.motion.masks import clear_inside, clear_view, with_bars
from framefill.motion.pyramid import Floats
from framefill.synthesis.interval import Interval
from framefill.synthesis.trajectory_fit import TrajectoryFit

Edits = tuple[Callable[[Planes], None], ...]

_log = logging.getLogger("framefill.stages")


@dataclass(frozen=True, eq=False)
class References:
    """The four frames round a gap, as the stages want them to be warped.

    Attributes:
        erasers: Each takes something translucent out of an inner frame's planes, in place.
        inpainting: The same for what is opaque, and has to be filled in.
        hidden: A mask of the pixels at which the scene does not show.
        trajectories: Further ones, which vote for the motion candidates.
    """

    interval: Interval
    fit: TrajectoryFit
    sources: Sequence[FramePyramid]
    erasers: Edits = ()
    inpainting: Edits = ()
    hidden: Plane | None = None
    bars: Bars = Bars(0, 0, 0, 0)  # noqa: RUF009
    trajectories: Floats | None = None
    claims: Claims = NO_CLAIMS

    def updated(self, **changes: Any) -> Self:
        """A copy that keeps the frames, which the changes must not affect."""
        copy = replace(self, **changes)
        vars(copy).update(erased=self.erased, frames=self.frames)
        return copy

    @cached_property
    def erased(self) -> list[FramePyramid]:
        before, *inner, after = self.sources
        return [before, *(_edited(source, self.erasers) for source in inner), after]

    @cached_property
    def frames(self) -> list[FramePyramid]:
        """What the draft is warped from."""
        before, *inner, after = self.erased
        return [before, *(_edited(source, self.inpainting).without(self.bars) for source in inner), after]

    @property
    def inside(self) -> Floats:
        """1 within the bars, on the analysis level."""
        return clear_inside(self.bars, self.fit.earlier.frame.planes[0].shape, *self.fit.analysis_level)

    @cached_property
    def analysis(self) -> AnalysisFrames:
        shape, level = self.fit.earlier.frame.planes[0].shape, self.fit.analysis_level
        mask = None if self.hidden is None else with_bars(self.hidden, self.bars, shape)
        clear = self.inside if mask is None else clear_view(mask, *level)
        return self.fit.analysis(self.frames, clear, self.claims)


def _edited(source: FramePyramid, edits: Edits) -> FramePyramid:
    if not edits:
        return source
    planes = tuple(plane.copy() for plane in source.frame.planes)
    for edit in edits:
        edit(planes)
    return prepare(replace(source.frame, planes=planes), source.preset)


class Draft(NamedTuple):
    """How the picture at one phase was made by motion compensation alone."""

    references: References
    candidates: Floats
    phase: float


class Stage:
    """One is made for each interval, and may be used from several threads. Each step does nothing by default."""

    @classmethod
    def analyse(cls, references: References) -> Self | None:
        """Do what all pictures of the interval share. None means that there is nothing to do in it."""
        return cls()

    def remove(self, references: References) -> References:
        """Take out what must not be warped with the scene."""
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
