"""The search for the flats with the least mean cost: the passes of LBF and MLBF, and what improves on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import pdist, squareform

from framefill.manifold.flat import Flat, neighborhood_size

REFINE_ROUNDS = 30
# Refining stops once a round gains less than this fraction of the error.
REFINE_GAIN = 1e-3
# Costs below this fraction of the mean weigh alike, so that a point lying on a flat cannot pin it.
WEIGHT_FLOOR = 0.05


@dataclass(frozen=True, eq=False)
class Candidate:
    """A flat, every point's cost on it, and the number of points it was fitted to."""

    flat: Flat
    costs: np.ndarray
    size: int


@dataclass
class Run:
    """The active flats, and the error after each pass so far."""

    active: list[Candidate]
    errors: list[float] = field(default_factory=list)

    @property
    def costs(self) -> np.ndarray:
        return np.array([candidate.costs for candidate in self.active])

    @property
    def error(self) -> float:
        return float(self.costs.min(axis=0).mean())

    def exchange(self, slots: Sequence[int], offers: Sequence[Candidate]) -> bool:
        """Put the offer into the slot of its dimension that lowers the error most, if any does."""
        costs = self.costs
        labels, lowest = costs.argmin(axis=0), costs.min(axis=0)
        costs[labels, np.arange(len(labels))] = np.inf
        second_lowest = costs.min(axis=0)
        offered = np.array([offer.costs for offer in offers])
        dims = np.array([offer.flat.dim for offer in offers])
        error, best = lowest.mean(), None
        for slot in slots:
            others = np.where(labels == slot, second_lowest, lowest)
            errors = np.where(dims == self.active[slot].flat.dim, np.minimum(others, offered).mean(axis=1), np.inf)
            if errors.min() < error:
                error, best = errors.min(), (slot, offers[int(errors.argmin())])
        if best:
            self.active[best[0]] = best[1]
        return best is not None


class FlatSearch:
    """Runs over one set of points, which share its neighbour lists and the flats built so far.

    The flats are in the coordinates of `span`.
    """

    def __init__(self, points: np.ndarray, locality: float, step: int | None, random: np.random.RandomState) -> None:
        self.locality, self.step, self.random = locality, step, random
        self.span = Flat.containing(points)
        self.points = self.span.coordinates(points)
        self.order = squareform(pdist(self.points)).argsort(axis=1, kind="stable")
        self.built: dict[tuple[int, int], Candidate] = {}

    def run(self, dims: Sequence[int], n_candidates: int, n_passes: int, *, explore: bool) -> Run:
        """LBF (algorithm 1) or, with `explore`, MLBF (algorithm 3), for one flat of each entry of `dims`."""
        seeds = self.random.permutation(len(self.points))[:n_candidates]
        kinds, slots = sorted(set(dims)), range(len(dims))
        pool = [self._around(seed, dim) for seed in seeds for dim in kinds]
        run = Run([self._around(seed, dim) for seed, dim in zip(seeds, dims, strict=False)])
        run.errors.append(run.error)
        tried = list(seeds)
        for slot in self.random.randint(len(dims), size=n_passes):
            run.exchange([slot], pool)
            if explore:
                tried.append(self._worst_served(run, tried))
                offers = [self._around(tried[-1], dim) for dim in kinds]
                if run.exchange(slots, offers):
                    pool += offers
            run.errors.append(run.error)
        return run

    def refine(self, run: Run) -> None:
        """Fit each flat to all of its points and reassign them, while that lowers the error."""
        for _ in range(REFINE_ROUNDS):
            labels, lowest, error = run.costs.argmin(axis=0), run.costs.min(axis=0), run.error
            if error == 0:
                return
            # Least squares with these weights lowers the sum of the costs themselves.
            weights = error / np.maximum(lowest, WEIGHT_FLOOR * error)
            for slot, candidate in enumerate(run.active):
                members = labels == slot
                if members.any():
                    moved = self._rated(candidate.flat.drawn_to(self.points[members], weights[members]), members.sum())
                    if moved.costs[members].sum() < lowest[members].sum():
                        run.active[slot] = moved
            run.errors.append(run.error)
            if run.errors[-1] > (1 - REFINE_GAIN) * error:
                return

    def _rated(self, flat: Flat, size: int) -> Candidate:
        return Candidate(flat, flat.costs(self.points, self.locality), size)

    def _around(self, seed: int, dim: int) -> Candidate:
        if (seed, dim) not in self.built:
            nearest = self.points[self.order[seed]]
            size = neighborhood_size(nearest, dim, self.step)
            self.built[seed, dim] = self._rated(Flat.through(nearest[:size], dim), size)
        return self.built[seed, dim]

    def _worst_served(self, run: Run, tried: list[int]) -> int:
        """The untried point whose neighbourhood, as large as that of its flat, has the highest mean cost."""
        costs = run.costs
        labels, lowest = costs.argmin(axis=0), costs.min(axis=0)
        nearby = np.empty_like(lowest)
        for slot, candidate in enumerate(run.active):
            members = labels == slot
            nearby[members] = lowest[self.order[members, : candidate.size]].sum(axis=1) / candidate.size
        nearby[tried] = -1
        return int(nearby.argmax())


def combine(best: Run, runs: Sequence[Run]) -> None:
    """Let `best` take flats from the other runs until none helps."""
    pool = [candidate for run in runs for candidate in run.active]
    while best.exchange(range(len(best.active)), pool):
        best.errors.append(best.error)
