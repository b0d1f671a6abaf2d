"""The draft that framefill draws by matching alone, and the candidates behind it. The refiner starts from these."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from framefill.frame import Frame, Layout, Plane
from framefill.motion.estimation import FramePyramid, estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.motion.pyramid import Floats
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import MotionCurve
from framefill.synthesis.refiner.inference import conditioning_of
from training.scenes.clips import Greys

QUALITY = "best"


class Draft(NamedTuple):
    """
    Attributes:
        frames: The four padded frames round the new one. An inner frame stands in for a missing outer one.
        picture: The new frame as framefill draws it.
        clear: The padded analysis level, with 0 off the picture and under overlays, else 1.
        candidates: Each tile's candidates, as `choose_candidates` gives them.
        conditioning: As in a `View`.
    """

    frames: Greys
    picture: Greys
    clear: Plane
    candidates: Floats
    conditioning: Floats

    @property
    def scale(self) -> int:
        return int(self.conditioning[4])


def draw_draft(frames: Sequence[Greys | None], time: float, halvings: int = 0) -> Draft:
    """From four frames, of which the outer ones may be None. The analysis level is halved at least `halvings` times."""
    prepared = tuple(_prepare(frame, index - 1, halvings) for index, frame in enumerate(frames) if frame is not None)
    steps = tuple(estimate_flow(*pair) for pair in pairwise(prepared))
    curve = MotionCurve(Interval(prepared, steps, left=int(frames[0] is not None)))
    planes, draft = curve.draft(curve.phase_at(Fraction(time)))
    four, clear = np.stack([frame.luma for frame in draft.references.frames]), draft.references.analysis.clear
    return Draft(four, planes[0], clear.astype(np.uint8), draft.candidates, conditioning_of(draft))


def _prepare(luma: Greys, time: int, halvings: int) -> FramePyramid:
    prepared = prepare(
        Frame((np.ascontiguousarray(luma),), Layout("grey"), Fraction(time), Fraction(1)), PRESETS[QUALITY]
    )
    return replace(prepared, levels={number: level for number, level in prepared.levels.items() if number >= halvings})
