"""The interpolators that are compared."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from framefill.media.minterpolate import minterpolate
from framefill.settings import Settings
from framefill.settings.lqr import LQR_METHODS, lqr_for

Program = Callable[[Path, Path, Fraction], None]  # It brings one .y4m file to a frame rate in another.


class Contender(NamedTuple):
    """A job of ours, another program, or the frames that another method has made already."""

    name: str
    maker: Settings | Program | Path


MINTERPOLATE = Contender("minterpolate", minterpolate)


def ours(
    methods: Sequence[str],
    qualities: Sequence[str],
    scenes: str = "auto",
    lqr: str | Mapping[str, float] | None = None,
    **options: Any,
) -> list[Contender]:
    """Each method, and for "motion" each preset. The `options` are attributes of `Settings`."""
    parameters = lqr_for(methods, lqr)
    own: dict[str, dict[str, Any]] = {}
    for method in methods:
        if method == "motion":
            own |= {f"motion {quality}": {"quality": quality} for quality in qualities}
        else:
            own[method] = {"method": method, "lqr": parameters if method in LQR_METHODS else None}
    return [Contender(name, Settings.parse(scenes=scenes, **options, **given)) for name, given in own.items()]
