"""Black bars stay where they are."""

from dataclasses import replace
from functools import lru_cache

import cv2

from framefill.frame import Plane, Planes
from framefill.motion.bars import Bars, cover_bars
from framefill.motion.compiling import brief_kernel
from framefill.motion.overlay import clear_view, with_bars
from framefill.motion.pyramid import MARGIN, Floats, unpad
from framefill.motion.step import Prepared
from framefill.retouching.boxes import shrink_of


@lru_cache(maxsize=4)
def view_inside(bars: Bars, shape: tuple[int, ...], guide_shape: tuple[int, ...], scale: int) -> Floats:
    """`clear_view` where there are only bars. They seldom change, so frames share it."""
    return clear_view(with_bars(None, bars, shape), guide_shape, scale)


def without_bars(source: Prepared, bars: Bars) -> Prepared:
    """The frame to warp from, with the picture's edge repeated over the bars.

    In a corner, one reference sample can lie in each of two bars. They would match, and be drawn as a black block.
    """
    if not any(bars):
        return source
    stacks, shape = [], source.frame.planes[0].shape
    for stack in source.stacks:
        pixels = unpad(stack.samples.reshape(len(stack.samples), -1, len(stack.indices)))
        down, across = shrink_of(pixels.shape[:2], shape)
        top, bottom, left, right = (
            -(-side // step) for side, step in zip(bars, (down, down, across, across), strict=True)
        )
        inside = pixels[top : len(pixels) - bottom, left : pixels.shape[1] - right]
        padded = cv2.copyMakeBorder(
            inside, *(MARGIN + side for side in (top, bottom, left, right)), cv2.BORDER_REPLICATE
        )
        stacks.append(stack._replace(samples=padded.reshape(len(padded), -1)))
    number = min(source.levels)
    levels = source.levels | {number: cover_bars(source.levels[number], bars, 1 << number)}
    return replace(source, stacks=tuple(stacks), levels=levels)


def keep_bars(bars: Bars, planes: Planes, earlier: Planes, later: Planes) -> None:
    height, width = planes[0].shape
    for same in zip(planes, earlier, later, strict=True) if any(bars) else ():
        down, across = shrink_of(same[0].shape, (height, width))
        rows, columns = (-(-bars.top // down), -((bars.bottom - height) // down)), -(-bars.left // across)
        _hold_outside(*same, *rows, columns, -((bars.right - width) // across))


@brief_kernel
def _hold_outside(plane: Plane, earlier: Plane, later: Plane, top: int, bottom: int, left: int, right: int) -> None:
    for y in range(len(plane)):
        for start, end in ((0, left if top <= y < bottom else right), (right, plane.shape[1])):
            for x in range(start, end):
                first, second = earlier[y, x], later[y, x]
                plane[y, x] = min(max(plane[y, x], min(first, second)), max(first, second))
