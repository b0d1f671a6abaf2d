"""Warp a block at full size: read each of its layers with a sharp filter, and sum them up by their weights."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.frame import Plane
from framefill.jit.kernels import inlined
from framefill.jit.simd import HALF, ROW, clamp, floor, load_half, load_like, magnitude, prefetch, store, total
from framefill.motion.candidates import STRIDE
from framefill.motion.layers import MASS, SIDE, Layers
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.subpixel import FILTERS, PHASES, TAPS
from framefill.pixels.regions import shrink_of

AHEAD = 96  # samples. The processor does not foresee reads that run down the columns of a large frame.
EVEN = float32(0.5)  # Weights that differ by less in all, over twice their 72 pixels, are taken as one.
_VAST = 1e30


class WarpPlan(NamedTuple):
    """How one stack of planes is warped in every frame of a clip.

    Attributes:
        rounding: What is added to a sample before it is stored, and then its lowest and highest value.
        channels: Planes in the stack.
        shrink: Pixels of the picture per pixel of the stack, down and across.
        block: A block's rows, and the samples in each.
        above, below: For each row of a block, the row of a layer's weights at or above it, and how far it lies below.
        widener: The matrix that takes a row of weights to a row of the block.
        filters: The taps for each fraction of a pixel.
        lanes: Its length is that of a vector.
    """

    rounding: tuple[float32, float32, float32]
    channels: int
    shrink: tuple[float32, float32]
    block: tuple[int, int]
    above: NDArray[np.uint8]
    below: Floats
    widener: Floats
    filters: Floats
    lanes: tuple[bool, ...]


class WarpTarget(NamedTuple):
    """One stack of a new frame in the making.

    Attributes:
        earlier, later: The padded stacks that it is made from.
        picture: The result, in whole blocks.
        filtered, widened, sums: Scratch space for one block.
    """

    earlier: Plane
    later: Plane
    picture: Plane
    plan: WarpPlan
    filtered: Floats
    widened: Floats
    sums: Floats


def _whole_vectors(samples: int, lanes: int) -> int:
    return -(-samples // lanes) * lanes


def _resampling(
    analysis_scale: int, shrink: tuple[int, int], channels: int, lanes: int
) -> tuple[NDArray[np.uint8], Floats, Floats]:
    heights, across = (
        np.minimum(
            (np.arange(STRIDE * analysis_scale // step) * step + (step - 1) / 2) / analysis_scale, STRIDE - 0.001
        )
        for step in shrink
    )
    widener = np.zeros((SIDE, _whole_vectors(len(across) * channels, lanes)), np.float32)
    widener[:, : len(across) * channels] = np.maximum(1 - abs(np.arange(SIDE)[:, None] - across.repeat(channels)), 0)
    return heights.astype(np.uint8), (heights % 1).astype(np.float32), widener


@lru_cache(maxsize=16)
def limits_of(dtype: np.dtype, peak: int) -> Floats:
    """What is added to round a sample of this type, and the lowest and the highest that it may be."""
    return np.array((0, -_VAST, _VAST) if dtype.kind == "f" else (0.5, 0, peak), np.float32)


@lru_cache(maxsize=16)
def plan_warp(
    shape: tuple[int, ...], whole: tuple[int, ...], channels: int, dtype: np.dtype, peak: int, analysis_scale: int
) -> tuple[WarpPlan, tuple[int, int]]:
    """For planes of this `shape` in a picture of the `whole` size. The shape of the target's picture follows."""
    lanes, side = HALF if analysis_scale == 1 else ROW, STRIDE * analysis_scale
    down, across = shrink = shrink_of(shape, whole)
    height, samples = block = side // down, side // across * channels
    resampling = _resampling(analysis_scale, shrink, channels, lanes)
    rounding, steps = tuple(limits_of(dtype, peak)), (float32(down), float32(across))
    rows, columns = (-(-length // side) for length in whole)
    size = rows * height, (columns - 1) * samples + _whole_vectors(samples, lanes)
    return WarpPlan(rounding, channels, steps, block, *resampling, FILTERS, (False,) * lanes), size


def make_target(earlier: Plane, later: Plane, picture: Plane, plan: WarpPlan) -> WarpTarget:
    height, width, lanes = plan.block[0], plan.widener.shape[1], len(plan.lanes)
    filtered = np.empty((height, width + _whole_vectors((TAPS - 1) * plan.channels, lanes)), float32)
    return WarpTarget(
        earlier, later, picture, plan, filtered, np.empty((SIDE, lanes), float32), np.zeros((height, width), float32)
    )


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
def _widen(target: WarpTarget, weights: Floats, top: int, strip: int) -> None:
    """Resample a layer's weights across, for one vector's width of the block."""
    plan = target.plan
    samples = plan.block[1]
    first, end = strip * STRIDE // samples, min((strip + len(plan.lanes)) * STRIDE // samples + 2, SIDE)
    for row in range(0, SIDE, 3):  # three rows at a time, so that no sum waits for the last
        parts = load_like(plan.lanes, plan.widener, first, strip)
        a = parts * weights[top + row, first]
        b = parts * weights[top + row + 1, first]
        c = parts * weights[top + row + 2, first]
        for column in range(first + 1, end):
            parts = load_like(plan.lanes, plan.widener, column, strip)
            a += parts * weights[top + row, column]
            b += parts * weights[top + row + 1, column]
            c += parts * weights[top + row + 2, column]
        store(target.widened, row, 0, a)
        store(target.widened, row + 1, 0, b)
        store(target.widened, row + 2, 0, c)


@inlined
def _add_layer(target: WarpTarget, weights: Floats, top: int, taps: Any) -> None:
    """Filter across what was filtered down, and add it to the sums by the weights that start at row `top`."""
    plan = target.plan
    for strip in range(0, plan.block[1], len(plan.lanes)):
        widened, first = weights, top
        if plan.channels > 1 or plan.block[1] != STRIDE:
            _widen(target, weights, top, strip)
            widened, first = target.widened, 0
        for row in range(np.uint32(plan.block[0])):  # unsigned, so that no index is checked for wrapping
            samples = load_like(plan.lanes, target.filtered, row, strip) * taps[0]
            for tap in range(1, TAPS):
                samples += load_like(plan.lanes, target.filtered, row, strip + tap * plan.channels) * taps[tap]
            upper = load_like(plan.lanes, widened, first + plan.above[row], 0)
            weight = upper + (load_like(plan.lanes, widened, first + plan.above[row] + 1, 0) - upper) * plan.below[row]
            store(target.sums, row, strip, load_like(plan.lanes, target.sums, row, strip) + samples * weight)


@inlined
def _even_weight(weights: Floats, top: int) -> float32:
    """The weight that a layer has all over its block, or -1 if it varies."""
    first, uneven = weights[top, 0], load_half(weights, top, 0) * float32(0)
    for row in range(top, top + SIDE):
        uneven += magnitude(load_half(weights, row, 0) - first) + magnitude(load_half(weights, row, 1) - first)
    return first if total(uneven) < EVEN else float32(-1)


@inlined
def _add_even_layer(target: WarpTarget, weight: float32, taps: Any) -> None:
    plan = target.plan
    scaled = taps[0] * weight, taps[1] * weight, taps[2] * weight, taps[3] * weight, taps[4] * weight, taps[5] * weight
    for row in range(np.uint32(plan.block[0])):
        for strip in range(0, plan.block[1], len(plan.lanes)):
            summed = load_like(plan.lanes, target.sums, row, strip)
            for tap in range(TAPS):
                summed += load_like(plan.lanes, target.filtered, row, strip + tap * plan.channels) * scaled[tap]
            store(target.sums, row, strip, summed)


@inlined
def warp_block(target: WarpTarget, row: int, column: int, layers: Layers, count: int) -> None:
    """Write block (row, column) of the picture. Blocks go from left to right, since a narrow one spills over."""
    plan = target.plan
    top, left = row * plan.block[0], column * plan.block[1]
    for layer in range(count):
        if layers.shifts[layer, MASS]:
            across, across_taps = split_shift(plan.filters, layers.shifts[layer, 0] / plan.shrink[1])
            down, down_taps = split_shift(plan.filters, layers.shifts[layer, 1] / plan.shrink[0])
            stack = target.later if layer & 1 else target.earlier
            y, x = top + down, left + across * plan.channels
            for line in range(plan.block[0] if plan.block[1] >= 2 * ROW and layer < 2 else 0):
                prefetch(stack, y + line, x + plan.block[1] + AHEAD)
            filter_down(plan.lanes, stack, plan.channels, y, x, down_taps, target.filtered)
            weight = _even_weight(layers.weights, layer * SIDE) if len(plan.lanes) > HALF else float32(-1)
            if weight < 0:
                _add_layer(target, layers.weights, layer * SIDE, across_taps)
            else:
                _add_even_layer(target, weight, across_taps)
    half, lowest, highest = plan.rounding
    for y in range(plan.block[0]):
        prefetch(target.picture, top + y, left + AHEAD)
        for strip in range(0, plan.block[1], len(plan.lanes)):
            summed = load_like(plan.lanes, target.sums, y, strip)
            store(target.picture, top + y, left + strip, clamp(summed + half, lowest, highest))
            store(target.sums, y, strip, summed * float32(0))
