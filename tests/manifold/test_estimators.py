import doctest
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from experiments import datasets, flats, lqr
from framefill import LBF, LQR, MKSVD, MLBF, IsomapLQR, LinearReconstruction


@pytest.mark.filterwarnings("ignore:The number of connected components", "ignore::scipy.sparse.SparseEfficiencyWarning")
@pytest.mark.parametrize("estimator", [LQR, LinearReconstruction, IsomapLQR, LBF, MLBF, MKSVD])
def test_scikit_learns_checks(estimator):
    check_estimator(estimator(), on_skip=None)


@pytest.mark.parametrize(
    ("estimator", "name", "worse", "better"),
    [
        (LQR(reg_quadratic=1e-6), "n_normal", 0, 1),
        (LinearReconstruction(), "k_linear", 1, 2),
        (IsomapLQR(n_neighbors=15, n_components=1), "k_linear", 1, 2),
        *((model(random_state=0), "n_flats", 1, 4) for model in (LBF, MLBF, MKSVD)),
    ],
)
def test_grid_search_over_a_pipeline_finds_the_better_setting(estimator, name, worse, better):
    points = datasets.parabola()
    data = (points[:, :1], points) if isinstance(estimator, LQR | LinearReconstruction) else (points,)
    pipeline = Pipeline([("scale", StandardScaler()), ("model", estimator)])
    search = GridSearchCV(pipeline, {f"model__{name}": [worse, better]}, cv=KFold(3, shuffle=True, random_state=0))
    assert search.fit(*data).best_params_ == {f"model__{name}": better}


def test_the_swiss_roll_reproduces():
    ours, linear = np.mean([lqr.errors(datasets.swiss_roll(seed), lqr.ON_ROLL) for seed in range(20)], axis=(0, 2))
    assert ours <= 0.013
    assert linear == pytest.approx(0.103, rel=0.2)


@pytest.mark.parametrize(("name", "n_flats"), [("D1", 8), ("D3", 7), ("D5", 9)])
def test_mlbf_reproduces_and_the_defaults_do_better(name, n_flats):
    published = flats.PUBLISHED[name, n_flats][0]
    assert flats.mean_and_max(flats.fits(flats.THESIS, name, n_flats, 20))[0] == pytest.approx(published, rel=0.1)
    assert flats.mean_and_max(flats.fits(flats.DEFAULTS, name, n_flats, 3))[0] < published


@pytest.mark.parametrize("module", ["reconstruction", "mlbf", "mksvd"])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(import_module(f"framefill.manifold.{module}"))
    assert attempted and not failed


def test_the_manuals_examples():
    manual = Path(__file__).parents[2] / "docs" / "library.md"
    failed, attempted = doctest.testfile(str(manual), module_relative=False, encoding="utf-8")
    assert attempted and not failed
