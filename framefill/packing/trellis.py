"""The cheapest way through a clip, made of gaps that trials have already rebuilt and scored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framefill.packing.first_pass import Kept
from framefill.packing.trials import Trial

# A frame's bytes also serve the frames that are predicted from it, so they are spread over this many.
SPREAD = 25
SWITCH_COST = 2.0  # in decibels of one frame. A gap scored as it did only among others of its own trial.


class Splice(NamedTuple):
    """The frames to keep, and for each frame of the clip the number of the trial that it was taken from."""

    kept: Kept
    taken_from: NDArray[np.int64]


def splice(trials: Sequence[Trial], floors: NDArray[np.float64], price: float, toll: float = 0) -> Splice:
    """Maximise the frames' summed PSNR, less `price` for each byte and `toll` for each kept frame.

    No gap is used in which a frame fell below its floor. The first trial keeps every frame, so there is a way.
    """
    count, rows = len(floors), np.arange(len(trials))
    starts, costs = np.zeros((count, len(trials)), int), np.full((count, len(trials)), np.inf)
    for row, trial in enumerate(trials):
        frame_costs = np.where(
            trial.dropped & (trial.worst < floors), np.inf, price * _spread(trial.bytes) - trial.luma
        )
        starts[trial.kept[1:], row] = trial.kept[:-1]
        costs[trial.kept[1:], row] = np.add.reduceat(frame_costs, trial.kept)[:-1] + toll

    # totals[frame, row] is the least cost of leaving `frame` by a gap of that trial, having come by came_by[...].
    totals, came_by = np.zeros_like(costs), np.zeros_like(starts)
    for frame in range(1, count):
        arrivals = totals[starts[frame], rows] + costs[frame]
        switched = arrivals.min() + SWITCH_COST
        totals[frame] = np.minimum(arrivals, switched)
        came_by[frame] = np.where(arrivals <= switched, rows, arrivals.argmin())

    kept, taken_from, row = [count - 1], np.zeros(count, int), int(totals[-1].argmin())
    while frame := kept[-1]:
        row = came_by[frame, row]
        kept.append(starts[frame, row])
        taken_from[kept[-1] : frame] = row
    return Splice(np.array(kept[::-1]), taken_from)


def _spread(sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """A moving mean that keeps the total."""
    return np.convolve(np.pad(sizes, SPREAD // 2, "symmetric"), np.full(SPREAD, 1 / SPREAD), "valid")
