"""A .y4m file that exists nowhere. Its frames have one size, so a byte offset tells which to draw."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import dropwhile
from math import ceil, floor
from typing import Self

from framefill.jobs.analysis import frames_with_range
from framefill.jobs.counting import Feed
from framefill.jobs.job import Job
from framefill.jobs.source import plan_of
from framefill.media import Request, plan_output
from framefill.media.picture import Picture
from framefill.media.reading.reader import PIPE
from framefill.media.reading.video import VideoReader
from framefill.media.reading.y4m import MARKER
from framefill.media.writing.encoding import Encoder, raw_bytes
from framefill.media.writing.streaming import shown_picture, shown_planes
from framefill.media.writing.y4m import y4m_header
from framefill.playback.adaptive_quality import Drawing, Made
from framefill.timing.chunk import Chunk

LEAD_FRAMES = 1  # of the source, read before a seek's target. Each delays the picture.
LONGEST_HOLD_SECONDS = 60  # of the last frame, while the sound goes on


@dataclass(frozen=True)
class VirtualTrack:
    """The whole film at the job's rate. The player's clock starts `delay` frames before its first picture."""

    drawing: Drawing
    encoder: Encoder
    delay: int = 0

    @staticmethod
    def suits(job: Job) -> bool:
        """Whether mpv can open the input itself, and we can read it from any time."""
        source = job.source
        is_video = isinstance(source.reader, VideoReader) or source.path.suffix.lower() in (".mkv", ".y4m")
        return is_video and source.path != PIPE and source.path.is_file() and source.seekable

    @classmethod
    def of(cls, drawing: Drawing) -> Self:
        job = drawing.job
        if isinstance(job.source.reader, VideoReader):
            job.source.reader.seeks_fast = True
        given = job.output.encoder.picture
        size = (given.width, given.height) if job.settings.compare else None
        return cls(drawing, plan_output(job.source, PIPE, Request(job.timeline.rate, size=size)).encoder)

    @property
    def job(self) -> Job:
        return self.drawing.job

    def on_clock(self, zero: Fraction) -> Self:
        """For a player that counts from `zero` on the file's own clock."""
        return replace(self, delay=round((self.job.source.reader.contents.video_start - zero) * self.encoder.rate))

    @property
    def picture(self) -> Picture:
        return shown_picture(self.encoder)

    @property
    def header(self) -> bytes:
        return y4m_header(self.picture, self.encoder.rate)

    @property
    def frame_bytes(self) -> int:
        samples = sum(rows * columns for rows, columns in self.picture.plane_shapes)
        return len(MARKER) + samples * ceil(self.picture.layout.bits / 8)

    @property
    def frame_count(self) -> int:
        return max(self.delay + round((self.job.source.reader.timing.duration or 0) * self.encoder.rate), 1)

    @property
    def size(self) -> int:
        return len(self.header) + self.frame_count * self.frame_bytes

    def read(self, offset: int) -> Generator[tuple[list[memoryview], str], None, None]:
        """The bytes from `offset`, a frame at a time, each with its quality."""
        number, surplus = divmod(max(offset - len(self.header), 0), self.frame_bytes)
        head = self.header[offset:] + MARKER[surplus:]
        surplus = max(surplus - len(MARKER), 0)
        with closing(self._frames(max(number - self.delay, 0))) as frames:
            wanted = range(number - self.delay, self.frame_count - self.delay)
            for frame, quality in _one_for_each(wanted, frames, self.encoder.rate):
                pixels = raw_bytes(shown_planes(frame.planes, self.encoder), self.picture)
                yield [memoryview(head), pixels[surplus:]], quality
                head, surplus = MARKER, 0

    def _frames(self, first: int) -> Generator[Made, None, None]:
        job, time = self.job, first / self.encoder.rate
        rate = job.source.rate
        start = max(floor(time * rate) - LEAD_FRAMES, 0) / rate
        with closing(frames_with_range(replace(job.surroundings, start=start, end=None))) as frames:
            on_clock = (replace(frame, time=start + frame.time) for frame in frames)
            plan = replace(plan_of(job), chunk=Chunk(start=time), end=None)
            with closing(self.drawing.frames(Feed(on_clock, plan))) as made:
                yield from dropwhile(lambda one: one.frame.time < time, made)


def _one_for_each(numbers: range, frames: Iterator[Made], rate: Fraction) -> Iterator[Made]:
    """The first frame also shows before the film begins, and the last for a while after it ends."""
    shown = None
    for number in numbers:
        if shown is None or shown.frame.time * rate < number:
            shown = next(frames, shown)
        if shown is None or number / rate > shown.frame.time + LONGEST_HOLD_SECONDS:
            return
        yield shown
