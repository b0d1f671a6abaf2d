"""Paint weighted tiles at full size: read both ends of a path with a sharp filter, and sum them up."""

from functools import cache
from math import floor
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.motion.lanes import ROW, clamp, inlined, load, spread, store
from framefill.motion.paths import TILE
from framefill.motion.pyramid import MARGIN, Floats

TAPS = 6
PHASES = 64
SCRATCH_SHAPE = (2 * (ROW + TAPS) + 2 * TILE, ROW)

_FILTERED, _WIDENED = 0, 2 * (ROW + TAPS)  # rows of the scratch array


def _design_filters(band: float = 0.7) -> Floats:
    """For each fraction of a pixel, the taps that shift frequencies up to `band` of the highest most truly."""
    places = np.arange(TAPS) - (TAPS // 2 - 1)
    fractions = np.arange(PHASES + 1) / PHASES
    taps = np.linalg.solve(np.sinc(band * (places[:, None] - places)), np.sinc(band * (places[:, None] - fractions)))
    return np.ascontiguousarray((taps / taps.sum(axis=0)).T, np.float32)


FILTERS = _design_filters()


class Canvas(NamedTuple):
    """One stack of planes of a new frame in the making.

    Attributes:
        earlier, later: The padded stacks that it is made from.
        picture: The result, with rows of whole vectors.
        peak: The largest value of a sample.
        channels: Planes in the stack.
        shrink: Pixels of the picture per pixel of the stack, down and across.
        tile: A tile's height and width in pixels of the stack.
        heights: For each row of a tile, where it lies in the guide's tile.
        widener: The matrix that takes a row of the guide's tile to a row of this one.
        sums, weights: Running sums for one row of tiles. Their rows are used in rotation.
    """

    earlier: Plane
    later: Plane
    picture: Plane
    peak: float32
    channels: int
    shrink: tuple[float32, float32]
    tile: tuple[int, int]
    heights: Floats
    widener: Floats
    sums: Floats
    weights: Floats


def _whole_vectors(samples: int) -> int:
    return -(-samples // ROW) * ROW


@cache
def _resampling(guide_scale: int, shrink: tuple[int, int], channels: int) -> tuple[Floats, Floats]:
    heights, across = (
        np.minimum((np.arange(TILE * guide_scale // step) * step + (step - 1) / 2) / guide_scale, TILE - 1.001)
        for step in shrink
    )
    widener = np.zeros((TILE, _whole_vectors(len(across) * channels)), np.float32)
    widener[:, : len(across) * channels] = np.maximum(1 - abs(np.arange(TILE)[:, None] - across.repeat(channels)), 0)
    return heights.astype(np.float32), widener


def make_canvas(
    earlier: Plane, later: Plane, channels: int, peak: int, shrink: tuple[int, int], guide_scale: int
) -> Canvas:
    height, width = earlier.shape[0] - 2 * MARGIN, earlier.shape[1] - 2 * MARGIN * channels
    tile = TILE * guide_scale // shrink[0], TILE * guide_scale // shrink[1]
    picture = np.empty((height, _whole_vectors(width)), earlier.dtype)
    sums, weights = np.zeros((2, tile[0], _whole_vectors(width + 2 * tile[1] * channels) + ROW), np.float32)
    heights, widener = _resampling(guide_scale, shrink, channels)
    steps = float32(shrink[0]), float32(shrink[1])
    return Canvas(earlier, later, picture, float32(peak), channels, steps, tile, heights, widener, sums, weights)


@inlined
def _taps(fraction: float32) -> Any:
    taps = FILTERS[int(fraction * float32(PHASES) + float32(0.5))]
    return taps[0], taps[1], taps[2], taps[3], taps[4], taps[5]


@inlined
def _filter_across(
    stack: Plane, channels: int, top: int, left: int, rows: int, dx: float32, dy: float32, filtered: Floats
) -> Any:
    """Shift the rows that a block needs by dx, and return the taps that will shift it by dy."""
    whole_x, whole_y, lead = floor(dx), floor(dy), MARGIN - (TAPS // 2 - 1)
    y = clamp(top + whole_y + lead, 0, stack.shape[0] - ROW - TAPS)
    x, last = left + (whole_x + lead) * channels, stack.shape[1] - ROW - TAPS * channels
    if not 0 <= x <= last:  # the margin repeats the edge, so any whole number of pixels nearer reads the same
        x = clamp(x, x % channels, last - (last - x) % channels)
    taps = _taps(dx - float32(whole_x))
    for row in range(rows + TAPS - 1):
        samples = spread(0)
        for tap in range(TAPS):
            samples += load(stack, y + row, x + tap * channels) * taps[tap]
        store(filtered, row, 0, samples)
    return _taps(dy - float32(whole_y))


@inlined
def _filter_down(filtered: Floats, row: int, taps: Any) -> Any:
    samples = spread(0)
    for tap in range(TAPS):
        samples += load(filtered, row + tap, 0) * taps[tap]
    return samples


@inlined
def _widen(canvas: Canvas, weights: Floats, strip: int, widened: Floats) -> None:
    """Resample both tiles of weights across, for one vector's width of the canvas's tile."""
    lanes = canvas.tile[1] * canvas.channels
    first, end = max(strip * TILE // lanes - 1, 0), min((strip + ROW) * TILE // lanes + 2, TILE)
    for row in range(0, 2 * TILE, 4):
        a = b = c = d = spread(0)
        for column in range(first, end):
            shares = load(canvas.widener, column, strip)
            a, b = a + shares * weights[row, column], b + shares * weights[row + 1, column]
            c, d = c + shares * weights[row + 2, column], d + shares * weights[row + 3, column]
        store(widened, row, 0, a)
        store(widened, row + 1, 0, b)
        store(widened, row + 2, 0, c)
        store(widened, row + 3, 0, d)


@inlined
def _between_rows(weights: Floats, first: int, height: float32) -> Any:
    upper = load(weights, first + int(height), 0)
    return upper + (load(weights, first + int(height) + 1, 0) - upper) * (height - float32(int(height)))


@inlined
def paint(canvas: Canvas, row: int, column: int, path: Floats, weights: Floats, scratch: Floats) -> None:
    """Add both ends of one path of tile (row, column) to the running sums."""
    height, lanes = canvas.tile[0], canvas.tile[1] * canvas.channels
    top, left = (row - 1) * (height // 2), (column - 1) * (lanes // 2)
    earlier_rows, later_rows, widened = scratch[_FILTERED:], scratch[_FILTERED + ROW + TAPS :], scratch[_WIDENED:]
    earlier_x, earlier_y = path[2] / canvas.shrink[1], path[3] / canvas.shrink[0]
    later_x, later_y = path[4] / canvas.shrink[1], path[5] / canvas.shrink[0]
    rows = min(height, ROW)
    for strip in range(0, lanes, ROW):
        if canvas.channels == 1 and lanes == TILE:
            widened = weights
        else:
            _widen(canvas, weights, strip, widened)
        x = left + strip
        for block in range(0, height, ROW):
            y = top + block
            early = _filter_across(canvas.earlier, canvas.channels, y, x, rows, earlier_x, earlier_y, earlier_rows)
            late = _filter_across(canvas.later, canvas.channels, y, x, rows, later_x, later_y, later_rows)
            for line in range(rows):
                earlier = _between_rows(widened, 0, canvas.heights[block + line])
                later = _between_rows(widened, TILE, canvas.heights[block + line])
                mixed = earlier * _filter_down(earlier_rows, line, early) + later * _filter_down(later_rows, line, late)
                slot, place = (y + line) & (height - 1), x + lanes // 2
                store(canvas.sums, slot, place, load(canvas.sums, slot, place) + mixed)
                store(canvas.weights, slot, place, load(canvas.weights, slot, place) + earlier + later)


@inlined
def finish(canvas: Canvas, row: int) -> None:
    """Write out the upper half of a row of tiles, which no later tile overlaps, and clear its sums."""
    half, lead = canvas.tile[0] // 2, canvas.tile[1] * canvas.channels // 2
    for y in range((row - 1) * half, row * half):
        slot = y & (2 * half - 1)
        if 0 <= y < canvas.picture.shape[0]:
            for x in range(0, canvas.picture.shape[1], ROW):
                mean = load(canvas.sums, slot, x + lead) / max(load(canvas.weights, slot, x + lead), float32(1e-30))
                store(canvas.picture, y, x, clamp(mean + float32(0.5), float32(0), canvas.peak))
        for x in range(0, canvas.sums.shape[1], ROW):
            store(canvas.sums, slot, x, spread(0))
            store(canvas.weights, slot, x, spread(0))
