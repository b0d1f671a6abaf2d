"""How much of a picture's detail motion cannot explain: near 0 within a shot, near 1 between unrelated pictures."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from framefill.frame import Frame, Layout
from framefill.motion.pyramid import Floats, halvings, unpad
from framefill.motion.step import GREY_PIXELS, Prepared, Step, measure_step, prepare

DETAIL_SIZE = (5, 5)  # Detail is what a box filter of this size removes.
PATCH_SIZE = (7, 7)
FAINTEST_ENERGY = 0.1  # in squared 8-bit levels: rounding noise
FAINTEST_SHARE = 0.02  # of the picture's median energy
SPARSE_DETAIL = 0.06  # Detail that covers only this share of the picture counts half, so a pointer cannot make a cut.
OTHER_COLOUR = 24.0  # Blank pictures this many 8-bit levels apart are unrelated.
COLOUR_SAMPLES = (32, 24)
LARGEST_GAIN = 8.0


def thumbnail(prepared: Prepared) -> Floats:
    """The level below `grey`. It is coarser than any tier's flow, which therefore cannot fit it by chance."""
    return unpad(prepared.levels[_level(prepared)])


def change(earlier: Prepared, later: Prepared, step: Step) -> float:
    """Every patch with detail has one vote, whatever its contrast, so night counts as day and a caption as its area."""
    first, second = thumbnail(earlier), thumbnail(later)
    shifts = cv2.resize(step.forward, first.shape[::-1])
    reduction = step.scale / (1 << _level(earlier))
    rows, columns = _grid(first.shape)
    across, down = shifts[..., 0] * reduction + columns, shifts[..., 1] * reduction + rows
    followed = cv2.remap(second, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    one, other = (cv2.subtract(picture, cv2.blur(picture, DETAIL_SIZE)) for picture in (first, followed))
    energy, error = (cv2.blur(power, PATCH_SIZE)[::3, ::3] for power in (one * one + other * other, (one - other) ** 2))
    weights = 1 / (energy + (FAINTEST_ENERGY + FAINTEST_SHARE * np.sort(energy, None)[energy.size // 2]))
    detail, unexplained = (float((power * weights).sum()) / energy.size for power in (energy, error))
    recoloured = min(float(np.abs(_colour(earlier.frame) - _colour(later.frame)).max()) / OTHER_COLOUR, 1.0)
    # Where there is little detail, as in a cartoon or on a title card, the colour speaks for it.
    return max(unexplained / (detail + SPARSE_DETAIL), recoloured * (1 - detail) ** 2)


def relit_change(earlier: Prepared, later: Prepared) -> float:
    """The change between any two frames once they have the same brightness and contrast. It measures its own flow."""
    spreads = [float(end.grey.std()) + FAINTEST_ENERGY for end in (earlier, later)]
    relit = []
    for end, spread in zip((earlier, later), spreads, strict=True):
        grey = (end.grey - end.grey.mean()) * min(max(spreads) / spread, LARGEST_GAIN)
        small = prepare(replace(end.frame, planes=(grey,), layout=Layout("grey")), "fast")
        relit.append(replace(small, frame=end.frame))  # Blank pictures are still told apart by their colours.
    return change(relit[0], relit[1], measure_step(*relit))


def _level(prepared: Prepared) -> int:
    return min(halvings(prepared.luma.shape, GREY_PIXELS) + 1, max(prepared.levels))


@lru_cache(maxsize=4)
def _grid(shape: tuple[int, int]) -> Floats:
    return np.indices(shape, np.float32)


def _colour(frame: Frame) -> Floats:
    samples = (cv2.resize(plane, COLOUR_SAMPLES, interpolation=cv2.INTER_NEAREST) for plane in frame.planes)
    return np.array([cv2.mean(sample)[0] for sample in samples], np.float32) * (255 / frame.layout.peak)
