"""New pictures between two arrays."""

from collections.abc import Iterable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from framefill.errors import FramefillError
from framefill.pipeline.arrays import interpolate_frames
from framefill.pipeline.pictures import Array


@overload
def between(a: ArrayLike, b: ArrayLike, t: float = 0.5, **options: Any) -> Array: ...
@overload
def between(a: ArrayLike, b: ArrayLike, t: Iterable[float], **options: Any) -> list[Array]: ...
def between(a: ArrayLike, b: ArrayLike, t: float | Iterable[float] = 0.5, **options: Any) -> Array | list[Array]:
    """The picture at `t` on the way from `a` (t = 0) to `b` (t = 1), along straight motion paths.

    `a` and `b` are arrays as `interpolate_frames` takes them, and the result is one more like them.
    A list for `t` gives a list of pictures, for which the motion is measured once.
    The `options` are those of `interpolate_frames` that shape a picture, such as `quality`, `model` or `value_range`.

    >>> dark, light = np.zeros((48, 64, 3), np.uint8), np.full((48, 64, 3), 200, np.uint8)
    >>> int(between(dark, light, 0.25).mean())
    50
    """
    is_several = np.iterable(t)
    phases = np.array(list(t) if is_several else [t], float)  # type: ignore[arg-type]
    if phases.ndim != 1 or not ((phases >= 0) & (phases <= 1)).all():
        raise FramefillError(f"t must be from 0 to 1, or a list of such times, not {t}")
    rising, places = np.unique(phases, return_inverse=True)
    pictures = list(interpolate_frames((a, b), at=rising, scenes="none", **options))
    return [pictures[place].copy() for place in places] if is_several else pictures[0]
