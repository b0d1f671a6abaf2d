"""A window of a draft as training needs it: the network's view, and what the new picture is then mixed from."""

from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Plane
from framefill.motion.blend_weights import AnalysisFrames
from framefill.motion.candidates import STRIDE
from framefill.motion.pyramid import Floats, pad, unpad
from framefill.synthesis.refiner.inputs import Window, view_of
from training.drafts import Draft
from training.scenes.clips import Greys


class Sample(NamedTuple):
    """The fields of a `View`, and then:

    Attributes:
        stills: At full size: the draft and the inner frames.
        frames: The draft's, whole.
        corner: The window's top and left, in pixels of the picture.
    """

    pictures: Floats
    motions: Floats
    conditioning: Floats
    stills: Floats
    frames: Greys
    corner: np.ndarray


def whole_window(draft: Draft) -> Window:
    return Window(0, 0, draft.candidates.shape[0] - 1, draft.candidates.shape[1] - 1)


def sample_of(draft: Draft, window: Window) -> Sample:
    scale = draft.scale
    before, earlier, later, after = (
        frame if scale == 1 else pad(_reduced(unpad(frame), scale)) for frame in draft.frames
    )
    analysis = AnalysisFrames(
        (before, earlier, later, after), draft.clear, scale, bool(draft.conditioning[2] and draft.conditioning[3])
    )
    view = view_of(analysis, draft.candidates, pad(_reduced(draft.picture, scale)), draft.conditioning, window)
    return Sample(*view, _stills(draft, window), draft.frames, np.array(window[:2]) * STRIDE * scale)


def _reduced(picture: Greys, scale: int) -> Plane:
    return picture if scale == 1 else _reduced(np.asarray(cv2.pyrDown(picture)), scale // 2)


def _stills(draft: Draft, window: Window) -> Floats:
    pictures = pad(draft.picture), *draft.frames[1:3]
    return np.array([window.cut(picture, draft.scale) for picture in pictures], np.float32)
