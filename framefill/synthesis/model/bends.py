"""A network sees two frames, and so moves things in a straight line at a steady speed. Our trajectories see four."""

import cv2
import numpy as np

from framefill.frame import Plane
from framefill.motion.pyramid import Floats
from framefill.motion.trajectories import BEND_AFTER, BEND_BEFORE, CHORD, START, TRUST, follow
from framefill.synthesis.trajectory_fit import TrajectoryFit

SPREAD = 1.0  # in cells of the flow
DOUBT = 0.05  # Where the trajectories have no more trust than this, half of their bend is kept.


def bends(fit: TrajectoryFit, phase: float) -> Floats:
    """For each cell of the flow, how many pixels (x, y) the things in it are from where straight motion puts them."""
    (before, after), flow, weights = fit.has_outer, fit.flow, fit.coefficients(phase)
    paths = follow(fit.flows[0] if before else None, flow, fit.flows[-1] if after else None, fit.spans)
    start, chord, bend_before, bend_after = (paths[:, at : at + 2] for at in (START, CHORD, BEND_BEFORE, BEND_AFTER))
    travel = phase * chord + weights.bend_before * bend_before + weights.bend_after * bend_after
    rows, columns = flow.forward.shape[:2]
    x, y = ((start + travel) // (flow.cell * flow.scale)).astype(int).T
    cells, trust = np.ravel_multi_index((y, x), (rows, columns), mode="clip"), paths[:, TRUST]
    votes = *((travel - fit.progress_at(phase) * chord).T * trust), trust
    sums: Plane = np.stack([np.bincount(cells, vote, rows * columns) for vote in votes], -1).astype(np.float32)
    sums = cv2.GaussianBlur(sums.reshape(rows, columns, 3), (0, 0), SPREAD)
    return sums[..., :2] / (sums[..., 2:] + np.float32(DOUBT))
