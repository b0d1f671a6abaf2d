"""Run the network on a draft. `training/` in the source tree makes its weights."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.paths import STRIDE
from framefill.motion.pyramid import Floats, brightness, pad, unpad
from framefill.motion.step import Prepared
from framefill.motion.weighing import Guide
from framefill.refining.motions import CELL
from framefill.refining.painting import Advice, paint
from framefill.refining.runtime import run_network
from framefill.refining.views import Window, view_of
from framefill.retouching.boxes import grown

AGREEING = 1.5  # in 8-bit levels: where the draft and both frames are this close, there is nothing to mend
CONTEXT = 3  # blocks round the busy ones that the network is shown
LARGEST_SCALE = 8  # A larger cell would not fit in the frames' margins.


def refine(draft: Planes, frames: Sequence[Prepared], guide: Guide, paths: Floats, facts: Floats) -> Planes:
    """`frames` are the four of the guide, and `facts` are as in a `View`."""
    luma = brightness(replace(frames[1].frame, planes=draft), hurries=True)
    for _ in range(guide.scale.bit_length() - 1):
        luma = cv2.pyrDown(luma)
    level = pad(np.multiply(luma, 255 / frames[1].frame.layout.peak, dtype=np.float32))
    if guide.scale > LARGEST_SCALE or not (busy := _busy_blocks(guide, level)).any():
        return draft
    left, top, columns, rows = cv2.boundingRect(grown(busy, 2 * CONTEXT + 1))
    view = view_of(guide, paths, level, facts, Window(top, left, rows, columns))
    offsets, weights = run_network({name: value[None] for name, value in view._asdict().items()})
    corner = top * STRIDE // CELL, left * STRIDE // CELL
    return paint(draft, frames, Advice(offsets[0], weights[0], corner, busy, guide.scale))


def _busy_blocks(guide: Guide, draft: Floats) -> Plane:
    rows, columns = (-(-side // STRIDE) for side in unpad(draft).shape)
    own, earlier, later = (Window(0, 0, rows, columns).cut(level) for level in (draft, *guide.levels[1:3]))
    apart = cv2.max(cv2.absdiff(own, earlier), cv2.absdiff(own, later)) > AGREEING
    return cv2.resize(apart * np.uint8(255), (columns, rows), interpolation=cv2.INTER_AREA) > 0
