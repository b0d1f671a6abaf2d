"""Counting the kinds of frames in an output."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

MOSTLY_CUTS = 0.1


class LostMotion(NamedTuple):
    """A new frame with a region whose motion was lost: its seconds in the output and in the source, and that share."""

    time: float
    source_time: float
    area: float


@dataclass
class Tally:
    """What a stretch of output holds.

    Attributes:
        kept: Source frames, passed through.
        new: Frames that a method made.
        held: Copies of the source frame before them: at a cut, in a still or a pause, and at the end.
        after_repeat: Those frames, of any kind, that fall where the source repeats a frame.
        before_cut: Those held frames that wait for a cut.
        lost: The new frames in which motion was lost, in order.
        start, end: When the stretch plays, in seconds.
    """

    kept: int = 0
    new: int = 0
    held: int = 0
    after_repeat: int = 0
    before_cut: int = 0
    lost: list[LostMotion] = field(default_factory=list)
    start: Fraction = Fraction(0)
    end: Fraction = Fraction(0)

    @property
    def frames(self) -> int:
        return self.kept + self.new + self.held

    @property
    def slide_show(self) -> str | None:
        """A warning, if so many steps were taken for cuts that the result hardly moves."""
        if self.before_cut <= max(MOSTLY_CUTS * self.frames, 2):
            return None
        held = self.before_cut / self.frames
        return f"{held:.0%} of the frames are held, because the pictures differ as across cuts; --scenes none morphs"

    def extend(self, later: "Tally") -> None:
        """Add the stretch that follows this one."""
        if later.frames:
            self.start, self.end = self.start if self.frames else later.start, later.end
            self.count(later)

    def count(self, other: "Tally") -> None:
        """Add its frames, and leave the times."""
        self.kept += other.kept
        self.new += other.new
        self.held += other.held
        self.after_repeat += other.after_repeat
        self.before_cut += other.before_cut
        self.lost += other.lost
