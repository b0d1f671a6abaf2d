"""Everything that a file holds besides the pictures to be filled."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

Kind = Literal["video", "audio", "subtitle", "cover", "attachment", "data"]


@dataclass(frozen=True)
class Track:
    index: int
    kind: Kind
    codec: str
    tags: dict[str, str] = field(default_factory=dict)
    disposition: str = "0"
    start: Fraction | None = None
    channels: int = 0
    sample_rate: int = 0
    layout: str = ""  # of the channels
    end: Fraction | None = None  # as the header states it
    changes_format: bool = False  # whether its channels or its sample rate are known to change on the way

    def __str__(self) -> str:
        name = self.tags.get("filename") or self.codec or self.tags.get("handler_name") or "unknown"
        return f"{self.kind} track {self.index} ({name})"


@dataclass(frozen=True)
class Chapter:
    start: Fraction
    end: Fraction
    tags: dict[str, str]


@dataclass(frozen=True)
class Contents:
    """Times are on the file's own clock, where the first picture is at `video_start`."""

    demuxer: str = ""
    main: Track | None = None
    others: tuple[Track, ...] = ()
    chapters: tuple[Chapter, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)
    start: Fraction = Fraction(0)
    video_start: Fraction = Fraction(0)
    clock_jumps: bool = False
    garbled: tuple[int, ...] = ()  # subtitle tracks whose text is not UTF-8

    def tag(self, name: str) -> str | None:
        """That of the main track, or else of the file or of any other track."""
        lists = [self.main.tags if self.main else {}, self.tags, *(track.tags for track in self.others)]
        return next((value for tags in lists for own, value in tags.items() if own.lower() == name), None)

    @property
    def has_broadcast_clock(self) -> bool:
        """MPEG streams start at whatever the sender's clock read, and it may jump where recordings were joined."""
        return self.demuxer in ("mpegts", "mpeg")
