"""From kept frames and their entries to the dropped frames. `pack` and `unpack` share every step of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, tee
from typing import NamedTuple

import cv2
import numpy as np

from framefill.alpha import straighten
from framefill.frame import Frame, Planes
from framefill.jobs.gaps import find_gaps
from framefill.packing.arithmetic import Undecodable
from framefill.packing.ledger import HOLD, STEPS, Entry, Offsets
from framefill.pool import Pool
from framefill.stream import measure, windows
from framefill.synthesis.interval import Interval
from framefill.synthesis.methods import METHODS


class Span(NamedTuple):
    """A kept frame at its own time, and the interval to the next if frames were dropped from it."""

    entry: Entry
    kept: Frame
    interval: Interval | None


def find_spans(
    frames: Iterator[Frame], entries: Iterable[Entry], method: str, quality: str, pool: Pool
) -> Iterator[Span]:
    """Pair the decoded frames with their entries. Motion is measured only within reach of a dropped frame."""
    reach = METHODS[method].reach

    def timed(entry: Entry) -> Frame:
        if (frame := next(frames, None)) is None:
            raise Undecodable("kept frames are missing")
        return replace(frame, time=entry.times[0], duration=entry.times[1] - entry.times[0])

    for is_needed, near in groupby(windows(entries, reach, reach - 1), lambda w: any(e.dropped for e in w[0])):
        stretch = (window[index] for window, index in near)
        if not is_needed:
            yield from (Span(entry, timed(entry), None) for entry in stretch)
            continue
        to_time, to_mark, to_pair = tee(stretch, 3)
        stream = zip(measure(map(timed, to_time), quality, pool), to_mark, strict=True)
        marked = (replace(measured, cut=entry.cut, border=entry.border) for measured, entry in stream)
        for gap, entry in zip(find_gaps(marked, reach), to_pair, strict=True):
            yield Span(entry, gap.first.frame, gap.interval if entry.dropped else None)
    if next(frames, None) is not None:
        raise Undecodable("there are more kept frames than were packed")


class Route:
    """The curve across a span. It has a station at each frame's time, and `STEPS` - 1 between one and the next.

    Dropped frames are numbered from 1. Taken in order, they share the pictures of the stations between them.
    """

    def __init__(self, span: Span, method: str) -> None:
        assert span.interval is not None
        self._kept, self._times = span.kept, span.entry.times
        self._curve = METHODS[method].curve(span.interval)
        self.earlier, self._later = (end.frame for end in span.interval.frames[span.interval.left :][:2])
        self._pictures: dict[int, Planes] = {}

    def picture(self, number: int, offset: int) -> Planes:
        """The whole picture `offset` stations from a dropped frame, premultiplied as `earlier` is."""
        station = STEPS * number + offset
        if offset == -HOLD or station == 0:
            return self.earlier.planes
        if offset == HOLD or station == STEPS * (len(self._times) - 1):
            return self._later.planes
        if station not in self._pictures:
            self._pictures = {near: planes for near, planes in self._pictures.items() if near >= STEPS * (number - 1)}
            passed, steps = divmod(station, STEPS)
            start, end = self._times[passed : passed + 2]
            self._pictures[station] = self._curve.picture(self._curve.share_at(start + (end - start) * steps / STEPS))
        return self._pictures[station]

    def frame(self, number: int, offsets: Offsets) -> Frame:
        """Each tile shows the picture at its own offset, and fades linearly into its neighbours."""
        pictures = {offset: self.picture(number, offset) for offset in np.unique(offsets).tolist()}
        planes = _mosaic(pictures, offsets) if len(pictures) > 1 else pictures[int(offsets[0, 0])]
        start, end = self._times[number : number + 2]
        return Frame(straighten(planes, self._kept), self._kept.layout, start, end - start)


def _mosaic(pictures: dict[int, Planes], offsets: Offsets) -> Planes:
    like = next(iter(pictures.values()))
    totals = [np.full(plane.shape, 0.5, np.float32) for plane in like]  # The half rounds.
    for offset, planes in pictures.items():
        tiles = (offsets == offset).astype(np.float32)
        weights = {shape: cv2.resize(tiles, shape[::-1]) for shape in {plane.shape for plane in planes}}
        for total, plane in zip(totals, planes, strict=True):
            cv2.accumulateProduct(plane.astype(np.float32), weights[plane.shape], total)
    return tuple(total.astype(like[0].dtype) for total in totals)


def rebuild(spans: Iterable[Span], method: str, pool: Pool) -> Iterator[Frame]:
    """Every frame of the clip, in order."""

    def frames_of(span: Span) -> list[Frame]:
        if span.interval is None:
            return [span.kept]
        route = Route(span, method)
        return [span.kept, *(route.frame(number, offsets) for number, offsets in enumerate(span.entry.latents, 1))]

    for frames in pool.map(frames_of, spans):
        yield from frames
