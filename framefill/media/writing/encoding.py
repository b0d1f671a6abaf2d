"""Feeding timed frames to an FFmpeg encoder."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from types import SimpleNamespace
from typing import IO

import numpy as np

from framefill.frame import Frame, Plane, Planes
from framefill.media.codecs import FRAME_TAGS, Codec, Options
from framefill.media.ffmpeg import EXACT_SCALING, PIPE_BYTES, flags, running
from framefill.media.picture import UNSPECIFIED, Picture
from framefill.media.writing.side_data import SideDataSource

FINE_TICK = Fraction(1, 360000)  # divides the frame times of all the usual rates and clocks


@dataclass(frozen=True)
class Encoder:
    """Takes frames shaped like `picture` and stores them like `stored`, which may have a row or a column more."""

    picture: Picture
    stored: Picture
    codec: Codec
    options: Options
    rate: Fraction
    constant_rate: bool
    turns_upright: bool  # for formats that cannot tell a player to
    shortest_frame: Fraction = Fraction(0)
    longest_frame: int | None = None
    side_data: SideDataSource | None = None

    @property
    def padded(self) -> Picture:
        """The frames as FFmpeg gets them."""
        return replace(self.picture, width=self.stored.width, height=self.stored.height)

    @property
    def tick(self) -> Fraction:
        return 1 / self.rate if self.constant_rate and self.rate.numerator <= 1 / FINE_TICK else FINE_TICK

    @contextmanager
    def encode(self, destination: Sequence[object]) -> Iterator["NutWriter"]:
        """`destination` is FFmpeg's arguments for the file to write."""
        with running([*self._arguments(), *destination]) as pipe:
            writer = NutWriter(pipe, self)
            try:
                yield writer
                writer.close()
            finally:
                with suppress(Exception):  # the first error is the one to report
                    writer.close()

    def _arguments(self) -> list[object]:
        is_rgb_h264 = self.codec.encoder == "libx264" and self.stored.layout.family == "rgb"
        siting = {"chroma_sample_location": self.stored.colour.chroma_location} if self.stored.chroma == "420" else {}
        is_picked_rgb = self.codec.picks_format and self.stored.layout.family == "rgb"  # it may become limited YUV
        levels = None if is_picked_rgb else self.stored.colour.range
        return [
            *(orientation_options(self.picture) if self.turns_upright else []),
            *hdr_options(self.picture),
            *("-copyts", "-threads", 1, "-probesize", 32, "-f", "nut", "-i", "pipe:0"),
            *self._graph(list(self._filters(is_rgb_h264))),
            *("-fps_mode", "passthrough", "-enc_time_base", self.tick),
            *("-c:v", "libx264rgb" if is_rgb_h264 else self.codec.encoder),
            *flags({"color_range": levels or None, **siting, **self.options}, ":v"),
        ]

    def _graph(self, filters: list[str]) -> list[object]:
        if not self.side_data:
            return ["-vf", ",".join(filters)]
        shown = self.padded.upright() if self.turns_upright else self.padded
        graph = ",".join([self.side_data.graph(filters[0], shown, self.rate, self.tick), *filters[1:]])
        alone = ["-an", "-sn", "-dn", "-map_metadata", -1, "-map_chapters", -1]
        return [*hdr_options(self.picture), *self.side_data.input, "-filter_complex", graph, *alone]

    def _filters(self, packed_rgb: bool) -> Iterator[str]:
        given, stored = self.picture.colour, self.stored.colour
        may_change = self.codec.picks_format or stored.matrix != UNSPECIFIED
        if given.matrix == UNSPECIFIED and self.picture.layout.family == "yuv" and may_change:
            given = replace(given, matrix=self.picture.usual_matrix)  # FFmpeg would take it for BT.601 at any size
        yield (
            f"setparams=field_mode=prog:range={given.range}:colorspace={given.matrix}"
            f":color_primaries={stored.primaries}:color_trc={stored.transfer}:chroma_location={given.chroma_location}"
        )
        if aspect := self.picture.pixel_aspect:
            sideways = self.turns_upright and self.picture.rotation % 180
            yield f"setsar=r={1 / aspect if sideways else aspect}:max=65535"
        if self.stored != self.padded or self.codec.picks_format:
            matrix = f":out_color_matrix={stored.matrix}" * (stored.matrix != self.picture.colour.matrix)
            levels = f":out_range={stored.range}" * (stored.range != given.range)
            yield f"scale=flags={EXACT_SCALING}{matrix}{levels}"
        for tag in FRAME_TAGS & self.options.keys():
            yield f"setparams={tag}={self.options[tag]}"
        if not self.codec.picks_format:
            yield f"format={'rgb24' if packed_rgb else self.stored.pixel_format}"


def orientation_options(picture: Picture) -> list[object]:
    return ["-display_rotation", picture.rotation, *["-display_hflip"] * picture.mirrored] if picture.turned else []


def hdr_options(picture: Picture) -> list[object]:
    return flags({"mastering_display": picture.colour.mastering_display, "content_light": picture.colour.content_light})


def padded_planes(planes: Planes, picture: Picture) -> Planes:
    """With the last row and column repeated, if the picture has one more."""
    if planes[0].shape == picture.plane_shapes[0]:
        return planes
    pairs = zip(planes, picture.plane_shapes, strict=True)
    return tuple(np.pad(p, ((0, rows - len(p)), (0, columns - p.shape[1])), "edge") for p, (rows, columns) in pairs)


def raw_planes(planes: Planes, picture: Picture) -> list[Plane]:
    return [
        np.ascontiguousarray(plane, picture.dtype) for plane in picture.in_ffmpeg_order(padded_planes(planes, picture))
    ]


def raw_bytes(planes: Planes, picture: Picture) -> memoryview:
    return np.concatenate(raw_planes(planes, picture), axis=None).view(np.uint8).data


class NutWriter:
    """Sends raw frames down a pipe in NUT, the one format that FFmpeg reads with exact times."""

    def __init__(self, pipe: IO[bytes], encoder: Encoder) -> None:
        import av

        self._packet, self._picture, self._tick = av.Packet, encoder.padded, encoder.tick
        self._shortest, self._longest = encoder.shortest_frame // encoder.tick, encoder.longest_frame
        # PyAV swallows a Ctrl-C that arrives while it calls back, so the wait for the pipe is kept out of there.
        self._pipe, self._muxed = pipe, deque[bytes]()
        self._container = av.open(SimpleNamespace(write=self._muxed.append), "w", format="nut", buffer_size=PIPE_BYTES)
        self._stream = self._container.add_stream("rawvideo", rate=encoder.rate.limit_denominator(100000))
        context = self._stream.codec_context
        context.width, context.height = self._picture.width, self._picture.height
        context.pix_fmt = self._picture.pixel_format
        self._stream.time_base = context.time_base = self._tick
        self._last_stamp: int | None = None
        self.end_time = Fraction(0)

    def write(self, frame: Frame) -> None:
        self.end_time = frame.time + frame.duration
        parts = max(-(-frame.duration // self._longest), 1) if self._longest else 1
        for part in range(parts):
            self._write_at(round((frame.time + frame.duration * part / parts) / self._tick), frame)

    def _write_at(self, stamp: int, frame: Frame) -> None:
        if self._last_stamp is not None:
            if stamp < self._last_stamp + self._shortest:
                return
            stamp = max(stamp, self._last_stamp + 1)
        packet = self._packet(raw_bytes(frame.planes, self._picture))
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, self._tick, True
        packet.pts = packet.dts = self._last_stamp = stamp
        self._container.mux_one(packet)
        self._send()

    def close(self) -> None:
        self._container.close()
        self._send()

    def _send(self) -> None:
        try:
            while self._muxed:
                self._pipe.write(self._muxed.popleft())
        except OSError as error:  # a closed pipe is reported in one way on every system
            raise BrokenPipeError from error
