"""The interface that all methods share: an interval between two source frames goes in, a curve comes out."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from framefill.frame import Planes
from framefill.motion.step import Prepared, Step


@dataclass(frozen=True, eq=False)
class Interval:
    """The gap from `frames[left]` to `frames[left + 1]`, with its neighbours in the same scene.

    `steps[i]` leads from `frames[i]` to `frames[i + 1]`. Nothing else may shape a new frame.
    """

    frames: tuple[Prepared, ...]
    steps: tuple[Step, ...]
    left: int


class Curve(Protocol):
    """The pictures across one interval. A share is a latent, scaled so that the interval runs from 0 to 1.

    Making a curve does the work that all its pictures have in common. It may be read from several threads.
    """

    def share_at(self, time: Fraction) -> float: ...

    def picture(self, share: float) -> Planes: ...
