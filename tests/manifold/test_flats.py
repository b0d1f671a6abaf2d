import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from experiments import datasets
from framefill import LBF, MKSVD, MLBF
from framefill.manifold.flat import neighborhood_size
from framefill.manifold.mksvd import neighbor_graph

MODELS = [LBF, MLBF, MKSVD]


def squared_error(model, points):
    return np.square(model.project(points) - points).sum()


@pytest.mark.parametrize("model", [LBF, MLBF])
@pytest.mark.parametrize("options", [{}, {"n_init": 1, "refine": False, "step": 1}, {"locality": 0.1}], ids=str)
@pytest.mark.parametrize("seed", range(6))
def test_error_never_rises_from_pass_to_pass(model, options, seed):
    points = np.random.default_rng(seed).normal(size=(60, 3 + seed)).cumsum(axis=0)
    fitted = model(3 + seed % 3, dim=1 + seed % 2, random_state=seed, **options).fit(points)
    assert (np.diff(fitted.errors_) <= 1e-12).all()
    assert fitted.errors_[-1] < fitted.errors_[0]
    costs = [flat.costs(points, fitted.locality) for flat in fitted.flats_]
    assert fitted.errors_[-1] == pytest.approx(np.min(costs, axis=0).mean())


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_features", [3, 500])
def test_a_union_of_flats_is_recovered_and_survives_encoding(model, n_features):
    random = np.random.default_rng(0)
    parts = [random.normal(size=(40, 2)) @ random.normal(size=(2, n_features)) + 10 * i for i in range(3)]
    points = np.vstack(parts)
    fitted = model(3, dim=2, random_state=0).fit(points)
    labels, coordinates = fitted.encode(points)
    assert adjusted_rand_score(np.repeat(range(3), 40), labels) == 1
    assert (labels.dtype, coordinates.shape) == (np.uint8, (120, 2))
    assert_array_equal(labels, fitted.labels_)
    assert_allclose(fitted.decode(labels, coordinates), points, atol=1e-8)


@pytest.mark.parametrize("model", MODELS)
def test_flats_of_mixed_dimension(model):
    points = datasets.plane_and_line()
    fitted = model(dim=[1, 2], random_state=0).fit(points)
    dims = np.array([flat.dim for flat in fitted.flats_])[fitted.labels_]
    assert np.mean(dims == np.repeat([2, 1], [200, 100])) > 0.95
    assert np.linalg.norm(fitted.project(points) - points, axis=1).mean() == pytest.approx(fitted.error_)


@pytest.mark.parametrize("model", MODELS)
def test_a_subsample_serves_all_points(model):
    x = np.random.default_rng(0).uniform(-1, 1, 50_000)
    fitted = model(2, max_samples=100, random_state=0).fit(np.c_[x, abs(x)])
    assert adjusted_rand_score(x > 0, fitted.labels_) > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_repeated_points(model):
    assert model(3, random_state=0).fit(np.ones((20, 2))).n_flats_ == 1
    assert model(2, random_state=0).fit(np.repeat([[x, abs(x)] for x in range(-5, 6)], 10, axis=0)).error_ < 1e-9


@pytest.mark.parametrize("step", [1, None])
def test_beta_stops_at_the_corner_even_after_repeats(step):
    path = np.array([(0, 0)] * 5 + [(x, 0) for x in range(1, 21)] + [(20, y) for y in range(1, 20)], float)
    assert (25 if step else 21) <= neighborhood_size(path, 1, step) <= 25


def test_locality_keeps_each_flat_in_one_piece():
    def pieces(locality):
        return 1 + np.count_nonzero(np.diff(MLBF(7, locality=locality, random_state=0).fit_predict(datasets.spike())))

    assert pieces(0.05) == 7 < pieces(0)


@pytest.mark.parametrize("tolerance", [5, 0.1, 0.03, 0.015])
def test_tolerance_takes_the_fewest_flats(tolerance):
    fitted = MLBF(tolerance=tolerance, random_state=0).fit(datasets.parabola())
    assert fitted.error_ <= tolerance
    assert fitted.n_flats_ == 1 or MLBF(fitted.n_flats_ - 1, random_state=0).fit(datasets.parabola()).error_ > tolerance


def test_rounding_error_is_within_a_tolerance_of_zero():
    x = np.linspace(-3, 3, 121)
    assert MLBF(tolerance=0, random_state=0).fit(np.c_[x, abs(x)]).n_flats_ == 2


def test_a_tolerance_out_of_reach_warns():
    with pytest.warns(ConvergenceWarning, match="3 flats do not reach"):
        assert MLBF(3, tolerance=1e-6, random_state=0).fit(datasets.parabola()).n_flats_ == 3


def test_each_improvement_lowers_the_error():
    steps = [{"n_init": 1, "refine": False}, {"refine": False, "combine": False}, {"refine": False}, {}]
    errors = [MLBF(9, dim=2, random_state=0, **options).fit(datasets.paraboloid()).error_ for options in steps]
    assert errors[0] >= errors[1] > errors[2] > errors[3]


def test_mksvd_moves_a_misplaced_boundary_to_the_corner():
    x = np.linspace(-1, 1, 60)
    assert_array_equal(MKSVD(init=x > 0.4).fit_predict(np.c_[x, abs(x)]), x > 0)


@pytest.mark.parametrize("init", ["k-means", "mlbf"])
def test_mksvd_sweeps_never_raise_the_squared_error(init):
    points = datasets.noisy_parabola(0)
    errors = [squared_error(MKSVD(5, init=init, max_iter=n, random_state=0).fit(points), points) for n in range(4)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < errors[0]


def test_the_boundary_penalty_shortens_boundaries():
    points = datasets.noisy_parabola(0)
    starts, ends = neighbor_graph(points, 8).nonzero()
    free, priced = (MKSVD(7, boundary_penalty=penalty, random_state=0).fit_predict(points) for penalty in (0, 10))
    assert np.sum(priced[starts] != priced[ends]) < np.sum(free[starts] != free[ends])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MLBF(200), "n_samples=121 is too few"),
        (MLBF(0), "n_flats must be"),
        (MLBF(dim=2), "dim=2 must be less than n_features=2"),
        (MLBF(3, dim=[0, 1]), "one dimension for each"),
        (MLBF(dim=[0, 1], tolerance=1), "flats of one dimension"),
        (MLBF(locality=2), "locality"),
        (LBF(5, n_candidates=4), "n_candidates must be an integer of at least 5"),
        (MKSVD(init="random"), "init must be"),
        (MKSVD(init=[0, 1]), "each of the 121 points"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(datasets.parabola())


@pytest.mark.parametrize(("labels", "coordinates"), [([2], [[0]]), ([-1], [[0]]), ([0], [[0, 0]]), ([0], [[np.nan]])])
def test_a_wrong_code_is_refused(labels, coordinates):
    with pytest.raises(ValueError, match=r"labels|coordinates"):
        MLBF(2, random_state=0).fit(datasets.parabola()).decode(labels, coordinates)
