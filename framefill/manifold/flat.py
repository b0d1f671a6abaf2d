"""A flat is an affine subspace. This is its geometry, and the beta number's choice of a neighbourhood to fit it to."""

from dataclasses import dataclass

import numpy as np

from framefill.manifold.inputs import lengths

# A spread this much smaller than a neighbourhood's radius is rounding error, even in single precision.
ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Flat:
    """The points ``center + coordinates @ basis``, where `basis` (dim, n_features) has orthonormal rows."""

    center: np.ndarray
    basis: np.ndarray

    @classmethod
    def through(cls, points: np.ndarray, dim: int) -> "Flat":
        """The least-squares flat."""
        center = points.mean(axis=0)
        # Rows of zeros let the SVD complete the basis when there are too few points to span it.
        offsets = np.vstack([points - center, np.zeros((dim, len(center)))])
        return cls(center, np.linalg.svd(offsets, full_matrices=False).Vh[:dim].copy())

    @classmethod
    def containing(cls, points: np.ndarray) -> "Flat":
        """A flat that holds all the points and has no more dimensions than there are points, even for images."""
        count, n_features = points.shape
        return cls.through(points, count) if count < n_features else cls(points.mean(axis=0), np.eye(n_features))

    @property
    def dim(self) -> int:
        return len(self.basis)

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        return (points - self.center) @ self.basis.T

    def at(self, coordinates: np.ndarray) -> np.ndarray:
        return self.center + coordinates @ self.basis

    def outside(self, inner: "Flat") -> "Flat":
        """A flat that is given in this one's coordinates, in those of the space around."""
        return Flat(self.at(inner.center), inner.basis @ self.basis)

    def costs(self, points: np.ndarray, locality: float = 0.0) -> np.ndarray:
        """Each point's distance from the flat, where the way along it to its centre has the weight `locality`."""
        offsets = points - self.center
        offsets -= (offsets @ self.basis.T) @ ((1 - locality) * self.basis)
        return lengths(offsets)

    def drawn_to(self, points: np.ndarray, weights: np.ndarray) -> "Flat":
        """A flat with no more weighted squared cost. One step of subspace iteration is linear in n_features."""
        center = weights @ points / weights.sum()
        offsets = points - center
        return Flat(center, np.linalg.qr(offsets.T @ (weights[:, None] * (offsets @ self.basis.T))).Q.T)


def neighborhood_size(nearest: np.ndarray, dim: int, step: int | None = None) -> int:
    """How many of the points `nearest`, sorted by distance from the first, give the first minimum of beta (eq. 2.1).

    Beta is the RMS distance from the best flat over the neighbourhood's radius. The search starts with the first point
    and its S = dim + 1 neighbours, and adds `step` (T) at a time; by default a fifth more, so wide flats stay cheap.
    """
    size = best_size = min(dim + 2, len(nearest))
    best_beta = np.inf
    while True:
        radius = np.linalg.norm(nearest[size - 1] - nearest[0])
        spreads = np.linalg.svdvals(nearest[:size] - nearest[:size].mean(axis=0)) / np.sqrt(size)
        # Repeated or collinear points fit every flat through them, so their beta says nothing.
        if radius > 0 and np.count_nonzero(spreads > ROUNDING * radius) >= dim:
            beta = float(np.linalg.norm(spreads[dim:]) / radius)
            if beta > best_beta + ROUNDING:
                return best_size
            best_size, best_beta = size, beta
        if size == len(nearest):
            return size
        size = min(size + (step or 1 + size // 5), len(nearest))
