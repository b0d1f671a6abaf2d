import doctest
from importlib import import_module
from pathlib import Path

import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from experiments import datasets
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


@pytest.mark.parametrize("module", ["reconstruction", "mlbf", "mksvd"])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(import_module(f"framefill.manifold.{module}"))
    assert attempted and not failed


def test_the_manuals_examples():
    manual = Path(__file__).parents[2] / "docs" / "library.md"
    failed, attempted = doctest.testfile(str(manual), module_relative=False, encoding="utf-8")
    assert attempted and not failed
