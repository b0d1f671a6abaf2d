"""The kernels that follow patches and elect candidates, against plain statements of the same formulas."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from framefill.motion import candidates as p
from framefill.motion import trajectories as t
from framefill.motion.estimation import FlowPair

SHAPE, CELL, SCALE = (5, 7), 6, 2


def random_step(rng, reach):
    forward, backward = rng.uniform((-reach, -reach, 0), (reach, reach, 40), (2, *SHAPE, 3)).astype(np.float32)
    return FlowPair(forward, backward, SCALE, CELL, 1.0)


def seen_from(inward, outward, span, returning, onward, far_span):
    """A frame's patches in the four frames, their own outer one first, with both bends and their trust."""
    start = np.dstack(np.indices(SHAPE)[::-1]) * CELL + (CELL - 1) / 2
    places = np.indices(SHAPE) + inward.transpose(2, 0, 1)[1::-1] / CELL
    back, beyond = (
        np.dstack([map_coordinates(flow[..., part], places, order=1, mode="nearest") for part in range(3)])
        for flow in (returning, onward)
    )
    chord = inward[..., :2]
    bends = outward[..., :2] + span * chord, beyond[..., :2] - far_span * chord
    faiths = [1 / (1 + (flow[..., 2:] / t.BEND_MISMATCH) ** 2) for flow in (outward, beyond)]
    if span and far_span:
        near, far = (2 * bend / (length * (1 + length)) for bend, length in zip(bends, (span, far_span), strict=True))
        dispute, size = (np.sum(vector**2, axis=2, keepdims=True) for vector in (near - far, (near + far) / 2))
        shrink = np.mean(faiths, axis=0) / (1 + dispute / (t.BEND_NOISE**2 + t.BEND_AGREEMENT * size))
    else:
        shrink = t.LONE_BEND * faiths[0 if span else 1]
    miss = np.minimum(np.sum((chord + back[..., :2]) ** 2, axis=2), t.WORST_ROUND_TRIP)
    positions = [start + outward[..., :2], start, start + chord, start + chord + beyond[..., :2]]
    return positions, [bend * shrink for bend in bends], 1 / (1 + t.ROUND_TRIP * miss)


@pytest.mark.parametrize("spans", [(1, 1), (0.4, 2.5), (0, 1.5)])
def test_tracks_are_as_stated(spans):
    before, step, after = (random_step(np.random.default_rng(seed), 9) for seed in range(3))
    earlier = step.forward, before.backward if spans[0] else step.forward, spans[0]
    later = step.backward, after.forward, spans[1]

    trajectories = t.follow(before if spans[0] else None, step, after, spans).reshape(2, *SHAPE, -1)

    for found, sides, way in zip(trajectories, (earlier + later, later + earlier), (1, -1), strict=True):
        positions, bends, trust = seen_from(*sides)
        first, start, end, last = positions[::way]
        expected = np.dstack([start, first - start, end - start, last - start, *bends[::way]]) * SCALE
        np.testing.assert_allclose(found[..., : t.UNIT], expected, atol=1e-3)
        np.testing.assert_allclose(found[..., t.TRUST], trust, rtol=1e-3)


def elected(trajectories, coefficients, shape, most):
    def pair(trajectory, start):
        return trajectory[start : start + 2]

    def travel(trajectory):
        return np.dot(coefficients, [pair(trajectory, start) for start in (t.CHORD, t.BEND_BEFORE, t.BEND_AFTER)])

    tiles = defaultdict(list)

    def vote(trajectory, place, strength):
        place = place[::-1] / (p.STRIDE * SCALE)
        for tile in np.floor(place).astype(int) + np.array([(0, 0), (0, 1), (1, 0), (1, 1)]):
            sums, added = tiles[tuple(tile)], trajectory * strength * np.prod(1.001 - np.abs(place - tile))
            for summed in sums:
                if np.abs(pair(summed / summed[t.UNIT] - trajectory, t.CHORD)).sum() < p.SAME_MOTION * SCALE:
                    summed += added
                    break
            else:
                if len(sums) < p.CLUSTERS:
                    sums.append(added)
                else:
                    sums[np.argmin([summed[t.UNIT] for summed in sums])] = added

    for index, trajectory in enumerate(trajectories.astype(float)):
        now = pair(trajectory, t.START) + travel(trajectory)
        home = pair(trajectory, t.START) + pair(trajectory, t.CHORD) * (index >= len(trajectories) // 2)
        vote(trajectory, now, trajectory[t.TRUST])
        if np.abs(now - home).sum() > 2 * SCALE:
            vote(trajectory, home, p.HOME_VOTE)

    candidates = np.zeros((*shape, most, p.SUPPORT + 1))
    candidates[..., 0, p.SUPPORT] = p.HOME_VOTE
    for tile in np.ndindex(shape):
        ranked = sorted(tiles[tile], key=lambda summed: -summed[t.UNIT])[:most]
        for rank, summed in enumerate(s for s in ranked if s[t.UNIT] >= p.LEAST_SUPPORT * ranked[0][t.UNIT]):
            mean = summed / summed[t.UNIT]
            belief = 1 / (1 + p.JITTER**2 / np.sum(pair(mean, t.CHORD) ** 2))
            offsets = np.array([pair(mean, t.BEFORE), (0, 0), pair(mean, t.CHORD) * belief, pair(mean, t.AFTER)])
            candidates[tile][rank] = *(offsets - travel(mean) * belief).ravel(), summed[t.UNIT]
    return candidates


@pytest.mark.parametrize("reach", [0.5, 3, 30])
def test_paths_are_elected_as_stated(reach):
    steps = (random_step(np.random.default_rng(seed), reach) for seed in range(3))
    trajectories, coefficients = t.follow(*steps, (1, 1)), p.PathCoefficients(*np.float32([0.3, -0.07, -0.03]))
    trajectories[:, :2] += np.random.default_rng(0).random(
        (len(trajectories), 2)
    )  # On a regular grid, votes would tie.

    candidates = p.choose_candidates(trajectories, coefficients, (30, 41), SCALE, 3)

    np.testing.assert_allclose(
        candidates, elected(trajectories, coefficients, candidates.shape[:2], 3), rtol=2e-3, atol=1e-3
    )
