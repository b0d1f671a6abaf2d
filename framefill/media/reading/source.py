"""The frames of an input: whole pictures, within the chosen range, timed from 0."""

import math
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from framefill.errors import FramefillError
from framefill.frame import Layout
from framefill.media.reading.reader import Frames, Reader

if TYPE_CHECKING:
    from framefill.media.reading.deinterlace import Interlacing, Telecine
    from framefill.media.reading.hybrid_telecine import Sections


@dataclass(frozen=True)
class Source:
    """Made by `open_source`. `start` and `end` count seconds from the file's first picture."""

    reader: Reader
    fields: "Interlacing | Telecine | Sections | None" = None
    start: Fraction = Fraction(0)
    end: Fraction | None = None

    @property
    def path(self) -> Path:
        return self.reader.path

    @property
    def width(self) -> int:
        return self.reader.picture.width

    @property
    def height(self) -> int:
        return self.reader.picture.height

    @property
    def layout(self) -> Layout:
        return self.reader.picture.layout

    @property
    def rate(self) -> Fraction:
        """Frames per second that `frames` yields; the typical figure if the rate varies."""
        return self.reader.timing.rate * (self.fields.rate_ratio if self.fields else 1)

    @property
    def constant_rate(self) -> bool:
        """Whether frame n is at exactly n / rate."""
        return self.reader.timing.constant

    @property
    def fields_per_frame(self) -> int:
        """2 for interlaced video, whose rate is already twice the one that its owner knows."""
        return math.ceil(self.rate / self.reader.timing.rate)

    @property
    def duration(self) -> Fraction | None:
        """An estimate, and None for a pipe."""
        whole = self.reader.timing.duration
        return None if whole is None else min(whole, self.end or whole) - self.start

    @property
    def frame_count(self) -> int | None:
        """An estimate, and None for a pipe."""
        timing = self.reader.timing
        if self.duration is None or timing.duration is None or timing.frame_count is None:
            return None
        return max(1, round(timing.frame_count * self.rate / timing.rate * self.duration / timing.duration))

    @property
    def seekable(self) -> bool:
        """Whether a range of frames can be read quickly, and is sure to match an unbroken read."""
        return self.reader.seekable

    @property
    def notes(self) -> list[str]:
        """What was changed or left behind, for the summary. Reading may add to it."""
        if self.fields_per_frame == 2:
            return ["the input is interlaced; each field became a frame", *self.reader.remarks]
        if self.fields:
            return ["the input is telecined; its film frames were restored", *self.reader.remarks]
        return self.reader.remarks

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the input. Reading may add to it."""
        return self.reader.warnings

    def findings(self) -> dict[str, list[str]]:
        """What reading has added to the notes and warnings so far, ready for JSON."""
        reader, damaged = self.reader, self.reader.damaged.copy()  # Another thread may be reading on.
        return {
            "remarks": list(reader.remarks),
            "side_data": sorted(reader.side_data),
            "damaged": [str(pick(damaged)) for pick in (min, max) if damaged],
            "broken_off_at": [] if reader.broken_off_at is None else [str(reader.broken_off_at)],
        }

    def recall(self, findings: dict[str, list[str]]) -> None:
        """Take in the `findings` of an earlier run or of another process."""
        for text in findings["remarks"]:
            self.reader.remark(text)
        self.reader.side_data.update(findings["side_data"])
        self.reader.damaged.update(map(Fraction, findings["damaged"]))
        for time in findings["broken_off_at"]:
            self.reader.broken_off_at = Fraction(time)

    def frame_times(self) -> list[Fraction]:
        """The times that `frames` gives for a seekable source, found without decoding."""
        if self.constant_rate:
            return [index / self.rate for index in range(int((self.duration or 0) * self.rate))]
        times = self.reader.frame_times()
        if self.fields:
            ends = [*times[1:], self.reader.timing.duration or times[-1]]
            times = [time for start, end in zip(times, ends, strict=True) for time in (start, (start + end) / 2)]
        later = (time - self.start for time in times if time > self.start and (self.end is None or time < self.end))
        return [Fraction(0), *later]

    def frames(self, from_time: Fraction | None = None, to_time: Fraction | None = None) -> Frames:
        """Yield the frames with `from_time` <= time < `to_time`."""
        first = self.start + max(from_time or 0, 0)
        limits = [self.end, None if to_time is None else self.start + to_time]
        stop = min((limit for limit in limits if limit is not None), default=None)
        try:
            with closing(self.fields.read(self.reader, first) if self.fields else self.reader.read(first)) as frames:
                if not first and stop is None:
                    yield from frames
                    return
                for frame in frames:
                    # A long frame may be on show when the range starts or ends.
                    time, end = max(frame.time, self.start), frame.time + frame.duration
                    if stop is not None and time >= stop:
                        return
                    if time >= first and end > time:
                        yield replace(frame, time=time - self.start, duration=min(end, self.end or end) - time)
        except OSError as error:
            raise FramefillError(f"{self.path}: {error.strerror or error}") from error

    def is_transparent(self) -> bool:
        """Many files have an alpha plane and never use it. This reads until one pixel does."""
        if not self.layout.alpha or self.duration is None:
            return self.layout.alpha
        with closing(self.frames()) as frames:
            return any(frame.planes[-1].min() < self.layout.peak for frame in frames)

    def attachment(self, name: str) -> bytes | None:
        """The content of the attached file called `name`."""
        from framefill.media.reading.demuxing import embedded_file

        attached = (track for track in self.reader.contents.others if track.kind == "attachment")
        return next((embedded_file(self.path, track) for track in attached if track.tags.get("filename") == name), None)
