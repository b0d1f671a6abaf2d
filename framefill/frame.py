"""One picture in its native planes, with its exact time."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

Plane = NDArray[Any]
Planes = tuple[Plane, ...]


@dataclass(frozen=True)
class Layout:
    """What the planes mean: (Y, U, V), (R, G, B) or (grey,), then straight alpha if there is any.

    Samples are uint8 at 8 bits, uint16 up to 16, and float32 of any range at 32. U and V may be smaller than Y by
    a power of two, rounded up. Floats have no `alpha`: theirs is premultiplied, and follows as any further plane may.
    """

    family: Literal["yuv", "rgb", "grey"]
    bits: int = 8
    alpha: bool = False

    @cached_property
    def is_float(self) -> bool:
        return self.bits == 32

    @cached_property
    def peak(self) -> int:
        """The value of white."""
        return 1 if self.is_float else (1 << self.bits) - 1


class ValueRange(NamedTuple):
    """For each plane, where the range that a clip uses starts, and how wide it is."""

    blacks: tuple[float, ...]
    spans: tuple[float, ...]


@dataclass(eq=False)
class Frame:
    """A picture that is shown from `time` for `duration`, both in seconds.

    Neither it nor its 2-D planes are ever changed. Their rows may be padded, as decoders leave them.
    Floats and dim pictures need a `value_range` before motion can be measured on them.
    """

    planes: Planes
    layout: Layout
    time: Fraction
    duration: Fraction
    value_range: ValueRange | None = None
