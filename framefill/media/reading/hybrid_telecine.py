"""A disc that mixes telecined film with interlaced video: each cycle of five frames is treated as what it is."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, tee

from framefill.frame import Frame
from framefill.media.reading.deinterlace import CYCLE, Interlacing, Telecine, cycle_before
from framefill.media.reading.interlace_detect import evidence_of, is_lopsided, is_pulled_down, thinned
from framefill.media.reading.reader import Frames, Reader

FEWEST_MOVING = 3  # frames of a cycle, to overrule what the file mostly is


@dataclass(frozen=True)
class Sections:
    """Its frames have their true times, which do not all lie on the grid of the `usual` kind's rate."""

    usual: Interlacing | Telecine

    @property
    def rate_ratio(self) -> Fraction:
        return self.usual.rate_ratio

    def read(self, reader: Reader, from_time: Fraction) -> Frames:
        start, order, seconds = cycle_before(reader, from_time), self.usual.order, CYCLE / reader.timing.rate

        def cycles(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
            return (list(cycle) for _, cycle in groupby(frames, lambda frame: frame.time // seconds))

        with closing(reader.read(start)) as frames:
            to_judge, to_split, to_restore = tee((frame for frame in frames if frame.time >= start), 3)
            videos = cycles(Interlacing(order).split(to_split, reader.picture))
            films, judged = cycles(Telecine(order).restore(to_restore, reader, start)), cycles(to_judge)
            before: list[Frame] = []
            cycle = next(judged, [])
            for video in videos:
                film, after = next(films, video), next(judged, [])
                is_film = self._is_film([*before[-1:], *cycle, *after[:1]])
                if is_film != isinstance(self.usual, Telecine):
                    reader.remark("the input mixes film and interlaced video; each section was treated as what it is")
                yield from film if is_film else video
                before, cycle = cycle, after

    def _is_film(self, frames: list[Frame]) -> bool:
        evidence = evidence_of(thinned(frames))
        if len(evidence) < FEWEST_MOVING:
            return isinstance(self.usual, Telecine)
        if isinstance(self.usual, Telecine):
            return any(repeats for *_, repeats in evidence) or not is_lopsided(evidence)
        return is_pulled_down(evidence)


def by_section(fields: "Interlacing | Telecine | Sections", reader: Reader) -> "Interlacing | Telecine | Sections":
    is_ntsc = reader.timing.constant and round(reader.timing.rate) == 30 and reader.picture.layout.family == "yuv"
    return Sections(fields) if is_ntsc and not isinstance(fields, Sections) else fields
