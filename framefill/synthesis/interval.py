"""The interface that all methods share: an interval between two source frames goes in, a curve comes out."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from framefill.frame import Planes
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.settings.lqr import THESIS, LqrParameters


@dataclass(eq=False)
class Interval:
    """The gap from `frames[left]` to `frames[left + 1]`, with its neighbours in the same scene.

    `flows[i]` leads from `frames[i]` to `frames[i + 1]`. Nothing else may shape a new frame.
    It `is_slow_motion` if it gets more than two new frames.
    """

    frames: tuple[FramePyramid, ...]
    flows: tuple[FlowPair, ...]
    left: int
    skipped_stages: frozenset[str] = frozenset()
    is_slow_motion: bool = False
    lqr: LqrParameters = THESIS

    @property
    def stages(self) -> frozenset[str]:
        return self.frames[self.left].preset.stages - self.skipped_stages


class Curve(Protocol):
    """The pictures across one interval. A phase is a latent, scaled so that the interval runs from 0 to 1.

    Making a curve does the work that all its pictures have in common. It may be read from several threads.
    """

    def phase_at(self, time: Fraction) -> float: ...

    def picture(self, phase: float) -> Planes: ...
