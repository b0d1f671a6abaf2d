"""What every kind of input provides: its frames as they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from framefill.frame import Frame
from framefill.media.messages import clock_time, listed
from framefill.media.picture import Picture
from framefill.media.reading.recovery import Recovery
from framefill.media.reading.timing import Timing
from framefill.media.tracks import Contents

if TYPE_CHECKING:
    from framefill.media.annotations import Annotation

Frames = Generator[Frame, None, None]
PIPE = Path("-")


@dataclass(kw_only=True)
class Reader(ABC):
    """Holds no open file between reads, so it can be sent to another process."""

    path: Path
    picture: Picture
    timing: Timing
    codec: str
    profile: str | None = None
    bit_rate: int = 0  # of the video track, or else of the whole file, if that is known
    names: list[str] = field(default_factory=list)  # of its images, if it is a folder
    seekable: bool = True
    # "tff" or "bff" if the file calls itself interlaced, "unsure" if it may be without saying so.
    field_order: str | None = None
    contents: Contents = field(default_factory=Contents)
    remarks: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # warnings that were known on opening
    side_data: set[str] = field(default_factory=set)  # the kinds met so far
    annotations: "tuple[Annotation, ...]" = ()  # those of its images that are true of every frame
    damaged: set[Fraction] = field(default_factory=set)
    missing: dict[int, str] = field(default_factory=dict)  # names, by index; the frame before stands in for each
    broken_off_at: Fraction | None = None
    late_by: Fraction = Fraction(0)  # the seconds of stored frames before the first that can be decoded
    recovery: Recovery = field(default_factory=Recovery)

    @abstractmethod
    def read(self, from_time: Fraction) -> Frames:
        """Yield frames to the end, starting no later than the one on show at `from_time`."""

    def read_near(self, from_time: Fraction) -> Frames:
        """Yield frames from wherever is cheapest at or before `from_time`."""
        return self.read(from_time)

    def suited_to(self, start: Fraction, end: Fraction | None) -> "Reader":
        """A reader whose `picture` is the one that most of this range has. It fits the other frames to that."""
        return self

    def exact(self) -> "Reader":
        """A reader of floating-point pictures gives them as 16-bit ones. This one gives them as they are."""
        return self

    def annotations_for(self, suffix: str) -> "list[Annotation]":
        """Those that an image of this kind can be given. An orientation that has been applied is not among them."""
        is_alike = self.codec.lower().lstrip(".").replace("apng", "png") == suffix.lower().lstrip(".")
        return [
            one
            for one in self.annotations
            if is_alike and one.chunk and not (one.name == "EXIF" and self.picture.turned)
        ]

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)

    @property
    def files(self) -> list[Path]:
        """Where the frames are stored."""
        return [self.path / name for name in self.names] or [self.path]

    def frame_times(self) -> list[Fraction]:
        return [index / self.timing.rate for index in range(self.timing.frame_count or 0)]

    @property
    def warnings(self) -> list[str]:
        notes = list(self.cautions)
        if self.missing:
            notes.append(f"the sequence lacks {listed([*self.missing.values()])}; the other images keep their times")
        if self.late_by:
            notes.append(f"the input's frames before {clock_time(self.late_by)} cannot be decoded, and are left out")
        if self.damaged:
            first, last = (clock_time(self.late_by + pick(self.damaged)) for pick in (min, max))
            where = f"at {first}" if first == last else f"between {first} and {last}"
            notes.append(f"the input has damaged frames {where}; they were concealed or bridged")
        if self.recovery.faults and any(track.kind in ("audio", "subtitle") for track in self.contents.others):
            notes.append("the input's sound and subtitles cannot be read past its first damaged fragment")
        if self.broken_off_at is not None:
            end = clock_time(self.late_by + self.broken_off_at)
            notes.append(f"the input ends early, at {end}; all before that was kept")
        return notes
