"""One picture in its native planes, with its exact time."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from numpy.typing import NDArray

Plane = NDArray[Any]
Planes = tuple[Plane, ...]


@dataclass(frozen=True)
class Layout:
    """What the planes mean: (Y, U, V), (R, G, B) or (grey,), then straight alpha if there is any.

    Samples are uint8 at 8 bits and uint16 above. U and V may be smaller than Y by a power of two, rounded up.
    """

    family: Literal["yuv", "rgb", "grey"]
    bits: int = 8
    alpha: bool = False

    @property
    def peak(self) -> int:
        return (1 << self.bits) - 1


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture that is shown from `time` for `duration`, both in seconds.

    The planes are 2-D and never written to. Their rows may be padded, as decoders leave them.
    """

    planes: Planes
    layout: Layout
    time: Fraction
    duration: Fraction
