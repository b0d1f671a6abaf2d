"""The whole search of one gap, from seeds to what the draft is told of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from framefill.frame import Plane
from framefill.jit.kernels import inlined, kernel
from framefill.jit.scratch import empty
from framefill.jit.simd import ROW, load, spread, store
from framefill.motion.blend_weights import UNEXPLAINED, Claims
from framefill.motion.pyramid import MARGIN, Floats
from framefill.motion.trajectories import AFTER, BEFORE, BEND_AFTER, BEND_BEFORE, CHORD, START, TRUST, UNIT
from framefill.synthesis.stages.second_search.colour import Colours
from framefill.synthesis.stages.second_search.matching import match
from framefill.synthesis.stages.second_search.seeds import SEED, Seeds, find_seeds
from framefill.synthesis.stages.second_search.splatting import claim

VOTE, TRUSTED_VOTE = 0.05, 0.15  # of a match, and what trust adds, against 1 for a patch of the optical flow
NEAR = 2  # squares round a seed in which its claim can matter


class Findings(NamedTuple):
    """The `trusted` seeds, the `trajectories` of all matches that have a vote, and their `claims`."""

    trusted: NDArray[np.void]
    trajectories: Floats
    claims: Claims


def search(
    frames: tuple[Colours, ...],
    spans: tuple[float, float],
    flows: tuple[tuple[Floats, Floats, Floats], ...],
    masks: tuple[Floats, Floats],
    scale: int,
) -> Findings | None:
    """None if there is no seed. `spans` lead to the outer frames, in intervals. `flows` are each inner frame's."""
    rows, columns, _ = flows[0][1].shape
    claims = Claims(np.zeros((2, 4, *masks[0].shape), np.uint8), np.zeros((2 * rows, 2 * columns), np.uint8))
    trusted, trajectories = np.empty(claims.near.size, SEED), np.empty((claims.near.size, ROW), float32)
    believed, voters = _search(frames, spans, flows, masks, scale, Findings(trusted, trajectories, claims))
    return Findings(trusted[:believed], trajectories[:voters], claims) if believed >= 0 else None


@kernel
def _search(frames: Any, spans: tuple[float, float], flows: Any, masks: Any, scale: int, found: Findings) -> Any:
    """Returns how many seeds are trusted and how many vote, or -1 twice."""
    (before, earlier, later, after), (back, beyond) = frames, spans
    # Without the outer frame on its side, the other one tells what is only hidden for a moment.
    own = find_seeds((earlier, later, before if back else after), flows[0], float32(back or -1 - beyond), masks)
    if not own.used:
        return -1, -1
    others = find_seeds((later, earlier, after if beyond else before), flows[1], float32(beyond or -1 - back), masks)
    believed = voters = 0
    for index in range(match(frames, spans, own, others)):
        found.trusted[believed] = seed = own.seeds[index]
        _as_trajectory(seed, spans, scale, found.trajectories[voters:])
        believed, voters = believed + (seed.trust > 0), voters + (seed.vote > 0)
    for side, seeds in enumerate((own, others)):
        _soften(seeds.unexplained, found.claims.maps[side, UNEXPLAINED])
        _mark_near(seeds, found.claims.near)
    claim(found.trusted[:believed], earlier, later, found.claims.maps)
    return believed, voters


@inlined
def _as_trajectory(seed: Any, spans: tuple[float, float], scale: int, rows: Floats) -> None:
    store(rows, 0, 0, spread(0))
    row = rows[0]
    for axis in range(2):
        chord, before, after = seed.shift[axis] * scale, seed.swerves[0, axis] * scale, seed.swerves[1, axis] * scale
        row[START + axis], row[CHORD + axis] = ((seed.y if axis else seed.x) - MARGIN) * scale, chord
        row[BEFORE + axis], row[AFTER + axis] = before - spans[0] * chord, after + (1 + spans[1]) * chord
        row[BEND_BEFORE + axis], row[BEND_AFTER + axis] = before, after
    row[UNIT], row[TRUST] = 1, seed.vote * (VOTE + TRUSTED_VOTE * seed.trust)


@inlined
def _soften(levels: Plane, soft: Plane) -> None:
    """Dilate by 3 x 3 pixels, and then blur by as many. The outer part of the margin is empty in both."""
    (height, width), edge = levels.shape, 2
    grown = empty((3, width + ROW), float32)  # the last three rows, in rotation
    for y in range(MARGIN - 2 * edge, height - edge):
        for x in range(0, width, ROW):
            most = spread(0)
            for near in range(9):
                most = max(most, load(levels, y + near // 3 - 1, min(x, width - ROW) + near % 3 - 1))
            store(grown, y % 3, min(x, width - ROW), most)
        for x in range(edge, width - ROW if y >= MARGIN - edge else 0, ROW):
            summed = spread(0)
            for near in range(9):
                summed += load(grown, near // 3, x + near % 3 - 1)
            store(soft, y - 1, x, summed * float32(1 / 9) + float32(0.5))


@inlined
def _mark_near(seeds: Seeds, near: Plane) -> None:
    rows, columns = near.shape
    for row in range(rows):
        for column in range(columns):
            if seeds.grid[row, column] >= 0:
                for y in range(max(row - NEAR, 0), min(row + NEAR + 1, rows)):
                    for x in range(max(column - NEAR, 0), min(column + NEAR + 1, columns)):
                        near[y, x] = 1
