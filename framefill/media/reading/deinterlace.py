"""Turning interlaced and telecined video into whole pictures, with FFmpeg's filters."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction

import av
import av.filter

from framefill.frame import Frame
from framefill.media.av_frames import planes_of, to_av_frame
from framefill.media.picture import Picture
from framefill.media.reading.reader import Frames, Reader

CYCLE = 5  # telecine spreads four film frames over five video frames


@dataclass(frozen=True)
class Interlacing:
    """Each field has a time of its own, and becomes a whole picture."""

    order: str
    rate_ratio = Fraction(2)

    def read(self, reader: Reader, from_time: Fraction) -> Frames:
        # A field is completed from the frames on either side, so start one frame early.
        start = (
            max(_time_on_show(reader, from_time) - Fraction(1, 10**9), Fraction(0)) if reader.seekable else Fraction(0)
        )
        with closing(reader.read(start)) as frames:
            yield from self.split(frames, reader.picture)

    def split(self, frames: Iterable[Frame], picture: Picture) -> Iterator[Frame]:
        pending: deque[Frame] = deque()
        fields = _filtered(_noting(frames, pending), picture, [f"bwdif=mode=send_field:parity={self.order}"])
        for count, field in enumerate(fields):
            woven = pending.popleft() if count % 2 else pending[0]
            half = woven.duration / 2
            yield Frame(planes_of(field, picture), woven.layout, woven.time + count % 2 * half, half)


@dataclass(frozen=True)
class Telecine:
    """Film whose frames were spread over fields. Fields are paired again, and the repeats dropped."""

    order: str
    rate_ratio = Fraction(CYCLE - 1, CYCLE)

    def read(self, reader: Reader, from_time: Fraction) -> Frames:
        start = cycle_before(reader, from_time)
        with closing(reader.read(start)) as frames:
            yield from self.restore((frame for frame in frames if frame.time >= start), reader, start)

    def restore(self, frames: Iterable[Frame], reader: Reader, start: Fraction) -> Iterator[Frame]:
        period = 1 / (reader.timing.rate * self.rate_ratio)
        filters = [
            f"fieldmatch=order={self.order}:combmatch=full",
            f"bwdif=send_frame:{self.order}:deint=interlaced",  # for fields that an edit left without a partner
            f"decimate=cycle={CYCLE}",
        ]
        for count, film in enumerate(_filtered(frames, reader.picture, filters)):
            yield Frame(planes_of(film, reader.picture), reader.picture.layout, start + count * period, period)


def cycle_before(reader: Reader, time: Fraction) -> Fraction:
    """Start a whole cycle early, so that the filters see the same cycles and neighbours from any starting point."""
    seconds = CYCLE / reader.timing.rate
    return max(time // seconds - 1, 0) * seconds


def _time_on_show(reader: Reader, time: Fraction) -> Fraction:
    with closing(reader.read(time)) as frames:
        return next((frame.time for frame in frames), time)


def _noting(frames: Iterable[Frame], seen: deque[Frame]) -> Iterator[Frame]:
    for frame in frames:
        seen.append(frame)
        yield frame


def _filtered(frames: Iterable[Frame], picture: Picture, filters: list[str]) -> Iterator[av.VideoFrame]:
    graph = av.filter.Graph()
    graph.threads = 1
    size = f"{picture.width}x{picture.height}"
    source = graph.add("buffer", f"video_size={size}:pix_fmt={picture.pixel_format}:time_base=1/30:frame_rate=30")
    chain = [graph.add(*text.split("=", 1)) for text in filters]
    graph.link_nodes(source, *chain, graph.add("buffersink")).configure()
    for count, frame in enumerate(itertools.chain(frames, [None])):
        av_frame = None if frame is None else to_av_frame(frame.planes, picture)
        if av_frame is not None:
            av_frame.pts = count
        graph.vpush(av_frame)
        while True:
            try:
                yield graph.vpull()
            except (av.BlockingIOError, av.EOFError):
                break
