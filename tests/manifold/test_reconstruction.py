import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ortho_group
from sklearn.datasets import make_s_curve

from framefill import LQR, IsomapLQR, LinearReconstruction

METHODS = [LQR(), LQR(neighbors="ambient"), LinearReconstruction()]


def curved(latents):
    return 10 * np.c_[latents, np.sin(2 * latents).sum(axis=1), np.cos(latents).prod(axis=1)]


@pytest.mark.parametrize("neighbors", ["latent", "ambient"])
@pytest.mark.parametrize("seed", range(12))
def test_flat_data_is_exact_up_to_the_regularisation(neighbors, seed):
    random = np.random.default_rng(seed)
    dim = 1 + seed % 4
    latents, queries = random.uniform(-1, 1, (80, dim)), random.uniform(-0.8, 0.8, (20, dim))
    mapping, shift = random.normal(size=(dim, 9)), random.normal(0, 100, 9)
    for reg in 1e-5, 1e-7, 1e-9:
        found = LQR(reg_linear=reg, neighbors=neighbors).fit(latents, latents @ mapping + shift).predict(queries)
        assert_allclose(found, queries @ mapping + shift, rtol=0, atol=1000 * reg)


@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize("seed", range(6))
def test_rotating_and_moving_either_space_moves_the_result_alike(method, seed):
    random = np.random.default_rng(seed)
    latents, queries = random.uniform(-1, 1, (100, 2)), random.uniform(-1, 1, (20, 2))
    turn, shift = ortho_group.rvs(4, random_state=seed), random.normal(0, 1000, 4)
    latent_turn = ortho_group.rvs(2, random_state=seed)
    plain = method.fit(latents, curved(latents)).predict(queries)
    moved = method.fit(latents @ latent_turn + 7, curved(latents) @ turn + shift).predict(queries @ latent_turn + 7)
    assert_allclose(moved, plain @ turn + shift, rtol=0, atol=1e-7)


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_repeated_points_change_nothing(method):
    latents, queries = np.random.default_rng(0).uniform(-1, 1, (2, 40, 2))
    repeated = np.repeat(latents, 20, axis=0)
    once = method.fit(latents, curved(latents)).predict(queries)
    assert_allclose(method.fit(repeated, curved(repeated)).predict(queries), once)


@pytest.mark.parametrize("method", METHODS, ids=repr)
def test_far_queries_fall_back_to_the_nearest_points(method):
    latents = np.linspace(0, 1, 50)[:, None]
    found = method.fit(latents, curved(latents)).predict([[-1e9], [1e9]])
    assert_allclose(found, curved(latents[[0, -1]]), atol=1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"k_tangent": 11}, "k_tangent=11 needs as many distinct"),
        ({"k_linear": 11}, "k_linear=11 needs as many distinct"),
        ({"k_tangent": 1}, "k_tangent must be an integer of at least 2"),
        ({"n_normal": -1}, "n_normal"),
        ({"energy": 99}, "energy must be a finite number from 0 to 1"),
        ({"reg_linear": np.nan}, "reg_linear"),
        ({"reg_quadratic": -1}, "reg_quadratic"),
        ({"neighbors": "time"}, "'latent' or 'ambient'"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    latents = np.arange(10.0)[:, None]
    with pytest.raises(ValueError, match=message):
        LQR(**parameters).fit(latents, curved(latents))


def test_nan_among_the_points_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        LQR().fit([[0], [1], [2]], [[0, 0], [1, np.nan], [2, 2]])


def test_images_need_little_more_memory_than_the_result():
    latents = np.linspace(0, 1, 100)[:, None]
    images = np.sin(latents * np.linspace(0, 3, 100_000)).astype(np.float32)
    lqr = LQR().fit(latents, images)
    tracemalloc.start()
    found = lqr.predict(latents)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * images.nbytes
    assert_allclose(found, images, atol=0.05)


def test_isomap_finds_its_way_back_to_unseen_points():
    points = make_s_curve(700, random_state=0)[0]
    model = IsomapLQR(n_neighbors=10).fit(points[:600])
    distances = np.linalg.norm(model.inverse_transform(model.transform(points[600:])) - points[600:], axis=1)
    assert distances.mean() < 0.06
    assert model.score(points[600:]) == pytest.approx(-np.mean(distances**2))
    assert model.residual_variance_ < 0.01


def test_isomap_counts_repeated_points_once():
    points = curved(np.linspace(0, 2, 30)[:, None])
    model = IsomapLQR(n_neighbors=2, n_components=1)
    assert_allclose(model.fit_transform(np.repeat(points, 8, axis=0))[::8], model.fit_transform(points))
    with pytest.raises(ValueError, match="3 distinct points"):
        model.fit(np.ones((20, 3)))
