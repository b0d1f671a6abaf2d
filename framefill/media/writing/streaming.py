"""Writing all tracks as one stream, while the pictures are being made.

FFmpeg prepares the other tracks, and they are interleaved here. Left to do that itself, it would read ahead to the
next subtitle, however far away that is, before it wrote another picture.
"""

import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import av
from av.container import InputContainer, OutputContainer

from framefill.errors import FramefillError
from framefill.frame import Frame, Planes
from framefill.media.av_frames import to_av_frame
from framefill.media.display import convert, is_sideways, upright
from framefill.media.ffmpeg import PIPE_BYTES, pipe_to, producing
from framefill.media.picture import Picture
from framefill.media.reading.callbacks import open_through
from framefill.media.reading.demuxing import LENIENT_TAGS, embedded_file, exact, packets
from framefill.media.scratch import private_scratch
from framefill.media.writing.encoding import Encoder, padded_planes, raw_bytes
from framefill.media.writing.output import Output, Writer
from framefill.media.writing.retiming import Retiming
from framefill.media.writing.stream_args import AuxStreams, with_known_audio

AUDIO_LEAD = Fraction(1, 5)  # seconds by which the other tracks are sent early, so that a player never lacks audio
AT_ONCE = {"max_interleave_delta": "1", "flush_packets": "1", "strict": "unofficial"}  # the last for deep raw video


def shown_picture(encoder: Encoder) -> Picture:
    """What the player gets, where no FFmpeg filter comes between."""
    if not encoder.turns_upright:
        return encoder.stored
    aspect = encoder.stored.pixel_aspect
    return replace(
        encoder.stored.upright(), pixel_aspect=1 / aspect if aspect and is_sideways(encoder.stored) else aspect
    )


def shown_planes(planes: Planes, encoder: Encoder) -> Planes:
    given = encoder.picture if encoder.codec.name == "rawvideo" else encoder.padded
    planes = convert(padded_planes(planes, given), given, encoder.stored)
    return tuple(upright(plane, encoder.stored) for plane in planes) if encoder.turns_upright else planes


class StreamWriter:
    def __init__(
        self, muxer: OutputContainer, encoder: Encoder, others: InputContainer | None, delay: Fraction
    ) -> None:
        self._muxer, self._encoder, self._delay = muxer, encoder, delay
        self._shown = shown_picture(encoder)
        self._video = self._add_video()
        self._streams = [_copied(stream, muxer) for stream in others.streams] if others else []
        self._packets = (packet for packet in packets(others) if packet is not None) if others else iter(())
        self._next: av.Packet | None = None

    def write(self, frame: Frame) -> None:
        encoder, time = self._encoder, self._delay + frame.time
        self.pass_others(until=time + frame.duration + AUDIO_LEAD)
        planes = shown_planes(frame.planes, encoder)
        stamp = round(time / encoder.tick)
        if encoder.codec.name == "rawvideo":
            packet = av.Packet(raw_bytes(planes, self._shown))
            packet.stream, packet.time_base, packet.is_keyframe = self._video, encoder.tick, True
            packet.pts, packet.dts, packet.duration = stamp, stamp, round(frame.duration / encoder.tick)
            self._muxer.mux_one(packet)
        else:
            picture = to_av_frame(planes, self._shown)
            picture.pts, picture.time_base = stamp, encoder.tick
            self._muxer.mux(self._video.encode(picture))

    def pass_others(self, until: Fraction | None = None) -> None:
        while packet := self._next or next(self._packets, None):
            if until is not None and (packet.pts or 0) * exact(packet.time_base) > until:
                self._next = packet
                return
            packet.stream, self._next = self._streams[packet.stream_index], None
            self._muxer.mux_one(packet)

    def finish(self) -> None:
        self._muxer.mux(self._video.encode(None))
        self.pass_others()

    def _add_video(self) -> av.VideoStream:
        encoder, shown = self._encoder, self._shown
        rate = encoder.rate.limit_denominator(100000)
        video = cast(av.VideoStream, self._muxer.add_stream(encoder.codec.encoder, rate, dict(encoder.options)))
        context, colour = video.codec_context, shown.colour
        context.width, context.height, context.pix_fmt = shown.width, shown.height, shown.pixel_format
        video.time_base = context.time_base = encoder.tick
        context.color_range, context.colorspace = colour.range, colour.matrix
        context.color_primaries, context.color_trc = colour.primaries, colour.transfer
        if aspect := shown.pixel_aspect:
            context.sample_aspect_ratio = aspect
        if shown.turned:
            video.set_display_rotation(shown.rotation, hflip=shown.mirrored)
        return video


def _copied(stream: Any, muxer: OutputContainer) -> Any:
    copy = muxer.add_stream_from_template(stream, opaque=True)
    copy.metadata.update(stream.metadata)
    copy.disposition = stream.disposition
    return copy


class StreamOutput(Output):
    @contextmanager
    def _writing(self, result: Path) -> Iterator[Writer]:
        with open(sys.stdout.fileno(), "wb", closefd=False) as pipe, self.streamer(pipe_to(pipe)) as writer:
            yield writer

    @contextmanager
    def streamer(self, send: Callable[[list[bytes]], None]) -> Iterator[Any]:
        """For each frame, `send` gets the bytes of all tracks that are due with it."""
        source, container = self.source, self.container
        # A broadcast was read through on opening. Any other file must start at once.
        known = with_known_audio(self) if source.reader.contents.has_broadcast_clock else self
        retiming = Retiming.of(known)
        timed = [one for one in known.carried if one.track.kind != "attachment"]
        muxed = deque[bytes]()

        def flush() -> None:
            send([muxed.popleft() for _ in range(len(muxed))])

        def write(frame: Frame) -> None:
            writer.write(frame)
            flush()

        try:
            with ExitStack() as opened:
                others = _opened(AuxStreams(source, container, timed, retiming), opened) if timed else None
                # PyAV swallows a Ctrl-C that arrives while it calls back, so the wait for the reader is not in there.
                sink: Any = SimpleNamespace(write=muxed.append)
                muxer = av.open(sink, "w", container.muxer, container_options=AT_ONCE, buffer_size=PIPE_BYTES)
                opened.callback(_close_quietly, muxer)
                writer = StreamWriter(muxer, self.encoder, others, retiming.video_start)
                self._describe(muxer, retiming)
                yield SimpleNamespace(write=write)
                writer.finish()
        except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
            raise FramefillError(f"{source.path}: cannot be streamed as {container.suffix} ({error})") from error
        flush()

    def _describe(self, muxer: OutputContainer, retiming: Retiming) -> None:
        contents = self.source.reader.contents
        muxer.metadata.update(contents.tags)
        for track in (one.track for one in self.carried if one.track.kind == "attachment"):
            name, kind = track.tags.get("filename", "file"), track.tags.get("mimetype", "application/octet-stream")
            muxer.add_attachment(name, kind, embedded_file(self.source.path, track))
        if "chapters" in self.container.extras:
            muxer.set_chapters(retiming.chapters(contents.chapters))


def _close_quietly(muxer: OutputContainer) -> None:
    with suppress(av.FFmpegError):  # the first error is the one to report
        muxer.close()


def _opened(others: AuxStreams, opened: ExitStack) -> InputContainer:
    """The other tracks, on the output's clock and in the codecs that it holds."""
    folder = opened.enter_context(private_scratch())
    prepared, muxer = others.prepared(folder), "nut" if others.container.muxer == "nut" else "matroska"
    arguments = [*others.clock, *others.source_input(), *itertools.chain.from_iterable(prepared.values())]
    arguments += [*others.tracks(folder, dict(zip(prepared, itertools.count(1)))), "-map_chapters", -1]
    pipe = opened.enter_context(producing([*arguments, "-max_interleave_delta", 1, "-f", muxer, "pipe:1"]))
    options = {"probesize": "32"}
    return opened.enter_context(open_through(pipe.read, format=muxer, container_options=options, **LENIENT_TAGS))
