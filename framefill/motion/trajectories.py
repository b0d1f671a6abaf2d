"""Follow each patch through four frames, and judge how far its candidate may bend.

A trajectory is one row of floats, in pixels of the picture. Offsets count from its place in the earlier frame of the
interval. Every entry is linear in the trajectory, so a weighted sum of rows is the mean trajectory times `UNIT`.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32

from framefill.jit.kernels import inlined, kernel
from framefill.jit.simd import ROW, spread, store
from framefill.motion.estimation import FlowPair
from framefill.motion.patch_matching import look_up
from framefill.motion.pyramid import Floats

# Where each (x, y) pair starts in a row: the place, its offsets in three frames, and the two bends. A bend is how far
# from the line through the inner frames the patch is in an outer one, shrunk where that is in doubt.
START, BEFORE, CHORD, AFTER, BEND_BEFORE, BEND_AFTER = range(0, 12, 2)
UNIT, TRUST = 12, 13

BEND_MISMATCH = float32(32.0)  # an outer frame that matches this badly, in levels, counts half
BEND_NOISE = float32(6.0)  # the two outer frames may disagree this much, in flow pixels per interval squared
BEND_AGREEMENT = float32(3.0)  # or by the root of this times the bend's own size
LONE_BEND = float32(0.5)  # the fraction of a bend that is kept when only one outer frame vouches for it
ROUND_TRIP = float32(12.0)  # loss of trust per squared flow pixel by which there and back misses
WORST_ROUND_TRIP = float32(16.0)

Vector = tuple[float32, float32]
Pair = tuple[Floats, Floats]


class Side(NamedTuple):
    """One frame of an interval, with its flows `inward` to the other and `outward` to its outer neighbour.

    `span` is the latent distance to that neighbour, in intervals. Without a neighbour it is 0.
    """

    inward: Floats
    outward: Floats
    span: float32


def follow(before: FlowPair | None, flow: FlowPair, after: FlowPair | None, spans: tuple[float, float]) -> Floats:
    """The trajectories of all patches of both frames of `flow`."""
    behind, beyond = before.backward if before else flow.forward, after.forward if after else flow.backward
    trajectories = np.empty((2 * flow.forward.size // 3, ROW), float32)
    spans = float(spans[0] if before else 0), float(spans[1] if after else 0)
    _follow_both((flow.forward, flow.backward), (behind, beyond), spans, flow.scale, flow.cell, trajectories)
    return trajectories


@inlined
def _agreement(bend: Vector, span: float32, other_bend: Vector, other_span: float32) -> float32:
    """From 1 where two bends mean the same acceleration, down to 0."""
    one, two = float32(1), float32(2)
    gain, other_gain = two / (span * (one + span)), two / (other_span * (one + other_span))
    size = dispute = float32(0)
    for axis in range(2):
        size += ((bend[axis] * gain + other_bend[axis] * other_gain) / two) ** 2
        dispute += (bend[axis] * gain - other_bend[axis] * other_gain) ** 2
    return one / (one + dispute / (BEND_NOISE**2 + BEND_AGREEMENT * size))


@kernel
def _follow_both(inward: Pair, outward: Pair, spans: tuple[float, float], scale: int, cell: int, found: Floats) -> None:
    for way in range(2):
        home = Side(inward[way], outward[way], float32(spans[way]))
        away = Side(inward[1 - way], outward[1 - way], float32(spans[1 - way]))
        _follow(home, away, way == 1, float32(scale), float32(cell), found[way * len(found) // 2 :])


@inlined
def _follow(home: Side, away: Side, backward: bool, scale: float32, cell: float32, trajectories: Floats) -> None:
    one, half = float32(1), float32(0.5)
    rows, columns = home.inward.shape[:2]
    for row in range(rows):
        for column in range(columns):
            dx, dy = home.inward[row, column, 0], home.inward[row, column, 1]
            landing = float32(row) + dy / cell, float32(column) + dx / cell
            behind_x, behind_y = home.outward[row, column, 0], home.outward[row, column, 1]
            beyond_x, beyond_y, beyond_mismatch = look_up(away.outward, *landing)
            return_x, return_y, _ = look_up(away.inward, *landing)

            home_bend = behind_x + home.span * dx, behind_y + home.span * dy
            away_bend = beyond_x - away.span * dx, beyond_y - away.span * dy
            home_faith = one / (one + (home.outward[row, column, 2] / BEND_MISMATCH) ** 2)
            away_faith = one / (one + (beyond_mismatch / BEND_MISMATCH) ** 2)
            if home.span and away.span:
                shrink = (home_faith + away_faith) * half * _agreement(home_bend, home.span, away_bend, away.span)
            else:
                shrink = LONE_BEND * (home_faith if home.span else away_faith)

            store(trajectories, row * columns + column, 0, spread(0))
            trajectory = trajectories[row * columns + column]
            centre = cell * (float32(column) + half) - half, cell * (float32(row) + half) - half
            behind, chord, beyond = (behind_x, behind_y), (dx, dy), (beyond_x, beyond_y)
            for axis in range(2):
                if backward:
                    trajectory[START + axis] = (centre[axis] + chord[axis]) * scale
                    trajectory[BEFORE + axis] = beyond[axis] * scale
                    trajectory[CHORD + axis] = -chord[axis] * scale
                    trajectory[AFTER + axis] = (behind[axis] - chord[axis]) * scale
                else:
                    trajectory[START + axis] = centre[axis] * scale
                    trajectory[BEFORE + axis] = behind[axis] * scale
                    trajectory[CHORD + axis] = chord[axis] * scale
                    trajectory[AFTER + axis] = (chord[axis] + beyond[axis]) * scale
                trajectory[(BEND_AFTER if backward else BEND_BEFORE) + axis] = home_bend[axis] * shrink * scale
                trajectory[(BEND_BEFORE if backward else BEND_AFTER) + axis] = away_bend[axis] * shrink * scale
            trajectory[UNIT] = one
            trajectory[TRUST] = one / (
                one + ROUND_TRIP * min((dx + return_x) ** 2 + (dy + return_y) ** 2, WORST_ROUND_TRIP)
            )
