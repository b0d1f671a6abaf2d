"""The thesis's linear baseline, which mixes whole frames pixel by pixel."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame, Planes
from framefill.manifold.embedding import phase_curve
from framefill.manifold.regression import linear_weights
from framefill.synthesis.interval import Interval

# The thesis's k for video. A window of 2k frames cannot fall into two parts of k + 1, so Isomap's graph is connected.
NEIGHBOURS = 4


class LinearCurve:
    """The thesis's baseline: the frames nearest in Isomap's coordinate, mixed by their LLE weights."""

    def __init__(self, interval: Interval) -> None:
        self._frames = [prepared.frame for prepared in interval.frames]
        self._left, self._parameters = interval.left, interval.lqr
        self._latents = _isomap([prepared.grey for prepared in interval.frames])
        self.phase_at = phase_curve([frame.time for frame in self._frames], self._latents.tolist(), self._left)

    def picture(self, phase: float) -> Planes:
        query = np.interp([phase], [0, 1], self._latents[self._left :][:2])
        # Ties go to the frames nearest in time.
        remoteness = np.abs(np.arange(len(self._frames)) - self._left - phase)
        nearest = np.lexsort((remoteness, np.abs(self._latents - query)))[: self._count]
        frames = [self._frames[index] for index in nearest]
        return _mix(frames, self._weights(frames, self._latents[nearest, None], query))

    @property
    def _count(self) -> int:
        return self._parameters.k_linear

    def _weights(self, frames: list[Frame], latents: NDArray, query: NDArray) -> NDArray:
        return linear_weights(latents, query, self._parameters.reg_linear)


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
