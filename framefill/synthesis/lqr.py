"""The thesis's LQR on whole frames."""

import numpy as np
from numpy.typing import NDArray

from framefill.frame import Frame
from framefill.manifold.regression import lqr_weights
from framefill.synthesis.linear import LinearCurve


class LqrCurve(LinearCurve):
    """Algorithm 1 of Dhingra (2013) on the same neighbours: local PCA, LLE weights and quadratic regression."""

    @property
    def _count(self) -> int:
        return max(self._parameters.k_tangent, self._parameters.k_linear)

    def _weights(self, frames: list[Frame], latents: NDArray, query: NDArray) -> NDArray:
        gram = np.zeros((len(frames), len(frames)))
        for planes in zip(*(frame.planes for frame in frames), strict=True):
            points = np.array(planes, np.float64).reshape(len(frames), -1)
            points -= points[0].copy()
            gram += np.einsum("in,jn->ij", points, points)  # BLAS would round differently on each number of threads.
        given = self._parameters._asdict()
        tangent, linear = slice(given.pop("k_tangent")), slice(given.pop("k_linear"))
        return lqr_weights(gram / frames[0].layout.peak ** 2, latents, query, tangent=tangent, linear=linear, **given)
