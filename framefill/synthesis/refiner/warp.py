"""Warp the refined picture at full size, from the network's offsets and weights.

It is a weighted sum of eight samples, the draft, and the two frames unmoved. No blurred picture is on offer: the
network would hide in it wherever it is unsure. Offsets are given for each cell of 2 x 2 analysis pixels, and weights
for each analysis pixel.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.kernels import borrowed, inlined, kernel
from framefill.jit.simd import HALF, clamp, load_half, store
from framefill.motion.candidates import STRIDE
from framefill.motion.estimation import FramePyramid
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.stacks import stack_planes, unstack
from framefill.motion.subpixel import FILTERS, TAPS
from framefill.motion.warp import filter_down, limits_of, split_shift
from framefill.pixels.regions import shrink_of
from framefill.synthesis.refiner.flows import CELL
from framefill.synthesis.refiner.sampling import SAMPLE_FRAMES

FAINTEST = float32(0.05)  # The draft stands in for a sample with less weight.
DRAFT, EARLIER, LATER = range(len(SAMPLE_FRAMES), len(SAMPLE_FRAMES) + 3)
_LANES = (False,) * HALF


class RefinerOutput(NamedTuple):
    """The network's output for the window whose first cell is `corner`. Only `busy` blocks of the frame are warped."""

    offsets: Floats
    weights: Floats
    corner: tuple[int, int]
    busy: Plane
    scale: int


class _Stack(NamedTuple):
    """One stack of planes. All of its pictures are padded, and `result` starts as the draft.

    Attributes:
        cell: A cell's rows, and the samples in each.
        lefts: For each sample across a cell, how much of it lies in the left half.
    """

    frames: tuple[Plane, ...]
    draft: Plane
    result: Plane
    channels: int
    shrink: tuple[int, int]
    cell: tuple[int, int]
    lefts: Floats
    limits: Floats
    filters: Floats
    filtered: Floats
    sums: Floats


def warp(draft: Planes, frames: Sequence[FramePyramid], output: RefinerOutput) -> Planes:
    """`frames` are the four round the gap."""
    stacks, limits, warped = stack_planes(draft), limits_of(draft[0].dtype, frames[1].frame.layout.peak), []
    for number, (samples, shape, channels) in enumerate(stacks):
        shrink = shrink_of(shape, draft[0].shape)
        rows, columns = (max(CELL * output.scale // step, 1) for step in shrink)
        width = -(-columns * channels // HALF) * HALF
        lefts = (columns / 2 - np.arange(width, dtype=np.float32)[None] // channels).clip(0, 1)
        # Lanes beyond a narrow cell read on into the next row, or a spare one, and are thrown away.
        filtered = np.zeros((rows + 1, -(-(columns + TAPS - 1) * channels // HALF) * HALF), np.float32)
        sources = tuple(frame.stacks[number].samples for frame in frames)
        pictures = sources, samples, samples.copy()
        scratch = filtered, np.empty((rows, width), np.float32)
        stack = _Stack(*pictures, channels, shrink, (rows, columns * channels), lefts, limits, FILTERS, *scratch)
        _warp(stack, output)
        warped.append(stack.result)
    return unstack(warped, stacks, MARGIN)


@inlined
def _spread_out(corners: Any, stack: _Stack, row: int, strip: int) -> Any:
    """A cell's four weights, for a vector of its samples."""
    upper = clamp(float32(stack.cell[0]) * float32(0.5) - float32(row), float32(0), float32(1))
    left, right = corners[2] + (corners[0] - corners[2]) * upper, corners[3] + (corners[1] - corners[3]) * upper
    return load_half(stack.lefts, 0, strip) * (left - right) + right


@inlined
def _corners(weights: Floats, row: int, column: int) -> Any:
    y, x = np.uint64(CELL * row), np.uint64(CELL * column)
    below, beside = y + np.uint64(1), x + np.uint64(1)
    return weights[y, x], weights[y, beside], weights[below, x], weights[below, beside]


@inlined
def _add_sample(stack: _Stack, frame: Plane, top: int, left: int, shift: tuple[float32, float32], corners: Any) -> None:
    """Every term is added as its difference from the draft. The weights sum to one, so the draft's own is implied."""
    channels = stack.channels
    across, across_taps = split_shift(stack.filters, shift[0] / float32(stack.shrink[1]))
    down, down_taps = split_shift(stack.filters, shift[1] / float32(stack.shrink[0]))
    filter_down(_LANES, frame, channels, top + down, left + across * channels, down_taps, stack.filtered[:-1])
    for row in range(stack.cell[0]):
        for strip in range(0, stack.cell[1], HALF):
            samples = load_half(stack.filtered, row, strip) * across_taps[0]
            for tap in range(1, TAPS):
                samples += load_half(stack.filtered, row, strip + tap * channels) * across_taps[tap]
            change = samples - load_half(stack.draft, MARGIN + top + row, MARGIN * channels + left + strip)
            added = change * _spread_out(corners, stack, row, strip)
            store(stack.sums, row, strip, load_half(stack.sums, row, strip) + added)


@inlined
def _start(stack: _Stack, weights: Floats, top: int, left: int, row: int, column: int) -> None:
    """Begin a cell's sums with the terms that do not move."""
    for line in range(stack.cell[0]):
        for strip in range(0, stack.cell[1], HALF):
            y, x = MARGIN + top + line, MARGIN * stack.channels + left + strip
            summed = own = load_half(stack.draft, y, x)
            for term, frame in ((EARLIER, stack.frames[1]), (LATER, stack.frames[2])):
                other = load_half(frame, y, x)
                summed += (other - own) * _spread_out(_corners(weights[term], row, column), stack, line, strip)
            store(stack.sums, line, strip, summed)


@kernel
def _warp(stack: _Stack, output: RefinerOutput) -> None:
    """Cells go from left to right. A narrow one spills over, and then puts the draft back beside it."""
    stack, output = borrowed((stack, output))
    offsets, weights, channels, side = output.offsets, output.weights, stack.channels, CELL * output.scale
    height, width = len(stack.draft) - 2 * MARGIN, stack.draft.shape[1] - 2 * MARGIN * channels
    for row in range(offsets.shape[1]):
        for column in range(offsets.shape[2]):
            y, x = output.corner[0] + row, output.corner[1] + column
            top, left = y * side // stack.shrink[0], x * side // stack.shrink[1] * channels
            if top >= height or left >= width or not output.busy[y * CELL // STRIDE, x * CELL // STRIDE]:
                continue
            _start(stack, weights, top, left, row, column)
            for end in range(len(SAMPLE_FRAMES)):
                corners = _corners(weights[end], row, column)
                if max(abs(corners[0]), abs(corners[1]), abs(corners[2]), abs(corners[3])) > FAINTEST:
                    shift = (
                        offsets[2 * end, row, column] * output.scale,
                        offsets[2 * end + 1, row, column] * output.scale,
                    )
                    _add_sample(stack, stack.frames[SAMPLE_FRAMES[end]], top, left, shift, corners)
            for line in range(stack.cell[0]):
                below, beside = MARGIN + top + line, MARGIN * channels + left
                for strip in range(0, stack.cell[1], HALF):
                    summed = load_half(stack.sums, line, strip) + stack.limits[0]
                    store(stack.result, below, beside + strip, clamp(summed, stack.limits[1], stack.limits[2]))
                if stack.cell[1] % HALF:
                    beside += stack.cell[1]
                    store(stack.result, below, beside, load_half(stack.draft, below, beside))
