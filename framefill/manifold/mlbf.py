"""Local Best-fit Flats and its manifold version (Bertrand, 2012)."""

import warnings
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from framefill.manifold.flat_model import FlatModel, Seed
from framefill.manifold.flat_search import FlatSearch, Run, combine
from framefill.manifold.inputs import amount, whole
from framefill.manifold.regression import NEGLIGIBLE

PASSES_PER_FLAT = 5
# Where the search for a tolerance gives up, unless n_flats says otherwise.
MOST_FLATS = 64


class LBF(FlatModel):
    """Local Best-fit Flats: the best few of many flats, each fitted around a random point (algorithm 1).

    It suits data that is a union of flats; for curved data see `MLBF`. The thesis's own algorithm is
    ``n_init=1, refine=False, step=1``.

    Args:
        n_flats: The number of flats, k: by default 2, or the length of `dim`. With `tolerance`, the most to use: by
            default 64.
        dim: The flats' dimension, d, or one dimension for each flat.
        tolerance: Use the fewest flats found that keep the points' mean distance within this. Warns if `n_flats` are
            too few.
        locality: From 0 to 1. How much of the way along a flat to its centre counts as distance. About 0.05 stops a
            flat from claiming far-off points that happen to lie on it; at 1 only the centres matter.
        n_init: Runs from different random points, of which the best is kept.
        combine: Let the best run take flats from the others.
        refine: Fit each flat to all of its points, not only to the neighbourhood it came from.
        n_candidates: The flats to start from, c: by default 20 k for LBF and k for MLBF.
        n_passes: The exchange passes, p: by default 5 k.
        step: The points, T, added at a time while the beta number sizes a neighbourhood: by default a fifth more each
            time.
        max_samples: The search sees a random subset of at most this many points; its memory grows with their square.
        random_state: A seed or a `RandomState`.

    Attributes:
        errors_: The mean cost on the searched points at the start of the best run and after each pass. It never rises.
        flats_, n_flats_, labels_, error_: See `FlatModel`.
    """

    _explores: ClassVar[bool] = False
    _candidates_per_flat: ClassVar[int] = 20

    def __init__(
        self,
        n_flats: int | None = None,
        *,
        dim: int | Sequence[int] = 1,
        tolerance: float | None = None,
        locality: float = 0.0,
        n_init: int = 5,
        combine: bool = True,
        refine: bool = True,
        n_candidates: int | None = None,
        n_passes: int | None = None,
        step: int | None = None,
        max_samples: int = 2000,
        random_state: Seed = None,
    ) -> None:
        self.n_flats = n_flats
        self.dim = dim
        self.tolerance = tolerance
        self.locality = locality
        self.n_init = n_init
        self.combine = combine
        self.refine = refine
        self.n_candidates = n_candidates
        self.n_passes = n_passes
        self.step = step
        self.max_samples = max_samples
        self.random_state = random_state

    def _fit(self, points: np.ndarray, chosen: np.ndarray, random: np.random.RandomState) -> None:
        sample = points[chosen]
        dims = self._dims(sample) if self.tolerance is None else self._dims(sample, min(MOST_FLATS, len(sample)))
        step = None if self.step is None else whole("step", self.step)
        search = FlatSearch(sample, amount("locality", self.locality, 1), step, random)
        run = self._best(search, dims) if self.tolerance is None else self._fewest(search, dims, points)
        self._adopt(search, run)

    def _assign(self, points: np.ndarray) -> np.ndarray:
        return np.argmin([flat.costs(points, self.locality) for flat in self.flats_], axis=0)

    def _adopt(self, search: FlatSearch, run: Run) -> None:
        self.flats_ = [search.span.outside(run.active[slot].flat) for slot in np.unique(run.costs.argmin(axis=0))]
        self.errors_ = np.array(run.errors) * self._unit

    def _best(self, search: FlatSearch, dims: list[int]) -> Run:
        n_candidates = whole(
            "n_candidates", self.n_candidates, len(dims), default=self._candidates_per_flat * len(dims)
        )
        n_passes = whole("n_passes", self.n_passes, 0, default=PASSES_PER_FLAT * len(dims))
        n_init = whole("n_init", self.n_init)
        runs = [search.run(dims, n_candidates, n_passes, explore=self._explores) for _ in range(n_init)]
        if self.refine:
            for run in runs:
                search.refine(run)
        best = min(runs, key=lambda run: run.error)
        if self.combine and n_init > 1:
            combine(best, runs)
            if self.refine:
                search.refine(best)
        return best

    def _fewest(self, search: FlatSearch, dims: list[int], points: np.ndarray) -> Run:
        """Double the number of flats until all of `points` are within the tolerance on average, then bisect."""
        tolerance = amount("tolerance", self.tolerance)
        if len(set(dims)) > 1:
            raise ValueError(f"tolerance needs flats of one dimension, not dim={self.dim!r}")
        reachable = max(tolerance / self._unit, NEGLIGIBLE * abs(points).max())
        run_with = cache(lambda count: self._best(search, dims[:count]))

        def enough(count: int) -> bool:
            self._adopt(search, run_with(count))
            return self._error(points, self._assign(points)) <= reachable

        too_few, count = 0, 1
        while not enough(count):
            if count == len(dims):
                message = f"{count} flats do not reach tolerance={tolerance}; raise n_flats or the tolerance"
                warnings.warn(message, ConvergenceWarning, stacklevel=4)
                return run_with(count)
            too_few, count = count, min(2 * count, len(dims))
        return run_with(bisect_left(range(count), True, lo=too_few + 1, key=enough))


class MLBF(LBF):
    """Manifold Local Best-fit Flats: LBF that also builds a new flat wherever the fit is worst (algorithm 3).

    It has the parameters and attributes of `LBF`.

    Example:
        >>> x = np.linspace(-3, 3, 121)
        >>> MLBF(tolerance=0.05, random_state=0).fit(np.c_[x, x**2]).n_flats_
        5
    """

    _explores = True
    _candidates_per_flat = 1
