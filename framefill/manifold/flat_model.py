"""What LBF, MLBF and MKSVD share: data described as a few flats."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from framefill.manifold.flat import Flat
from framefill.manifold.inputs import in_units, unit_of, whole

DEFAULT_FLATS = 2

Seed = int | np.random.RandomState | None


class FlatModel(ClusterMixin, BaseEstimator, ABC):
    """Base of the estimators that assign each point to a flat.

    Attributes:
        flats_: A list of `Flat`. Each has a `center` (n_features,) and an orthonormal `basis` (dim, n_features).
        n_flats_: Their number. A flat that no point uses is dropped.
        labels_: The flat of each training point (n_samples,).
        error_: The mean distance of the training points from their flats (eq. 4.1).
    """

    n_flats: int | None
    dim: int | Sequence[int]
    max_samples: int
    random_state: Seed
    flats_: list[Flat]

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Find the flats of the points `X` (n_samples, n_features)."""
        points = validate_data(self, X, dtype=np.float64)
        random = check_random_state(self.random_state)
        chosen = np.sort(random.permutation(len(points))[: whole("max_samples", self.max_samples)])
        self._unit = unit_of(points)
        self._fit(in_units(points, self._unit), chosen, random)
        self.flats_ = [Flat(flat.center * self._unit, flat.basis) for flat in self.flats_]
        self.n_flats_ = len(self.flats_)
        self.labels_ = self._assign(points)
        self.error_ = self._error(points, self.labels_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The number of each point's flat."""
        return self._assign(self._checked(X))

    def project(self, X: ArrayLike) -> np.ndarray:
        """Each point moved onto its flat."""
        return self.decode(*self.encode(X))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """Minus the mean distance of the points from their flats, so that higher is better."""
        points = self._checked(X)
        return -self._error(points, self._assign(points))

    def encode(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Each point's flat number (n_samples,) and coordinates on it (n_samples, dim); those it lacks are zero."""
        points = self._checked(X)
        labels = self._assign(points)
        coordinates = np.zeros((len(points), self._widest()))
        for label, flat in enumerate(self.flats_):
            coordinates[labels == label, : flat.dim] = flat.coordinates(points[labels == label])
        return labels.astype(np.min_scalar_type(self.n_flats_ - 1)), coordinates

    def decode(self, labels: ArrayLike, coordinates: ArrayLike) -> np.ndarray:
        """The points that `encode`'s flat numbers and coordinates stand for."""
        check_is_fitted(self)
        numbers, places = np.asarray(labels), check_array(coordinates, ensure_min_features=0, input_name="coordinates")
        if numbers.ndim != 1 or not np.isin(numbers, range(self.n_flats_)).all():
            raise ValueError(f"labels must be a list of flat numbers from 0 to {self.n_flats_ - 1}")
        if places.shape != (len(numbers), self._widest()):
            raise ValueError(f"coordinates must have the shape {(len(numbers), self._widest())}, not {places.shape}")
        points = np.empty((len(numbers), self.n_features_in_))
        for label, flat in enumerate(self.flats_):
            points[numbers == label] = flat.at(places[numbers == label, : flat.dim])
        return points

    @abstractmethod
    def _fit(self, points: np.ndarray, chosen: np.ndarray, random: np.random.RandomState) -> None:
        """Set `flats_`, searching only among the rows `chosen`. Points and flats are in multiples of `_unit`."""

    @abstractmethod
    def _assign(self, points: np.ndarray) -> np.ndarray:
        """Each point's index into `flats_`."""

    def _dims(self, sample: np.ndarray, default_flats: int = DEFAULT_FLATS) -> list[int]:
        """The dimension of each flat asked for, checked against the points to search."""
        if isinstance(self.dim, list | tuple | np.ndarray):
            dims = [whole("dim", dim, 0) for dim in self.dim]
            if not dims or self.n_flats not in (None, len(dims)):
                raise ValueError(f"dim={self.dim!r} must list one dimension for each of n_flats={self.n_flats}")
        else:
            dims = [whole("dim", self.dim, 0)] * whole("n_flats", self.n_flats, default=default_flats)
        n_samples, n_features = sample.shape
        if max(dims) >= n_features:
            raise ValueError(f"dim={max(dims)} must be less than n_features={n_features}")
        if n_samples < max(2, len(dims), max(dims) + 1):
            raise ValueError(f"n_samples={n_samples} is too few for n_flats={len(dims)} of dim={max(dims)}")
        return dims

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _widest(self) -> int:
        return max(flat.dim for flat in self.flats_)

    def _error(self, points: np.ndarray, labels: np.ndarray) -> float:
        total = sum(flat.costs(points[labels == label]).sum() for label, flat in enumerate(self.flats_))
        return float(total / len(points))
