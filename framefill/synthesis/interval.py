"""The interface that all methods share: an interval between two source frames goes in, a curve comes out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from framefill.frame import Planes
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.settings.lqr import THESIS, LqrParameters


@dataclass(eq=False)
class Interval:
    """The gap from `frames[left]` to `frames[left + 1]`, with its neighbours in the same scene.

    `flows[i]` leads from `frames[i]` to `frames[i + 1]`. Nothing else may shape a new frame.
    It `is_slow_motion` if it gets more than two new frames. `fallback` is how readily lost motion is given up.
    It `is_morph` if its two frames are to be mixed even if they are unrelated.
    """

    frames: tuple[FramePyramid, ...]
    flows: tuple[FlowPair, ...]
    left: int
    skipped_stages: frozenset[str] = frozenset()
    is_slow_motion: bool = False
    lqr: LqrParameters = THESIS
    fallback: float = 0.0
    is_morph: bool = False

    @property
    def stages(self) -> frozenset[str]:
        return self.frames[self.left].preset.stages - self.skipped_stages


class Curve(ABC):
    """The pictures across one interval. A phase is a latent, scaled so that the interval runs from 0 to 1.

    Making a curve does the work that all its pictures have in common. It may be read from several threads.
    `lost_area` is the share of the picture in which it has given up following the motion.
    """

    phase_at: Callable[[Fraction], float]
    lost_area = 0.0

    @abstractmethod
    def picture(self, phase: float) -> Planes: ...
