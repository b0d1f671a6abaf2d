"""Manifold K-SVD (Bertrand, 2012)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from framefill.manifold.flat import Flat
from framefill.manifold.flat_model import FlatModel, Seed
from framefill.manifold.inputs import amount, in_units, whole
from framefill.manifold.mlbf import MLBF
from framefill.manifold.regression import NEGLIGIBLE


class MKSVD(FlatModel):
    """Manifold K-SVD: moves points across the clusters' boundaries while that lowers the squared error (algorithm 4).

    A new point joins the cluster of the nearest training point. The thesis's own algorithm is ``init="k-means"``.
    Each trial move refits two flats, at a cost cubic in min(n_samples, n_features): reduce large data with PCA first.

    Args:
        n_flats: The number of flats, k: by default 2, or the length of `dim`.
        dim: The flats' dimension, d, or one dimension for each flat.
        init: The clusters to start from: "mlbf", "k-means" or a label for each point.
        boundary_penalty: The price of each pair of neighbours in different clusters, in mean squared errors of the
            starting clusters.
        n_neighbors: A point is on a boundary if one of this many nearest points is in another cluster.
        max_iter: The most sweeps over the boundaries.
        max_samples: The clusters are found on a random subset of at most this many points.
        random_state: A seed or a `RandomState`.

    Attributes:
        n_iter_: The sweeps made.
        flats_, n_flats_, labels_, error_: See `FlatModel`.

    Example:
        >>> x = np.linspace(-1, 1, 40)
        >>> np.bincount(MKSVD(n_flats=2, random_state=0).fit_predict(np.c_[x, abs(x)]))
        array([20, 20])
    """

    def __init__(
        self,
        n_flats: int | None = None,
        *,
        dim: int | Sequence[int] = 1,
        init: str | ArrayLike = "mlbf",
        boundary_penalty: float = 0.0,
        n_neighbors: int = 8,
        max_iter: int = 100,
        max_samples: int = 2000,
        random_state: Seed = None,
    ) -> None:
        self.n_flats = n_flats
        self.dim = dim
        self.init = init
        self.boundary_penalty = boundary_penalty
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.max_samples = max_samples
        self.random_state = random_state

    def _fit(self, points: np.ndarray, chosen: np.ndarray, random: np.random.RandomState) -> None:
        sample = points[chosen]
        penalty, max_iter = amount("boundary_penalty", self.boundary_penalty), whole("max_iter", self.max_iter, 0)
        n_neighbors = whole("n_neighbors", self.n_neighbors)
        labels, dims = self._start(points, chosen, random)
        graph = neighbor_graph(sample, n_neighbors)
        clusters = _Clusters(sample, labels, dims)
        price = penalty * clusters.errors.sum() / len(sample)
        self.n_iter_ = 0
        while self.n_iter_ < max_iter:
            self.n_iter_ += 1
            if not clusters.sweep(graph, price):
                break

        # Copies of one point share the label of the first, so that `predict` repeats `labels_`.
        anchors, first = np.unique(sample, axis=0, return_index=True)
        used, self._anchor_labels = np.unique(clusters.labels[first], return_inverse=True)
        self._anchors = NearestNeighbors(n_neighbors=1, algorithm="ball_tree").fit(anchors)
        self.flats_ = [Flat.through(sample[clusters.labels == label], dims[label]) for label in used]

    def _assign(self, points: np.ndarray) -> np.ndarray:
        nearest = self._anchors.kneighbors(in_units(points, self._unit), return_distance=False)
        return self._anchor_labels[nearest[:, 0]]

    def _start(
        self, points: np.ndarray, chosen: np.ndarray, random: np.random.RandomState
    ) -> tuple[np.ndarray, list[int]]:
        """The first labels of the chosen points, and the dimension that goes with each label."""
        sample = points[chosen]
        dims = self._dims(sample)
        if not isinstance(self.init, str):
            labels = np.asarray(self.init)
            if labels.shape != (len(points),) or not np.isin(labels, range(len(dims))).all():
                raise ValueError(f"init must give each of the {len(points)} points a label below n_flats={len(dims)}")
            return labels[chosen].astype(int), dims
        if self.init == "k-means":
            return KMeans(len(dims), random_state=random).fit_predict(sample), dims
        if self.init == "mlbf":
            start = MLBF(dim=dims, max_samples=len(sample), random_state=random).fit(sample)
            return start.labels_, [flat.dim for flat in start.flats_]
        raise ValueError(f"init must be 'mlbf', 'k-means' or an array of labels, not {self.init!r}")


def neighbor_graph(points: np.ndarray, n_neighbors: int) -> csr_array:
    """Links each point with its nearest others, both ways. The links between clusters measure their boundary."""
    graph = csr_array(kneighbors_graph(points - points.mean(axis=0), min(n_neighbors, len(points) - 1)))
    return graph.maximum(graph.T)


class _Clusters:
    """Clusters held as running moments, so that the best flat's error is known without revisiting their points."""

    def __init__(self, points: np.ndarray, labels: np.ndarray, dims: list[int]) -> None:
        coordinates = Flat.containing(points).coordinates(points)
        self.rows = np.c_[np.ones(len(points)), coordinates]
        self.labels = labels.copy()
        self.moments = np.array([self.rows[labels == k].T @ self.rows[labels == k] for k in range(len(dims))])
        self.across = np.arange(coordinates.shape[1])[::-1] >= np.array(dims)[:, None]
        self.errors = self._errors(self.moments, np.arange(len(dims)))
        self.least_gain = NEGLIGIBLE * np.square(coordinates).sum()

    def sweep(self, graph: csr_array, price: float) -> bool:
        """Try each boundary point in its neighbours' clusters. Says whether any moved."""
        moved = False
        for point, neighbors in enumerate(np.split(graph.indices, graph.indptr[1:-1])):
            links = np.bincount(self.labels[neighbors], minlength=len(self.errors))
            if links[self.labels[point]] < len(neighbors):
                moved |= self._move(point, links, price)
        return moved

    def _move(self, point: int, links: np.ndarray, price: float) -> bool:
        home = self.labels[point]
        involved = np.array([home, *(label for label in np.flatnonzero(links) if label != home)])
        signs = np.where(involved == home, -1, 1)
        moments = self.moments[involved] + signs[:, None, None] * np.outer(self.rows[point], self.rows[point])
        errors = self._errors(moments, involved)
        changes = errors - self.errors[involved] - price * signs * links[involved]
        best = 1 + changes[1:].argmin()
        if changes[0] + changes[best] >= -self.least_gain:
            return False
        pair = [0, best]
        self.labels[point] = involved[best]
        self.moments[involved[pair]], self.errors[involved[pair]] = moments[pair], errors[pair]
        return True

    def _errors(self, moments: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The summed squared distances from the best flats: the scatter's eigenvalues beyond the largest `dim`."""
        counts, sums = np.maximum(moments[:, :1, :1], 1), moments[:, 1:, :1]
        return np.linalg.eigvalsh(moments[:, 1:, 1:] - sums @ sums.mT / counts).sum(axis=1, where=self.across[labels])
