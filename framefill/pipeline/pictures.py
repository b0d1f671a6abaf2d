"""Between the arrays that users hold and the planes that the chain works on."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from framefill.errors import FramefillError
from framefill.frame import Layout, Plane, Planes

Array = NDArray[Any]

TYPES = np.uint8, np.uint16, np.float16, np.float32, np.float64
LARGEST = np.finfo(np.float32).max


class Rounded(tuple[Plane, ...]):
    """The planes of a float64 picture in single precision. A frame that is passed through comes back `exact`."""

    exact: Array


def checked(pictures: Iterable[ArrayLike]) -> Iterator[Array]:
    """The pictures as arrays, all of the first one's shape and type."""
    form = None
    for number, picture in enumerate(map(np.asarray, pictures)):
        if picture.dtype not in TYPES:
            raise FramefillError(
                f"frame {number} must be uint8, uint16, float16, float32 or float64, not {picture.dtype}"
            )
        if picture.ndim < 2 or picture.shape[2:] not in ((), (1,), (3,), (4,)) or not picture.size:
            raise FramefillError(
                f"frame {number} must be shaped (height, width), or (height, width, channels) with 1, 3 or 4 channels,"
                f" not {picture.shape}"
            )
        form = form or _form(picture)
        if _form(picture) != form:
            raise FramefillError(f"frame {number} is {_form(picture)} but frame 0 is {form}; they must be alike")
        if picture.dtype.kind == "f" and not np.isfinite(picture).all():
            raise FramefillError(f"frame {number} holds NaN or infinity; fill those in first, as numpy.nan_to_num does")
        if picture.dtype == np.float64 and np.abs(picture).max() > LARGEST:
            raise FramefillError(f"frame {number} holds values beyond {LARGEST:.1e}, which float32 cannot hold")
        yield picture


def layout_of(picture: Array) -> Layout:
    channels = picture.shape[2] if picture.ndim == 3 else 1
    is_whole = picture.dtype.kind == "u"
    return Layout(
        "grey" if channels == 1 else "rgb", 8 * picture.itemsize if is_whole else 32, channels == 4 and is_whole
    )


def split(picture: Array) -> Planes:
    """Copies, since a camera may fill the same buffer again."""
    samples = picture.astype(np.float32, copy=False) if picture.dtype.kind == "f" else picture
    planes = tuple(cv2.split(samples)) if samples.shape[2:] > (1,) else (samples.reshape(samples.shape[:2]).copy(),)
    if picture.dtype == np.float64:
        planes = Rounded(planes)
        planes.exact = picture.copy()
    return planes


def join(planes: Planes, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """A new array, which its owner may change."""
    if isinstance(planes, Rounded):
        return planes.exact.copy()
    return cv2.merge(planes).astype(dtype, copy=False) if len(planes) > 1 else planes[0].reshape(shape).astype(dtype)


def _form(picture: Array) -> str:
    return f"{picture.dtype} {picture.shape}"
