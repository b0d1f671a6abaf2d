"""Reading a Matroska, NUT or TS stream from a pipe, as it comes."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from io import BufferedReader
from pathlib import Path

import av

from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.media.av_frames import describe
from framefill.media.picture import check_size
from framefill.media.reading.callbacks import open_through
from framefill.media.reading.decoding import PixelAspects, decode
from framefill.media.reading.demuxing import LENIENT_TAGS, exact, main_video
from framefill.media.reading.fitting import Fitter
from framefill.media.reading.probing import BOTTOM_FIELD_FIRST, DEFAULT_RATE
from framefill.media.reading.reader import PIPE, Frames, Reader
from framefill.media.reading.timing import Timing, evened
from framefill.media.reading.video import JUMP_SECONDS
from framefill.media.side_data import kinds_in

OPTIONS = {"format_whitelist": "matroska,nut,mpegts", "protocol_whitelist": "none", "analyzeduration": "300000"}


@dataclass(kw_only=True)
class LiveReader(Reader):
    pictures: Iterator[av.VideoFrame | None]
    pixel_aspect: Callable[[av.VideoFrame], Fraction | None]
    is_counted: bool  # whether a given rate replaces the stream's own times

    def read(self, from_time: Fraction) -> Frames:
        period, previous, origin = 1 / self.timing.rate, None, None
        fitter = Fitter(self.picture, self.remark)
        for picture in self.pictures:
            time = Fraction(0) if previous is None else previous + period
            if picture is None or picture.is_corrupt:
                self.damaged.add(time)
            if picture is None:
                continue
            if picture.pts is not None and not self.is_counted:
                stated = picture.pts * exact(picture.time_base)
                if origin is None or previous is None or not 0 < stated - origin - previous < JUMP_SECONDS:
                    origin = stated - time
                time = evened(stated - origin, self.timing.rate, previous)
            self.side_data |= kinds_in(picture)
            planes = fitter.planes(picture, self.pixel_aspect(picture))
            yield Frame(planes, self.picture.layout, previous := time, period)


def open_live(path: Path, rate: Fraction | None, pipe: BufferedReader) -> LiveReader:
    name = "standard input" if path == PIPE else path
    try:
        container = open_through(pipe.read1, container_options=OPTIONS, **LENIENT_TAGS)  # not waiting for a full buffer
    except av.FFmpegError as error:
        raise FramefillError(f"{name}: not a readable .y4m, Matroska, NUT or TS stream") from error
    video = main_video(container)
    pictures = decode(container, video) if video else iter(())
    if video is None or (first := next(filter(None, pictures), None)) is None:
        raise FramefillError(f"{name}: the stream holds no video that can be decoded")
    check_size(name, first.width, first.height)
    others = ", ".join(dict.fromkeys(stream.type for stream in container.streams if stream is not video))
    order = "bff" if video.codec_context.field_order in BOTTOM_FIELD_FIRST else "tff"
    aspects = PixelAspects.after_first_frame(video, container.format.name == "mpegts")
    return LiveReader(
        path=path,
        picture=describe(first, aspects.stated),
        timing=Timing(rate or exact(video.guessed_rate) or DEFAULT_RATE),
        codec=video.codec_context.codec.canonical_name,
        seekable=False,
        field_order=order if first.interlaced_frame else None,
        cautions=[f"only the pictures of a piped input are read; not carried: {others}"] * bool(others),
        pictures=itertools.chain([first], pictures),
        pixel_aspect=partial(aspects.of, video=video),
        is_counted=rate is not None,
    )
