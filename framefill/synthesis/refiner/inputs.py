"""What the network sees of a part of the draft. All of it is on the analysis level, in 8-bit units."""

from typing import NamedTuple

import numpy as np

from framefill.frame import Plane
from framefill.motion.blend_weights import AnalysisFrames
from framefill.motion.candidates import STRIDE
from framefill.motion.pyramid import MARGIN, Floats
from framefill.synthesis.refiner.flows import find_motions
from framefill.synthesis.refiner.sampling import END_FRAMES, sample


class Window(NamedTuple):
    """In blocks of 8 x 8 analysis pixels."""

    top: int
    left: int
    rows: int
    columns: int

    def cut(self, padded: Plane, scale: int = 1, margin: int = MARGIN) -> Plane:
        top, left, height, width = (side * STRIDE * scale for side in self)
        return padded[..., margin + top :, margin + left :][..., :height, :width]


class View(NamedTuple):
    """
    Attributes:
        pictures: The eight ends of the motions, the draft, and the two inner frames unmoved.
        motions: As `find_motions` gives them.
        conditioning: The time and the phase, both from 0 to 1; whether there is a frame before, and one after; and
            the pixels of the picture that one pixel of the analysis level spans.
    """

    pictures: Floats
    motions: Floats
    conditioning: Floats


def view_of(analysis: AnalysisFrames, candidates: Floats, draft: Plane, conditioning: Floats, window: Window) -> View:
    """`draft` is the padded analysis level of the picture that the candidates give."""
    top, left, rows, columns = window
    inside = np.ascontiguousarray(candidates[top : top + rows + 1, left : left + columns + 1])
    motions = find_motions(analysis, inside, conditioning[1], (top, left))
    pictures = np.empty((len(END_FRAMES) + 3, rows * STRIDE, columns * STRIDE), np.float32)
    offsets = np.concatenate([motions[0, :8], *motions[1:, 2:6]]).reshape(-1, 2, *motions.shape[2:])
    sample(analysis.levels, (top * STRIDE, left * STRIDE), offsets, pictures[:-3])
    pictures[-3:] = [window.cut(level) for level in (draft, *analysis.levels[1:3])]
    return View(pictures, motions, conditioning)
