"""The methods that mix whole frames, pixel by pixel: the thesis's LQR, its linear baseline and a cross-fade."""

from collections.abc import Sequence
from fractions import Fraction

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Planes
from framefill.manifold.embedding import share_at
from framefill.manifold.regression import linear_weights, lqr_weights
from framefill.synthesis.interval import Interval

NEIGHBOURS = 4  # The thesis's k = k1 = k2 for video, in Isomap and in the reconstruction.


class BlendCurve:
    """A cross-fade, even in time."""

    def __init__(self, interval: Interval) -> None:
        self._earlier, self._later = (prepared.frame for prepared in interval.frames[interval.left :][:2])

    def share_at(self, time: Fraction) -> float:
        return float((time - self._earlier.time) / (self._later.time - self._earlier.time))

    def picture(self, share: float) -> Planes:
        pairs = zip(self._earlier.planes, self._later.planes, strict=True)
        return tuple(cv2.addWeighted(earlier, 1 - share, later, share, 0) for earlier, later in pairs)


class LinearCurve:
    """The thesis's baseline: the frames nearest in Isomap's coordinate, mixed by their LLE weights."""

    def __init__(self, interval: Interval) -> None:
        self._frames = [prepared.frame for prepared in interval.frames]
        self._left = interval.left
        self._latents = _isomap([prepared.grey for prepared in interval.frames])

    def share_at(self, time: Fraction) -> float:
        return share_at([frame.time for frame in self._frames], self._latents.tolist(), self._left, time)

    def picture(self, share: float) -> Planes:
        query = np.interp([share], [0, 1], self._latents[self._left :][:2])
        # Ties go to the frames nearest in time.
        remoteness = np.abs(np.arange(len(self._frames)) - self._left - share)
        nearest = np.lexsort((remoteness, np.abs(self._latents - query)))[:NEIGHBOURS]
        frames = [self._frames[index] for index in nearest]
        return _mix(frames, self._weights(frames, self._latents[nearest, None], query))

    def _weights(self, frames: list[Frame], latents: NDArray, query: NDArray) -> NDArray:
        return linear_weights(latents, query)


class LqrCurve(LinearCurve):
    """Algorithm 1 of Dhingra (2013) on the same neighbours: local PCA, LLE weights and quadratic regression."""

    def _weights(self, frames: list[Frame], latents: NDArray, query: NDArray) -> NDArray:
        gram = np.zeros((len(frames), len(frames)))
        for planes in zip(*(frame.planes for frame in frames), strict=True):
            points = np.array(planes, np.float64).reshape(len(frames), -1)
            points -= points[0].copy()
            gram += np.einsum("in,jn->ij", points, points)  # BLAS would round differently on each number of threads.
        return lqr_weights(gram / frames[0].layout.peak ** 2, latents, query)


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
        total = sum(np.float32(weight) * plane for weight, plane in zip(weights, planes, strict=True))
        mixed.append(np.rint(total).clip(0, frames[0].layout.peak).astype(planes[0].dtype))
    return tuple(mixed)
