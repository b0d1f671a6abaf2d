"""Pictures as a viewer sees them: upright, and in ordinary 8-bit form."""

from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np
from numpy.typing import NDArray

from framefill.frame import Layout, Plane, Planes
from framefill.media.picture import BT709, FULL_RANGE, LIMITED_RANGE, RGB, SUBSAMPLING, UNSPECIFIED, Colour, Picture

SAME_SHAPE = 0.025  # Standards differ by this much on how much of a line is picture.


def upright(plane: Plane, picture: Picture) -> Plane:
    """A view of a stored plane, turned as a player turns it."""
    turned = np.rot90(plane, round(picture.rotation / 90))
    return turned[:, ::-1] if picture.mirrored else turned


def turned_like(planes: Planes, picture: Picture, other: Picture) -> Planes:
    """The planes of `picture`, stored so that the turn of the `other` one sets them upright."""
    if (picture.rotation, picture.mirrored) == (other.rotation, other.mirrored):
        return planes
    seen = (upright(plane, picture)[:, :: -1 if other.mirrored else 1] for plane in planes)
    return tuple(np.ascontiguousarray(np.rot90(plane, -other.rotation // 90)) for plane in seen)


def is_sideways(picture: Picture) -> bool:
    return round(picture.rotation / 90) % 2 == 1


def paired_size(picture: Picture) -> tuple[int, int]:
    """The stored width and height of two pictures that play side by side. Each starts on a chroma sample."""
    across, down = SUBSAMPLING[picture.chroma]
    if is_sideways(picture):
        return picture.width, ceil(picture.height / down) * down + picture.height
    return ceil(picture.width / across) * across + picture.width, picture.height


def fitted_size(own: Picture, picture: Picture) -> tuple[int, int]:
    """The largest width and height at which `own` keeps its shape within `picture`."""
    wider = own.display_aspect / picture.display_aspect
    if abs(wider - 1) <= SAME_SHAPE:
        return picture.width, picture.height

    def shrunk(side: int, factor: Fraction) -> int:
        return min(max(2 * round(side * factor / 2), 2), side) if factor < 1 else side

    return shrunk(picture.width, wider), shrunk(picture.height, 1 / wider)


def plain(picture: Picture) -> Picture:
    """The nearest 8-bit 4:2:0 picture, which every tool takes."""
    colour = picture.assumed_colour
    if picture.layout.family == "rgb":
        colour = Colour(LIMITED_RANGE, BT709)
    return replace(picture, layout=Layout("yuv"), chroma="420", colour=colour)


def convert(planes: Planes, picture: Picture, target: Picture) -> Planes:
    """The same picture in the form `target`. HDR is not tone-mapped."""
    from framefill.media.av_frames import planes_of, to_av_frame

    is_yuv = picture.layout.family == target.layout.family == "yuv"
    if is_yuv and target.colour.matrix != UNSPECIFIED and not picture.has_matrix_of(target):
        layout = Layout("rgb", 16, picture.layout.alpha)
        rgb = replace(picture, layout=layout, chroma="444", colour=Colour(FULL_RANGE, RGB))
        return convert(convert(planes, picture, rgb), rgb, replace(target, colour=target.assumed_colour))
    if (picture.pixel_format, picture.width) == (target.pixel_format, target.width):
        return planes
    frame = to_av_frame(planes, picture)
    frame.colorspace = picture.assumed_colour.matrix or target.colour.matrix
    return planes_of(frame, target)


def square_size(picture: Picture) -> tuple[int, int]:
    """The stored width and height, once the pixels are square."""
    return ceil(picture.width * (picture.pixel_aspect or 1)), picture.height


def to_rgb(planes: Planes, picture: Picture, longest_side: int | None = None) -> NDArray[np.uint8]:
    """An upright array of shape (height, width, 3), with square pixels, and shrunk if it exceeds `longest_side`."""
    size = square_size(picture)
    scale = min((longest_side or max(size)) / max(size), 1)
    width, height = (max(round(side * scale), 1) for side in size)
    target = Picture(width, height, Layout("rgb"), colour=Colour(FULL_RANGE, RGB))
    return np.dstack([upright(plane, picture) for plane in convert(planes, picture, target)])
