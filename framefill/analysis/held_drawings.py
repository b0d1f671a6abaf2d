"""Drawings that are held for a few frames, while other parts of the picture move in every frame.

Their sign is an edge that appears, stays exactly as it is for two to four frames, and is then gone, as is the one
before or after it. An edge that moves does not stay, and one of the background is not both new and short-lived.
If most of the picture is held so, once is enough: a game has stalled under an inset that has not.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from framefill.analysis.stream import AnalysedFrame, windows, with_previous
from framefill.frame import Plane
from framefill.motion.pyramid import Floats, halvings

LONGEST = 4  # frames for which a drawing is held
REACH = 2 * LONGEST + 1
PIXELS = 120_000  # the most of the picture's copy that is looked at
# In 8-bit levels, and fractions of an edge's contrast.
EDGE = 30.0
HELD, HELD_FRACTION = 1.5, 0.03
JUMP, JUMP_FRACTION = 16.0, 0.4
# In pixels of that copy, as sides of squares.
SOLID = 5  # what must be unchanged beside an edge
NEAR, FEWEST = 15, 14  # So many pixels of edge must lie in one, and twice as many in all.
MOST = 0.4  # of the parts of the picture that have edges
FOLLOWING = 41  # The edges of one drawing and the next must share one.


class Hold(NamedTuple):
    """A drawing, with the frame that first shows it and the one that shows the next."""

    first: AnalysedFrame
    following: AnalysedFrame
    edges: Plane
    is_stall: bool


class _Change(NamedTuple):
    """Of a frame: its edges, those that it shares with the one before, how far they must change to be gone, and
    how much each neighbourhood has changed."""

    measured: AnalysedFrame
    edges: Plane
    held: Plane
    least: Plane
    jump: Plane


def small(measured: AnalysedFrame) -> Floats:
    return measured.prepared.pyramid.nearest(halvings(measured.frame.planes[0].shape, PIXELS))


def with_holds(stream: Iterable[AnalysedFrame]) -> Iterator[tuple[AnalysedFrame, list[Hold]]]:
    """Each frame, and the holds in which it shows a drawing again."""
    changes = (_change(*pair) for pair in with_previous(stream))
    starting = ((ahead[0].measured, list(_starting(ahead))) for ahead, _ in windows(changes, 0, LONGEST))
    for window, index in windows(starting, 2 * LONGEST - 1, LONGEST - 1):
        measured, holds = window[index][0], [hold for _, some in window for hold in some]
        lasting = (hold for hold in holds if hold.first.frame.time < measured.frame.time < hold.following.frame.time)
        yield measured, [hold for hold in lasting if hold.is_stall or any(_are_in_turn(hold, other) for other in holds)]


def _grown(values: Plane, side: int) -> Plane:
    return cv2.dilate(values, np.ones((side, side), np.uint8))


def _change(previous: AnalysedFrame | None, measured: AnalysedFrame) -> _Change:
    own = small(measured)
    change = np.zeros_like(own) if previous is None or measured.cut else cv2.absdiff(own, small(previous))
    contrast, solid = _grown(own, 3) + _grown(-own, 3), _grown(change, SOLID) < HELD
    held = (contrast > EDGE) & (change < HELD + HELD_FRACTION * contrast) & (not measured.cut)
    held &= _grown(solid.view(np.uint8), SOLID + 2) > 0
    return _Change(measured, (contrast > EDGE).view(np.uint8), held, JUMP + JUMP_FRACTION * contrast, _grown(change, 3))


def _starting(changes: Sequence[_Change]) -> Iterator[Hold]:
    if len(changes) < 3:
        return
    least = changes[1].least
    edges = changes[0].jump > least
    for held, following in pairwise(changes[1:]):
        if np.count_nonzero(edges := edges & held.held) < FEWEST:
            return
        gone = (edges & (following.jump > least)).view(np.uint8)
        dense = gone * (cv2.boxFilter(gone, -1, (NEAR, NEAR), normalize=False) >= FEWEST)
        if np.count_nonzero(dense) >= 2 * FEWEST:
            own, every = (np.count_nonzero(_grown(some, NEAR)) for some in (dense, held.edges))
            yield Hold(changes[0].measured, following.measured, dense, bool(own > MOST * every))


def _are_in_turn(one: Hold, other: Hold) -> bool:
    is_next = one.following is other.first or other.following is one.first
    return is_next and bool(np.any(_grown(one.edges, FOLLOWING) & other.edges))
