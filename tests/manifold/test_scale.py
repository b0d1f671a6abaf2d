import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import PolynomialFeatures

from framefill import LBF, LQR, MKSVD, MLBF, IsomapLQR, LinearReconstruction
from framefill.manifold.regression import quadratic_weights

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
at_any_scale = pytest.mark.parametrize("scale", [1e-200, 1e-100, 1e-8, 1e8, 1e100, 1e200])

LATENTS = np.sort(np.random.default_rng(0).uniform(0, 3, 60))[:, None]
QUERIES = np.linspace(0.2, 2.8, 9)[:, None]


def arc(latents):
    return np.c_[np.cos(latents), np.sin(latents), latents / 3]


@at_any_scale
@pytest.mark.parametrize(
    "model",
    [LinearReconstruction(), *(LQR(n_normal=1, reg_quadratic=0, neighbors=n) for n in ("latent", "ambient"))],
    ids=repr,
)
def test_reconstruction(model, scale):
    plain, scaled = (clone(model).fit(LATENTS / s, arc(LATENTS) * s) for s in (1, scale))
    assert_allclose(scaled.predict(QUERIES / scale) / scale, plain.predict(QUERIES), atol=1e-9)
    assert scaled.score(QUERIES / scale, arc(QUERIES) * scale) == pytest.approx(plain.score(QUERIES, arc(QUERIES)))


@pytest.mark.parametrize(("scale", "ordinary"), [(1e-200, 1e-4), (1e200, 1e6)])
def test_a_ridge_in_the_points_own_units_reaches_its_limit(scale, ordinary):
    far, near = (LQR(n_normal=1).fit(LATENTS, arc(LATENTS) * s).predict(QUERIES) / s for s in (scale, ordinary))
    assert_allclose(far, near, atol=1e-6)


@at_any_scale
def test_isomap(scale):
    model, new = IsomapLQR(n_neighbors=10, n_components=1, n_normal=1, reg_quadratic=0), arc(QUERIES)
    plain, scaled = (clone(model).fit(arc(LATENTS) * s) for s in (1, scale))
    assert_allclose(scaled.embedding_ / scale, plain.embedding_, atol=1e-9)
    assert_allclose(scaled.transform(new * scale) / scale, latents := plain.transform(new), atol=1e-9)
    assert_allclose(scaled.inverse_transform(latents * scale) / scale, plain.inverse_transform(latents), atol=1e-9)
    assert scaled.residual_variance_ == pytest.approx(plain.residual_variance_)


@at_any_scale
@pytest.mark.parametrize("model", [LBF(3), MLBF(3, locality=0.05), MKSVD(3), MKSVD(3, init="k-means")], ids=repr)
def test_flats(model, scale):
    new = arc(QUERIES)
    plain, scaled = (clone(model).set_params(random_state=0).fit(arc(LATENTS) * s) for s in (1, scale))
    assert adjusted_rand_score(scaled.labels_, plain.labels_) == 1
    assert_allclose(scaled.project(new * scale) / scale, plain.project(new), atol=1e-9)
    assert (scaled.error_ / scale, scaled.score(new * scale) / scale) == pytest.approx((plain.error_, plain.score(new)))


@at_any_scale
def test_a_tolerance_and_the_errors_are_in_the_points_units(scale):
    plain, scaled = (MLBF(tolerance=0.03 * s, random_state=0).fit(arc(LATENTS) * s) for s in (1, scale))
    assert scaled.n_flats_ == plain.n_flats_ > 1
    assert scaled.errors_[-1] / scale == pytest.approx(plain.errors_[-1])


@pytest.mark.parametrize("reg", [1e-6, 1, 100])
@pytest.mark.parametrize(("count", "dim"), [(4, 1), (4, 2), (14, 2)])
def test_the_scaled_fit_is_plain_ridge_regression(count, dim, reg):
    places = np.random.default_rng(0).normal(0, 30, (5, count + 1, dim))
    coordinates, query = places[:, 1:], places[:, 0]
    terms = PolynomialFeatures(2).fit_transform
    ridge = Ridge(reg, fit_intercept=False, solver="svd")
    expected = [ridge.fit(terms(few[1:]), np.eye(count)).predict(terms(few[:1]))[0] for few in places]
    assert_allclose(quadratic_weights(coordinates / 64, query / 64, reg, unit=64), expected, atol=1e-7)
