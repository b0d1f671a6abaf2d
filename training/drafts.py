"""The draft that framefill draws by matching alone, with all that the refiner sees of it."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Frame, Layout, Plane
from framefill.motion.estimation import estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.motion.pyramid import Floats, unpad
from framefill.synthesis.interval import Interval
from framefill.synthesis.motion import MotionCurve
from framefill.synthesis.refiner.inputs import Window, view_of
from training.scenes.clips import Pictures


class Sample(NamedTuple):
    """A window of a draft. The fields of a `View`, and then luma at full size.

    Attributes:
        stills: The draft and the inner frames.
        truth: One picture.
        frames: The four padded frames, whole. An inner frame stands in for a missing outer one.
        corner: The window's top and left, in pixels of the picture.
    """

    pictures: Floats
    motions: Floats
    conditioning: Floats
    stills: Plane
    truth: Plane
    frames: Plane
    corner: np.ndarray


def draw_draft(frames: Sequence[Pictures | None], time: float, truth: Plane, scale: int = 1) -> Sample:
    """From four frames, of which the outer ones may be None. Their sides are multiples of 8 times the scale."""
    preset = PRESETS["best"]._replace(pixels=truth.size // scale**2)
    prepared = [prepare(as_frame(frame, index - 1), preset) for index, frame in enumerate(frames) if frame is not None]
    steps = tuple(estimate_flow(*pair) for pair in pairwise(prepared))
    curve = MotionCurve(Interval(tuple(prepared), steps, left=int(frames[0] is not None)))
    planes, draft = curve.draft(curve.phase_at(Fraction(time)))
    rows, columns = (tiles - 1 for tiles in draft.candidates.shape[:2])
    view = view_of(draft, draft.level_of(planes), Window(0, 0, rows, columns))
    four = np.stack([frame.luma for frame in draft.references.frames])
    # Later stages draw bars and overlays, so there is nothing to learn under them.
    shown = cv2.resize(unpad(draft.references.analysis.clear), truth.shape[::-1]) > 0.5
    stills, truth = np.stack([planes[0], unpad(four[1]), unpad(four[2])]), np.where(shown, truth, planes[0])
    return Sample(*view, stills, truth[None], four, np.zeros(2, int))


def as_frame(picture: Pictures, time: int) -> Frame:
    """In 4:2:0, as most video is."""
    chroma = cv2.split(cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))[1:]
    return Frame((cv2.extractChannel(picture, 0), *chroma), Layout("yuv"), Fraction(time), Fraction(1))
