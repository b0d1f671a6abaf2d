"""From the tiles whose motion is lost to whole regions, and to the motion of what surrounds them."""

import cv2
import numpy as np

from framefill.frame import Plane
from framefill.motion.candidates import STRIDE
from framefill.motion.pyramid import Floats
from framefill.pixels.regions import square
from framefill.synthesis.stages.fallback.confidence import Confidence

SCALES = (10, 4, 1.5)  # in tiles: the Gaussians over which the surroundings' motion is averaged, in turn
STRAIN = 0.65  # A motion that departs from the wider average by this fraction of that distance counts a quarter.
BLANK = 0.5  # a contrast in 8-bit levels
UNSURE = 0.007  # the weight of a tile that is plain or lost, if its own motion is trusted
PRIOR = 0.005  # the weight that the wider average keeps

# What it gains or costs to give up a tile: for its loss beyond half the threshold, for its own debris, for changing
# a picture that is trusted, and in any case. Then the cost of a seam, where the pictures differ and in any case.
LOSS, DEBRIS, HARM, AREA = 14, 0.6, 1.8, 0.01
SEAM, LENGTH = 2, 0.02


def surrounding_motion(confidence: Confidence, threshold: float) -> Floats:
    """The trusted offsets, carried into the other tiles. They vary slowly, so that what they move keeps its shape."""
    contrast = confidence.contrast
    offsets = confidence.offsets * (contrast > BLANK)[..., None]  # Any motion fits a blank tile, so it votes for none.
    trust = np.minimum(confidence.trust, 1 - cv2.dilate(confidence.loss, square(3)) / threshold).clip(0)
    confirmed = confidence.continued**2 * (trust**2 * contrast / (contrast + 4) + UNSURE * confidence.trust**2)
    weights = confirmed + 1e-5
    median = np.quantile(offsets.reshape(-1, 4), 0.5, axis=0, weights=weights.ravel(), method="inverted_cdf")
    motion = np.full_like(offsets, median)
    for scale in SCALES:
        departure = offsets - motion
        votes = weights / (1 + np.square(departure).sum(2) / (2 * (STRAIN * scale * STRIDE) ** 2)) ** 2
        summed = np.dstack([departure * votes[..., None], votes])
        means = cv2.GaussianBlur(summed, (0, 0), scale, borderType=cv2.BORDER_REPLICATE)
        motion += means[..., :4] / (means[..., 4:] + PRIOR)
    return motion


def lost_regions(confidence: Confidence, threshold: float, change: Floats) -> Plane:
    """A mask of the tiles to give up. `change` is what that would do to each, where 1 is plain to see.

    A seam costs most where the pictures differ. So it goes round whole things, or the region is not worth its seam.
    """
    trust = np.minimum(confidence.trust, 1 - confidence.loss / threshold).clip(0)
    gains = LOSS * (confidence.loss - threshold / 2).clip(0) + DEBRIS * confidence.debris - HARM * trust * change - AREA
    if confidence.is_jump:  # As at a jump cut, what happens to match is no motion either.
        gains += (HARM * trust + 1) * (1 - confidence.continued) * change
    chosen = _minimum_cut(gains, SEAM * change + LENGTH)
    labels = cv2.connectedComponents(chosen.view(np.uint8))[1]
    return np.isin(labels, labels[chosen & (confidence.loss >= threshold)])


def _minimum_cut(gains: Floats, seams: Floats) -> Plane:
    """The tiles whose gains most exceed the cost of the seam round them."""
    from scipy.sparse import csgraph, csr_array  # Slow to import, and most clips never get here.

    tiles, source, sink = np.arange(gains.size).reshape(gains.shape), gains.size, gains.size + 1
    one, other = np.r_[tiles[:, :-1].flat, tiles[:-1].flat], np.r_[tiles[:, 1:].flat, tiles[1:].flat]
    starts = np.r_[one, other, np.where(gains > 0, source, tiles).flat]
    ends = np.r_[other, one, np.where(gains > 0, tiles, sink).flat]
    between = (seams.flat[one] + seams.flat[other]) / 2
    capacities = (1000 * np.r_[between, between, abs(gains).flat]).astype(np.int32)
    graph = csr_array((capacities, (starts.astype(np.int32), ends.astype(np.int32))), shape=(sink + 1, sink + 1))
    unused = graph - csgraph.maximum_flow(graph, source, sink).flow
    return np.isin(tiles, csgraph.breadth_first_order(unused > 0, source, return_predecessors=False))
