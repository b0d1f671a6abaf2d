"""Images that FFmpeg cannot keep whole: floating point, further channels, stacks of pages, and their metadata."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from framefill.errors import FramefillError
from framefill.frame import Layout, Plane, Planes
from framefill.media.metadata import Item, Metadata
from framefill.media.picture import FULL_RANGE, RGB, UNSPECIFIED, Colour, Picture

MOST_PLANES = 64
# A sample that a file leaves out or declares void. Its payload tells it from a NaN that the file stores.
NO_DATA = np.uint32(0x7FC0DA7A).view(np.float32)


class Resampling(NamedTuple):
    """Output frame n shows the source's frame `first` + n * `step`, and plays at `rate`. A ramp has no step."""

    first: Fraction
    step: Fraction | None
    rate: Fraction


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, kw_only=True)
class Raster(ABC):
    """How a sequence stores each picture. Its planes are grey or R, G and B, then alpha if it has any, then the rest.

    Attributes:
        files: Those to read, in order, each with the number of its pictures.
        types: What each plane is stored as.
        is_light: Whether the samples are linear light, and so need a curve to be shown.
        display: The part of the picture's plane that is meant to be seen, if that is not the picture itself.
        found: All that the files hold besides the planes that are read.
        metadata: That of it which a file of the same format can be given.
        applied: That of it which is spent in showing the pictures.
    """

    is_stackable: ClassVar[bool] = False  # whether one file can hold many pictures

    width: int
    height: int
    colours: int
    alpha: bool
    types: tuple[np.dtype, ...]
    files: tuple[tuple[Path, int], ...] = ()
    is_light: bool = False
    is_premultiplied: bool = False
    display: Window | None = None
    pixel_aspect: Fraction | None = None
    rotation: int = 0
    mirrored: bool = False
    rate: Fraction | None = None
    found: frozenset[Item] = frozenset()
    metadata: Metadata = field(default_factory=dict)
    applied: frozenset[Item] = frozenset()
    remarks: tuple[str, ...] = ()

    @abstractmethod
    def encode(self, planes: Planes) -> bytes:
        """One picture as a file."""

    @abstractmethod
    def resampled(self, how: Resampling) -> Self:
        """The form of the output. Its `metadata` is restated for the new frames, and is all that gets written."""

    @property
    def layout(self) -> Layout:
        """That which holds every sample."""
        family: Literal["rgb", "grey"] = "rgb" if self.colours == 3 else "grey"
        return Layout(family, 8 * self.types[0].itemsize, self.alpha) if self._is_usual else Layout(family, 32)

    @property
    def _is_usual(self) -> bool:
        is_whole = self.types[0] in (np.uint8, np.uint16) and not self.is_premultiplied
        return is_whole and len(self.types) == self.colours + self.alpha != 2

    def picture(self, layout: Layout) -> Picture:
        colour = Colour(FULL_RANGE, RGB if layout.family == "rgb" else UNSPECIFIED)
        return Picture(self.width, self.height, layout, "444", colour, None, self.rotation, self.mirrored)

    @property
    def shown_layout(self) -> Layout:
        """That of the pictures for any other format. FFmpeg has no planar grey with alpha."""
        return Layout("rgb" if self.alpha else self.layout.family, min(self.layout.bits, 16), self.alpha)

    @property
    def is_shown_as_stored(self) -> bool:
        return self.shown_layout == self.layout

    def normalised(self, planes: Planes) -> list[Plane]:
        """Colour and alpha, from 0 for black and clear to 1 for white and opaque."""
        return [plane.astype(np.float32) for plane in planes[: self.colours + self.alpha]]

    def stored(self, planes: Planes) -> Planes:
        return tuple(map(_as_type, planes, self.types))


def _as_type(plane: Plane, kind: np.dtype) -> Plane:
    if plane.dtype != kind and kind.kind in "ui":
        plane = np.rint(np.nan_to_num(plane), dtype=np.float64).clip(np.iinfo(kind).min, np.iinfo(kind).max)
    return np.ascontiguousarray(plane, kind)


def has_no_data(plane: Plane) -> Plane:
    return np.asarray(plane, np.float32).view(np.uint32) == NO_DATA.view(np.uint32)


def reframed(plane: Plane, window: Window) -> Plane:
    """What a window on the plane shows, with zeros where it reaches beyond."""
    seen = plane[
        max(window.top, 0) : max(window.top + window.height, 0),
        max(window.left, 0) : max(window.left + window.width, 0),
    ]
    if seen.shape == (window.height, window.width):
        return seen
    framed = np.zeros((window.height, window.width), plane.dtype)
    framed[max(-window.top, 0) :, max(-window.left, 0) :][: seen.shape[0], : seen.shape[1]] = seen
    return framed


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FramefillError:
        raise
    except Exception as error:  # The libraries and their many codecs share no class of error.
        raise FramefillError(f"{path}: the image cannot be read") from error
