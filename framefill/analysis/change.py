"""How much of a picture's detail motion cannot explain: near 0 within a shot, near 1 between unrelated pictures."""

from dataclasses import replace

import cv2
import numpy as np

from framefill.frame import Frame, Plane
from framefill.motion.estimation import FlowPair, FramePyramid, estimate_flow
from framefill.motion.presets import PRESETS
from framefill.motion.pyramid import Floats, Pyramid
from framefill.pixels.regions import warped

DETAIL_SIZE = (5, 5)  # Detail is what a box filter of this size removes.
PATCH_SIZE = (7, 7)
FLOW_BLUR = (7, 7)  # True motion survives it. Patches that match by chance, each its own way, do not.
FAINTEST_ENERGY = 0.1  # in squared 8-bit levels: rounding noise
FAINTEST_FRACTION = 0.02  # of the picture's median energy
FEWEST_VOTES = 0.27  # of the patches. Fewer count as this many, so that a pointer on a blank page makes no cut.
OTHER_COLOUR = 24.0  # Blank pictures this many 8-bit levels apart are unrelated.
COLOUR_SAMPLES = (24, 32)  # rows and columns
LARGEST_GAIN = 8.0


def thumbnail(prepared: FramePyramid) -> Floats:
    return prepared.pyramid.nearest(prepared.thumbnail_level)


def change(earlier: FramePyramid, later: FramePyramid, flow: FlowPair) -> float:
    """Every patch with detail has one vote, whatever its contrast, so night counts as day and a caption as its area."""
    first, second = thumbnail(earlier), thumbnail(later)
    vectors = flow.forward[..., :2] * (flow.scale / (1 << earlier.thumbnail_level))
    followed = warped(second, cv2.blur(cv2.resize(vectors, first.shape[::-1]), FLOW_BLUR))
    inside = _inside_bars(earlier, later)
    one, other = (picture - cv2.blur(picture, DETAIL_SIZE) for picture in (first[inside], followed[inside]))
    energy, error = (cv2.blur(power, PATCH_SIZE)[::3, ::3] for power in (one * one + other * other, (one - other) ** 2))
    weights = 1 / (energy + (FAINTEST_ENERGY + FAINTEST_FRACTION * np.sort(energy, None)[energy.size // 2]))
    detail, unexplained = (cv2.mean(power * weights)[0] for power in (energy, error))
    changed, plainness = unexplained / max(detail, FEWEST_VOTES), (1 - detail) ** 2
    if plainness <= changed:
        return changed
    # Where there is little detail, as in a cartoon or on a title card, the colour speaks for it.
    recoloured = min(float(np.abs(_colour(earlier.frame) - _colour(later.frame)).max()) / OTHER_COLOUR, 1.0)
    return max(changed, recoloured * plainness)


def relit_change(earlier: FramePyramid, later: FramePyramid) -> float:
    """The change between any two frames once they have the same brightness and contrast. It measures its own flow."""
    spreads = [end.contrast + FAINTEST_ENERGY for end in (earlier, later)]
    relit = []
    for end, spread in zip((earlier, later), spreads, strict=True):
        mean, gain = end.grey.mean(), min(max(spreads) / spread, LARGEST_GAIN)
        first = max(end.thumbnail_level - 1, end.pyramid.first)
        levels = tuple((level - mean) * gain for level in end.pyramid.levels[first - end.pyramid.first :])
        relit.append(replace(end, preset=PRESETS["fast"], pyramid=Pyramid(levels, first)))
    return change(relit[0], relit[1], estimate_flow(*relit))


def _inside_bars(earlier: FramePyramid, later: FramePyramid) -> tuple[slice, slice]:
    """The thumbnails without their black bars, whose edges would match across any cut."""
    top, bottom, left, right = (-(-width >> earlier.thumbnail_level) for width in earlier.bars.shared_with(later.bars))
    height, width = thumbnail(earlier).shape
    # One more line at each bar, which the pyramid has blurred it into.
    rows = slice(top + (top > 0), height - bottom - (bottom > 0))
    columns = slice(left + (left > 0), width - right - (right > 0))
    return (rows, columns) if rows.start < rows.stop and columns.start < columns.stop else (slice(None), slice(None))


def _colour(frame: Frame) -> Floats:
    return np.array([_sampled(plane).mean() for plane in frame.planes], np.float32) * (255 / frame.layout.peak)


def _sampled(plane: Plane) -> Plane:
    """Not by OpenCV's nearest-neighbour resize, which reads outside narrow 16-bit planes."""
    places = (np.arange(count) * side // count for count, side in zip(COLOUR_SAMPLES, plane.shape, strict=True))
    return plane[np.ix_(*places)]
