"""Writing raw video to a .y4m file or a pipe."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

from framefill.frame import Frame
from framefill.media.ffmpeg import file_url
from framefill.media.picture import Picture
from framefill.media.reading.reader import PIPE
from framefill.media.reading.y4m import MARKER, RANGES, SIGNATURE, SITINGS
from framefill.media.writing.encoding import raw_planes
from framefill.media.writing.output import Output, Writer


def y4m_header(picture: Picture, rate: Fraction) -> bytes:
    aspect = picture.pixel_aspect.as_integer_ratio() if picture.pixel_aspect else (0, 0)
    words = [
        f"W{picture.width} H{picture.height} F{rate.numerator}:{rate.denominator} Ip",
        f"A{aspect[0]}:{aspect[1]} C{_format_tag(picture)}",
        *(word for word, value in RANGES.items() if value == picture.colour.range),
    ]
    return SIGNATURE + " ".join(words).encode() + b"\n"


@contextmanager
def writing_y4m(path: Path, picture: Picture, rate: Fraction) -> Iterator[Writer]:
    # Under PYTHONUNBUFFERED, sys.stdout.buffer may write only a part of what it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) if path == PIPE else path.open("wb") as file:
        file.write(y4m_header(picture, rate))

        def write(frame: Frame) -> None:
            file.writelines([MARKER, *(plane.data for plane in raw_planes(frame.planes, picture))])

        yield SimpleNamespace(write=write)


class Y4mOutput(Output):
    def rehearse(self) -> set[str]:
        return super().rehearse() if self._needs_ffmpeg else set()

    def _writing(self, result: Path) -> AbstractContextManager[Writer]:
        if not self._needs_ffmpeg:
            return writing_y4m(result, self.encoder.picture, self.rate)
        name = "-" if result == PIPE else file_url(result)
        return self.encoder.encode(["-f", self.container.muxer, "-strict", "unofficial", name])

    def _writing_chunk(self, path: Path) -> AbstractContextManager[Writer]:
        return self._writing(path)

    def _assemble(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        with result.open("wb") as joined:
            for number, chunk in enumerate(chunks):
                with chunk.open("rb") as file:
                    if number:
                        file.readline()  # the header
                    shutil.copyfileobj(file, joined)

    @property
    def _needs_ffmpeg(self) -> bool:
        return self.encoder.stored != self.encoder.picture or self.encoder.picture.turned


def _format_tag(picture: Picture) -> str:
    bits = picture.layout.bits
    if picture.layout.family == "grey":
        return "mono" if bits == 8 else f"mono{bits}"
    if bits > 8:
        return f"{picture.chroma}p{bits}"
    if picture.chroma == "420":
        return "420" + next((tag for tag, at in SITINGS.items() if at == picture.colour.chroma_location), "mpeg2")
    return picture.chroma + "alpha" * picture.layout.alpha
