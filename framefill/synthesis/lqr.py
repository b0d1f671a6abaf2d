"""The thesis's LQR and its linear baseline, which mix whole frames pixel by pixel."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Planes
from framefill.manifold.embedding import phase_curve
from framefill.manifold.regression import linear_weights, lqr_weights
from framefill.synthesis.interval import Curve, Interval

# The thesis's k for video. A window of 2k frames cannot fall into two parts of k + 1, so Isomap's graph is connected.
NEIGHBOURS = 4


class LinearCurve(Curve):
    """The thesis's baseline: the frames nearest in Isomap's coordinate, mixed by their LLE weights."""

    def __init__(self, interval: Interval) -> None:
        self._frames = [prepared.frame for prepared in interval.frames]
        self._left, self._lqr = interval.left, interval.lqr
        self._latents = _isomap([prepared.grey for prepared in interval.frames])
        self.phase_at = phase_curve([frame.time for frame in self._frames], self._latents.tolist(), self._left)

    def picture(self, phase: float) -> Planes:
        query = np.interp([phase], [0, 1], self._latents[self._left :][:2])
        # Ties go to the frames nearest in time.
        remoteness = np.abs(np.arange(len(self._frames)) - self._left - phase)
        order = np.lexsort((remoteness, np.abs(self._latents - query)))
        frames = [self._frames[index] for index in order]
        weights = self._weights(frames, self._latents[order, None], query)
        return _mix(frames[: len(weights)], weights)

    def _weights(self, frames: list[Frame], latents: NDArray, query: NDArray) -> NDArray:
        """For the first few `frames`, which come nearest first."""
        return linear_weights(latents[: self._lqr.k_linear], query, self._lqr.reg_linear)


class LqrCurve(LinearCurve):
    """Algorithm 1 of Dhingra (2013) on the same neighbours: local PCA, LLE weights and quadratic regression."""

    def _weights(self, frames: list[Frame], latents: NDArray, query: NDArray) -> NDArray:
        count = max(self._lqr.k_tangent, self._lqr.k_linear)
        frames, latents = frames[:count], latents[:count]
        gram = np.zeros((len(frames), len(frames)))
        for planes in zip(*(frame.planes for frame in frames), strict=True):
            points = np.array(planes, np.float64).reshape(len(frames), -1)
            points -= points[0].copy()
            gram += np.einsum("in,jn->ij", points, points)  # BLAS would round differently on each number of threads.
        given = self._lqr._asdict()
        tangent, linear = slice(given.pop("k_tangent")), slice(given.pop("k_linear"))
        return lqr_weights(gram / frames[0].layout.peak ** 2, latents, query, tangent=tangent, linear=linear, **given)


def _isomap(thumbnails: Sequence[NDArray]) -> NDArray[np.float64]:
    """The one-dimensional Isomap coordinate of each picture. Repeats, on which Isomap fails, are embedded once."""
    from sklearn.manifold import Isomap  # Slow to import, and the other methods do without it.

    places: dict[bytes, int] = {}
    rows = [places.setdefault(thumbnail.tobytes(), len(places)) for thumbnail in thumbnails]
    distinct = [thumbnails[rows.index(row)] for row in range(len(places))]
    if len(distinct) == 1:
        return np.zeros(len(rows))
    distances = np.array([[cv2.norm(one, other) for other in distinct] for one in distinct])
    isomap = Isomap(
        n_neighbors=min(NEIGHBOURS, len(distinct) - 1), n_components=1, metric="precomputed", eigen_solver="dense"
    )
    return isomap.fit_transform(distances)[rows, 0]


def _mix(frames: list[Frame], weights: NDArray) -> Planes:
    mixed = []
    for planes in zip(*(frame.planes for frame in frames), strict=True):
        total = np.asarray(sum(np.float32(weight) * plane for weight, plane in zip(weights, planes, strict=True)))
        dtype = planes[0].dtype
        mixed.append(total if dtype == np.float32 else np.rint(total).clip(0, frames[0].layout.peak).astype(dtype))
    return tuple(mixed)
