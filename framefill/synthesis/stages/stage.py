"""The interface of the stages, and what they are given."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from framefill.frame import Plane, Planes
from framefill.motion.blend_weights import NO_CLAIMS, AnalysisFrames, Claims
from framefill.motion.estimation import FramePyramid, prepare
from framefill.motion.letterbox import NO_BARS, Bars
from framefill.motion.masks import clear_inside, clear_view, with_bars
from framefill.motion.pyramid import Floats
from framefill.synthesis.interval import Interval
from framefill.synthesis.trajectory_fit import TrajectoryFit

Edits = tuple[Callable[[Planes], None], ...]

_log = logging.getLogger("framefill.stages")


@dataclass(eq=False)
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
    bars: Bars = NO_BARS
    trajectories: Floats | None = None
    claims: Claims = NO_CLAIMS
    # Not by `cached_property`: in Python 3.11, its one lock would make all gaps wait for one another.
    _erased: list[FramePyramid] | None = field(default=None, init=False)
    _frames: list[FramePyramid] | None = field(default=None, init=False)
    _analysis: AnalysisFrames | None = field(default=None, init=False)

    def changed(self, **changes: Any) -> Self:
        """A copy, as by `dataclasses.replace` but sooner. It keeps the frames if the changes cannot affect them."""
        copy = object.__new__(type(self))
        copy.__dict__ = self.__dict__ | changes
        copy._analysis = None
        if not changes.keys() <= {"hidden", "trajectories", "claims"}:
            copy._erased = copy._frames = None
        return copy

    @property
    def erased(self) -> list[FramePyramid]:
        if self._erased is None:
            before, earlier, later, after = self.sources
            self._erased = [before, _edited(earlier, self.erasers), _edited(later, self.erasers), after]
        return self._erased

    @property
    def frames(self) -> list[FramePyramid]:
        """What the draft is warped from."""
        if self._frames is None:
            before, *inner, after = self.erased
            self._frames = [before, *[_edited(source, self.inpainting).without(self.bars) for source in inner], after]
        return self._frames

    @property
    def inside(self) -> Floats:
        """1 within the bars, on the analysis level."""
        return clear_inside(self.bars, self.fit.earlier.frame.planes[0].shape, *self.fit.analysis_level)

    @property
    def analysis(self) -> AnalysisFrames:
        if self._analysis is None:
            shape = self.fit.earlier.frame.planes[0].shape
            mask = None if self.hidden is None else with_bars(self.hidden, self.bars, shape)
            clear = self.inside if mask is None else clear_view(mask, *self.fit.analysis_level)
            self._analysis = self.fit.analysis(self.frames, clear, self.claims)
        return self._analysis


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
