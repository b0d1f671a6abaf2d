"""Writing a planned output, in one go or in chunks. Each kind of output is a subclass."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np

from framefill.errors import FramefillError
from framefill.frame import Frame
from framefill.media.ffmpeg import file_url, flags
from framefill.media.reading.reader import PIPE
from framefill.media.reading.source import Source
from framefill.media.scratch import private_scratch
from framefill.media.side_data import lost
from framefill.media.writing.containers import Container
from framefill.media.writing.destination import Destination
from framefill.media.writing.encoding import Encoder, NutWriter
from framefill.media.writing.stream_map import StreamMapping
from framefill.timing.keyframes import AnyTimeMap

CHUNK_SUFFIXES = {"mp4": ".mp4", "mov": ".mov", "matroska": ".mkv", "nut": ".nut", "yuv4mpegpipe": ".y4m"}
TRIAL_SIDE = 64


class Writer(Protocol):
    def write(self, frame: Frame) -> None:
        """Add a frame. Times are seconds of the output, rising from 0."""


@dataclass(frozen=True)
class Output:
    """Made by `plan_output`. Unless a subclass says otherwise, the pictures are encoded first and then assembled."""

    joins_chunks: ClassVar[bool] = True

    source: Source
    destination: Destination
    container: Container
    encoder: Encoder
    carried: Sequence[StreamMapping]
    time_map: AnyTimeMap
    notes: list[str]
    losses: list[str]
    keeps_pitch: bool = True
    kept: frozenset[str] = frozenset()  # kinds of side data
    attachment: tuple[str, bytes] | None = None  # its name and content
    is_trial: bool = False  # A trial takes only the start of the other tracks.

    @property
    def path(self) -> Path:
        return self.destination.path

    @property
    def files(self) -> list[Path]:
        """Where the frames are stored, once they are written."""
        return [self.path]

    @property
    def warnings(self) -> list[str]:
        """What the input has and the output lacks. Reading and writing may add to it."""
        missing = lost(self.source.reader.side_data, self.kept | self._kept_metadata)
        return [*self.losses, *missing, *self.destination.warnings]

    @property
    def rate(self) -> Fraction:
        return self.encoder.rate

    @property
    def constant_rate(self) -> bool:
        return self.encoder.constant_rate

    @property
    def chunkable(self) -> bool:
        return self.joins_chunks and self.path != PIPE

    @property
    def chunk_suffix(self) -> str:
        return CHUNK_SUFFIXES[self.container.chunk_muxer]

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        """Write the whole output. It appears when the block ends, and not at all if that is by an exception."""
        with self.destination.reporting():
            if self.path == PIPE:
                if sys.stdout.isatty():
                    raise FramefillError("standard output is a terminal; pipe the video on, or name a file with -o")
                with self._writing(PIPE) as writer:
                    yield writer
                return
            with self.destination.scratch() as folder:
                with self._writing(folder / "unfinished") as writer:
                    yield writer
                self.destination.publish(folder / "unfinished")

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

        An `attachment` needs Matroska.
        """
        paths = [path for path, _ in sorted(chunks, key=lambda chunk: chunk[1])]
        with self.destination.reporting(), self.destination.scratch(near=paths[0].parent) as folder:
            replace(self, attachment=attachment)._finish(paths, end_time, folder / "unfinished")
            self.destination.publish(folder / "unfinished")

    def rehearse(self) -> set[str]:
        """Take two small black frames through every step, so that FFmpeg objects before the work and not after.

        Return the kinds of side data that came through.
        """
        encoder, period = self.encoder, 1 / self.rate
        width, height = (min(side, TRIAL_SIDE + side % 4) for side in (encoder.stored.width, encoder.stored.height))
        if encoder.codec.minds_size:
            width, height = encoder.stored.width, encoder.stored.height
        picture, stored = (replace(p, width=width, height=height) for p in (encoder.picture, encoder.stored))
        small = replace(self, encoder=replace(encoder, picture=picture, stored=stored), is_trial=True)
        planes = tuple(np.zeros(shape, picture.dtype) for shape in picture.plane_shapes)
        with private_scratch() as folder:
            with small._writing(folder / "trial") as writer:
                for index in range(2):
                    writer.write(Frame(planes, picture.layout, index * period, period))
            return encoder.side_data.kept_in(folder / "trial") if encoder.side_data else set()

    def _writing(self, result: Path) -> AbstractContextManager[Writer]:
        return self._in_one_chunk(result)

    @contextmanager
    def _in_one_chunk(self, result: Path) -> Iterator[Writer]:
        with self._encoding(pictures := result.with_name("pictures")) as writer:
            yield writer
        if not writer.end_time:
            raise FramefillError(f"{self.source.path}: there are no frames to write")
        self._finish([pictures], writer.end_time, result)

    def _writing_chunk(self, path: Path) -> AbstractContextManager[Writer]:
        return self._encoding(path)

    def _encoding(self, chunk: Path) -> AbstractContextManager[NutWriter]:
        return self.encoder.encode(["-f", self.container.chunk_muxer, *flags(self._chunk_options), file_url(chunk)])

    def _finish(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        self._assemble(chunks, end_time, result)
        if result.is_file() and not self.is_trial:
            with result.open("rb+") as file:
                os.fsync(file.fileno())  # else a power cut could leave the name without the data

    def _assemble(self, chunks: Sequence[Path], end_time: Fraction, result: Path) -> None:
        """Write `result`, and any helper files beside it."""
        raise NotImplementedError

    @property
    def _chunk_options(self) -> dict[str, str]:
        return {}

    @property
    def _kept_metadata(self) -> set[str]:
        """The kinds of the images' metadata that are carried."""
        return set()
