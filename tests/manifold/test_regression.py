import numpy as np
import pytest
from numpy.testing import assert_allclose

from framefill.manifold.regression import linear_weights, lqr_weights, quadratic_weights


def terms(z):
    return np.stack([z[..., 0] ** 2, z[..., 1] ** 2, z[..., 0] * z[..., 1], z[..., 0], z[..., 1], z[..., 0] ** 0], -1)


def algorithm_1(points, latents, query, k_linear, n_normal, reg_linear, reg_quadratic):
    """The thesis's steps one by one, in the ambient space, for two latent dimensions."""
    mean = points.mean(axis=0)
    components = np.linalg.svd(points - mean).Vh[: 2 + n_normal]
    scores = (points - mean) @ components.T
    covariance = (query - latents[:k_linear]) @ (query - latents[:k_linear]).T
    weights = np.linalg.solve(covariance + reg_linear * np.trace(covariance) * np.eye(k_linear), np.ones(k_linear))
    tangent = weights / weights.sum() @ scores[:k_linear, :2]
    design = terms(scores[:, :2])
    coefficients = np.linalg.solve(design.T @ design + reg_quadratic * np.eye(6), design.T @ scores[:, 2:])
    return mean + np.r_[tangent, terms(tangent) @ coefficients] @ components


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("energy", [None, 0.8])
def test_gram_weights_match_the_algorithm_as_written(seed, energy):
    random = np.random.default_rng(seed)
    points, latents, query = random.normal(5, 1, (14, 30)), random.normal(size=(14, 2)), random.normal(size=2)
    variances = np.linalg.svdvals(points - points.mean(axis=0)) ** 2
    n_normal = np.argmax(variances.cumsum() / variances.sum() > energy) + 1 - 2 if energy else seed
    choice = {"energy": energy} if energy else {"n_normal": n_normal}
    weights = lqr_weights(points @ points.T, latents, query, linear=slice(7), reg_quadratic=0.5, **choice)
    assert_allclose(weights @ points, algorithm_1(points, latents, query, 7, n_normal, 1e-3, 0.5))
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("reg", [0, 1e-9])
def test_three_samples_give_the_interpolating_parabola(reg):
    assert_allclose(quadratic_weights([[-1], [0], [1]], [0.5], reg), [-1 / 8, 3 / 4, 3 / 8], atol=1e-8)


def test_linear_weights_interpolate():
    assert_allclose(linear_weights([[0], [4]], [1], 0), [0.75, 0.25])


@pytest.mark.parametrize("k", [1, 2, 4])
def test_identical_neighbours_weigh_alike(k):
    assert_allclose(lqr_weights(np.ones((k, k)), np.zeros((k, 1)), np.zeros(1)), np.full(k, 1 / k))
