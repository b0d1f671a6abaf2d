"""Isomap with a way back."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.manifold import Isomap
from sklearn.utils.validation import check_is_fitted, validate_data

from framefill.manifold.inputs import in_units, unit_of, whole
from framefill.manifold.reconstruction import LQR


class IsomapLQR(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """scikit-learn's Isomap, with `LQR` as its `inverse_transform`.

    Repeated points count once. Like Isomap, fitting takes memory that grows with the square of their number.

    Args:
        n_neighbors: The neighbours that link each point in Isomap's graph.
        n_components: The latent dimension, m.
        k_tangent, k_linear, n_normal, energy, reg_linear, reg_quadratic, neighbors: See `LQR`.

    Attributes:
        embedding_: The latent vectors (n_samples, n_components).
        residual_variance_: One minus the squared correlation between distances along the graph and in the embedding.
        isomap_, lqr_: The fitted halves. Data beyond about 1e9, or all within 1e-9, reaches `isomap_` divided by a
            power of two.
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        n_components: int = 2,
        k_tangent: int | None = None,
        k_linear: int | None = None,
        n_normal: int | None = None,
        energy: float = 0.99,
        reg_linear: float = 1e-3,
        reg_quadratic: float = 1.0,
        neighbors: str = "latent",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.k_tangent = k_tangent
        self.k_linear = k_linear
        self.n_normal = n_normal
        self.energy = energy
        self.reg_linear = reg_linear
        self.reg_quadratic = reg_quadratic
        self.neighbors = neighbors

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Embed the points `X` (n_samples, n_features) and learn the way back."""
        points = validate_data(self, X, dtype=np.float64)
        seen: dict[bytes, int] = {}
        first = [seen.setdefault(point.tobytes(), index) for index, point in enumerate(points)]
        kept, position = np.unique(first, return_inverse=True)
        distinct = points[kept]
        needed = max(whole("n_neighbors", self.n_neighbors), whole("n_components", self.n_components)) + 1
        if len(distinct) < needed:
            raise ValueError(f"Isomap needs {needed} distinct points with these parameters, but n_samples={len(kept)}")

        # Only the dense solver gives the same embedding every time.
        isomap = Isomap(n_neighbors=self.n_neighbors, n_components=self.n_components, eigen_solver="dense")
        self._unit = unit_of(distinct)
        self.isomap_ = isomap.set_output(transform="default").fit(in_units(distinct, self._unit))
        latents = isomap.embedding_ * self._unit
        self.lqr_ = LQR(**{name: getattr(self, name) for name in LQR().get_params()}).fit(latents, distinct)
        self.embedding_ = latents[position]
        self._n_features_out = self.embedding_.shape[1]
        return self

    def fit_transform(self, X: ArrayLike, y: None = None) -> np.ndarray:
        """Fit, and return the latent vectors of `X`."""
        return self.fit(X).embedding_

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The latent vectors of the points `X`."""
        check_is_fitted(self)
        points = validate_data(self, X, dtype=np.float64, reset=False)
        return self.isomap_.transform(in_units(points, self._unit)) * self._unit

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The points at the latent vectors `X`."""
        check_is_fitted(self)
        return self.lqr_.predict(np.asarray(X))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Minus the mean squared distance between the points and their round trip, so that higher is better."""
        return -float(np.square(self.inverse_transform(self.transform(X)) - np.asarray(X)).sum(axis=1).mean())

    @property
    def residual_variance_(self) -> float:
        geodesic = squareform(self.isomap_.dist_matrix_, checks=False)
        return float(1 - np.corrcoef(geodesic, pdist(self.isomap_.embedding_))[0, 1] ** 2)
