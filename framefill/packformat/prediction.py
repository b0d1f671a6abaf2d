"""The pictures from which a dropped frame is rebuilt, and how its latents put them together."""

from typing import NamedTuple

import cv2
import numpy as np

from framefill.frame import Frame, Planes
from framefill.packformat.bitstream import HOLD, STEPS, Entry, Offsets
from framefill.packformat.v1 import METHODS
from framefill.pixels.alpha import straighten
from framefill.synthesis.interval import Interval


class KeptFrame(NamedTuple):
    """A kept frame at its own time, and the interval to the next if frames were dropped from it."""

    entry: Entry
    frame: Frame
    interval: Interval | None


class Predictor:
    """The curve after a kept frame. It has a position at each frame's time, and `STEPS` - 1 between two frames.

    Dropped frames are numbered from 1. Taken in order, they share the pictures of the positions between them.
    """

    def __init__(self, kept: KeptFrame, method: str) -> None:
        assert kept.interval is not None
        self._kept, self._times = kept.frame, kept.entry.times
        self._curve = METHODS[method].fit(kept.interval)
        self.earlier, self._later = (end.frame for end in kept.interval.frames[kept.interval.left :][:2])
        self._pictures: dict[int, Planes] = {}

    def picture(self, number: int, offset: int) -> Planes:
        """The whole picture `offset` positions from a dropped frame, premultiplied as `earlier` is."""
        position = STEPS * number + offset
        if offset == -HOLD or position == 0:
            return self.earlier.planes
        if offset == HOLD or position == STEPS * (len(self._times) - 1):
            return self._later.planes
        pictures = self._pictures  # Threads share it, so it is replaced and never changed.
        if position not in pictures:
            pictures = {near: planes for near, planes in pictures.items() if near >= STEPS * (number - 1)}
            passed, steps = divmod(position, STEPS)
            start, end = self._times[passed : passed + 2]
            pictures[position] = self._curve.picture(self._curve.phase_at(start + (end - start) * steps / STEPS))
            self._pictures = pictures
        return pictures[position]

    def mosaic(self, number: int, offsets: Offsets) -> Planes:
        """Each tile shows the picture at its own offset, and fades linearly into its neighbours."""
        pictures = {offset: self.picture(number, offset) for offset in np.unique(offsets).tolist()}
        return _mosaic(pictures, offsets) if len(pictures) > 1 else pictures[int(offsets[0, 0])]

    def frame(self, number: int, offsets: Offsets) -> Frame:
        start, end = self._times[number : number + 2]
        return Frame(straighten(self.mosaic(number, offsets), self._kept), self._kept.layout, start, end - start)


def _mosaic(pictures: dict[int, Planes], offsets: Offsets) -> Planes:
    like = next(iter(pictures.values()))
    totals = [np.full(plane.shape, 0.5, np.float32) for plane in like]  # The half rounds.
    for offset, planes in pictures.items():
        tiles = (offsets == offset).astype(np.float32)
        weights = {shape: cv2.resize(tiles, shape[::-1]) for shape in {plane.shape for plane in planes}}
        for total, plane in zip(totals, planes, strict=True):
            cv2.accumulateProduct(plane.astype(np.float32), weights[plane.shape], total)
    return tuple(total.astype(like[0].dtype) for total in totals)
