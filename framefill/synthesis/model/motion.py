"""The network's motion for a part of a new picture. It is shown a copy in RGB, and never draws anything itself."""

import cv2
import numpy as np

from framefill.frame import Frame, Plane
from framefill.motion.pyramid import Floats
from framefill.pixels.regions import Box
from framefill.synthesis.model.bends import bends
from framefill.synthesis.stages.fallback.redraw import resampled
from framefill.synthesis.stages.stage import Draft


def network_motion(draft: Draft, box: Box, halvings: int) -> tuple[Floats, Floats]:
    """The offsets to the two frames and the later one's share, as in a `Redrawing` of the halved picture.

    The network sees only the `box` of that picture.
    """
    references, spacing = draft.references, 1 << halvings
    fit, model = references.fit, references.interval.model
    assert model
    first, second = (_rgb(source.frame, halvings) for source in references.frames[1:3])
    motion = model.motion(np.stack([first[box.area], second[box.area]]), fit.progress_at(draft.phase))
    cell = fit.flow.cell * fit.flow.scale / spacing
    placing = np.array([(1, 0, box.left + 0.5 - cell / 2), (0, 1, box.top + 0.5 - cell / 2)]) / cell
    bent = resampled(bends(fit, draft.phase), placing, motion.shape[1:])
    offsets = cv2.merge(list(motion[:4] * np.float32(spacing))) - cv2.merge([bent, bent])
    return box.placed(offsets, (*first.shape[:2], 4)), box.placed(1 - motion[4], first.shape[:2])


def _rgb(frame: Frame, halvings: int) -> Plane:
    """In 8 bits. One matrix serves all YUV, at full range so that nothing clips: the motion hardly depends on it."""
    family, planes = frame.layout.family, []
    height, width = (-(-side >> halvings) for side in frame.planes[0].shape)
    for plane in frame.planes[: 1 if family == "grey" else 3]:
        while plane.shape[0] > height or plane.shape[1] > width:
            plane = cv2.pyrDown(plane)
        planes.append(cv2.resize(cv2.convertScaleAbs(plane, alpha=255 / frame.layout.peak), (width, height)))
    if family == "yuv":
        return cv2.cvtColor(cv2.merge([planes[0], planes[2], planes[1]]), cv2.COLOR_YCrCb2RGB)
    return cv2.merge(planes * (3 // len(planes)))
