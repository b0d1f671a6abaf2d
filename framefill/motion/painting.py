"""Paint a block at full size: read each of its layers with a sharp filter, and sum them up by their shares."""

from functools import cache
from math import floor
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.frame import Plane
from framefill.motion.compiling import inlined
from framefill.motion.filters import FILTERS, PHASES, TAPS
from framefill.motion.lanes import HALF, ROW, clamp, load_half, load_like, magnitude, prefetch, store, total
from framefill.motion.layers import MASS, SIDE, Layers
from framefill.motion.paths import STRIDE
from framefill.motion.pyramid import MARGIN, Floats

AHEAD = 96  # samples. The processor does not foresee reads that run down the columns of a large frame.
EVEN = float32(0.5)  # Shares that differ by less in all, over twice their 72 pixels, are taken as one.
_VAST = 1e30


class Canvas(NamedTuple):
    """One stack of planes of a new frame in the making.

    Attributes:
        earlier, later: The padded stacks that it is made from.
        picture: The result, in whole blocks.
        rounding: What is added to a sample before it is stored, and then its lowest and highest value.
        channels: Planes in the stack.
        shrink: Pixels of the picture per pixel of the stack, down and across.
        block: A block's rows, and the samples in each.
        above, below: For each row of a block, the row of a layer's shares at or above it, and how far it lies below.
        widener: The matrix that takes a row of shares to a row of the block.
        filters: The taps for each fraction of a pixel.
        filtered, widened, sums: Scratch space for one block.
        lanes: Its length is that of a vector.
    """

    earlier: Plane
    later: Plane
    picture: Plane
    rounding: tuple[float32, float32, float32]
    channels: int
    shrink: tuple[float32, float32]
    block: tuple[int, int]
    above: NDArray[np.uint8]
    below: Floats
    widener: Floats
    filters: Floats
    filtered: Floats
    widened: Floats
    sums: Floats
    lanes: tuple[bool, ...]


def _whole_vectors(samples: int, lanes: int) -> int:
    return -(-samples // lanes) * lanes


@cache
def _resampling(
    guide_scale: int, shrink: tuple[int, int], channels: int, lanes: int
) -> tuple[NDArray[np.uint8], Floats, Floats]:
    heights, across = (
        np.minimum((np.arange(STRIDE * guide_scale // step) * step + (step - 1) / 2) / guide_scale, STRIDE - 0.001)
        for step in shrink
    )
    widener = np.zeros((SIDE, _whole_vectors(len(across) * channels, lanes)), np.float32)
    widener[:, : len(across) * channels] = np.maximum(1 - abs(np.arange(SIDE)[:, None] - across.repeat(channels)), 0)
    return heights.astype(np.uint8), (heights % 1).astype(np.float32), widener


def limits_of(plane: Plane, peak: int) -> Floats:
    """What is added to round a sample of this type, and the lowest and the highest that it may be."""
    return np.array((0, -_VAST, _VAST) if plane.dtype.kind == "f" else (0.5, 0, peak), np.float32)


def make_canvas(
    earlier: Plane,
    later: Plane,
    channels: int,
    peak: int,
    shrink: tuple[int, int],
    guide_scale: int,
    blocks: tuple[int, int],
    hurries: bool = False,
) -> Canvas:
    """If it `hurries`, large blocks are painted in wider vectors, and a few samples may round the other way."""
    height, samples = STRIDE * guide_scale // shrink[0], STRIDE * guide_scale // shrink[1] * channels
    lanes = ROW if hurries and guide_scale > 1 else HALF
    width = _whole_vectors(samples, lanes)
    picture = np.empty((blocks[0] * height, (blocks[1] - 1) * samples + width), earlier.dtype)
    filtered = np.empty((height, width + _whole_vectors((TAPS - 1) * channels, lanes)), np.float32)
    scratch = filtered, np.empty((SIDE, lanes), np.float32), np.zeros((height, width), np.float32)
    steps, resampling = (float32(shrink[0]), float32(shrink[1])), _resampling(guide_scale, shrink, channels, lanes)
    rounding, lowest, highest = limits_of(earlier, peak)
    sources = earlier, later, picture, (rounding, lowest, highest), channels
    return Canvas(*sources, steps, (height, samples), *resampling, FILTERS, *scratch, (False,) * lanes)


@inlined
def split_shift(filters: Floats, shift: float32) -> Any:
    """How far from a sample its first tap lies in a padded stack, and the taps."""
    whole = floor(shift)
    taps = filters[int((shift - float32(whole)) * float32(PHASES) + float32(0.5))]
    return whole + MARGIN - (TAPS // 2 - 1), (taps[0], taps[1], taps[2], taps[3], taps[4], taps[5])


@inlined
def filter_down(lanes: Any, stack: Plane, channels: int, top: int, left: int, taps: Any, filtered: Floats) -> None:
    bottom, last = stack.shape[0] - 1, stack.shape[1] - len(lanes)
    for strip in range(0, filtered.shape[1], len(lanes)):
        x = left + strip
        if not 0 <= x <= last:  # the margin repeats the edge, so any whole number of pixels nearer reads the same
            x = clamp(x, x % channels, last - (last - x) % channels)
        a, b = load_like(lanes, stack, clamp(top, 0, bottom), x), load_like(lanes, stack, clamp(top + 1, 0, bottom), x)
        c, d = (
            load_like(lanes, stack, clamp(top + 2, 0, bottom), x),
            load_like(lanes, stack, clamp(top + 3, 0, bottom), x),
        )
        e = load_like(lanes, stack, clamp(top + 4, 0, bottom), x)
        for row in range(len(filtered)):
            f = load_like(lanes, stack, clamp(top + row + 5, 0, bottom), x)
            summed = a * taps[0] + b * taps[1] + c * taps[2] + d * taps[3] + e * taps[4] + f * taps[5]
            store(filtered, row, strip, summed)
            a, b, c, d, e = b, c, d, e, f


@inlined
def _widen(canvas: Canvas, shares: Floats, top: int, strip: int) -> None:
    """Resample a layer's shares across, for one vector's width of the block."""
    samples = canvas.block[1]
    first, end = strip * STRIDE // samples, min((strip + len(canvas.lanes)) * STRIDE // samples + 2, SIDE)
    for row in range(0, SIDE, 3):  # three rows at a time, so that no sum waits for the last
        parts = load_like(canvas.lanes, canvas.widener, first, strip)
        a = parts * shares[top + row, first]
        b = parts * shares[top + row + 1, first]
        c = parts * shares[top + row + 2, first]
        for column in range(first + 1, end):
            parts = load_like(canvas.lanes, canvas.widener, column, strip)
            a += parts * shares[top + row, column]
            b += parts * shares[top + row + 1, column]
            c += parts * shares[top + row + 2, column]
        store(canvas.widened, row, 0, a)
        store(canvas.widened, row + 1, 0, b)
        store(canvas.widened, row + 2, 0, c)


@inlined
def _add_layer(canvas: Canvas, shares: Floats, top: int, taps: Any) -> None:
    """Filter across what was filtered down, and add it to the sums by the shares that start at row `top`."""
    for strip in range(0, canvas.block[1], len(canvas.lanes)):
        widened, first = shares, top
        if canvas.channels > 1 or canvas.block[1] != STRIDE:
            _widen(canvas, shares, top, strip)
            widened, first = canvas.widened, 0
        for row in range(np.uint32(canvas.block[0])):  # unsigned, so that no index is checked for wrapping
            samples = load_like(canvas.lanes, canvas.filtered, row, strip) * taps[0]
            for tap in range(1, TAPS):
                samples += load_like(canvas.lanes, canvas.filtered, row, strip + tap * canvas.channels) * taps[tap]
            upper = load_like(canvas.lanes, widened, first + canvas.above[row], 0)
            share = (
                upper + (load_like(canvas.lanes, widened, first + canvas.above[row] + 1, 0) - upper) * canvas.below[row]
            )
            store(canvas.sums, row, strip, load_like(canvas.lanes, canvas.sums, row, strip) + samples * share)


@inlined
def _even_share(shares: Floats, top: int) -> float32:
    """The share that a layer has all over its block, or -1 if it varies."""
    first, uneven = shares[top, 0], load_half(shares, top, 0) * float32(0)
    for row in range(top, top + SIDE):
        uneven += magnitude(load_half(shares, row, 0) - first) + magnitude(load_half(shares, row, 1) - first)
    return first if total(uneven) < EVEN else float32(-1)


@inlined
def _add_even_layer(canvas: Canvas, share: float32, taps: Any) -> None:
    scaled = taps[0] * share, taps[1] * share, taps[2] * share, taps[3] * share, taps[4] * share, taps[5] * share
    for row in range(np.uint32(canvas.block[0])):
        for strip in range(0, canvas.block[1], len(canvas.lanes)):
            summed = load_like(canvas.lanes, canvas.sums, row, strip)
            for tap in range(TAPS):
                summed += load_like(canvas.lanes, canvas.filtered, row, strip + tap * canvas.channels) * scaled[tap]
            store(canvas.sums, row, strip, summed)


@inlined
def paint(canvas: Canvas, row: int, column: int, layers: Layers, count: int) -> None:
    """Write block (row, column) of the picture. Blocks go from left to right, since a narrow one spills over."""
    top, left = row * canvas.block[0], column * canvas.block[1]
    for layer in range(count):
        if layers.shifts[layer, MASS]:
            across, across_taps = split_shift(canvas.filters, layers.shifts[layer, 0] / canvas.shrink[1])
            down, down_taps = split_shift(canvas.filters, layers.shifts[layer, 1] / canvas.shrink[0])
            stack = canvas.later if layer & 1 else canvas.earlier
            y, x = top + down, left + across * canvas.channels
            for line in range(canvas.block[0] if canvas.block[1] >= 2 * ROW and layer < 2 else 0):
                prefetch(stack, y + line, x + canvas.block[1] + AHEAD)
            filter_down(canvas.lanes, stack, canvas.channels, y, x, down_taps, canvas.filtered)
            share = _even_share(layers.shares, layer * SIDE) if len(canvas.lanes) > HALF else float32(-1)
            if share < 0:
                _add_layer(canvas, layers.shares, layer * SIDE, across_taps)
            else:
                _add_even_layer(canvas, share, across_taps)
    half, lowest, highest = canvas.rounding
    for y in range(canvas.block[0]):
        prefetch(canvas.picture, top + y, left + AHEAD)
        for strip in range(0, canvas.block[1], len(canvas.lanes)):
            summed = load_like(canvas.lanes, canvas.sums, y, strip)
            store(canvas.picture, top + y, left + strip, clamp(summed + half, lowest, highest))
            store(canvas.sums, y, strip, summed * float32(0))
