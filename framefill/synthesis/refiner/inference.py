"""Run the network on a draft. `training/` in the source tree makes its weights."""

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.blend_weights import AnalysisFrames
from framefill.motion.candidates import STRIDE
from framefill.motion.estimation import FlowPair
from framefill.motion.pyramid import Floats, unpad
from framefill.pixels.regions import grown
from framefill.synthesis.refiner.flows import CELL
from framefill.synthesis.refiner.inputs import Window, view_of
from framefill.synthesis.refiner.runtime import run_network
from framefill.synthesis.refiner.warp import RefinerOutput, warp
from framefill.synthesis.stages.stage import Draft, Stage, log

AGREEING = 1.5  # in 8-bit levels: where the draft and both frames are this close, there is nothing to mend
SOUND = 2.0  # and where the optical flow matches this well both ways, there is next to nothing
CONTEXT = 3  # blocks round the busy ones that the network is shown
LARGEST_SCALE = 8  # A larger cell would not fit in the frames' margins.


class Refiner(Stage):
    def apply(self, planes: Planes, draft: Draft) -> Planes:
        frames, analysis = draft.references.frames, draft.references.analysis
        level = draft.level_of(planes)
        busy = _changing_blocks(analysis, level)
        busy &= _doubtful_blocks(draft.references.fit.flow, busy.shape)
        if analysis.scale > LARGEST_SCALE or not busy.any():
            return planes
        log(draft.references, "refiner: redraws %.0f%% of the picture", 100 * busy.mean())
        left, top, columns, rows = cv2.boundingRect(grown(busy, 2 * CONTEXT + 1))
        view = view_of(draft, level, Window(top, left, rows, columns))
        offsets, weights = run_network({name: value[None] for name, value in view._asdict().items()})
        corner = top * STRIDE // CELL, left * STRIDE // CELL
        return warp(planes, frames, RefinerOutput(offsets[0], weights[0], corner, busy, analysis.scale))


def _doubtful_blocks(flow: FlowPair, shape: tuple[int, ...]) -> Plane:
    doubtful = np.maximum(flow.forward[..., 2], flow.backward[..., 2]) >= SOUND
    return grown(cv2.resize(doubtful * np.uint8(255), shape[::-1], interpolation=cv2.INTER_AREA) > 0, 3) > 0


def _changing_blocks(analysis: AnalysisFrames, draft: Floats) -> Plane:
    rows, columns = (-(-side // STRIDE) for side in unpad(draft).shape)
    own, earlier, later = (Window(0, 0, rows, columns).cut(level) for level in (draft, *analysis.lumas[1:3]))
    apart = cv2.max(cv2.absdiff(own, earlier), cv2.absdiff(own, later)) > AGREEING
    return cv2.resize(apart * np.uint8(255), (columns, rows), interpolation=cv2.INTER_AREA) > 0
