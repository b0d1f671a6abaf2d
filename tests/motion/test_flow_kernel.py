"""The flow kernel against a plain statement of the same steps. In pictures this small, most patches meet a border."""

import numpy as np
import pytest
from clips import moving_luma
from scipy.ndimage import map_coordinates

from framefill.motion import patch_matching as m
from framefill.motion.optical_flow import _refine
from framefill.motion.pyramid import build_pyramid, unpad

PULL = 0.04


def patch(picture, y, x):
    return map_coordinates(picture, np.mgrid[:8, :8] + np.reshape([y, x], (2, 1, 1)), float, order=1, mode="nearest")


def product(one, other):
    return (one * other).mean() - m.MEAN_IGNORED * one.mean() * other.mean()


def compare(source, target, y, x, vector, claimed):
    """The difference along a vector, its size, the share of it in the picture, and the mismatch that is believed."""
    place = np.array([y + vector[1], x + vector[0]])
    difference = patch(target, *place) - patch(source, y, x)
    size = np.sqrt(product(difference, difference))
    inside = (np.minimum(place + 8, target.shape - place) / 6).clip(0, 1).prod()
    return difference, size, inside, inside * size + (1 - inside) * min(size, claimed)


def visit(source, target, y, x, vectors, neighbours):
    distinct = []
    for vector in vectors:
        if all(np.abs(vector - other)[:2].sum() >= m.SAME_VECTOR for other in distinct):
            distinct.append(vector)

    def cost(vector):
        roughness = np.minimum(np.abs(neighbours - vector[:2]).sum(axis=1), m.MOTION_EDGE).sum()
        mismatch = compare(source, target, y, x, vector, vector[2] * m.DOUBT)[3]
        return (m.NOISE + mismatch) * (1 + m.SMOOTHNESS * roughness)

    best = min(distinct, key=cost)
    difference, size, inside, believed = compare(source, target, y, x, best, best[2] + m.INHERITED_LOSS)
    slopes = [(patch(source, y + i, x + j) - patch(source, y - i, x - j)) / 2 for i, j in ((0, 1), (1, 0))]
    trust, apart = inside / (size + m.NOISE) ** 2, best[:2] - neighbours
    pulls = PULL / (1 + (apart**2).sum(axis=1) / m.PULL_REACH**2)
    system = trust * np.array([[product(a, b) for a in slopes] for b in slopes]) + (m.DAMPING + pulls.sum()) * np.eye(2)
    step = np.linalg.solve(system, trust * np.array([product(a, difference) for a in slopes]) + pulls @ apart)
    return *(best[:2] - step.clip(-1, 1)), believed


def reversed_flow(opposite, flow, cell):
    found = flow.copy()
    found[..., 2] = m.UNKNOWN
    for row, column in np.ndindex(flow.shape[:2]):
        dx, dy, mismatch = opposite[row, column]
        y, x = np.floor([row + dy / cell + 0.5, column + dx / cell + 0.5]).astype(int)
        if 0 <= y < flow.shape[0] and 0 <= x < flow.shape[1] and mismatch < found[y, x, 2]:
            found[y, x] = -dx, -dy, mismatch
    return found


def searched_vector(source, target, y, x, vector):
    top, left = round(vector[1]) - 8, round(vector[0]) - 8
    rows, columns = np.arange(23) + y + top, np.arange(23) + x + left
    around = target[np.ix_(rows.clip(0, target.shape[0] - 1), columns.clip(0, target.shape[1] - 1))]
    differences = np.lib.stride_tricks.sliding_window_view(around, (8, 8)) - patch(source, y, x)
    costs = (differences**2).mean(axis=(2, 3)) - m.MEAN_IGNORED * differences.mean(axis=(2, 3)) ** 2
    down, along = np.unravel_index(costs.argmin(), costs.shape)
    return np.array([left + along, top + down, m.UNKNOWN])


def refined(pictures, coarse, shape, cell, sweeps, searched):
    places = (np.indices(shape) * cell + (cell - 1) / 2 - 3) / 8
    flows = [
        np.dstack([map_coordinates(part, places, float, order=1, mode="nearest") for part in flow.transpose(2, 0, 1)])
        * (2, 2, 1)
        for flow in coarse
    ]

    def near(flow, row, column, offsets):
        return np.array([flow[tuple(np.clip([row + i, column + j], 0, np.subtract(shape, 1)))] for i, j in offsets])

    for turn, way in np.ndindex(sweeps, 2):
        source, target, flow = pictures[way], pictures[1 - way], flows[way]
        heading, reverse = (-1) ** (turn + way), reversed_flow(flows[1 - way], flow, cell)
        for row, column in list(np.ndindex(shape))[::heading]:
            y, x = (index * cell - (8 - cell) // 2 for index in (row, column))
            vectors = [*near(flow, row, column, heading * np.array([(0, 0), (-1, 0), (0, -1), (3, 0), (0, 3)]))]
            vectors.append(reverse[row, column])
            if searched and turn == 0:
                vectors.append(searched_vector(source, target, y, x, flow[row, column]))
            neighbours = near(flow, row, column, [(-1, 0), (1, 0), (0, -1), (0, 1)])[:, :2]
            flow[row, column] = visit(source, target, y, x, vectors, neighbours)
    return np.array(flows)


@pytest.mark.parametrize(("bits", "cell", "searched"), [(8, 4, True), (16, 4, False), (8, 6, False), (16, 8, True)])
def test_a_level_is_refined_as_stated(bits, cell, searched):
    rng, peak = np.random.default_rng(cell), 2**bits - 1
    lumas = (moving_luma(2, 21, 30, step=3.4) + rng.uniform(-2, 2, (2, 21, 30))) * (peak / 255)
    pair = tuple(build_pyramid(luma.astype(f"uint{bits}"), peak, 0).largest for luma in lumas)
    coarse = rng.uniform((-2, -1, 0), (2, 1, 9), (2, 3, 4, 3)).astype(np.float32)
    flows = np.empty((2, -(-21 // cell), -(-30 // cell), 3), np.float32)

    _refine(pair, coarse, flows, cell, 2, searched, np.float32(PULL))

    expected = refined([unpad(level) for level in pair], coarse, flows.shape[1:3], cell, 2, searched)
    np.testing.assert_allclose(flows, expected, atol=0.02)
