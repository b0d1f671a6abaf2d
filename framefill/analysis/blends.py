"""Frames that a change of rate has blended with a neighbour. They are taken out, so that the others fill their places.

A blend is the picture that its neighbours' motion foretells, plus a share of one of them where that stands.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from framefill.analysis.stream import AnalysedFrame, Detector, relinked, windows, with_range_of
from framefill.motion.estimation import estimate_flow
from framefill.motion.pyramid import unpad
from framefill.pixels.regions import warped

SUSPECT = 1.4  # The flows on both sides of a blend have this many times the mismatch of one beyond them.
SHARES = 0.15, 0.85  # of the neighbour. With less the frame is sound, and with more it is a repeat.
LEFT_OVER = 0.3  # the most of the frame's squared departure from the motion that the neighbour may not explain


def drop_blends(stream: Iterable[AnalysedFrame]) -> Iterator[AnalysedFrame]:
    return relinked(_sound(stream))


def _sound(stream: Iterable[AnalysedFrame]) -> Iterator[tuple[AnalysedFrame, bool]]:
    blend = None
    for window, index in windows(stream, 1, 2):
        measured = window[index]
        if blend:
            yield replace(measured, dropped=(*blend.dropped, blend.frame.time, *measured.dropped)), True
            blend = None
        elif len(window) == 4 and _is_blend(window):
            blend = measured
        else:
            yield measured, False


def _is_blend(window: Sequence[AnalysedFrame]) -> bool:
    """Of the second of four frames."""
    first, into, out_of, last = (each.flow.mismatch if each.flow else np.inf for each in window)
    if min(into, out_of) <= SUSPECT * min(first, last) or any(each.cut or each.repeat for each in window[1:3]):
        return False
    earlier, own, later = (with_range_of(each, window[1]).prepared for each in window[:3])
    before, shown, after = (unpad(each.pyramid.largest) for each in (earlier, own, later))
    phase = float((own.frame.time - earlier.frame.time) / (later.frame.time - earlier.frame.time))
    flow = estimate_flow(earlier, later)
    motion = flow.per_pixel(flow.forward, shown.shape)
    foretold = cv2.addWeighted(
        warped(before, -phase * motion), 1 - phase, warped(after, (1 - phase) * motion), phase, 0
    )
    departure = shown - foretold
    for ghost in (before - foretold, after - foretold):
        share = np.vdot(departure, ghost) / (np.vdot(ghost, ghost) + 1)
        if (
            SHARES[0] < share < SHARES[1]
            and np.square(departure - share * ghost).sum() < LEFT_OVER * np.square(departure).sum()
        ):
            return True
    return False


BLENDS = Detector(drop_blends, back=3, ahead=2)
