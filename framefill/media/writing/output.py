"""Writing a planned output, in one go or in chunks."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Protocol

import numpy as np

from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.media.ffmpeg import file_url, flags, pipe_to
from framefill.media.raster import Raster, Resampling
from framefill.media.reading.rasters import RasterReader
from framefill.media.reading.reader import PIPE
from framefill.media.reading.source import Source
from framefill.media.scratch import private_scratch
from framefill.media.side_data import CAPTIONS, lost
from framefill.media.writing.containers import FOLDER, RAW, STACK, Container
from framefill.media.writing.destination import Destination
from framefill.media.writing.encoding import Encoder, NutWriter
from framefill.media.writing.quicktime import hide_second_projection
from framefill.media.writing.retiming import Retiming
from framefill.media.writing.stream_map import StreamMapping
from framefill.media.writing.y4m import join_y4m, writing_y4m
from framefill.timing.time_map import TimeMap

CHUNK_SUFFIXES = {"mp4": ".mp4", "mov": ".mov", "matroska": ".mkv", "nut": ".nut", "yuv4mpegpipe": ".y4m"}
TRIAL_SIDE = 64


class Writer(Protocol):
    def write(self, frame: Frame) -> None:
        """Add a frame. Times are seconds of the output, rising from 0."""


@dataclass(frozen=True)
class Output:
    """Made by `plan_output`. The pictures are encoded first; the other tracks join them in a quick second pass."""

    source: Source
    destination: Destination
    container: Container
    encoder: Encoder
    carried: Sequence[StreamMapping]
    time_map: TimeMap
    notes: list[str]
    losses: list[str]
    keeps_pitch: bool = True
    kept: frozenset[str] = frozenset()  # kinds of side data

    @property
    def path(self) -> Path:
        return self.destination.path

    @property
    def files(self) -> list[Path]:
        """Where the frames are stored, once they are written."""
        naming = self.destination.naming
        return [self.path / name for name in naming.alike_in(self.path)] if naming else [self.path]

    @property
    def warnings(self) -> list[str]:
        """What the input has and the output lacks. Reading may add to it."""
        kept = self.kept | {item.kind for item in (self._raster.metadata if self._raster else ())}
        return [*self.losses, *lost(self.source.reader.side_data, kept), *self.destination.warnings]

    @property
    def rate(self) -> Fraction:
        return self.encoder.rate

    @property
    def constant_rate(self) -> bool:
        return self.encoder.constant_rate

    @property
    def chunkable(self) -> bool:
        return self.path != PIPE and not (self.container.is_animation or self.container == STACK)

    @property
    def chunk_suffix(self) -> str:
        return ".zip" if self._raster else CHUNK_SUFFIXES[self.container.chunk_muxer]

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        """Write the whole output. It appears when the block ends, and not at all if that is by an exception."""
        with self.destination.reporting():
            if self.path == PIPE and sys.stdout.isatty():
                raise FramefillError("standard output is a terminal; pipe the video on, or name a file with -o")
            if self.container.is_stream:
                with open(sys.stdout.fileno(), "wb", closefd=False) as pipe, self.streamer(pipe_to(pipe)) as writer:
                    yield writer
                return
            if self.path == PIPE:
                with self._straight_to(PIPE) as writer:
                    yield writer
                return
            with self.destination.scratch() as folder:
                if self.container.needs_joining:
                    with self._encode_chunk(folder / "pictures") as timed:
                        yield timed
                    if not timed.end_time:
                        raise FramefillError(f"{self.source.path}: there are no frames to write")
                    self.join([(folder / "pictures", Fraction(0))], timed.end_time)
                else:
                    with self._straight_to(folder / "unfinished") as writer:
                        yield writer
                    self.destination.publish(folder / "unfinished")

    def streamer(self, send: Callable[[list[bytes]], None]) -> AbstractContextManager[Writer]:
        """Write a stream. For each frame, `send` gets the bytes of all tracks that are due with it."""
        from framefill.media.writing.streaming import streaming

        return streaming(self.source, self.container, self.encoder, self.carried, self._retiming, send)

    @contextmanager
    def chunk_writer(self, path: Path) -> Iterator[Writer]:
        """Write pictures only, with the times that they have in the whole output."""
        path.unlink(missing_ok=True)  # the encoder of a killed run may still hold it
        try:
            with self.destination.reporting(), self._writing_chunk(path) as writer:
                yield writer
        except BaseException:
            path.unlink(missing_ok=True)
            raise

    def join(
        self, chunks: Sequence[tuple[Path, Fraction]], end_time: Fraction, attachment: tuple[str, bytes] | None = None
    ) -> None:
        """Finish the output from chunks in one folder, each given with the time of its first frame.

        An `attachment` is (name, content), and needs Matroska.
        """
        paths = [path for path, _ in sorted(chunks, key=lambda chunk: chunk[1])]
        with self.destination.reporting(), self.destination.scratch(near=paths[0].parent) as folder:
            result = folder / "unfinished"
            self._assemble(paths, end_time, result, attachment)
            if result.is_file():
                with result.open("rb+") as file:
                    os.fsync(file.fileno())  # else a power cut could leave the name without the data
            self.destination.publish(result)

    def rehearse(self) -> set[str]:
        """Take two small black frames through every step, so that FFmpeg objects before the work and not after.

        Return the kinds of side data that came through.
        """
        if self._is_plain_y4m or self._raster or self.container == STACK:
            return set()
        encoder, period = self.encoder, 1 / self.rate
        width, height = (min(side, TRIAL_SIDE + side % 4) for side in (encoder.stored.width, encoder.stored.height))
        if encoder.codec.minds_size or (encoder.codec.picks_format and self.container != FOLDER):
            width, height = encoder.stored.width, encoder.stored.height
        picture, stored = (replace(p, width=width, height=height) for p in (encoder.picture, encoder.stored))
        small = replace(self, encoder=replace(encoder, picture=picture, stored=stored))
        planes = tuple(np.zeros(shape, picture.dtype) for shape in picture.plane_shapes)
        with private_scratch() as folder:
            chunk = written = folder / "pictures"
            with small._encode_chunk(chunk) if self.container.needs_joining else small._straight_to(chunk) as writer:
                for index in range(2):
                    writer.write(Frame(planes, picture.layout, index * period, period))
            if self.container.needs_joining:
                small._assemble([chunk], 2 * period, written := folder / "joined", trial=True)
            return encoder.side_data.kept_in(written) if encoder.side_data else set()

    def _assemble(
        self,
        chunks: Sequence[Path],
        end_time: Fraction,
        result: Path,
        attachment: tuple[str, bytes] | None = None,
        *,
        trial: bool = False,
    ) -> None:
        from framefill.media.writing.chunk_files import split_into_images
        from framefill.media.writing.mux import Joiner

        if self.container == RAW:
            join_y4m(chunks, result)
        elif (naming := self.destination.naming) and self._raster:
            from framefill.media.writing.rasters import unpack_archives

            unpack_archives(chunks, result, naming)
        elif naming:
            split_into_images(chunks, result, naming)
        elif self.container.is_animation:
            from framefill.media.writing.animation import write_animation

            write_animation(chunks[0], end_time, self.source.reader, self.container, result)
        else:
            if CAPTIONS in self.kept & self.source.reader.side_data and not trial:
                from framefill.media.writing.captions import with_captions

                muxer = self.container.chunk_muxer
                self._keep_projection(chunks[0], muxer)
                chunks = with_captions(chunks, result.parent, muxer, self._chunk_options, self.source, self.time_map)
            joiner = Joiner(self.source, self.container, self.encoder, self.carried, self._retiming, attachment)
            self._keep_projection(chunks[0], self.container.chunk_muxer)
            joiner.join(chunks, end_time, result, trial=trial)
            self._keep_projection(result, self.container.muxer)

    def _keep_projection(self, path: Path, muxer: str) -> None:
        if self.encoder.side_data and muxer == "mp4":
            hide_second_projection(path)

    @property
    def _retiming(self) -> Retiming:
        return Retiming.of(self.source, self.time_map, self.container, keeps_pitch=self.keeps_pitch)

    @property
    def _raster(self) -> Raster | None:
        """The input's own form of image, if the output takes that."""
        source, time_map, reader = self.source, self.time_map, self.source.reader
        if not isinstance(reader, RasterReader) or not reader.is_exact:
            return None
        if self.container == STACK and not reader.raster.is_stackable:
            return None
        step = source.rate / (self.rate * time_map.slowest) if time_map.is_steady else None
        return reader.raster.resampled(Resampling(source.start * source.rate, step, self.rate))

    @property
    def _is_plain_y4m(self) -> bool:
        picture = self.encoder.picture
        return self.container == RAW and self.encoder.stored == picture and not picture.turned

    @property
    def _chunk_options(self) -> dict[str, str]:
        if self.container.chunk_muxer not in ("mp4", "mov"):
            return {}
        ticks = self.encoder.tick.denominator
        ticks *= -(-10000 // ticks)  # fine enough to place the audio
        side_data = {"movflags": "+prefer_icc", "strict": "unofficial"} if self.encoder.side_data else {}
        return {"video_track_timescale": str(ticks), "movie_timescale": str(ticks), **side_data}

    def _writing_chunk(self, path: Path) -> AbstractContextManager[Writer]:
        if raster := self._raster:
            from framefill.media.writing.rasters import writing_archive

            return writing_archive(path, raster)
        return self._straight_to(path) if self.container == RAW else self._encode_chunk(path)

    def _encode_chunk(self, path: Path) -> AbstractContextManager[NutWriter]:
        return self.encoder.encode(["-f", self.container.chunk_muxer, *flags(self._chunk_options), file_url(path)])

    def _straight_to(self, path: Path) -> AbstractContextManager[Writer]:
        if self._is_plain_y4m:
            return writing_y4m(path, self.encoder.picture, self.rate)
        if self.container == STACK:
            from framefill.media.writing.rasters import writing_stack

            seconds = self.source.duration
            frames = None if seconds is None else round(self.time_map.output_time(seconds) * self.rate)
            return writing_stack(path, self.encoder.picture, self._raster, frames)
        if naming := self.destination.naming:
            path.mkdir()
            if not (raster := self._raster):
                return self.encoder.encode(naming.for_ffmpeg(path))
            from framefill.media.writing.rasters import writing_rasters

            return nullcontext(writing_rasters(path, naming, raster))
        return self.encoder.encode(["-f", RAW.muxer, "-strict", "unofficial", "-" if path == PIPE else file_url(path)])
