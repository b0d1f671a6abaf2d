"""Evidence, from three frames, of things that do not move with the scene.

An *outlier* is a sample that, in both frames of a step, is lighter than what the scene's motion would bring there,
or darker in both. It counts only where the scene is seen to go in on one side and come out on the other. If such
samples hardly change, they are a still thing in front. If they change as the scene behind them does, only less, they
are a translucent one.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy import float32

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import ROW, clamp, load, magnitude, spread, store, total
from framefill.motion.estimation import FlowPair, FramePyramid
from framefill.motion.pyramid import MARGIN, Floats, halvings, unpad
from framefill.pixels.regions import shrink_of
from framefill.synthesis.stages.scene_flow import scene_flow

SMALL_PIXELS = 240_000
HARMLESS = 2  # in pixels; a scene that moves less cannot drag anything far
# In 8-bit levels.
CONTRAST = float32(24.0)  # the least by which an outlier differs from the scene
STILL = float32(3.0)  # the most that a still sample changes in a step
SHOWING = float32(0.1)  # plus this fraction of its contrast for each pixel that it spans, as the scene shows through
RESTLESS = float32(3.0)  # the least that the scene changes on either side of a sample that it passes behind
FEWEST_HINTS = 12  # in a whole picture, for the fast preset to look further. A line of text gives many more.
MOST_CHANNELS = 4  # Further ones hold no colour.
CHROMA_GAIN = 0.6  # colour differences are smaller

# The sums for a block. The first two count all outliers and the steady ones, even if the scene is
# not seen to pass them. The last three are over the changes of outliers and of the scene behind them.
SUSPECTS, HINTS, OUTLIERS, STATIC, CONTRASTS, LIGHTNESS, OWN_SQUARES, PRODUCTS, SCENE_SQUARES, FACTS = range(10)
CARRIED, SEED = 1, 2
_NO_MARKS = np.zeros((0, 0), np.uint8)


class Samples(NamedTuple):
    """Three frames' padded samples of one kind, interleaved. `level` is the size of an 8-bit level in them."""

    frames: tuple[Plane, Plane, Plane]
    channels: int
    shrink: tuple[int, int]
    level: float

    def pictures(self) -> list[Plane]:
        return [unpad(frame.reshape(len(frame), -1, self.channels)) for frame in self.frames]


class Evidence(NamedTuple):
    """`motions` are the scene's in the two steps. There are `sums` for each kind of sample, over 3 x 3 blocks."""

    motions: tuple[Floats, Floats]
    sums: list[Floats]


def unit_of(shape: tuple[int, ...]) -> int:
    """Captions grow with the picture. This many of its pixels are like one of a small picture."""
    return 1 << halvings(shape, SMALL_PIXELS)


def block_of(shape: tuple[int, ...]) -> int:
    return ROW * unit_of(shape)


def scene_motion(flow: FlowPair, earlier: FramePyramid, later: FramePyramid) -> Plane:
    """(dx, dy) in pixels for each block, or 0 where that is harmless."""
    height, width = shape = earlier.frame.planes[0].shape
    size = -(-width // block_of(shape)), -(-height // block_of(shape))
    motion = cv2.resize(scene_flow(flow, earlier, later).moving, size, interpolation=cv2.INTER_NEAREST) * flow.scale
    return motion * (abs(motion[..., :1]) + abs(motion[..., 1:]) > HARMLESS)


def samples_of(frames: Sequence[FramePyramid]) -> list[Samples]:
    """The brightness, and the colour if there is any and the preset looks at it."""
    first, middle, last = frames
    layout = middle.frame.layout
    kinds = [Samples((first.luma, middle.luma, last.luma), 1, (1, 1), level := layout.peak / 255)]
    if middle.preset.dense_overlays and layout.family != "grey" and middle.stacks[-1].channels <= MOST_CHANNELS:
        (samples, shape, channels), gain = middle.stacks[-1], CHROMA_GAIN if len(middle.stacks) > 1 else 1
        stacks = first.stacks[-1].samples, samples, last.stacks[-1].samples
        kinds.append(Samples(stacks, channels, shrink_of(shape, middle.stacks[0].shape), level * gain))
    return kinds


def evidence_at(frames: Sequence[FramePyramid], flows: Sequence[FlowPair], middle: int) -> Evidence | None:
    if not 0 < middle < len(frames) - 1:
        return None
    return flows[middle].memo.call(_gather, frames[middle - 1 : middle + 2], flows[middle - 1 : middle + 1])


def _gather(frames: Sequence[FramePyramid], flows: Sequence[FlowPair]) -> Evidence | None:
    unit, is_dense = unit_of(frames[0].frame.planes[0].shape), frames[0].preset.dense_overlays
    early, late = (
        flow.memo.call(scene_motion, flow, *pair) for flow, pair in zip(flows, pairwise(frames), strict=True)
    )
    if not (early.any() or late.any()):
        return None
    stride, found = (2 if is_dense else 4) * unit, []
    for samples in samples_of(frames):
        _tally(samples, (early, late), unit, stride, sums := np.zeros((*early.shape[:2], FACTS), float32), _NO_MARKS)
        if not is_dense and sums[..., HINTS].sum() < FEWEST_HINTS:
            return None
        near = cv2.boxFilter(sums, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
        found.append(near * float32(stride / unit**2))  # as if every row of a small picture had been read
    return Evidence((early, late), found)


def marks_of(samples: Samples, motions: tuple[Floats, Floats], blocks: Plane, unit: int) -> Plane:
    """Shaped (height, width, channels). In the `blocks`, it is SEED where an outlier hardly changes, or else CARRIED
    where the scene's motion explains it."""
    marks, chosen = np.zeros(samples.frames[0].shape, np.uint8), blocks[..., None]
    _tally(
        samples, (motions[0] * chosen, motions[1] * chosen), unit, 1, np.empty((*blocks.shape, FACTS), float32), marks
    )
    return unpad(marks.reshape(len(marks), -1, samples.channels))


@inlined
def _shift(samples: Samples, motion: Floats) -> tuple[int, int]:
    down, across = motion[1] / float32(samples.shrink[0]), motion[0] / float32(samples.shrink[1])
    return int(np.rint(down)), int(np.rint(across)) * samples.channels


@inlined
def _read(frame: Plane, y: int, x: int) -> Any:
    return load(frame, clamp(y, 0, frame.shape[0] - 1), clamp(x, 0, frame.shape[1] - ROW))


@inlined
def _common_difference(one: Any, other: Any) -> Any:
    """The smaller of two differences if they have one sign, else 0."""
    return max(min(one, other), float32(0)) + min(max(one, other), float32(0))


@kernel
def _tally(
    samples: Samples, motions: tuple[Floats, Floats], unit: int, stride: int, sums: Floats, marks: Plane
) -> None:
    """Fill `marks` if it is not empty, or else the `sums` of each block in which the scene moves."""
    (first, middle, last), channels = samples.frames, samples.channels
    zero, one, per_level = float32(0), float32(1), float32(1) / float32(samples.level)
    (rows, columns, _), block = sums.shape, ROW * unit
    showing = SHOWING * float32(samples.shrink[0] * samples.shrink[1])
    height, width = block // samples.shrink[0], block // samples.shrink[1] * channels
    bottom, end = first.shape[0] - MARGIN, first.shape[1] - MARGIN * channels
    for row in range(rows):
        for column in range(columns):
            before, after = _shift(samples, motions[0][row, column]), _shift(samples, motions[1][row, column])
            if not (before[0] or before[1] or after[0] or after[1]):
                continue
            top, left = MARGIN + row * height, MARGIN * channels + column * width
            suspects = hints = count = steady_count = boldness = lightness = own = products = scene = spread(0)
            for y in range(top, min(top + height, bottom), stride):
                for x in range(left, min(left + width, end), ROW):
                    a, b, c = load(first, y, x), load(middle, y, x), load(last, y, x)
                    # What the scene has here in the first and the middle frame, and in the middle and the last one.
                    behind_a = _read(middle, y + before[0], x + before[1])
                    came = _read(first, y - before[0], x - before[1])
                    went, behind_c = _read(last, y + after[0], x + after[1]), _read(middle, y - after[0], x - after[1])
                    early, late = _common_difference(a - behind_a, b - came), _common_difference(b - went, c - behind_c)
                    contrast = max(magnitude(early), magnitude(late)) * per_level
                    outlier = clamp(contrast - CONTRAST, zero, one)
                    change = (max(max(a, b), c) - min(min(a, b), c)) * per_level
                    steady = outlier * clamp(STILL + showing * contrast - change, zero, one)
                    if len(marks):
                        carried = clamp(CONTRAST - max(magnitude(b - came), magnitude(b - went)) * per_level, zero, one)
                        store(marks, y, x, max(steady * float32(SEED), carried * float32(CARRIED)))
                        continue
                    unrest = min(magnitude(came - behind_c), magnitude(went - behind_a))
                    passed = clamp((unrest - magnitude(came - went)) * per_level - RESTLESS, zero, one)
                    bold = clamp(magnitude(_common_difference(b - came, b - went)) * per_level - CONTRAST, zero, one)
                    suspects, hints = suspects + max(outlier, bold), hints + steady
                    outlier, steady = outlier * passed, steady * passed
                    count, steady_count, boldness = count + outlier, steady_count + steady, boldness + steady * contrast
                    early_scene, late_scene = came - behind_a, behind_c - went
                    lightness += outlier * (early + late)
                    own += outlier * ((b - a) * (b - a) + (c - b) * (c - b))
                    products += outlier * ((b - a) * early_scene + (c - b) * late_scene)
                    scene += outlier * (early_scene * early_scene + late_scene * late_scene)
            found, squared = sums[row, column], per_level * per_level
            found[SUSPECTS], found[HINTS] = total(suspects), total(hints)
            found[OUTLIERS], found[STATIC], found[CONTRASTS] = total(count), total(steady_count), total(boldness)
            found[LIGHTNESS], found[OWN_SQUARES] = total(lightness), total(own) * squared
            found[PRODUCTS], found[SCENE_SQUARES] = total(products) * squared, total(scene) * squared
