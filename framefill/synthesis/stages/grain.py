"""Give a new frame the fine detail of its neighbours.

Mixing two frames halves the power of their grain, and softens whatever differs a little between them. Tiles of the
new picture are compared with the same places of the two frames. Lost grain is borrowed from the picture's plainest
tiles, since an encoder would predict stronger grain of the same pattern and drop the difference. Any other loss is
made up by raising each tile's own detail.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy import float32

from framefill.frame import Plane, Planes
from framefill.jit.kernels import inlined, kernel, subroutine
from framefill.jit.simd import ROW, clamp, load, magnitude, spread, store, total
from framefill.motion.pyramid import MARGIN, Floats, brightness, pad
from framefill.motion.warp import limits_of
from framefill.synthesis.stages.grain_loss import CHANGE, FACTS, LEFT, OWN, TOP, WANTED, Loss, Synthesis, measure_loss
from framefill.synthesis.stages.stage import Draft, Stage, log

TALL, BORDER = 8, 2  # a tile's rows, and how far the filter that finds detail reads beyond it
SAMPLED_TILES = 320
_SCRATCH_SHAPE = (2 * TALL + 2 * BORDER, ROW)


class Grain(Stage):
    def apply(self, planes: Planes, draft: Draft) -> Planes:
        """Only brightness is changed: the first plane, or all three of RGB."""
        interval, fit, phase = draft.references.interval, draft.references.fit, float(draft.phase)
        layout, flow = fit.earlier.frame.layout, fit.flow
        if min(planes[0].shape) < 2 * ROW or layout.alpha or not 0 < phase < 1:  # Colour must stay in step with alpha.
            return planes
        picture, sources = (
            pad(brightness(replace(fit.earlier.frame, planes=planes))),
            (fit.earlier.luma, fit.later.luma),
        )
        tiles, is_refined = (
            _sample((picture, *sources), flow.forward, flow.scale, flow.cell, phase),
            "refiner" in interval.stages,
        )
        if not (loss := measure_loss(tiles, Synthesis(phase, layout.peak / 255, interval.is_slow_motion, is_refined))):
            return planes
        log(draft.references, "grain: raises the detail, and adds %.1f", loss.grain)
        excess, limits = float32(3**0.5 if is_refined else 1), limits_of(picture.dtype, layout.peak)
        for plane, given in (
            [(plane, pad(plane)) for plane in planes[:3]] if layout.family == "rgb" else [(planes[0], picture)]
        ):
            _raise((given, *sources), plane, loss, tiles, excess, limits)
        return planes


@subroutine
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
    """The nearest tile whose filter stays within the padded plane's picture."""
    edge = MARGIN + BORDER
    return clamp(top, edge, plane.shape[0] - TALL - edge), clamp(left, edge, plane.shape[1] - ROW - edge)


@inlined
def _change(earlier: Plane, later: Plane, top: int, left: int) -> Any:
    summed = spread(0)
    for y in range(top, top + TALL, 2):
        summed += magnitude(load(earlier, y, left) - load(later, y, left))
    return total(summed) * float32(2 / (TALL * ROW))


@kernel
def _sample(lumas: Planes, flow: Floats, scale: int, cell: int, phase: float) -> Floats:
    """Measure tiles all over the padded picture, which comes before the two frames."""
    (picture, earlier, later), side = lumas, scale * cell
    found, scratch = np.empty((FACTS, SAMPLED_TILES), float32), np.empty(_SCRATCH_SHAPE, float32)
    height, width = picture.shape[0] - 2 * MARGIN, picture.shape[1] - 2 * MARGIN
    for tile in range(SAMPLED_TILES):
        spot = height * tile // SAMPLED_TILES, int(width * (tile * 0.618034 % 1))
        top, left = _inside(picture, MARGIN + spot[0] - TALL // 2, MARGIN + spot[1] - ROW // 2)
        vector = flow[min(spot[0] // side, flow.shape[0] - 1), min(spot[1] // side, flow.shape[1] - 1)]
        dx, dy = vector[0] * scale, vector[1] * scale
        y, x = _inside(picture, top - int(np.rint(phase * dy)), left - int(np.rint(phase * dx)))
        first = _detail(earlier, y, x, scratch)
        y, x = _inside(picture, top + int(np.rint((1 - phase) * dy)), left + int(np.rint((1 - phase) * dx)))
        found[WANTED, tile] = first + phase * (_detail(later, y, x, scratch) - first)
        found[OWN, tile], found[CHANGE, tile] = _detail(picture, top, left, scratch), _change(earlier, later, top, left)
        found[TOP, tile], found[LEFT, tile] = top, left
    return found


@kernel
def _raise(lumas: Planes, result: Plane, loss: Loss, tiles: Floats, excess: float32, limits: Floats) -> None:
    """No tile changes by more than the two frames differ there, or gets more grain than `excess` times its detail."""
    (strengths, gains, grain, donors), (picture, earlier, later), summed = loss, lumas, 0.0
    for strength in tiles[OWN]:
        summed += strength
    own, borrowed = np.empty(_SCRATCH_SHAPE, float32), np.empty(_SCRATCH_SHAPE, float32)
    seed = int(summed * 100)  # From the picture, so that every run agrees.
    for row in range(BORDER, result.shape[0] - BORDER, TALL):
        for column in range(BORDER, result.shape[1] - BORDER, ROW):
            top, left = _inside(picture, MARGIN + row, MARGIN + column)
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
                amount /= _detail(picture, int(tiles[TOP, donor]), int(tiles[LEFT, donor]), borrowed) + float32(1e-3)
                amount *= (seed >> 29 & 2) - 1
            for y in range(TALL):
                raised = load(picture, top + y, left) + load(own, y, 0) * min(gain, change / strength) + limits[0]
                if grain:
                    raised += load(borrowed, TALL - 1 - y, 0) * amount
                store(result, top + y - MARGIN, left - MARGIN, clamp(raised, limits[1], limits[2]))
