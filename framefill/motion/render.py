"""Make a new frame from its tiles' paths, one row of tiles at a time so that the sums stay in the cache."""

import numpy as np
from numpy import float32

from framefill.frame import Planes
from framefill.motion import painting, weighing
from framefill.motion.lanes import kernel
from framefill.motion.painting import Canvas, finish, make_canvas, paint
from framefill.motion.paths import STRIDE, SUPPORT, TILE
from framefill.motion.pyramid import Floats
from framefill.motion.stacks import split_planes
from framefill.motion.step import Prepared
from framefill.motion.weighing import Guide, weigh

NEGLIGIBLE = float32(0.02)  # a path that weighs less than this share of its tile so far is not painted


def _shrink(full: int, reduced: int) -> int:
    return next(step for step in (1, 2, 4, 8) if -(-full // step) == reduced)


def render(earlier: Prepared, later: Prepared, guide: Guide, paths: Floats, share: float) -> Planes:
    planes, peak = list(earlier.frame.planes), earlier.frame.layout.peak
    height, width = planes[0].shape
    canvases = []
    for first, second in zip(earlier.stacks, later.stacks, strict=True):
        shape = planes[first.indices[0]].shape
        shrink = _shrink(height, shape[0]), _shrink(width, shape[1])
        canvases.append(make_canvas(first.samples, second.samples, len(first.indices), peak, shrink, guide.scale))
    scratch = (np.empty(shape, float32) for shape in ((2 * TILE, TILE), weighing.SCRATCH_SHAPE, painting.SCRATCH_SHAPE))
    # Always a pair, so that one compiled kernel serves frames with and without chroma.
    _render(guide, paths, float32(share), (canvases[0], canvases[-1]), len(canvases), *scratch)
    for canvas, (_, indices) in zip(canvases, earlier.stacks, strict=True):
        painted = split_planes(canvas.picture, planes[indices[0]].shape, len(indices))
        for index, plane in zip(indices, painted, strict=True):
            planes[index] = plane
    return tuple(planes)


@kernel
def _render(
    guide: Guide,
    paths: Floats,
    share: float32,
    canvases: tuple[Canvas, Canvas],
    count: int,
    weights: Floats,
    weighing_scratch: Floats,
    painting_scratch: Floats,
) -> None:
    for row in range(paths.shape[0]):
        for column in range(paths.shape[1]):
            painted = float32(0)
            for rank in range(paths.shape[2]):
                path = paths[row, column, rank]
                if not path[SUPPORT]:
                    break
                weight = weigh(guide, (row - 1) * STRIDE, (column - 1) * STRIDE, path, share, weighing_scratch, weights)
                if weight >= NEGLIGIBLE * painted:
                    painted += weight
                    for index in range(count):
                        paint(canvases[index], row, column, path, weights, painting_scratch)
        for index in range(count):
            finish(canvases[index], row)
