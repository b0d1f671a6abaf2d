"""Reading raw video from a .y4m (YUV4MPEG2) file or a pipe. The format is simple enough to need no FFmpeg."""

import itertools
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from fractions import Fraction
from io import BufferedReader
from pathlib import Path

import numpy as np

from framefill.errors import FramefillError
from framefill.frame import Frame, Layout
from framefill.media.picture import FULL_RANGE, LIMITED_RANGE, UNKNOWN_RANGE, Colour, Picture, check_size
from framefill.media.reading.reader import PIPE, Frames, Reader
from framefill.media.reading.timing import Timing

SIGNATURE = b"YUV4MPEG2 "
MARKER = b"FRAME\n"
SITINGS = {"jpeg": "center", "mpeg2": "left", "paldv": "topleft"}
RANGES = {"XCOLORRANGE=FULL": FULL_RANGE, "XCOLORRANGE=LIMITED": LIMITED_RANGE}
LONGEST_LINE = 4096
TAGGED_MARKER = MARKER[:-1] + b" "
FORMAT_TAG = re.compile(r"(mono|411|420|422|444)(?:p?(9|10|12|14|16)|(jpeg|mpeg2|paldv)|(?<=444)(alpha))?")


@dataclass(kw_only=True)
class Y4mReader(Reader):
    header_size: int
    pipe: BufferedReader | None

    def read(self, from_time: Fraction) -> Frames:
        picture, period = self.picture, 1 / self.timing.rate
        shapes, size = picture.plane_shapes, _frame_size(picture)
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        first = from_time // period if self.seekable else 0
        with self._opened_at(first) as file:
            for index in itertools.count(first):
                if not (marker := file.read(len(MARKER))):
                    return
                if marker == TAGGED_MARKER:
                    marker = MARKER if file.readline(LONGEST_LINE) else marker
                data = np.empty(size, np.uint8)
                if file.readinto(data.data) < size:
                    self.broken_off_at = index * period
                    return
                if marker != MARKER:
                    # If bytes were lost or added, the next marker lies among these. If not, only this one is spoilt.
                    _, moved, begun = (marker + data.tobytes()).partition(MARKER)
                    if index > first or not moved:  # after a seek, the cause may lie far back
                        self.damaged.add(index * period)
                    if moved:
                        data[: len(begun)] = np.frombuffer(begun, np.uint8)
                        if file.readinto(data[len(begun) :].data) < size - len(begun):
                            return
                planes = tuple(map(np.reshape, np.split(data.view(picture.dtype), ends[:-1]), shapes))
                yield Frame(planes, picture.layout, index * period, period)

    def _opened_at(self, index: int) -> AbstractContextManager[BufferedReader]:
        if self.pipe:
            return nullcontext(self.pipe) if self.path == PIPE else self.pipe
        file = self.path.open("rb")
        file.seek(self.header_size + index * (len(MARKER) + _frame_size(self.picture)))
        return file


def open_y4m(path: Path, rate: Fraction | None, pipe: BufferedReader | None = None) -> Y4mReader:
    count, seekable = None, False
    if pipe:
        line = pipe.readline(LONGEST_LINE)
    else:
        with path.open("rb") as file:
            line = file.readline(LONGEST_LINE)
            seekable = file.readline(LONGEST_LINE) == MARKER  # a marker may carry tags, of any length
    try:
        picture, stated_rate, field_order = _parse(line)
    except (KeyError, ValueError, ZeroDivisionError) as error:
        name = "standard input" if path == PIPE else path
        raise FramefillError(f"{name}: not a readable .y4m (YUV4MPEG2) stream") from error
    check_size(path, picture.width, picture.height)
    if not pipe:
        count = (path.stat().st_size - len(line)) // (len(MARKER) + _frame_size(picture))
    if count == 0 or (pipe and not pipe.peek(1)):
        raise FramefillError(f"{path}: the video holds no frames")
    rate = rate or stated_rate
    return Y4mReader(
        path=path,
        picture=picture,
        timing=Timing(rate) if count is None else Timing.regular(rate, count),
        codec="rawvideo",
        seekable=seekable,
        field_order=field_order,
        header_size=len(line),
        pipe=pipe,
    )


def _parse(line: bytes) -> tuple[Picture, Fraction, str | None]:
    words = line.decode("latin-1").split()
    tags = {word[0]: word[1:] for word in words[1:]}
    planes = FORMAT_TAG.fullmatch(tags.get("C", "420jpeg"))
    width, height, rate = int(tags["W"]), int(tags["H"]), Fraction(tags["F"].replace(":", "/"))
    if not line.startswith(SIGNATURE) or not planes or min(width, height, rate.numerator) <= 0:
        raise ValueError(line)
    chroma, bits, siting, alpha = planes.groups()
    across, down = map(int, tags.get("A", "0:0").split(":"))
    picture = Picture(
        width,
        height,
        Layout("grey" if chroma == "mono" else "yuv", int(bits or 8), bool(alpha)),
        "444" if chroma == "mono" else chroma,
        Colour(
            range=next((RANGES[word] for word in words if word in RANGES), UNKNOWN_RANGE),
            chroma_location=SITINGS.get(siting, "unspecified"),
        ),
        Fraction(across, down) if min(across, down) > 0 else None,
    )
    return picture, rate, {"t": "tff", "b": "bff", "m": "unsure"}.get(tags.get("I", "p"))


def _frame_size(picture: Picture) -> int:
    return sum(rows * columns for rows, columns in picture.plane_shapes) * np.dtype(picture.dtype).itemsize
