"""Carry a shot's last motion on past its last frame, so that a pan does not stop just before a cut.

It is tried first on what is known: the motion before the last must predict the last frame better than holding does.
"""

from collections.abc import Callable
from fractions import Fraction

import cv2
import numpy as np

from framefill.frame import Plane, Planes
from framefill.motion.estimation import FlowPair
from framefill.motion.pyramid import unpad
from framefill.pixels.regions import Box, grown, shrink_of, square, warped
from framefill.synthesis.interval import Interval

SLOWEST = 0.5  # in pixels for each frame. Slower motion shows no hitch.
LONGEST = 1.5  # in the shot's last intervals. A frame that stays for longer is held.
LEFT_OVER = 0.5  # the most of a held frame's error that may remain in the trial
HARM = 24  # in 8-bit levels. Where the trial is this wrong, as at a caption that changes, the picture stands still.


def extrapolate(last: Interval, end: Fraction) -> Callable[[Fraction], Planes] | None:
    """What draws the time from a shot's `last` interval to its `end`, or None if the motion cannot be trusted."""
    if len(last.flows) < 2 or last.flows[-1].distance < SLOWEST:
        return None
    (first, second, frame), (before, inner) = (end.frame for end in last.frames[-3:]), last.flows[-2:]
    if end - frame.time > LONGEST * (period := frame.time - second.time):
        return None
    earlier, later = (unpad(end.pyramid.largest) for end in last.frames[-2:])
    trial = _dense_flow(before, later.shape) * float(period / (second.time - first.time))
    predicted = warped(earlier, trial, cv2.INTER_CUBIC)
    error, held = (cv2.blur(cv2.absdiff(guess, later), (3, 3)) for guess in (predicted, earlier))
    if error.mean() > LEFT_OVER * held.mean():
        return None
    side = 2 * round(inner.distance / inner.scale) + 5
    was_shown = cv2.remap(np.ones_like(earlier), trial, None, cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP)
    is_wrong = (error > held + HARM) | (np.minimum(error, held) * cv2.erode(was_shown, square(5)) > HARM)
    freedom = 1 - cv2.blur(grown(is_wrong, 2 * side - 1).astype(np.float32), (side, side))
    flow = _dense_flow(inner, later.shape) * freedom[..., None]
    shape, bars = frame.planes[0].shape, last.frames[-2].bars.shared_with(last.frames[-1].bars)
    inside = Box(bars.top, bars.left, shape[0] - bars.bottom, shape[1] - bars.right)

    def carried(plane: Plane, ahead: float) -> Plane:
        down, across = (inner.scale / shrink for shrink in shrink_of(plane.shape, shape))
        shifts = cv2.resize(flow * np.array([across * ahead, down * ahead], np.float32), plane.shape[::-1])
        result, moved = plane.copy(), warped(inside.of(plane, shape), inside.of(shifts, shape), cv2.INTER_CUBIC)
        inside.of(result, shape)[:] = moved.clip(plane.min(), plane.max())
        return result

    return lambda time: tuple(carried(plane, float((time - frame.time) / period)) for plane in frame.planes)


def _dense_flow(pair: FlowPair, shape: tuple[int, ...]) -> Plane:
    """Where each analysis pixel of the later frame came from."""
    return pair.per_pixel(cv2.medianBlur(pair.backward, 5), shape)
