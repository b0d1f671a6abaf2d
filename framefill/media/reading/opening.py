"""Choosing the reader for an input, by its content and never by its name."""

import math
import sys
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from io import BufferedReader
from pathlib import Path
from typing import cast

from framefill.errors import FramefillError
from framefill.media.messages import clock_time
from framefill.media.reading.reader import PIPE, Reader
from framefill.media.reading.source import Source
from framefill.media.reading.y4m import SIGNATURE, open_y4m

MATROSKA_SIGNATURE = b"\x1a\x45\xdf\xa3"
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
TALLEST_BROADCAST = 1088
SMALLEST_WITH_FIELDS = 16


def open_source(
    path: Path,
    *,
    input_fps: Fraction | None = None,
    start: Fraction | None = None,
    end: Fraction | None = None,
    hasty: bool = False,
) -> Source:
    """Probe a video, an animation, a folder of images, or "-" for a stream on standard input.

    `input_fps` times a folder, or retimes a video without audio. `start` and `end` are seconds from the first picture.
    If `hasty`, a long video opens at once: its frames have their own times, but its rate and length are estimates.
    """
    start = start or Fraction(0)
    path = path if path == PIPE else path.absolute()  # another process may have another working folder
    try:
        reader = _open_reader(path, input_fps, end, hasty).suited_to(start, end)
    except OSError as error:
        raise FramefillError(f"{path}: {error.strerror or error}") from error
    source = Source(reader)
    if _may_have_fields(reader):
        from framefill.media.reading.interlace_detect import judge_fields

        source = Source(reader, judge_fields(reader))
    if source.fields and reader.timing.is_estimate and round(reader.timing.rate) == 30:
        return open_source(path, start=start, end=end)  # Telecine is undone by counting frames at one rate.
    return trimmed(source, start, end) if start or end else source


def _open_reader(path: Path, rate: Fraction | None, end: Fraction | None, hasty: bool) -> Reader:
    if path == PIPE or path.is_fifo():
        pipe = cast(BufferedReader, sys.stdin.buffer) if path == PIPE else path.open("rb")
        if pipe.peek(1)[:1] in (b"", SIGNATURE[:1]):
            return open_y4m(path, rate, pipe)
        from framefill.media.reading.live import open_live

        return open_live(path, rate, pipe)
    if path.is_dir():
        from framefill.media.reading.images import open_folder

        return open_folder(path, rate)
    with path.open("rb") as file:
        magic = file.read(12)
    if not magic:
        raise FramefillError(f"{path}: the file is empty")
    if magic.startswith(SIGNATURE):
        return open_y4m(path, rate)
    if magic.startswith(TIFF_SIGNATURES):
        from framefill.media.reading.rasters import open_stack

        return open_stack(path, rate)
    if magic.startswith(b"RIFF") and magic.endswith(b"WEBP"):
        from framefill.media.reading.webp import open_webp

        return _annotated(open_webp(path, rate))
    from framefill.media.reading.probing import glance_at_video, open_video

    reader = glance_at_video(path, end) if hasty and rate is None else open_video(path, rate, end)
    return _annotated(reader) if reader.contents.demuxer in ("gif", "apng") else reader


def _annotated(animation: Reader) -> Reader:
    from framefill.media.annotations import annotations_in

    animation.annotations = tuple(annotations_in(animation.path))
    animation.side_data |= {annotation.kind for annotation in animation.annotations}
    return animation


def _may_have_fields(reader: Reader) -> bool:
    picture = reader.picture
    if reader.field_order is None or min(picture.width, picture.height) < SMALLEST_WITH_FIELDS:
        return False
    is_like_television = round(reader.timing.rate) in (25, 30) and picture.height <= TALLEST_BROADCAST
    return reader.field_order != "unsure" or (is_like_television and picture.layout.family == "yuv")


def trimmed(source: Source, start: Fraction, end: Fraction | None) -> Source:
    """Move the range's ends onto frames."""
    rate, length = source.rate, source.duration
    if source.constant_rate and end is not None:
        end = math.ceil(end * rate) / rate
    if source.reader.timing.is_even:
        first = math.ceil(start * rate) / rate
    else:
        with closing(source.frames(start, start + 1 / rate)) as frames:
            first = next((frame.time for frame in frames), start)
    if length is not None and first >= length:
        raise FramefillError(f"{source.path}: --start ({clock_time(start)}) is past its end ({clock_time(length)})")
    if end is not None and end <= first:
        raise FramefillError(f"{source.path}: no frame lies between --start and --end")
    return replace(source, reader=source.reader.suited_to(start, end), start=first, end=end)


def is_matroska(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MATROSKA_SIGNATURE)) == MATROSKA_SIGNATURE


def has_attachment(path: Path, name: str) -> bool:
    """False too for what cannot be read: opening it in earnest tells why."""
    try:
        if not (path.is_file() and is_matroska(path)):
            return False
    except OSError:
        return False
    from framefill.media.reading.demuxing import open_container

    with open_container(path.absolute()) as container:
        return any(stream.metadata.get("filename") == name for stream in container.streams)
