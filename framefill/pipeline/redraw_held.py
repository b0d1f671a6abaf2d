"""Repair by region: a held drawing is moved on towards the next, and all else is left as it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from framefill.analysis.held_drawings import Hold, small, with_holds
from framefill.analysis.stream import AnalysedFrame, relinked, with_previous, with_range_of
from framefill.frame import Plane, Planes
from framefill.motion.estimation import estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.pixels.normalise import from_working
from framefill.pixels.regions import assign, grown
from framefill.synthesis.interval import Interval
from framefill.synthesis.methods import METHODS

THOROUGH = PRESETS["best"]._replace(stages=PRESETS["fast"].stages, dense_overlays=False)
DIFFERENT = 12  # in 8-bit levels
BRIDGE = 7  # pixels of the small copy, across which the changed parts of one drawing are joined


def redraw_holds(stream: Iterable[AnalysedFrame], method: str) -> Iterator[AnalysedFrame]:
    redrawn = (_redrawn(measured, holds, method) if holds else measured for measured, holds in with_holds(stream))
    return relinked((now, now.redrawn or bool(before and before.redrawn)) for before, now in with_previous(redrawn))


def _redrawn(measured: AnalysedFrame, holds: Sequence[Hold], method: str) -> AnalysedFrame:
    own = measured.prepared.frame
    planes = tuple(plane.copy() for plane in own.planes)
    for hold in holds:
        # A drawing jumps far, and has little but its edge to be found by.
        drawings = (with_range_of(end, measured).prepared.frame for end in (hold.first, hold.following))
        ends = tuple(prepare(drawing, THOROUGH) for drawing in drawings)
        curve = METHODS[method].fit(Interval(ends, (estimate_flow(*ends),), 0))
        moved = curve.picture(curve.phase_at(own.time))
        region = _region(hold, measured, moved)
        for plane, other in zip(planes, moved, strict=True):
            weight = cv2.resize(region, plane.shape[::-1], interpolation=cv2.INTER_LINEAR)
            assign(plane, plane + weight * (other.astype(np.float32) - plane), own.layout.peak)
    prepared = prepare(replace(own, planes=planes), measured.prepared.preset)
    frame = replace(measured.frame, planes=from_working(planes, measured.frame, measured.frame))
    return replace(measured, frame=frame, prepared=prepared, redrawn=True)


def _region(hold: Hold, measured: AnalysedFrame, moved: Planes) -> Plane:
    """From 0 to 1: where the moved picture differs from the frame, and that touches the held edges."""
    own, size = measured.prepared.frame, small(measured).shape[::-1]
    changes = (cv2.absdiff(*pair).astype(np.float32) for pair in zip(own.planes, moved, strict=True))
    change = np.max([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in changes], 0)
    parts = cv2.connectedComponents(grown((change > DIFFERENT * own.layout.peak / 255) | hold.edges, BRIDGE))[1]
    return cv2.blur(np.isin(parts, parts[hold.edges > 0]).astype(np.float32), (3, 3))
