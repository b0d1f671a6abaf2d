"""Moving closed captions (CEA-608 and 708) from the source's frames into those of H.264 or HEVC chunks.

They are a stream of three-byte codes that the frames only transport. Each code is sent once, in its order, with the
first new frame that is not before its time.
"""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from typing import cast

import av

from framefill.media.av_frames import side_data_of
from framefill.media.ffmpeg import file_url
from framefill.media.reading.demuxing import exact, open_container, packets
from framefill.media.reading.source import Source
from framefill.media.reading.video import VideoReader
from framefill.media.side_data import CAPTIONS
from framefill.timing.keyframes import AnyTimeMap

VALID, IS_708 = 4, 2  # bits of a code's first byte
IDLE = (b"\xfc\x80\x80", b"\xfd\x80\x80")
MOST_CODES = 31  # in one frame
ATSC_CAPTIONS = b"\xb5\x00\x31GA94\x03"  # country, provider, identifier and type, as in ATSC A/72
REGISTERED_DATA = 4  # the type of the SEI message
SLACK = Fraction(1, 1000)  # Matroska rounds its times
LENGTH_BYTES = 4  # before each NAL unit


def with_captions(
    chunks: Sequence[Path], folder: Path, muxer: str, options: dict[str, str], source: Source, time_map: AnyTimeMap
) -> list[Path]:
    """Copy the chunks into `folder`, with the captions of `source`."""
    copies = [folder / f"captioned{number}" for number in range(len(chunks))]
    times = [_frame_times(chunk) for chunk in chunks]
    with closing(_codes(source, time_map)) as codes:
        by_frame = _by_frame(codes, chain.from_iterable(times))
        for chunk, copy, own in zip(chunks, copies, times, strict=True):
            _copy(chunk, copy, muxer, options, dict(zip(own, by_frame, strict=False)))
    return copies


def _frame_times(chunk: Path) -> list[Fraction]:
    with open_container(chunk) as container:
        return sorted(_time(packet) for packet in packets(container) if packet)


def _time(packet: av.Packet) -> Fraction:
    return (packet.pts or 0) * exact(packet.time_base)


def _codes(source: Source, time_map: AnyTimeMap) -> Generator[tuple[Fraction, bytes], None, None]:
    """The codes in the source's range, on the output's clock."""
    with closing(cast(VideoReader, source.reader).decoded_from(source.start)) as frames:
        for time, frame, _ in frames:
            if source.end is not None and time >= source.end:
                return
            data = side_data_of(frame).get(CAPTIONS, b"") if time >= source.start else b""
            codes = (data[place : place + 3] for place in range(0, len(data) - 2, 3))
            yield from ((time_map.output_time(time - source.start), code) for code in codes if code[0] & VALID)


def _by_frame(codes: Iterator[tuple[Fraction, bytes]], times: Iterator[Fraction]) -> Iterator[list[bytes]]:
    """The codes for the frame at each time. The last frame also takes those that come after it."""
    waiting: list[bytes] = []
    coming = next(codes, None)
    for time, following in pairwise(chain(times, [None])):
        assert time is not None
        while coming and (following is None or coming[0] <= time + SLACK):
            waiting.append(coming[1])
            coming = next(codes, None)
        if len(waiting) > MOST_CODES:
            waiting = [code for code in waiting if code not in IDLE]
        yield sorted(waiting[:MOST_CODES], key=lambda code: code[0] & IS_708)  # 608 must come first
        del waiting[:MOST_CODES]


def _copy(chunk: Path, copy: Path, muxer: str, options: dict[str, str], codes: dict[Fraction, list[bytes]]) -> None:
    with open_container(chunk) as given, av.open(file_url(copy), "w", muxer, container_options=options) as written:
        video = given.streams.video[0]
        stream = written.add_stream_from_template(video, opaque=True)
        stream.time_base = video.time_base
        for packet in filter(None, packets(given)):
            new = av.Packet(_with_message(bytes(packet), codes[_time(packet)], video.codec_context.name == "hevc"))
            new.pts, new.dts, new.duration = packet.pts, packet.dts, packet.duration
            new.stream, new.time_base, new.is_keyframe = stream, packet.time_base, packet.is_keyframe
            written.mux_one(new)


def _with_message(frame: bytes, codes: list[bytes], is_hevc: bool) -> bytes:
    """Put an SEI unit before the frame's first slice."""
    if not codes:
        return frame
    place = 0
    while not _is_slice(frame[place + LENGTH_BYTES], is_hevc):
        place += LENGTH_BYTES + int.from_bytes(frame[place : place + LENGTH_BYTES])
    message = ATSC_CAPTIONS + bytes([0xC0 | len(codes), 0xFF]) + b"".join(codes) + b"\xff"
    header = bytes([39 << 1, frame[place + LENGTH_BYTES + 1]] if is_hevc else [6])  # HEVC: the slice's own layer
    unit = header + re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", bytes([REGISTERED_DATA, len(message)]) + message + b"\x80")
    return frame[:place] + len(unit).to_bytes(LENGTH_BYTES) + unit + frame[place:]


def _is_slice(header: int, is_hevc: bool) -> bool:
    return header >> 1 < 32 if is_hevc else 1 <= header & 31 <= 5
