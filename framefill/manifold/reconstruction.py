"""Out-of-sample reconstruction: from a new latent vector back to its point on the manifold (Dhingra, 2013)."""

from abc import ABC, abstractmethod
from math import comb
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from framefill.manifold.inputs import amount, in_units, unit_of, whole
from framefill.manifold.regression import linear_weights, lqr_weights

# Queries are answered in batches whose largest array holds about this many numbers.
BATCH_NUMBERS = 2**21


class _LocalReconstruction(MultiOutputMixin, RegressorMixin, BaseEstimator, ABC):
    """Base of the regressors whose prediction is a weighted sum of nearby training points."""

    k_linear: int | None
    reg_linear: float

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Remember the latent vectors `X` (n_samples, m) and their points `y` (n_samples, n)."""
        latents, points = validate_data(self, X, y, dtype=np.float64, multi_output=True)
        points = check_array(points, dtype=[np.float64, np.float32], ensure_2d=False, input_name="y")
        self.latents_, self.points_ = _merge_repeats(latents, points)
        amount("reg_linear", self.reg_linear)
        dim = latents.shape[1]
        self.k_linear_ = self._count("k_linear", self.k_linear, 1, default=3 * dim + 1)
        self._latent_unit, self._unit = unit_of(self.latents_), unit_of(self.points_)
        self._latents = in_units(self.latents_, self._latent_unit)
        self._rows = in_units(self.points_, self._unit).reshape(len(self.points_), -1)
        self._latent_index = NearestNeighbors(algorithm="kd_tree").fit(self._latents)
        self._prepare()
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The points (n_queries, n) at the latent vectors `X` (n_queries, m)."""
        check_is_fitted(self)
        queries = in_units(validate_data(self, X, dtype=np.float64, reset=False), self._latent_unit)
        rows, neighbors = self._rows, self._neighbors(queries)
        points = np.empty((len(queries), rows.shape[1]), rows.dtype)
        k = neighbors.shape[1]
        size = max(1, BATCH_NUMBERS // (k * max(k, rows.shape[1])))
        for start in range(0, len(queries), size):
            batch = slice(start, start + size)
            origins = rows[neighbors[batch, 0]]
            offsets = np.subtract(rows[neighbors[batch]], origins[:, None], dtype=np.float64)
            weights = self._weights(offsets, self._latents[neighbors[batch]], queries[batch])
            points[batch] = (origins + (weights[:, None] @ offsets)[:, 0]) * self._unit
        return points.reshape(-1, *self.points_.shape[1:])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The coefficient of determination of the predictions for `X`, as for any regressor."""
        found, truth = (in_units(np.asarray(points), self._unit) for points in (self.predict(X), y))
        return r2_score(truth, found, sample_weight=sample_weight)

    @abstractmethod
    def _weights(self, offsets: np.ndarray, latents: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """Weights (n_queries, k) on the neighbours, which lie at `offsets` (n_queries, k, n) from the first."""

    def _prepare(self) -> None:
        """Whatever else the method needs once the training set is stored."""

    def _neighbors(self, queries: np.ndarray) -> np.ndarray:
        return self._nearest(queries, self.k_linear_)

    def _nearest(self, queries: np.ndarray, k: int) -> np.ndarray:
        return self._latent_index.kneighbors(queries, k, return_distance=False)

    def _count(self, name: str, value: int | None, least: int, *, default: int) -> int:
        available = len(self.latents_)
        count = whole(name, value, least, default=min(default, available))
        if count > available:
            raise ValueError(f"{name}={count} needs as many distinct latent vectors, but n_samples={available}")
        return count


class LinearReconstruction(_LocalReconstruction):
    """The thesis's baseline: the weights that rebuild the query from its neighbours, on their points (eq. 1.1-1.2).

    Args:
        k_linear: The number of neighbours: by default 3 m + 1 for m latent dimensions, or all there are.
        reg_linear: lambda_L, as a fraction of the neighbours' spread about the query.
    """

    def __init__(self, *, k_linear: int | None = None, reg_linear: float = 1e-3) -> None:
        self.k_linear = k_linear
        self.reg_linear = reg_linear

    def _weights(self, offsets: np.ndarray, latents: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return linear_weights(latents, queries, self.reg_linear)


class LQR(_LocalReconstruction):
    """Local Quadrature Reconstruction: linear along the tangent space, quadratic across it (algorithm 1).

    The PCA works on the neighbours' Gram matrix, so the cost is linear in the points' dimension n. Points that share
    a latent vector count as one, their mean.

    Args:
        k_tangent: k1, the neighbours for the PCA and the quadratic fit; more than the latent dimension m. By default
            (m + 1)(m + 2) + 2, a little over twice the number of coefficients, or all there are.
        k_linear: k2, the neighbours that place the query on the tangent space: by default 3 m + 1, or all there are.
        n_normal: d, the most normal components to fit. By default `energy` chooses it for each query.
        energy: t, the fraction of a neighbourhood's variance that its tangent and normal components must hold.
        reg_linear: lambda_L, as a fraction of the neighbours' spread about the query.
        reg_quadratic: lambda_Q, in the points' own units. It flattens the fit: lower it for smooth data or small
            neighbourhoods. Only at 0 is the result the same in any units.
        neighbors: "latent" or "ambient". Where the k1 neighbours are sought: around the query, or around the point of
            its nearest latent vector. The thesis uses "latent" for images and "ambient" for point sets, whose latents
            may be stretched unevenly.

    Example:
        >>> angles = np.linspace(0, 3, 10)[:, None]
        >>> lqr = LQR(k_tangent=4, k_linear=2, n_normal=1, reg_quadratic=0.01)
        >>> lqr.fit(angles, 100 * np.c_[np.cos(angles), np.sin(angles)]).predict([[1.5]]).round()
        array([[  7., 100.]])
    """

    def __init__(
        self,
        *,
        k_tangent: int | None = None,
        k_linear: int | None = None,
        n_normal: int | None = None,
        energy: float = 0.99,
        reg_linear: float = 1e-3,
        reg_quadratic: float = 1.0,
        neighbors: str = "latent",
    ) -> None:
        self.k_tangent = k_tangent
        self.k_linear = k_linear
        self.n_normal = n_normal
        self.energy = energy
        self.reg_linear = reg_linear
        self.reg_quadratic = reg_quadratic
        self.neighbors = neighbors

    def _prepare(self) -> None:
        whole("n_normal", self.n_normal, 0, default=0)
        amount("energy", self.energy, 1)
        amount("reg_quadratic", self.reg_quadratic)
        if self.neighbors not in ("latent", "ambient"):
            raise ValueError(f"neighbors must be 'latent' or 'ambient', not {self.neighbors!r}")
        dim = self.latents_.shape[1]
        # A tangent space has no more dimensions than the points do.
        least = min(dim, self._rows.shape[1]) + 1
        self.k_tangent_ = self._count("k_tangent", self.k_tangent, least, default=2 * comb(dim + 2, 2) + 2)
        if self.neighbors == "ambient":
            self._ambient_index = NearestNeighbors(n_neighbors=self.k_tangent_).fit(self._rows)

    def _neighbors(self, queries: np.ndarray) -> np.ndarray:
        if self.neighbors == "latent":
            return self._nearest(queries, max(self.k_tangent_, self.k_linear_))
        linear = self._nearest(queries, self.k_linear_)
        anchors, anchor_of = np.unique(linear[:, 0], return_inverse=True)
        return np.c_[linear, self._ambient_index.kneighbors(self._rows[anchors], return_distance=False)[anchor_of]]

    def _weights(self, offsets: np.ndarray, latents: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return lqr_weights(
            offsets @ offsets.mT,
            latents,
            queries,
            tangent=slice(self.k_tangent_) if self.neighbors == "latent" else slice(self.k_linear_, None),
            linear=slice(self.k_linear_),
            n_normal=self.n_normal,
            energy=self.energy,
            reg_linear=self.reg_linear,
            reg_quadratic=self.reg_quadratic,
            unit=self._unit,
        )


def _merge_repeats(latents: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One mean point for each distinct latent vector: copies would fill a neighbourhood without spanning it."""
    distinct, group, counts = np.unique(latents, axis=0, return_inverse=True, return_counts=True)
    if len(distinct) == len(latents):
        return latents, points
    sums = np.zeros((len(distinct), *points.shape[1:]), points.dtype)
    np.add.at(sums, group.ravel(), points)
    return distinct, (sums.T / counts.astype(points.dtype)).T
