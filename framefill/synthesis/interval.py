"""The interface that all methods share: an interval between two source frames goes in, a curve comes out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from framefill.frame import Planes
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.settings.lqr import THESIS, LqrParameters

if TYPE_CHECKING:
    from framefill.synthesis.model.runner import Runner


@dataclass(eq=False)
class Interval:
    """The gap from `frames[left]` to `frames[left + 1]`, with its neighbours in the same scene.

    `flows[i]` leads from `frames[i]` to `frames[i + 1]`. Nothing else may shape a new frame.
    It `is_slow_motion` if it gets more than two new frames. `fallback` is how readily lost motion is given up.
    It `is_morph` if its two frames are to be mixed even if they are unrelated.
    The `model` draws what is given up, or everything.
    """

    frames: tuple[FramePyramid, ...]
    flows: tuple[FlowPair, ...]
    left: int
    skipped_stages: frozenset[str] = frozenset()
    is_slow_motion: bool = False
    lqr: LqrParameters = THESIS
    fallback: float = 0.0
    is_morph: bool = False
    model: "Runner | None" = None
    model_everywhere: bool = False

    @property
    def stages(self) -> frozenset[str]:
        drawn_over = {"second-search", "refiner"} if self.model_everywhere else set()
        return self.frames[self.left].preset.stages - self.skipped_stages - drawn_over


class Curve(ABC):
    """The pictures across one interval. A phase is a latent, scaled so that the interval runs from 0 to 1.

    Making a curve does the work that all its pictures have in common. It may be read from several threads.
    `lost_area` is the share of the picture in which it has given up following the motion.
    """

    phase_at: Callable[[Fraction], float]
    lost_area = 0.0

    @abstractmethod
    def picture(self, phase: float) -> Planes: ...
