"""Repair by region: a held drawing is moved on towards the next, and all else is left as it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from framefill.analysis.held_drawings import Hold, small, with_holds
from framefill.analysis.stream import AnalysedFrame, relinked, with_previous, with_range_of
from framefill.frame import Plane, Planes
from framefill.motion.estimation import FlowPair, estimate_flow, prepare
from framefill.motion.presets import PRESETS
from framefill.pixels.normalise import from_working
from framefill.pixels.regions import assign, grown
from framefill.synthesis.interval import Interval
from framefill.synthesis.methods import METHODS

THOROUGH = PRESETS["best"]._replace(stages=PRESETS["fast"].stages, dense_overlays=False)
DIFFERENT = 12  # in 8-bit levels
SHORTEST_STEP = 2.5  # in analysis pixels. What steps less does not stutter.
FOLLOWED = 0.4  # the most of the difference at its edges that a drawing's motion may leave
BRIDGE = 7  # pixels of the small copy, across which the changed parts of one drawing are joined


def redraw_holds(stream: Iterable[AnalysedFrame], method: str) -> Iterator[AnalysedFrame]:
    redrawn = (_redrawn(measured, holds, method) if holds else measured for measured, holds in with_holds(stream))
    return relinked((now, now.redrawn or bool(before and before.redrawn)) for before, now in with_previous(redrawn))


def _redrawn(measured: AnalysedFrame, holds: Sequence[Hold], method: str) -> AnalysedFrame:
    own = measured.prepared.frame
    planes, is_redrawn = tuple(plane.copy() for plane in own.planes), False
    for hold in holds:
        # A drawing jumps far, and has little but its edge to be found by.
        drawings = (with_range_of(end, measured).prepared.frame for end in (hold.first, hold.following))
        ends = tuple(prepare(drawing, THOROUGH) for drawing in drawings)
        if not _is_followed(hold, flow := estimate_flow(*ends)):
            continue
        curve, is_redrawn = METHODS[method].fit(Interval(ends, (flow,), 0)), True
        moved = curve.picture(curve.phase_at(own.time))
        region = _region(hold, measured, moved)
        for plane, other in zip(planes, moved, strict=True):
            weight = cv2.resize(region, plane.shape[::-1], interpolation=cv2.INTER_LINEAR)
            assign(plane, plane + weight * (other.astype(np.float32) - plane), own.layout.peak)
    if not is_redrawn:
        return measured
    prepared = prepare(replace(own, planes=planes), measured.prepared.preset)
    frame = replace(measured.frame, planes=from_working(planes, measured.frame, measured.frame))
    return replace(measured, frame=frame, prepared=prepared, redrawn=True)


def _is_followed(hold: Hold, flow: FlowPair) -> bool:
    """Whether the drawing moves to the next. What only gives way to it, as a subtitle does, is left alone."""
    change = np.sqrt(cv2.blur(np.square(small(hold.first) - small(hold.following)), (8, 8)))
    dx, dy, mismatch = cv2.split(cv2.resize(flow.forward, change.shape[::-1], interpolation=cv2.INTER_NEAREST))
    return bool(np.mean(((np.hypot(dx, dy) > SHORTEST_STEP) & (mismatch < FOLLOWED * change))[hold.edges > 0]) > 0.6)


def _region(hold: Hold, measured: AnalysedFrame, moved: Planes) -> Plane:
    """From 0 to 1: where the moved picture differs from the frame, and that touches the held edges.

    In a stall, it is all that has not changed since the stall began.
    """
    if hold.is_stall:
        is_live = cv2.blur(cv2.absdiff(small(measured), small(hold.first)), (3, 3)) > DIFFERENT / 2
        return cv2.blur((grown(is_live, 2 * BRIDGE + 1) == 0).astype(np.float32), (3, 3))
    own, size = measured.prepared.frame, small(measured).shape[::-1]
    changes = (cv2.absdiff(*pair).astype(np.float32) for pair in zip(own.planes, moved, strict=True))
    change = np.max([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in changes], 0)
    parts = cv2.connectedComponents(grown((change > DIFFERENT * own.layout.peak / 255) | hold.edges, BRIDGE))[1]
    return cv2.blur(np.isin(parts, parts[hold.edges > 0]).astype(np.float32), (3, 3))
