"""MLBF scene partitioning: a shot's frames lie near a few flats, and a segment is a stretch that keeps to one.

MLBF is from Bertrand (2012). The features, the windows and the way from labels to segments are ours.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framefill.analysis.stream import AnalysedFrame, windows

# Flats are fitted anew for each block of frames. Frames ahead are held whole, those behind only as features.
BLOCK, BEHIND, AHEAD = 32, 96, 32
OVERLAP = 8  # A block also looks this far into the next, lest each leave a border to the other.
SHORTEST = 12  # frames in a segment
REACH = SHORTEST + OVERLAP + BLOCK + BEHIND

GRID = (4, 3)  # So coarse that a pan is nearly a straight line, and a nod or a wave nearly a point.
ROWS_READ = 128
FLATS = 3
LOCALITY = 0.5  # Without it, one line would serve both the view before a pan and the view after it.
BORDER_COST = 7.5  # A border must bring this many frames nearer to their flat by the picture's own contrast.
FAINTEST_CONTRAST = 3.0


class _Sketch(NamedTuple):
    """What is kept of a frame. `features` are the means of its planes on the grid, in 8-bit levels."""

    cut: bool
    features: NDArray
    contrast: float


def mark_borders(stream: Iterable[AnalysedFrame], frames_before: int = 0) -> Iterator[AnalysedFrame]:
    """Set `border` where a shot's segments meet. Blocks are counted from the clip's first frame."""
    recent: deque[_Sketch] = deque(maxlen=BEHIND + BLOCK + AHEAD)

    def remember(measured: AnalysedFrame) -> AnalysedFrame:
        recent.append(_sketch(measured))
        return measured

    proposed: set[int] = set()
    for number, (coming, _) in enumerate(windows(map(remember, stream), 0, BLOCK + AHEAD - 1), frames_before):
        if number % BLOCK == 0:
            here = len(recent) - len(coming)
            found = _find_borders(list(recent), range(here, here + BLOCK + OVERLAP))
            proposed = {old for old in proposed if old > number - SHORTEST} | {number + new - here for new in found}
        is_border = number in proposed and proposed.isdisjoint(range(number - SHORTEST + 1, number))
        yield replace(coming[0], border=True) if is_border else coming[0]


def _sketch(measured: AnalysedFrame) -> _Sketch:
    frame = measured.prepared.frame
    planes = [np.float32(255 / frame.layout.peak) * plane[:: len(plane) // ROWS_READ + 1] for plane in frame.planes]
    features = np.ravel([cv2.resize(plane, GRID, interpolation=cv2.INTER_AREA) for plane in planes])
    return _Sketch(measured.cut, features, float(np.linalg.norm([plane.std() for plane in planes])))


def _find_borders(window: Sequence[_Sketch], wanted: range) -> Iterator[int]:
    starts = [index for index, sketch in enumerate(window) if sketch.cut or index == 0]
    for start, end in pairwise([*starts, len(window)]):
        allowed = range(max(start + SHORTEST, wanted.start), min(end - SHORTEST + 1, wanted.stop))
        if allowed:
            labels = _steady_labels(_costs(window[start:end]))
            yield from (index for index in allowed if labels[index - start] != labels[index - start - 1])


def _costs(shot: Sequence[_Sketch]) -> NDArray:
    """Each frame's distance from each flat, in units of the picture's contrast, so that night counts as day."""
    from framefill.manifold.mlbf import MLBF  # Slow to import, and the other modes do without it.

    contrast = max(fmean(sketch.contrast for sketch in shot), FAINTEST_CONTRAST)
    points = np.array([sketch.features for sketch in shot], np.float64) / (contrast * np.sqrt(np.prod(GRID)))
    model = MLBF(FLATS, dim=1, locality=LOCALITY, n_init=2, random_state=0).fit(points)
    return np.column_stack([flat.costs(points, LOCALITY) for flat in model.flats_])


def _steady_labels(costs: NDArray) -> list[int]:
    """The labels with the least total cost, when each change of label costs BORDER_COST (Viterbi's algorithm)."""
    totals, origins = costs[0], []
    for row in costs[1:]:
        changed = totals.min() + BORDER_COST
        origins.append(np.where(totals > changed, totals.argmin(), np.arange(len(row))))
        totals = np.minimum(totals, changed) + row
    labels = [int(totals.argmin())]
    for origin in reversed(origins):
        labels.append(int(origin[labels[-1]]))
    return labels[::-1]
