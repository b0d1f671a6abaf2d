"""Give a new frame the fine detail of its neighbours.

Mixing two frames halves the power of their grain, and softens whatever differs a little between them. Tiles of the
new picture are compared with the same places of the two frames. Lost grain is borrowed from the picture's plainest
tiles, since an encoder would predict stronger grain of the same pattern and drop the difference. Any other loss is
made up by raising each tile's own detail.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import ROW, clamp, load, magnitude, spread, store, total
from framefill.motion.pyramid import Floats, brightness, unpad
from framefill.motion.warp import limits_of
from framefill.synthesis.stages.stage import Draft, Stage, log

TALL, BORDER = 8, 2  # a tile's rows, and how far the filter that finds detail reads beyond it
SAMPLED_TILES, CLASSES = 320, 5
UNNOTICED = 0.03  # the fraction of the detail that may be missing
UNNOTICED_LEVELS = 0.05  # and this many 8-bit levels more
FINEST = 1.3  # The finest detail, whose pulse shows most, loses this many times as much as is measured.


class Loss(NamedTuple):
    """
    Attributes:
        strengths, gains: The detail of each class of tiles, and the fraction by which it is to be raised.
        grain: The strength of the grain to add.
        excess: The most grain that a tile gets, over the detail that it has.
        donors: The corners of tiles whose detail is only grain.
        seed: Decides which of them each tile borrows from. It comes from the picture, so every run agrees.
    """

    strengths: Floats
    gains: Floats
    grain: float32
    excess: float32
    donors: Plane
    seed: int


class Grain(Stage):
    def apply(self, planes: Planes, draft: Draft) -> Planes:
        """Only brightness is changed: the first plane, or all three of RGB."""
        interval, fit, phase = draft.references.interval, draft.references.fit, draft.phase
        layout, step = fit.earlier.frame.layout, fit.step
        if min(planes[0].shape) < 2 * ROW or layout.alpha or not 0 < phase < 1:  # Colour must stay in step with alpha.
            return planes
        scratch, found = np.empty((2, 2 * TALL + 2 * BORDER, ROW), float32), np.empty((5, SAMPLED_TILES), float32)
        picture = brightness(replace(fit.earlier.frame, planes=planes), bitexact=False)
        ends = unpad(fit.earlier.luma), unpad(fit.later.luma)
        _sample(picture, *ends, step.forward, float32(step.scale), step.scale * step.cell, phase, scratch[0], found)
        loss = _loss(found, phase, layout.peak / 255, interval.is_slow_motion, "refiner" in interval.stages)
        if loss is None:
            return planes
        log(draft.references, "grain: adds %.1f, and raises detail by up to %.2f", loss.grain, loss.gains.max())
        limits = limits_of(planes[0], layout.peak)
        results = [plane.copy() for plane in planes[: 3 if layout.family == "rgb" else 1]]
        for plane, result in zip(planes, results, strict=False):
            _raise(plane, *ends, result, loss, limits, scratch)
        return (*results, *planes[len(results) :])


def _loss(found: Floats, phase: float, level: float, is_slow: bool, is_refined: bool) -> Loss | None:
    """A slight loss is left alone, unless the gap `is_slow`: over several frames, even that shows as a pulse."""
    own, wanted, change = found[:3]
    moving = np.flatnonzero(change > 0.1 * own)
    if len(moving) < 4 * CLASSES:
        return None
    classes = moving[np.argsort(own[moving], kind="stable")][: len(moving) // CLASSES * CLASSES].reshape(CLASSES, -1)
    if not is_slow:  # What goes unnoticed fades out towards the two frames, as the loss does.
        wanted = wanted * (1 - UNNOTICED * 4 * phase * (1 - phase)) - UNNOTICED_LEVELS * level
    middle, of_grain = classes.shape[1] // 2, (phase**2 + (1 - phase) ** 2) ** -0.5
    strengths = own[classes[:, middle]] + np.float32(1e-3)
    most = of_grain**2 if is_refined else of_grain  # The refiner mixes up to four frames.
    ranked = np.sort(wanted[classes] / (own[classes] + 1e-3), 1).clip(1, most)
    ratios, surely = ranked[:, middle], ranked[:, middle // 2]
    if ratios.max() < (1.005 if is_slow else 1.02):
        return None
    # Grain takes the same power from nearly every tile, and most of a plain one's. Missed motion takes from some.
    graininess = np.clip(((surely[0] - 1) / (of_grain - 1) - 0.5) * 4, 0, 1)
    lost, surely_lost = (ratios**2 - 1) * strengths**2, (surely**2 - 1) * strengths**2
    grain = graininess * min(lost[0], 1.5 * surely_lost[1:3].min())
    gains = (np.sqrt(np.maximum(ratios**2 - grain / strengths**2, 1)) - 1) * (FINEST if is_slow else 1)
    donors, seed = found[3:, classes[0]].T.astype(np.int64, order="C"), int(own.sum() * 100)
    return Loss(
        strengths, gains.astype(np.float32), float32(grain**0.5), float32(3**0.5 if is_refined else 1), donors, seed
    )


@inlined
def _detail(plane: Plane, top: int, left: int, scratch: Floats) -> float32:
    """Put a tile, less its 5 x 5 means, in the first rows of `scratch`, and return its root mean square."""
    for row in range(TALL + 2 * BORDER):
        y = top + row - BORDER
        near = load(plane, y, left - 1) + load(plane, y, left) + load(plane, y, left + 1)
        store(scratch, TALL + row, 0, near + load(plane, y, left - 2) + load(plane, y, left + 2))
    power = spread(0)
    for row in range(TALL):
        near = load(scratch, TALL + row + 1, 0) + load(scratch, TALL + row + 2, 0) + load(scratch, TALL + row + 3, 0)
        mean = (near + load(scratch, TALL + row, 0) + load(scratch, TALL + row + 4, 0)) * float32(1 / 25)
        detail = load(plane, top + row, left) - mean
        store(scratch, row, 0, detail)
        power += detail * detail
    return np.sqrt(total(power) * float32(1 / (TALL * ROW)))


@inlined
def _inside(plane: Plane, top: int, left: int) -> tuple[int, int]:
    return clamp(top, BORDER, plane.shape[0] - TALL - BORDER), clamp(left, BORDER, plane.shape[1] - ROW - BORDER)


@inlined
def _change(earlier: Plane, later: Plane, top: int, left: int) -> Any:
    summed = spread(0)
    for y in range(top, top + TALL, 2):
        summed += magnitude(load(earlier, y, left) - load(later, y, left))
    return total(summed) * float32(2 / (TALL * ROW))


@kernel
def _sample(
    picture: Plane,
    earlier: Plane,
    later: Plane,
    flow: Floats,
    scale: float32,
    cell: int,
    phase: float,
    scratch: Floats,
    found: Floats,
) -> None:
    """For tiles all over the picture: their detail, that of their ends, how the frames differ, and where."""
    count = found.shape[1]
    for tile in range(count):
        spot = picture.shape[0] * tile // count, int(picture.shape[1] * (tile * 0.618034 % 1))
        top, left = _inside(picture, spot[0] - TALL // 2, spot[1] - ROW // 2)
        vector = flow[min(spot[0] // cell, flow.shape[0] - 1), min(spot[1] // cell, flow.shape[1] - 1)]
        dx, dy = vector[0] * scale, vector[1] * scale
        y, x = _inside(picture, top - int(np.rint(phase * dy)), left - int(np.rint(phase * dx)))
        first = _detail(earlier, y, x, scratch)
        y, x = _inside(picture, top + int(np.rint((1 - phase) * dy)), left + int(np.rint((1 - phase) * dx)))
        found[1, tile] = first + phase * (_detail(later, y, x, scratch) - first)
        found[0, tile], found[2, tile] = _detail(picture, top, left, scratch), _change(earlier, later, top, left)
        found[3, tile], found[4, tile] = top, left


@kernel
def _raise(
    picture: Plane,
    earlier: Plane,
    later: Plane,
    result: Plane,
    loss: Loss,
    limits: Floats,
    scratch: Floats,
) -> None:
    """No tile changes by more than the two frames differ there."""
    (strengths, gains, grain, excess, donors, seed), own, borrowed = loss, scratch[0], scratch[1]
    for row in range(BORDER, picture.shape[0] - BORDER, TALL):
        for column in range(BORDER, picture.shape[1] - BORDER, ROW):
            top, left = _inside(picture, row, column)
            strength, gain = _detail(picture, top, left, own) + float32(1e-6), gains[0]
            for index in range(1, len(gains)):
                low, high = strengths[index - 1], strengths[index] + float32(1e-3)
                gain += (gains[index] - gains[index - 1]) * clamp((strength - low) / (high - low), 0, 1)
            # Beyond the strongest class, only the same power is added.
            gain *= min(float32(1), (float32(2) * strengths[-1] / strength) ** 2)
            change, amount = _change(earlier, later, top, left), float32(0)
            if grain:
                seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
                donor = donors[(seed >> 8) % len(donors)]
                amount = min(grain, change, excess * strength)
                amount /= _detail(picture, donor[0], donor[1], borrowed) + float32(1e-3)
                amount *= (seed >> 29 & 2) - 1
            for y in range(TALL):
                raised = load(picture, top + y, left) + load(own, y, 0) * min(gain, change / strength) + limits[0]
                if grain:
                    raised += load(borrowed, TALL - 1 - y, 0) * amount
                store(result, top + y, left, clamp(raised, limits[1], limits[2]))
