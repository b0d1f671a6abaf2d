from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator
from sklearn.manifold import Isomap

from framefill.manifold.embedding import embed, phase_curve


@pytest.mark.parametrize("seed", range(5))
def test_embedding_equals_isomap_on_the_graph_of_neighbours_in_time(seed):
    distances = np.random.default_rng(seed).exponential(3, 30).tolist()
    edges = np.add(distances, np.median(distances) / 4 + 1e-3)
    unlinked = 10 * sum(edges)
    graph = np.full((31, 31), unlinked)
    np.fill_diagonal(graph, 0)
    for i, length in enumerate(edges):
        graph[i, i + 1] = graph[i + 1, i] = length
    isomap = Isomap(n_neighbors=None, radius=unlinked / 2, n_components=1, metric="precomputed", eigen_solver="dense")
    expected = isomap.fit_transform(graph)[:, 0]
    assert np.allclose(embed(distances), np.abs(expected - expected[0]))


@pytest.mark.parametrize("distances", [[0.0], [0.0, 0.0, 0.0], [4.0, 0.0, 4.0]])
def test_still_frames_stay_apart(distances):
    assert np.all(np.diff(embed(distances)) > 0)


@pytest.mark.parametrize("rising", [True, False])
@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_phase_follows_scipys_monotone_cubic(count, rising):
    rng = np.random.default_rng(count)
    for _ in range(40):
        times = list(accumulate(Fraction(int(ticks), 100) for ticks in rng.integers(1, 20, count)))
        latents = np.cumsum(rng.exponential(1, count) if rising else rng.normal(size=count))
        cubic = PchipInterpolator([float(time) for time in times], latents)
        for left in range(count - 1):
            time = times[left] + (times[left + 1] - times[left]) * Fraction(int(rng.integers(11)), 10)
            expected = (cubic(float(time)) - latents[left]) / (latents[left + 1] - latents[left])
            assert phase_curve(times, latents.tolist(), left)(time) == pytest.approx(expected, abs=1e-9)


def test_phase_follows_time_between_equal_latents():
    times = [Fraction(n) for n in range(4)]
    assert phase_curve(times, [0.0, 1.0, 1.0, 2.0], 1)(Fraction(5, 4)) == 0.25
